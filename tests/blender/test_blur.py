"""Under motion blur and depth of field the line blurs as its object does.

The truth is a real red ring around the object, which the engine blurs by itself.
"""

import bpy
import numpy as np
import pytest
from scipy import ndimage

from outline_glow.host import compat
from outline_glow.render import capture, layer_outline

from . import kit, stage, subjects, truth
from .truth import RIM, WIDTH

MASKS = ["GEOMETRY", "RENDERED"]


@pytest.fixture(autouse=True)
def flat_frame(scene):
    scene.cycles.samples, scene.outline_glow.device = 1, "CPU"
    scene.render.motion_blur_shutter = 0.5
    scene.frame_set(2)
    return kit.pixel_camera((100, 60))


@pytest.fixture
def drawn_shots(monkeypatch):
    """The sharp pictures that each drawn frame was made of."""
    frames, draw_frame = [], layer_outline.draw_frame

    def noting(shots, *arguments):
        frames.append(shots)
        return draw_frame(shots, *arguments)

    monkeypatch.setattr(layer_outline, "draw_frame", noting)
    return frames


def animate(struct, name, start, step):
    """Changes by `step` in each frame, and is at `start` on frame 2."""
    for frame in (0, 4):
        value = np.add(start, np.multiply(step, frame - 2))
        setattr(struct, name, value.tolist())
        struct.keyframe_insert(name, frame=frame)
    for curve in compat.action_curves(struct.id_data.animation_data):
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"
    bpy.context.scene.frame_set(2)
    bpy.context.scene.render.use_motion_blur = True


def ringed_disc(location, radius=10, pixel=1, **style):
    """A ticked disc, and the ring that its line should equal. `pixel` is one in scene units."""
    disc = kit.disc(location, radius * pixel, sides=64)
    truth.group(disc, **style)
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(64)]) * pixel
    vertices = np.vstack([circle * (radius - RIM), circle * (radius + WIDTH)])
    faces = [(i, i + 64, (i + 1) % 64 + 64, (i + 1) % 64) for i in range(64)]
    ring = kit.mesh(vertices.tolist(), faces, (0, 0, 0.01 * pixel), (1, 0, 0), "Ring")
    ring.parent, ring.hide_render = disc, True
    return disc, ring


def assert_blurs_like(*rings, within=0.06):
    scene = bpy.context.scene
    drawn = truth.line()
    changes = [(scene.cycles, "samples", 48), *((ring, "hide_render", False) for ring in rings)]
    with truth.unoutlined(), truth.changed(*changes):
        wanted = truth.line()
    assert ((wanted > 0.1) & (wanted < 0.9)).sum() > 0.7 * wanted.sum(), "nothing is blurred"
    error = np.abs(ndimage.gaussian_filter(drawn - wanted, 1))
    assert error.max() < within
    assert drawn.sum() == pytest.approx(wanted.sum(), rel=0.06)
    return drawn


@pytest.mark.main_path
def test_a_moving_edge_leaves_an_even_smear(device):
    card = kit.card((0, 30, 0), (100, 200))
    animate(card, "location", (0, 30, 0), (60, 0, 0))
    truth.group(card, width=6)
    smear = truth.line()[30]
    # The line, with its rim over the object's edge, is over each place for its share of the way.
    np.testing.assert_allclose(smear[42:63], (6 + RIM) / 30, atol=0.015)
    assert not smear[:33].any()
    assert not smear[73:].any()


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("position", ["START", "CENTER", "END"])
def test_shutter_positions(scene, position, mask):
    disc, ring = ringed_disc((50, 30, 0), mask=mask)
    animate(disc, "location", (50, 30, 0), (40, 12, 0))
    scene.render.motion_blur_position = position
    assert_blurs_like(ring)


@pytest.mark.parametrize("duration", [0.1, 0.5])
def test_a_rolling_shutter(scene, duration):
    disc, ring = ringed_disc((50, 34, 0), radius=16)
    animate(disc, "location", (50, 34, 0), (100, 0, 0))
    kit.assign(scene.cycles, rolling_shutter_type="TOP", rolling_shutter_duration=duration)
    assert_blurs_like(ring, within=0.1)


def test_grease_pencil_does_not_have_the_frame_drawn_again(drawn_shots):
    disc, ring = ringed_disc((50, 30, 0))
    animate(disc, "location", (50, 30, 0), (40, 12, 0))
    animate(subjects.grease_pencil(), "location", (-50, 0, 0), (1, 0, 0))
    assert_blurs_like(ring)
    assert sum(map(bool, drawn_shots)) == 1


