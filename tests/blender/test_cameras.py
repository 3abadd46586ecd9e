"""The line stays on its object through any camera and in any frame."""

import bpy
import numpy as np
import pytest

from . import kit, subjects, truth

SIZE = (96, 72)


@pytest.fixture(autouse=True)
def small_frame(scene):
    kit.assign(scene.render, resolution_x=SIZE[0], resolution_y=SIZE[1])
    scene.cycles.samples = 1
    scene.outline_glow.device = "CPU"


@pytest.fixture
def camera():
    """Looks at a ticked, tilted box that is off its axis."""
    box = kit.box((0.7, 0, 0.4), (2, 1.5, 1.2))
    box.rotation_euler = (0.3, 0.2, 0.5)
    truth.group(box)
    return kit.camera((1, -10, 2))


LENSES = {
    "wide": {"lens": 24},
    "shifted": {"shift_x": 0.12, "shift_y": -0.08},
    "vertical fit": {"sensor_fit": "VERTICAL", "sensor_height": 30, "shift_x": 0.2},
    "small sensor": {"sensor_fit": "HORIZONTAL", "sensor_width": 24, "shift_y": 0.05},
    "orthographic": {"type": "ORTHO", "ortho_scale": 7, "shift_x": -0.1, "shift_y": 0.05},
    "orthographic, vertical fit": {"type": "ORTHO", "sensor_fit": "VERTICAL"},
    "near clip": {"clip_start": 10.2},
    "far clip": {"clip_end": 9.8},
    "orthographic clip": {"type": "ORTHO", "clip_start": 10.2, "clip_end": 10.8},
}


@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
@pytest.mark.parametrize("settings", LENSES.values(), ids=LENSES)
def test_lens_settings(camera, settings, mask):
    kit.assign(camera.data, **settings)
    bpy.context.view_layer.outline_glow.groups[0].style.mask = mask
    truth.assert_fits()


@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
@pytest.mark.parametrize("scale", [(3, 3, 3), (-1, 1, 1), (1.3, 0.8, 1)])
def test_camera_under_a_scaled_parent(camera, scale, mask):
    camera.parent = kit.link("Rig", None)
    kit.assign(camera.parent, scale=scale, rotation_euler=(0, 0.2, 0.1))
    camera.location = np.divide((3, -9, 3), scale)
    camera.rotation_euler.z = 0.3 * np.sign(scale[0])
    bpy.context.view_layer.outline_glow.groups[0].style.mask = mask
    truth.assert_fits()


@pytest.mark.main_path
@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
def test_animated_constrained_and_switched_cameras(scene, camera, tmp_path, mask):
    bpy.context.view_layer.outline_glow.groups[0].style.mask = mask
    camera.constraints.new("TRACK_TO").target = kit.link("Target", None, (0, 0, 1))
    for frame, (x, lens) in enumerate([(-4, 35), (5, 60)], start=1):
        camera.location.x, camera.data.lens = x, lens
        camera.keyframe_insert("location", frame=frame)
        camera.data.keyframe_insert("lens", frame=frame)
    scene.timeline_markers.new("A", frame=1).camera = camera
    scene.timeline_markers.new("B", frame=3).camera = kit.camera((8, 3, 5), type="ORTHO")
    kit.assign(scene, frame_start=1, frame_end=3)
    scene.render.image_settings.file_format, scene.render.filepath = "OPEN_EXR", f"{tmp_path}/"
    bpy.ops.render.render(animation=True)
    for frame, path in enumerate(sorted(tmp_path.iterdir()), start=1):
        scene.frame_set(frame)
        truth.assert_line(kit.read_image(path)[..., 0], truth.ring(truth.shape()))
    assert frame == 3


@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
def test_remapped_time_and_a_subframe(scene, camera, mask):
    bpy.context.view_layer.outline_glow.groups[0].style.mask = mask
    box = scene.objects["Box"]
    for frame, x in ((1, -2), (4, 2)):
        box.location.x = x
        box.keyframe_insert("location", frame=frame)
    scene.render.frame_map_new = 200
    scene.frame_set(5, subframe=0.5)
    truth.assert_fits()


