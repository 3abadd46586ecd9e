"""Other people's handlers and scripts neither notice a render's outlines nor displace them."""

import bpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outline_glow.host import compat, devices, events, messages
from outline_glow.render import route

from . import kit, stage, subjects
from .stage import GREEN, assert_plain, assert_ring, ringed_disc
from .test_render import other_scene, two_layers

handlers = bpy.app.handlers
BOTH_MASKS = pytest.mark.parametrize("mask", ["AUTO", "RENDERED"])


@pytest.fixture(autouse=True)
def no_complaints():
    messages.clear()
    yield
    assert messages.latest == []


@pytest.mark.main_path
@pytest.mark.parametrize("engine", ["CYCLES", "BLENDER_WORKBENCH"])
def test_handlers_are_called_as_without_outlines(scene, device, engine, tmp_path):
    scene.render.engine = engine
    ringed_disc()
    calls = []
    for name in dir(handlers):
        if name.startswith(("render_", "frame_change_")) and name != "render_stats":
            getattr(handlers, name).append(
                lambda seen, *_, name=name: calls.append((name, seen.name, len(bpy.data.scenes)))
            )
    scene.outline_glow.use_in_render = False
    plain = stage.render_frames(tmp_path / "plain", 1, 2)
    expected, calls[:] = calls.copy(), []
    scene.outline_glow.use_in_render = True
    outlined = stage.render_frames(tmp_path / "outlined", 1, 2)
    assert calls == expected
    assert plain[1][24, 38, 0] < 0.01 and outlined[1][24, 38, 0] > 0.99


def test_no_render_handler_hears_of_a_rendered_mask(scene):
    ringed_disc(mask="RENDERED")
    seen = []
    for name in ("render_init", "render_pre", "render_post", "render_complete", "render_cancel"):
        getattr(handlers, name).append(lambda rendered, *_: seen.append(rendered.name))
    assert_ring(kit.render())
    assert seen == [scene.name] * 4


@pytest.mark.main_path
@BOTH_MASKS
@pytest.mark.parametrize("keeps_data", [False, True])
@pytest.mark.parametrize("event", ["frame_change_pre", "frame_change_post"])
def test_a_handler_moves_the_object_by_the_first_scenes_frame(
    scene, event, keeps_data, mask, tmp_path
):
    scene.name, scene.render.use_persistent_data = "场景", keeps_data
    disc, _ = ringed_disc(mask=mask)
    for frame, y in ((1, 22), (3, 26)):  # Blender's own updates must reach the engine as well.
        scene.camera.location.y = y
        scene.camera.keyframe_insert("location", index=1, frame=frame)

    def move(*_):
        disc.location.x = 16 + 6 * bpy.data.scenes[0].frame_current

    getattr(handlers, event).append(move)
    frames = stage.render_frames(tmp_path, 1, 3)
    for picture, centre in zip(frames, [(22, 26), (28, 24), (34, 22)], strict=True):
        assert_ring(picture, centre)


@pytest.mark.main_path
@pytest.mark.parametrize("keeps_data", [False, True])
def test_an_object_that_a_handler_moves_keeps_its_modifiers(scene, keeps_data, tmp_path):
    scene.render.use_persistent_data = keeps_data
    disc, _ = ringed_disc()
    push = disc.modifiers.new("Push", "DISPLACE")
    kit.assign(push, direction="Y", mid_level=0)
    push.strength = 4
    if not keeps_data:  # The object's own value is then not that of the frame.
        push.keyframe_insert("strength", frame=1)
        push.strength = 0
    handlers.frame_change_post.append(
        lambda *_: setattr(disc.location, "x", 16 + 6 * scene.frame_current)
    )
    for picture, centre in zip(
        stage.render_frames(tmp_path, 1, 2), [(22, 28), (28, 28)], strict=True
    ):
        assert_ring(picture, centre)


@pytest.mark.parametrize("keeps_data", [False, True])
def test_a_handler_swaps_the_mesh(scene, keeps_data, tmp_path):
    scene.render.use_persistent_data = keeps_data
    disc, _ = ringed_disc()
    meshes = [disc.data, disc.data.copy()]
    for vertex in meshes[1].vertices:
        vertex.co.x += 9
    handlers.frame_change_post.append(
        lambda *_: setattr(disc, "data", meshes[scene.frame_current % 2])
    )
    for picture, x in zip(stage.render_frames(tmp_path, 1, 3), (35, 26, 35), strict=True):
        assert_ring(picture, (x, 24))


