"""The outline reaches the final render, whatever the engine, output and settings."""

import ctypes
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from scipy import ndimage

from outline_glow.host import compat, devices, messages

from .. import faults, fit
from . import kit, stage
from .stage import BLUE, CENTRE, GREEN, RED, assert_plain, assert_ring, ringed_disc

CLEAR = (0, 0, 0, 0)


@pytest.fixture(autouse=True)
def no_hidden_fallback():
    messages.clear()
    messages._said.clear()
    yield
    assert messages.latest == []


def use_workbench(scene):
    scene.render.engine = "BLENDER_WORKBENCH"
    scene.display.shading.light = "FLAT"


@pytest.mark.main_path
def test_a_script_that_renders_at_once_gets_the_outline_and_an_unchanged_file(device):
    ringed_disc()
    before = stage.snapshot()
    assert_ring(kit.render())
    assert stage.snapshot() == before


@pytest.mark.main_path
def test_workbench(scene, device):
    use_workbench(scene)
    ringed_disc()
    assert_ring(kit.render())


def test_eevee(scene):
    scene.render.engine = compat.EEVEE
    scene.eevee.taa_render_samples = 1
    scene.outline_glow.device = "GPU"
    ringed_disc()
    assert_ring(kit.render())


@pytest.mark.main_path
@pytest.mark.parametrize("layers", [1, 2])
def test_a_render_adds_no_user_to_the_scene(scene, layers):
    ringed_disc()
    for _ in range(1, layers):
        scene.view_layers.new("Second")
    kit.render()  # Before 5.0 this leaves Blender's default tree.
    users = scene.users
    kit.render()
    assert scene.users == users


def test_with_no_groups_a_render_adds_nothing(scene):
    kit.pixel_camera(stage.SIZE)
    kit.disc((*CENTRE, 0), stage.RADIUS)
    before, during = stage.snapshot(), []
    bpy.app.handlers.render_post.append(lambda *_: during.append(stage.snapshot()))
    assert_plain(kit.render())
    assert during == [before]


@pytest.mark.main_path
@pytest.mark.parametrize("setting", [None, "use_persistent_data", "use_single_layer"])
def test_keyframes_apply_on_their_own_frame(scene, setting, tmp_path):
    if setting:
        setattr(scene.render, setting, True)
    disc, group = ringed_disc()
    stage.move(disc, 22, 30, 38)
    for frame, width in ((1, 3), (2, 8), (3, 5)):
        group.style.width = width
        group.style.keyframe_insert("width", frame=frame)
    before = stage.snapshot()
    frames = stage.render_frames(tmp_path, 1, 3)
    for picture, x, width in zip(frames, (22, 30, 38), (3, 8, 5), strict=True):
        assert_ring(picture, (x, 24), width)
    assert stage.snapshot() == before


@pytest.mark.main_path
def test_persistent_data_stays_persistent(scene, tmp_path):
    scene.render.use_persistent_data = True
    ringed_disc()
    rebuilt = []

    def note(_, depsgraph):
        if depsgraph.mode == "RENDER":
            rebuilt.append(any(update.is_updated_geometry for update in depsgraph.updates))

    bpy.app.handlers.frame_change_post.append(note)
    stage.render_frames(tmp_path, 1, 3)
    assert rebuilt == [True, False, False]


def test_no_ghost_once_the_object_is_hidden(tmp_path):
    disc, _ = ringed_disc()
    for frame in (1, 2):
        disc.hide_render = frame == 2
        disc.keyframe_insert("hide_render", frame=frame)
    first, second = stage.render_frames(tmp_path, 1, 2)
    assert_ring(first)
    assert second[..., :3].max() == 0


def test_movie(scene, tmp_path):
    disc, _ = ringed_disc()
    stage.move(disc, 22, 38)
    compat.set_file_format(scene.render.image_settings, "FFMPEG")
    kit.assign(scene.render.ffmpeg, format="QUICKTIME", codec="PNG")
    scene.frame_end, scene.render.filepath = 2, str(tmp_path / "movie.mov")
    bpy.ops.render.render(animation=True)

    player = kit.new_file(stage.SIZE)
    compat.sequencer_strips(player).new_movie("Movie", str(tmp_path / "movie.mov"), 1, 1)
    for frame, x in ((1, 22), (2, 38)):
        player.frame_set(frame)
        assert_ring(kit.render(), (x, 24))