@pytest.mark.parametrize("engine", ["CYCLES", "BLENDER_WORKBENCH"])
@pytest.mark.parametrize("kind", [None, "SPOT"])
def test_looking_through_an_empty_or_a_light(scene, camera, kind, engine):
    scene.render.engine = engine
    stand_in = kit.link("Eye", kind and bpy.data.lights.new("Eye", kind), camera.location)
    stand_in.rotation_euler = camera.rotation_euler
    scene.camera = stand_in
    truth.assert_fits()


@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
@pytest.mark.parametrize(
    ("size", "percentage", "aspect"),
    [
        ((193, 145), 50, (1, 1)),
        ((48, 36), 200, (1, 1)),
        ((400, 40), 100, (1, 1)),
        ((45, 101), 100, (1, 1)),
        ((60, 90), 100, (2, 1)),
        ((96, 48), 100, (1, 2)),
    ],
)
def test_frames_of_any_shape(scene, camera, size, percentage, aspect, mask):
    render = scene.render
    kit.assign(render, resolution_x=size[0], resolution_y=size[1], resolution_percentage=percentage)
    kit.assign(render, pixel_aspect_x=aspect[0], pixel_aspect_y=aspect[1])
    camera.data.lens = 12 if size[0] == 400 else 50
    kit.assign(bpy.context.view_layer.outline_glow.groups[0].style, mask=mask, width=6)
    drawn = truth.line()
    height, width = drawn.shape
    kit.assign(render, resolution_x=width, resolution_y=height, resolution_percentage=100)
    truth.assert_line(drawn, truth.ring(truth.shape(), 6 * percentage / 100, aspect))


@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
def test_line_and_glow_of_an_object_beyond_the_frame_enter_it(mask):
    kit.pixel_camera()
    disc = kit.disc((-23, 36, 0), 20)
    truth.group(disc, width=6, glow_radius=10, glow_color=(0, 1, 0, 1), mask=mask)
    outside = kit.render()
    disc.location.x += 50
    inside = kit.render()
    assert outside[36, 1, 0] > 0.99
    assert outside[36, 5, 1] > 0.1
    np.testing.assert_allclose(outside[:, :40, :2], inside[:, 50:90, :2], atol=0.15)
    assert not outside[:, 40:, :3].any()


@pytest.mark.main_path
@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
@pytest.mark.parametrize("crop", [False, True])
def test_a_border_shows_its_part_of_the_whole_line(scene, camera, crop, mask):
    bpy.context.view_layer.outline_glow.groups[0].style.mask = mask
    kit.assign(scene.render, use_border=True, use_crop_to_border=crop)
    kit.assign(scene.render, border_min_x=0.53, border_max_x=0.9)
    kit.assign(scene.render, border_min_y=0.21, border_max_y=0.62)
    drawn, whole = truth.line(), truth.ring(truth.shape())
    rows, columns = slice(15, 44), slice(50, 86)
    if not crop:
        border, drawn[rows, columns] = drawn[rows, columns].copy(), 0
        assert not drawn.any()
        drawn = border
    truth.assert_line(drawn, whole[15 * 3 : 44 * 3, 50 * 3 : 86 * 3])


@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
@pytest.mark.parametrize("length", [100, 5000])
def test_no_line_where_the_frame_cuts_an_object(mask, length):
    kit.pixel_camera()
    truth.group(kit.card((48, 0.4, 0), (length, 60)), mask=mask)
    drawn = truth.line()
    assert not drawn[:29].any()
    assert not drawn[36:].any()
    np.testing.assert_allclose(drawn.sum(axis=0), truth.WIDTH + truth.RIM, atol=0.15)


def assert_each_eye_fits():
    pictures, shapes = truth.each_eye(), truth.shape(render=truth.each_eye)
    assert len(pictures) == 2
    assert (shapes[0] != shapes[1]).sum() > 0.2 * shapes[0].sum()
    for picture, shape in zip(pictures, shapes, strict=True):
        truth.assert_line(picture[..., 0], truth.ring(shape))