@pytest.mark.main_path
def test_a_handler_that_sets_the_camera_keeps_its_lens(scene, tmp_path):
    ringed_disc(mask="RENDERED")
    cameras = [scene.camera, kit.link("Second", scene.camera.data.copy(), (24, 24, 500))]

    def settings():
        return [(c.data.ortho_scale, c.data.sensor_width, *c.location) for c in cameras]

    before = settings()
    handlers.frame_change_pre.append(
        lambda seen, *_: setattr(seen, "camera", cameras[seen.frame_current > 1])
    )
    for picture, x in zip(stage.render_frames(tmp_path, 1, 2), (26, 34), strict=True):
        assert_ring(picture, (x, 24))
    assert settings() == before


@pytest.mark.main_path
@pytest.mark.parametrize("event", ["render_pre", "render_post", "render_write"])
@BOTH_MASKS
def test_a_handler_renders_another_scene(scene, event, mask, tmp_path):
    disc, _ = ringed_disc(mask=mask)
    stage.move(disc, 22, 30)
    other = other_scene("Other")
    bpy.context.window.scene, other.cycles.use_denoising = other, False
    ringed_disc((40, 24), color=GREEN, mask=mask)
    assert_ring(kit.render(), (40, 24), color=GREEN)
    bpy.context.window.scene = scene
    before = stage.snapshot()
    kit.assign(other.render.image_settings, file_format="OPEN_EXR", color_mode="RGBA")

    def render_other(seen, *_):
        if seen == scene:
            other.render.filepath = str(tmp_path / f"other{scene.frame_current}.exr")
            bpy.ops.render.render(scene="Other", write_still=True)

    getattr(handlers, event).append(render_other)
    for picture, x in zip(stage.render_frames(tmp_path / "a", 1, 2), (22, 30), strict=True):
        assert_ring(picture, (x, 24))
    for frame in (1, 2):
        assert_ring(kit.read_image(tmp_path / f"other{frame}.exr"), (40, 24), color=GREEN)
    assert stage.snapshot() == before


def test_a_handler_renders_a_scene_whose_view_transform_is_new_to_us(scene, tmp_path):
    ringed_disc()
    other = bpy.context.window.scene = other_scene("Other")
    ringed_disc()
    kit.assign(other.view_settings, view_transform="Filmic", look="Very Low Contrast")
    bpy.context.window.scene = scene
    handlers.render_write.append(
        lambda seen, *_: seen == scene and bpy.ops.render.render(scene="Other")
    )
    assert_ring(stage.render_frames(tmp_path, 1, 2)[-1])


@BOTH_MASKS
def test_a_handler_purges_during_an_animation(scene, mask, tmp_path):
    scene.outline_glow.device = "GPU"
    ringed_disc(mask=mask)

    def purge(*_):
        bpy.data.objects.new("Orphan", bpy.data.meshes.new("Orphan"))
        bpy.data.orphans_purge(do_recursive=True)
        bpy.context.view_layer.update()  # As a window does. Blender 5 crashes without it.

    handlers.render_write.append(purge)
    frames = stage.render_frames(tmp_path, 1, 3)
    assert len(frames) == 3
    assert_ring(frames[-1])


@BOTH_MASKS
@pytest.mark.parametrize("event", ["render_pre", "frame_change_pre"])
@pytest.mark.parametrize("change", [{"resolution_percentage": 150}, {"use_border": True}])
def test_a_size_that_is_set_too_late_is_ignored_as_by_blender(scene, event, change, mask):
    ringed_disc(mask=mask)
    scene.render.border_min_x = 0.5
    getattr(handlers, event).append(lambda *_: kit.assign(scene.render, **change))
    assert_ring(kit.render())


def test_a_handler_that_removes_itself_and_one_that_is_popped(tmp_path):
    ringed_disc()
    before = handlers.frame_change_post.copy()
    handlers.frame_change_post.append(lambda *_: None)
    handlers.frame_change_post.append(once := lambda *_: handlers.frame_change_post.remove(once))
    assert_ring(kit.render())
    handlers.frame_change_post.pop()
    assert handlers.frame_change_post == before