@pytest.mark.parametrize("position", ["START", "CENTER", "END"])
def test_every_step_of_eevee_is_followed(scene, monkeypatch, position):
    timelines = []
    monkeypatch.setattr(capture, "expose", lambda _shot, each, *_: timelines.append(each) or [])
    animate(ringed_disc((50, 30, 0))[0], "location", (50, 30, 0), (40, 12, 0))
    kit.assign(scene.render, engine=compat.EEVEE, motion_blur_position=position)
    kit.assign(scene.eevee, motion_blur_steps=2, taa_render_samples=2)
    kit.render()
    assert np.diff(timelines[-1].times) == pytest.approx([0.125] * 4, abs=1e-3)


def test_the_shutter_curve(scene):
    disc, ring = ringed_disc((50, 30, 0))
    animate(disc, "location", (50, 30, 0), (70, 0, 0))
    mapping = scene.render.motion_blur_shutter_curve
    for point in mapping.curves[0].points:
        point.location.y = point.location.x**2
    mapping.update()
    assert_blurs_like(ring)


@pytest.mark.parametrize("mask", MASKS)
def test_camera_movement(flat_frame, mask):
    _, ring = ringed_disc((50, 30, 0), mask=mask)
    animate(flat_frame, "location", (50, 30, 500), (-30, 20, 0))
    assert_blurs_like(ring)


@pytest.mark.parametrize("moves", ["object", "camera"])
def test_movement_in_a_panorama(flat_frame, moves):
    kit.assign(flat_frame.data, type="PANO", panorama_type="FISHEYE_EQUISOLID", fisheye_lens=90)
    flat_frame.location.z = 250
    disc, ring = ringed_disc((50, 30, 0))
    mover = disc if moves == "object" else flat_frame
    animate(mover, "location", mover.location[:], (30, 10, 0))
    assert_blurs_like(ring)


def test_an_object_swings_along_its_arc():
    disc, ring = ringed_disc((0, 0, 0), radius=6)
    for obj in (disc, ring):
        obj.data.transform(obj.matrix_world.Translation((0, 40, 0)))
    disc.location = (50, 5, 0)
    animate(disc, "rotation_euler", (0, 0, 0), (0, 0, 3))
    assert_blurs_like(ring)


@pytest.mark.parametrize("mask", MASKS)
def test_deformation(mask):
    disc, ring = ringed_disc((30, 30, 0), mask=mask)
    for obj in (disc, ring):
        obj.shape_key_add()
        key = obj.shape_key_add()
        for point in key.data:
            point.co.x += 80
        key.slider_min = -2
        key.slider_max = 2
        animate(key, "value", 0.25, 0.4)
    assert_blurs_like(ring)


@pytest.mark.parametrize("position", ["CENTER", "START"])
def test_a_velocity_attribute(scene, position):
    for obj in ringed_disc((50, 30, 0)):
        speeds = obj.data.attributes.new("velocity", "FLOAT_VECTOR", "POINT").data
        speeds.foreach_set("vector", [900, 300, 0] * len(speeds))
    kit.assign(scene.render, use_motion_blur=True, motion_blur_position=position)
    assert_blurs_like(obj)


def test_instances_blur_each_by_its_own_movement():
    source, ring = ringed_disc((0, 0, 0), radius=7)
    collection = bpy.data.collections.new("Source")
    for obj in (source, ring):
        collection.objects.link(obj)
        bpy.context.scene.collection.objects.unlink(obj)
    for x, step in ((20, (0, 0, 0)), (65, (40, 0, 0))):
        empty = kit.link("Instance", None)
        kit.assign(empty, instance_type="COLLECTION", instance_collection=collection)
        bpy.context.view_layer.outline_glow.groups[0].collection.objects.link(empty)
        animate(empty, "location", (x, 30, 0), step)
    drawn = assert_blurs_like(ring, within=0.08)
    assert drawn[:, :35].max() > 0.99


def test_a_passing_occluder_dims_a_still_line():
    _, ring = ringed_disc((50, 30, 0))
    animate(kit.card((0, 0, 50), (8, 100), (0, 1, 0)), "location", (60, 30, 50), (50, 0, 0))
    assert assert_blurs_like(ring)[30, 62] == pytest.approx(1 - 8 / 25, abs=0.05)


@pytest.mark.parametrize("switch", ["object", "view layer", "vector pass"])
def test_what_blender_leaves_sharp_has_a_sharp_line(scene, drawn_shots, switch):
    disc, _ = ringed_disc((50, 30, 0))
    animate(disc, "location", (50, 30, 0), (40, 0, 0))
    disc.cycles.use_motion_blur = switch != "object"
    bpy.context.view_layer.use_motion_blur = switch != "view layer"
    if switch == "vector pass":
        scene.render.use_motion_blur, bpy.context.view_layer.use_pass_vector = False, True
    truth.assert_fits()
    assert len(drawn_shots[0]) == 1