@pytest.mark.parametrize("pivot", ["LEFT", "RIGHT", "CENTER"])
@pytest.mark.parametrize("mode", ["OFFAXIS", "PARALLEL", "TOE"])
def test_stereo(scene, camera, mode, pivot):
    scene.render.use_multiview = True
    kit.assign(camera.data.stereo, convergence_mode=mode, pivot=pivot)
    kit.assign(camera.data.stereo, interocular_distance=0.9, convergence_distance=5)
    assert_each_eye_fits()


@pytest.mark.main_path
@pytest.mark.parametrize("kind", ["rendered mask", "spherical", "spherical panorama", "panorama"])
def test_stereo_through_the_engine(scene, camera, kind):
    scene.render.use_multiview = True
    bpy.context.view_layer.outline_glow.groups[0].style.mask = "RENDERED"
    kit.assign(camera.data.stereo, interocular_distance=0.9, convergence_distance=5)
    camera.data.stereo.use_spherical_stereo = "spherical" in kind
    if "panorama" in kind:
        kit.assign(camera.data, type="PANO", panorama_type="FISHEYE_EQUISOLID", fisheye_lens=40)
    assert_each_eye_fits()


@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
def test_multi_view_cameras(scene, camera, mask):
    bpy.context.view_layer.outline_glow.groups[0].style.mask = mask
    kit.assign(scene.render, use_multiview=True, views_format="MULTIVIEW")
    camera.name = "Camera_L"
    kit.camera((-6, -6, 1), lens=35).name = "Camera_R"
    assert_each_eye_fits()


PANORAMAS = bpy.types.Camera.bl_rna.properties["panorama_type"].enum_items.keys()


@pytest.mark.parametrize("kind", PANORAMAS)
def test_panoramas(camera, kind):
    kit.assign(camera.data, type="PANO", panorama_type=kind)
    camera.location = (1.2, -3.2 if "POLYNOMIAL" not in kind else -9, 0.9)
    truth.assert_line(truth.line(), truth.ring(truth.blue_shape()))


@pytest.mark.parametrize("occlusion", ["DEPTH", "XRAY"])
@pytest.mark.parametrize("kind", [kind for kind in PANORAMAS if "FISHEYE" in kind])
def test_no_line_on_or_beyond_the_rim_of_a_fisheye(scene, kind, occlusion):
    camera = kit.camera((0, 0, 0), (0, 1, 0), type="PANO", panorama_type=kind, shift_x=0.05)
    kit.assign(camera.data, fisheye_fov=2, fisheye_lens=12, fisheye_polynomial_k1=-0.08)
    scene.render.resolution_x = 80
    truth.group(kit.sphere((2.5, 2, 0), segments=32), occlusion=occlusion)
    drawn, shape = truth.line(), truth.blue_shape()
    black = truth.shape() & ~shape
    assert black.mean() > 0.1
    assert not drawn[truth.coarse(truth.distance(~black) > 1) > 0].any()
    clear = truth.distance(black) > 3
    truth.assert_line(drawn * truth.coarse(clear), truth.ring(shape) & clear)


@pytest.mark.main_path
def test_a_line_goes_round_the_seam_of_a_full_panorama():
    kit.camera((0, 0, 0), (0, 1, 0), type="PANO", panorama_type="EQUIRECTANGULAR")
    truth.group(kit.sphere((1.05, -3, 0), segments=32))
    drawn, shape = truth.line(), truth.shape()
    assert not shape[:, 0].any()
    assert drawn[:, 0].max() > 0.9
    truth.assert_line(drawn, np.hsplit(truth.ring(np.tile(shape, 3)), 3)[1])


@pytest.mark.parametrize("pillar_kind", ["plain", "holdout", "glass"])
def test_a_pillar_in_a_panorama(camera, pillar_kind):
    kit.assign(camera.data, type="PANO", panorama_type="FISHEYE_EQUISOLID", fisheye_lens=45)
    pillar = kit.box((0.8, -4, 0), (0.5, 0.5, 8), color=(0, 1, 0))
    expected = truth.ring(truth.shape(bpy.data.objects["Box"]))
    if pillar_kind == "glass":
        subjects.principled(pillar, Transmission_Weight=1, Roughness=0)
    else:
        expected &= ~truth.shape(pillar)
    pillar.is_holdout = pillar_kind == "holdout"
    truth.assert_line(truth.line(), expected)