@pytest.mark.main_path
@pytest.mark.parametrize("crop", [False, True])
@pytest.mark.parametrize("single_layer", [False, True])
def test_render_border(scene, crop, single_layer):
    ringed_disc()
    whole = kit.render()
    kit.assign(scene.render, border_min_x=0.3, border_max_x=0.9, border_min_y=0.1, border_max_y=0.7)
    kit.assign(
        scene.render, use_border=True, use_crop_to_border=crop, use_single_layer=single_layer
    )
    picture, window = kit.render(), np.s_[4:33, 19:57]
    if not crop:
        assert picture.shape == whole.shape
        assert picture[..., 0].sum() == pytest.approx(picture[window][..., 0].sum())
        picture = picture[window]
    np.testing.assert_allclose(picture[..., 0], whole[window][..., 0], atol=0.002)


def test_a_frame_of_several_tiles_has_no_seam(scene):
    kit.pixel_camera((2400, 24))
    scene.cycles.samples = 1
    kit.group(kit.card((1200, 12, 0), (2380, 6)), width=4, glow_radius=0, color=RED)
    red = kit.render()[:, 20:-20, 0]
    assert red[6:8].min() > 0.99 and red[16:18].min() > 0.99 and red[:4].max() == 0


@pytest.mark.parametrize("single_layer", [False, True])
def test_each_eye_has_its_own_line(scene, single_layer, tmp_path):
    scene.render.resolution_x, scene.render.resolution_y = 96, 48
    kit.assign(scene.render, use_multiview=True, use_single_layer=single_layer)
    camera = kit.camera((0, 0, 10), lens=36)
    camera.rotation_euler = (0, 0, 0)
    kit.assign(camera.data.stereo, convergence_mode="PARALLEL", interocular_distance=2)
    camera.data.stereo.pivot = "CENTER"
    kit.group(kit.disc(radius=100 / 96), width=5, glow_radius=0, color=RED)
    left, right = stage.render_frames(tmp_path, 1, 1)
    assert_ring(left, (48 + 9.6, 24))
    assert_ring(right, (48 - 9.6, 24))


@pytest.mark.main_path
@pytest.mark.parametrize("single_layer", [False, True])
def test_added_light_survives_transparent_film_and_stays_additive(scene, single_layer):
    kit.assign(scene.render, film_transparent=True, use_single_layer=single_layer)
    ringed_disc(width=0, glow_radius=12, glow_color=(1, 0, 0, 1), blend="ADD")
    kit.card((13, 24, -5), (26, 48), color=(0, 0.5, 0))  # Behind the left half.
    picture, png = kit.render(), kit.render_png()
    left, right = picture[24, 6:14], picture[24, 38:46][::-1]
    assert left[:, 0].min() > 0.005 and left[:, 0].max() > 0.3
    np.testing.assert_allclose(left[:, 1:], [(0.5, 0, 1)] * 8, atol=0.002)
    np.testing.assert_allclose(right[:, 0], left[:, 0], atol=0.005)
    np.testing.assert_allclose(right[:, 3], right[:, 0], atol=0.005)
    glow = png[24, 38:46]
    assert (glow[:, :3] >= (250, 0, 0)).all() and (np.diff(glow[:, 3]) < 0).all()


def test_line_on_transparent_film(scene):
    scene.render.film_transparent = True
    ringed_disc()
    assert_ring(kit.render(), outside=CLEAR)


def two_layers(scene):
    """A disc with a red ring on the first layer, and one with a green ring on the second."""
    layers = [scene.view_layers[0], scene.view_layers.new('Second "layer"/层')]
    for layer, x, color in zip(layers, (24, 40), (RED, GREEN), strict=True):
        with bpy.context.temp_override(view_layer=layer):
            disc, _ = ringed_disc((x, 24), color=color)
        collection = bpy.data.collections.new("Only here")
        scene.collection.children.link(collection)
        scene.collection.objects.unlink(disc)
        collection.objects.link(disc)
        for other in layers:
            other.layer_collection.children[collection.name].exclude = other != layer
    return layers


def test_the_layer_that_is_shown_has_its_own_groups_only(scene):
    first, _ = two_layers(scene)
    assert_ring(kit.render(), (24, 24))
    first.use = False
    assert_ring(kit.render(), (40, 24), color=GREEN)


@pytest.mark.main_path
def test_combined_layers_are_each_outlined_on_their_own_picture(scene):
    scene.render.film_transparent = True
    _, second = two_layers(scene)
    tree, back, output = stage.new_compositor()
    front = stage.render_layers(tree, scene, second.name)
    graded = stage.darken(tree, back.outputs[0])
    tree.links.new(stage.over(tree, graded, front.outputs[0]), output)
    before = stage.snapshot()
    row = kit.render()[24]
    # The rear ring would pass x = 36, where the front layer's disc covers it.
    expected = {11: RED, 20: (0, 0, 0.5, 1), 27: GREEN, 36: BLUE, 52: GREEN, 60: CLEAR}
    np.testing.assert_allclose(row[list(expected)], list(expected.values()), atol=0.01)
    assert stage.snapshot() == before