def test_a_marker_within_the_shutter_does_not_smear_two_cameras(scene, flat_frame):
    ringed_disc((50, 30, 0))
    scene.timeline_markers.new("Before", frame=1).camera = kit.camera((0, -90, 90), (50, 30, 0))
    scene.timeline_markers.new("Now", frame=2).camera = scene.camera = flat_frame
    scene.render.use_motion_blur = True
    truth.assert_fits()


def test_the_style_is_that_of_the_frame(scene):
    disc, ring = ringed_disc((50, 30, 0))
    animate(disc, "location", (50, 30, 0), (20, 0, 0))
    animate(bpy.context.view_layer.outline_glow.groups[0].style, "width", WIDTH, 2)
    scene.render.motion_blur_position, scene.render.motion_blur_shutter = "START", 1
    assert_blurs_like(ring)


@pytest.mark.parametrize("mask", MASKS)
def test_persistent_data_blurs_every_frame(scene, tmp_path, mask):
    disc, _ = ringed_disc((50, 30, 0), mask=mask)
    animate(disc, "location", (50, 30, 0), (20, 0, 0))
    plain = truth.line()
    scene.render.use_persistent_data = True
    for shift, picture in zip((-20, 0, 20), stage.render_frames(tmp_path, 1, 3), strict=True):
        np.testing.assert_allclose(picture[..., 0], np.roll(plain, shift, axis=1), atol=0.08)


def test_eevee_gives_the_same_lines_as_cycles(scene):
    """Each frame of EEVEE takes seconds here, so one holds all that differs between engines."""
    camera = lens(5)
    camera.data.dof.use_dof = False
    pair = [kit.disc((x, 0.4, 0), 0.2) for x in (-1, -0.2)]
    pair[0].color, pair[1].color = (1, 0, 0, 1), (0, 1, 0, 1)
    truth.group(*pair, mask="RENDERED", use_object_color=True)
    plain, _ = ringed_disc((0.7, -0.3, 0), pixel=0.036)
    # With no real GPU, 5.3 gives a mask no vector pass.
    for obj in (pair[0], plain) if bpy.app.version < (5, 3) else [plain]:
        animate(obj, "location", obj.location[:], (0.8, -0.4, 0))
    scene.render.motion_blur_position = "START"
    wanted = kit.render()[..., :2]
    scene.render.engine, scene.eevee.taa_render_samples = compat.EEVEE, 1
    if bpy.app.version < (5, 3):
        camera.data.type = "PANO"  # EEVEE draws it as a perspective.
    assert wanted.max(axis=(0, 1)).min() > 0.5
    assert np.abs(ndimage.gaussian_filter(kit.render()[..., :2] - wanted, (1, 1, 0))).max() < 0.1


def lens(focus, **settings):
    """From 5 units above, where a pixel is 0.036 units, with an aperture of about 0.5."""
    camera = kit.camera((0, 0, 5), (0, 0, 0))
    camera.rotation_euler = (0, 0, 0)
    kit.assign(camera.data.dof, use_dof=True, aperture_fstop=0.1, focus_distance=focus, **settings)
    return camera


APERTURES = {
    "round": {},
    "triangle": {"aperture_blades": 3, "aperture_rotation": 0.4},
    "anamorphic": {"aperture_ratio": 2},
}


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("aperture", APERTURES.values(), ids=APERTURES)
def test_depth_of_field(aperture, mask):
    lens(2.5, **aperture)
    _, ring = ringed_disc((0.2, 0, 0), pixel=0.036, mask=mask)
    assert_blurs_like(ring)


@pytest.mark.main_path
def test_a_moving_cut_out_that_is_out_of_focus(device):
    lens(1).data.dof.focus_object = kit.link("Focus", None, (3, 0, 2))
    disc, ring = ringed_disc((0, 0, 0), pixel=0.036, mask="RENDERED")
    animate(disc, "location", (0, 0, 0), (1, 0.3, 0))
    assert_blurs_like(ring, within=0.08)


def test_orthographic_depth_of_field(flat_frame):
    kit.assign(flat_frame.data.dof, use_dof=True, aperture_fstop=0.1, focus_distance=250)
    _, ring = ringed_disc((50, 30, 0))
    assert_blurs_like(ring)


def test_a_sharp_group_beside_a_blurred_one_is_drawn_once(drawn_shots):
    _, sharp_ring = ringed_disc((12, 30, 0), radius=5)
    disc, ring = ringed_disc((68, 30, 0), radius=7)
    animate(disc, "location", (68, 30, 0), (30, 0, 0))
    assert_blurs_like(ring, sharp_ring)
    assert [bool(shot.smears) for shot in drawn_shots[0]] == [True, False]