def test_a_size_that_is_set_as_the_render_starts_counts(scene):
    ringed_disc()
    scene.render.resolution_percentage = 50
    handlers.render_init.append(lambda *_: kit.assign(scene.render, resolution_percentage=100))
    assert_ring(kit.render())


@pytest.mark.parametrize("event", events.HANDLERS)
def test_a_script_empties_a_list_of_handlers(scene, event):
    ringed_disc()
    getattr(handlers, event).clear()
    bpy.context.view_layer.update()
    assert_ring(kit.render())
    getattr(handlers, event).clear()
    kit.addon.disable()
    assert not events.has_other_listeners() and not handlers.render_init


@pytest.mark.main_path
@pytest.mark.parametrize("with_compositor", [False, True])
def test_keyed_use_for_rendering(scene, with_compositor, tmp_path):
    scene.render.film_transparent = True
    first, second = two_layers(scene)
    if with_compositor:
        tree, back, output = stage.new_compositor()
        front = stage.render_layers(tree, scene, second.name)
        tree.links.new(stage.over(tree, back.outputs[0], front.outputs[0]), output)
    for frame, uses in enumerate([(True, False), (False, True), (True, not with_compositor)], 1):
        for layer, use in zip((first, second), uses, strict=True):
            layer.use = use
            layer.keyframe_insert("use", frame=frame)
    scene.frame_set(1)
    before = stage.snapshot()
    one, two, three = stage.render_frames(tmp_path, 1, 3)
    assert_ring(one, (24, 24), outside=(0, 0, 0, 0))
    assert_ring(two, (40, 24), color=GREEN, outside=(0, 0, 0, 0))
    np.testing.assert_allclose(three[..., :2], one[..., :2], atol=0.01)
    assert stage.snapshot() == before


def test_a_single_layer_in_a_background_script(scene):
    _, bpy.context.window.view_layer = two_layers(scene)
    scene.render.use_single_layer = True
    assert_ring(kit.render(), (40, 24), color=GREEN)


def test_persistent_data_outlives_a_cut_out_that_is_off_screen(scene, tmp_path):
    scene.render.use_persistent_data = True
    ringed_disc()
    card = kit.card((900, 0, 5))
    subjects.cut_out(card, lambda tree: subjects.node(tree, "ShaderNodeTexNoise").outputs[0])
    graphs = []
    handlers.frame_change_post.append(
        lambda _, graph: (
            graph.mode == "RENDER"
            and graphs.append(any(update.is_updated_geometry for update in graph.updates))
        )
    )
    assert_ring(stage.render_frames(tmp_path, 1, 3)[-1])
    assert graphs == [True, False, False]


def test_the_gpu_compositor_gets_each_frames_outline(scene, tmp_path):
    disc, _ = ringed_disc()
    stage.move(disc, 22, 30, 38)
    stage.new_compositor()
    scene.render.compositor_device, scene.outline_glow.device = "GPU", "GPU"
    for picture, x in zip(stage.render_frames(tmp_path, 1, 3), (22, 30, 38), strict=True):
        assert_ring(picture, (x, 24))


@pytest.mark.main_path
def test_an_animation_moves_to_glsl_midway(scene, tmp_path, monkeypatch):
    disc, _ = ringed_disc()
    stage.move(disc, 22, 30, 38, 26)
    scene.outline_glow.device, asked = "GPU", []
    monkeypatch.setattr(devices, "wants_context", lambda *_: asked.append(0) or len(asked) > 2)
    for picture, x in zip(stage.render_frames(tmp_path, 1, 4), (22, 30, 38, 26), strict=True):
        assert_ring(picture, (x, 24))


@pytest.mark.main_path
@pytest.mark.parametrize("edits", [False, True])
def test_a_handler_keeps_no_keyed_shape_from_the_engine(scene, edits, tmp_path):
    scene.render.use_persistent_data = True
    disc, _ = ringed_disc()
    _, key = disc.shape_key_add(), disc.shape_key_add()
    for point in key.data:
        point.co.x += 9
    for frame in (1, 2, 3):
        key.value = frame == 2
        key.keyframe_insert("value", frame=frame)
    card = kit.card((60, 44, 0), (2, 2))
    handlers.frame_change_post.append(lambda *_: edits and card.data.update())
    for picture, x in zip(stage.render_frames(tmp_path, 1, 3), (26, 35, 26), strict=True):
        assert_ring(picture, (x, 24))