@pytest.mark.main_path
def test_scene_strips(scene, tmp_path):
    scene.name = "Shot"  # Before 5.0, a strip's camera haunts later scenes of the same name.
    disc, _ = ringed_disc()
    stage.move(disc, 22, 26)
    scene.frame_end = 2
    shifted = scene.camera.copy()
    shifted.location.x -= 8
    scene.collection.objects.link(shifted)
    edit = other_scene("Edit")
    compat.sequencer_strips(edit).new_scene("Shot", scene, 1, 1)
    second = compat.sequencer_strips(edit).new_scene("Other camera", scene, 2, 3)
    second.scene_camera = shifted
    before = stage.snapshot()
    for picture, x in zip(stage.render_frames(tmp_path, 1, 4, edit), (22, 26, 30, 34), strict=True):
        assert_ring(picture, (x, 24))
    assert stage.snapshot() == before


def other_scene(name, size=stage.SIZE):
    scene = bpy.data.scenes.new(name)
    scene.render.engine, scene.cycles.samples = "CYCLES", 1
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.view_settings.view_transform = "Standard"
    scene.camera = bpy.context.scene.camera
    scene.view_layers[0].update()
    return scene


def test_a_scene_pulled_in_by_another_is_outlined_at_that_ones_size(scene):
    ringed_disc()
    scene.render.resolution_x, scene.render.resolution_y = 200, 100
    final = other_scene("Final")
    _, layers, _ = stage.new_compositor(final)
    layers.scene = scene
    before = stage.snapshot()
    assert_ring(kit.render(scene=final.name))
    assert stage.snapshot() == before


@pytest.mark.main_path
def test_multilayer_exr_holds_the_outlined_picture(scene, tmp_path):
    ringed_disc()
    compat.set_file_format(scene.render.image_settings, "OPEN_EXR_MULTILAYER")
    scene.render.filepath = str(tmp_path / "layers.exr")
    bpy.ops.render.render(write_still=True)

    kit.new_file(stage.SIZE)
    kit.pixel_camera()
    tree, _, output = stage.new_compositor()
    node = tree.nodes.new("CompositorNodeImage")
    node.image = bpy.data.images.load(str(tmp_path / "layers.exr"))
    node.layer = "Composite"
    tree.links.new(node.outputs["Combined"], output)
    assert_ring(kit.render())


def test_a_frame_of_four_by_four(device):
    kit.pixel_camera((4, 4))
    kit.group(kit.card((0, 2, 0), (2, 20)), width=2, glow_radius=0, color=RED)
    np.testing.assert_allclose(kit.render()[:, 1:, 0], [(1, 1, 0)] * 4, atol=0.15)


def test_a_frame_wider_than_any_texture_and_one_beyond_the_limit(scene):
    scene.outline_glow.device, scene.cycles.samples = "GPU", 1
    kit.pixel_camera((20000, 4))
    kit.group(kit.card((10000, 2, 0), (19960, 40)), width=9, glow_radius=0, color=RED)
    np.testing.assert_allclose(kit.render()[2, [5, 15, 10000, -15], 0], (0, 1, 0, 1), atol=0.01)
    scene.render.resolution_x = 40000
    np.testing.assert_allclose(kit.render()[2, [30, 20000]], [(0, 0, 0, 1), BLUE], atol=0.01)
    assert "32768" in messages.latest.pop()


def test_with_no_camera_blender_refuses_and_nothing_is_left():
    kit.group(kit.disc())
    before = stage.snapshot()
    with pytest.raises(RuntimeError, match="camera"):
        kit.render()
    assert stage.snapshot() == before


def test_a_frame_beyond_the_limits_is_kept_and_the_next_tries_again(tmp_path, capfd):
    _, group = ringed_disc()
    for frame, width, glow in ((1, 2000, 2000), (2, 5, 0)):
        kit.assign(group.style, width=width, glow_radius=glow)
        group.style.keyframe_insert("width", frame=frame)
        group.style.keyframe_insert("glow_radius", frame=frame)
    first, second = stage.render_frames(tmp_path, 1, 2)
    assert_plain(first)
    assert_ring(second)
    (message,) = messages.latest
    errors = capfd.readouterr().err
    assert "frame 1" in message and message in errors and "Traceback" not in errors
    messages.clear()