def test_one_shot_serves_for_any_length_of_blur(scene, drawn_shots):
    camera = lens(5)
    disc, _ = ringed_disc((0, 0, 0), pixel=0.036)
    kit.card((0, 0, -2), (50, 50), (0, 1, 0)).rotation_euler.x = 0.5
    scene.render.use_motion_blur = True
    truth.line()
    for step in (0.036 * 10, 0.036 * 400):
        animate(disc, "location", (0, 0, 0), (step, 0, 0))
        truth.line()
    animate(camera, "location", (0, 0, 5), (step, 0, 0))
    truth.line()
    assert [[len(shot.smears) for shot in shots] for shots in drawn_shots] == [[0], [1], [1], [0]]


@pytest.mark.parametrize("travel", [300, 3000])
def test_a_long_smear_has_no_steps(device, travel):
    card = kit.card((0, 30, 0), (2 * travel, 200))
    animate(card, "location", (50 - travel, 30, 0), (2 * travel, 0, 0))
    truth.group(card, width=2)
    np.testing.assert_allclose(truth.line()[30], (2 + RIM) / travel, rtol=0.05)


def test_a_wide_defocus_has_no_steps(device, flat_frame):
    """A small ring is spread evenly over a disc of 100 pixels' radius."""
    kit.assign(flat_frame.data.dof, use_dof=True, aperture_fstop=0.005, focus_distance=250)
    ringed_disc((50, 30, 0), radius=2)
    level = truth.line()
    np.testing.assert_allclose(level, ((2 + WIDTH) ** 2 - (2 - RIM) ** 2) / 100**2, rtol=0.1)


@pytest.mark.parametrize("x", [58, 72], ids=["in mid-shutter", "at its end"])
def test_a_still_pillar_stays_sharp_before_a_moving_line(device, drawn_shots, x):
    disc, ring = ringed_disc((50, 30, 0))
    animate(disc, "location", (50, 30, 0), (80, 0, 0))
    kit.card((x, 30, 100), (8, 100), (0, 1, 0))
    assert assert_blurs_like(ring)[:, x - 3 : x + 3].max() < 0.002
    assert len(drawn_shots[0]) == 1


@pytest.mark.parametrize("x", [0.15, 0.31], ids=["before it", "beside it"])
def test_a_defocused_post_veils_a_sharp_line(drawn_shots, x):
    lens(5)
    _, ring = ringed_disc((0, 0, 0), pixel=0.036)
    kit.card((x, 0, 3), (0.2, 9), (0, 1, 0))
    assert_blurs_like(ring)
    assert len(drawn_shots[0]) == 1


def test_a_bar_turns_about_its_end():
    bar = kit.card((0, 0, 0), (50, 8))
    truth.group(bar)
    rounded = np.linspace(0, 2 * np.pi, 64, endpoint=False) + np.pi / 64
    way = np.column_stack([np.cos(rounded), np.sin(rounded), np.zeros(64)])
    corners = np.sign(way) * (25, 4, 0)
    vertices = np.vstack([corners - np.sign(way) * RIM, corners + way * WIDTH])
    faces = [(i, i + 64, (i + 1) % 64 + 64, (i + 1) % 64) for i in range(64)]
    ring = kit.mesh(vertices.tolist(), faces, (0, 0, 0.01), (1, 0, 0), "Ring")
    ring.parent, ring.hide_render = bar, True
    bar.parent = kit.link("Hinge", None, (15, 30, 0))
    bar.location.x = 40
    animate(bar.parent, "rotation_euler", (0, 0, 0), (0, 0, 0.8))
    assert_blurs_like(ring, within=0.09)


def test_without_use_blur_the_line_is_sharp_and_on_top(scene):
    lens(2.5)
    disc, _ = ringed_disc((0, 0, 0), pixel=0.036, use_blur=False)
    other = kit.disc((0.3, 0, 0), 0.3)
    truth.group(other, color=(0, 1, 0, 1), occlusion="XRAY")
    bpy.context.view_layer.outline_glow.groups[0].style.occlusion = "XRAY"
    animate(disc, "location", (0, 0, 0), (1, 0.3, 0))
    scene.render.motion_blur_position = "START"
    drawn = kit.render()
    unblurred = (scene.render, "use_motion_blur", False), (scene.camera.data.dof, "use_dof", False)
    with truth.changed(*unblurred):
        truth.assert_line(drawn[..., 0], truth.ring(truth.shape(disc)))
    assert 0.2 < drawn[..., 1].max() < 0.8
    assert drawn[drawn[..., 0] > 0.999, 1].max() < 0.002