def test_disabling_during_an_animation_names_the_frame(tmp_path):
    ringed_disc()
    before = stage.snapshot()
    handlers.render_pre.append(lambda seen, *_: seen.frame_current == 2 and kit.addon.disable())
    first, *others = stage.render_frames(tmp_path, 1, 3)
    assert_ring(first)
    for picture in others:
        assert_plain(picture)
    assert "from 2 on" in messages.latest.pop()
    assert stage.snapshot() == before


@pytest.mark.parametrize("by", ["cross", "opacity"])
def test_a_dissolve_between_two_cameras_of_one_scene(scene, by, tmp_path):
    scene.name, scene.frame_end = f"Dissolve by {by}", 4
    ringed_disc((16, 24))
    shifted = kit.link("Shifted", scene.camera.data, (0, 24, 500))
    edit = other_scene("Edit")
    strips = compat.sequencer_strips(edit)
    first, second = (strips.new_scene("Shot", scene, channel, 1) for channel in (1, 2))
    second.scene_camera = shifted
    if by == "cross":
        inputs = ("seq1", "seq2") if compat.VERSION < (4, 5) else ("input1", "input2")
        length = {"frame_end": 5} if compat.VERSION < (5, 0) else {"length": 4}
        strips.new_effect(
            "Cross", "CROSS", 3, 1, **length, **dict(zip(inputs, (first, second), strict=True))
        )
    else:
        kit.assign(second, blend_type="ALPHA_OVER", blend_alpha=0.5)
    row = stage.render_frames(tmp_path, 1, 3, edit)[-1][24]
    assert row[[16, 48], 2].min() > 0.1 and row[[3, 28, 35, 60], 0].min() > 0.1
    scene.outline_glow.use_in_render = False
    plain = stage.render_frames(tmp_path / "plain", 3, 3, edit)[0][24]
    # Each line is as faint as its own disc.
    np.testing.assert_allclose(row[[3, 60], 0], plain[[16, 48], 2], atol=0.02)
    if by == "cross":
        early = stage.render_frames(tmp_path / "early", 2, 2, edit)[0][24]
        scene.outline_glow.use_in_render = True
        row = stage.render_frames(tmp_path / "late", 2, 2, edit)[0][24]
        np.testing.assert_allclose(row[[3, 60], 0], early[[16, 48], 2], atol=0.02)


def test_a_strip_with_a_panoramic_camera_of_its_own(scene, tmp_path):
    scene.name = "Panoramic shot"
    kit.assign(scene.render, resolution_x=96, resolution_y=48)
    kit.group(kit.sphere(radius=4, segments=24), width=3, glow_radius=0, color=stage.RED)
    panoramic = kit.camera(type="PANO", panorama_type="EQUIRECTANGULAR")
    expected = kit.render()
    kit.camera((0, -30, 0))
    edit = other_scene("Edit", (96, 48))
    compat.sequencer_strips(edit).new_scene("Shot", scene, 1, 1).scene_camera = panoramic
    before = stage.snapshot()
    (picture,) = stage.render_frames(tmp_path, 1, 1, edit)
    assert expected[..., 0].sum() > 100
    np.testing.assert_allclose(picture[..., 0], expected[..., 0], atol=0.02)
    assert stage.snapshot() == before


@given(st.builds(route.Situation, st.booleans(), st.booleans(), st.booleans(), st.booleans()))
def test_a_second_scene_is_noticed_only_for_masks_and_glsl_always_has_a_context(situation):
    chosen = route.choose(situation)
    assert chosen.in_overlay_scene or not situation.has_masks
    assert situation.has_masks or not (chosen.in_overlay_scene and situation.would_be_noticed)
    assert not chosen.with_glsl or chosen.in_overlay_scene or situation.reaches_context
    assert chosen.with_glsl or not (situation.wants_glsl and situation.reaches_context)
    assert situation.wants_glsl or not chosen.with_glsl