@pytest.mark.main_path
def test_a_script_that_names_the_layer(scene, tmp_path, capfd):
    disc, _ = ringed_disc()
    stage.move(disc, 22, 30, 38)
    before, layer = stage.snapshot(), scene.view_layers[0].name
    assert_ring(kit.render(), (22, 24))
    scene.frame_set(3)
    assert_ring(kit.render(layer=layer), (38, 24))
    scene.frame_end, scene.render.filepath = 2, f"{tmp_path}/"
    bpy.ops.render.render(animation=True, layer=layer)
    for path, x in zip(sorted(tmp_path.iterdir()), (22, 30), strict=True):
        assert_ring(kit.read_image(path), (x, 24))
    assert stage.snapshot() == before and capfd.readouterr().err == ""


def test_what_a_single_layer_cannot_have_is_reported(scene):
    _, group = ringed_disc((34, 24))
    scene.render.use_single_layer, group.style.mask = True, "RENDERED"
    assert_ring(kit.render(), (34, 24))
    assert "triangles" in messages.latest.pop()
    scene.render.use_single_layer = False
    picture = kit.render(layer=scene.view_layers[0].name)
    assert_ring(picture, (34, 24))
    assert "triangles" in messages.latest.pop()


@pytest.mark.allow(faults.GPU_FAILED)
def test_a_failing_gpu_falls_back_to_numpy(scene, monkeypatch, capfd, tmp_path):
    from outline_glow.effect.gl import GlslDevice

    def out_of_memory(*_):
        raise RuntimeError("out of video memory")

    monkeypatch.setattr(GlslDevice, "draw_tile", out_of_memory)
    scene.outline_glow.device = "GPU"
    ringed_disc()
    for picture in stage.render_frames(tmp_path, 1, 2):
        assert_ring(picture)
    assert capfd.readouterr().err.count("fall back to the CPU") == 1
    messages.clear()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_renders_leave_no_pictures_behind_in_memory(scene):
    ringed_disc(size=(1000, 600))
    scene.cycles.samples = 1
    megabytes = []
    for _ in range(7):
        bpy.data.scenes.new("Takes the place in memory of the last helper scene")
        bpy.ops.render.render()
        ctypes.CDLL(None).malloc_trim(0)
        megabytes.append(int(Path("/proc/self/statm").read_text().split()[1]) / 256)
    assert megabytes[-1] - megabytes[1] < 20  # One picture is 9.


def test_auto_takes_numpy_on_a_software_driver(scene, gpu_context):
    import gpu

    is_software = "llvmpipe" in gpu.platform.renderer_get()
    assert devices.wants_context("AUTO", scene) != is_software


@pytest.mark.main_path
def test_the_running_fox_is_outlined_in_every_frame_through_glsl(scene, assets, tmp_path):
    bpy.ops.import_scene.gltf(filepath=str(assets / "Fox.glb"))
    rig = next(obj for obj in scene.objects if obj.type == "ARMATURE")
    run = next(action for action in bpy.data.actions if action.name.startswith("Run"))
    rig.animation_data.action = run
    kit.camera((250, -90, 70), (0, 5, 40))
    kit.select(scene.objects["fox"])
    bpy.ops.outline_glow.tick()
    style = bpy.context.view_layer.outline_glow.groups[0].style
    kit.assign(style, width=4, glow_radius=0, color=GREEN)
    scene.outline_glow.device = "GPU"
    scene.render.film_transparent = True
    scene.cycles.samples, scene.cycles.filter_width = 8, 1.0
    tree, layers, _ = stage.new_compositor()
    stage.file_output(tree, layers.outputs[0], tmp_path / "plain")

    numpy_seconds = devices.numpy_seconds
    frames = stage.render_frames(tmp_path / "outlined", *map(int, run.frame_range))
    plain = [kit.read_image(path)[..., 3] for path in sorted((tmp_path / "plain").iterdir())]
    assert devices.numpy_seconds == numpy_seconds
    assert len(frames) > 20 and np.abs(plain[0] - plain[6]).sum() > 200
    for picture, alpha in zip(frames, plain, strict=True):
        fit.assert_line(picture[..., 3], fit.filled(fit.fine(alpha > 0.5)), 0.5, crossings=True)
        assert picture[(alpha == 0) & (picture[..., 3] > 0.99), 1].min() > 0.95
        assert picture[ndimage.distance_transform_edt(alpha == 1) > 2, 1].max() < 0.05
