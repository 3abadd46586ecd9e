"""Saturated colours, fades and edges under AgX, and `exact_colors`, in pictures that Blender saves.

The truth is the plain render's own PNG, with the line mixed into it as an sRGB display does.
"""

from functools import partial

import bpy
import numpy as np
import pytest

from outline_glow.bake import record
from outline_glow.host import compat, messages
from outline_glow.scene.color import paint

from ..grades import GRADES, linear, srgb
from . import kit, stage
from .subjects import node

BLUE, PINK, GREEN, YELLOW = (0, 163, 255), (255, 45, 85), (0, 200, 83), (255, 212, 0)
GREYS = [(level,) * 3 for level in (0, 0.01, 0.05, 0.18, 1, 4, 50)]
BACKDROPS = [*GREYS, (0.8, 0.3, 0.1), (0.3, 0.5, 1), (0.1, 0.4, 0.05), (3, 2, 0.5)]
OPACITIES = np.array([0.1, 0.25, 0.5, 0.75, 0.9, 1])
STRIPE, ROW = 8, 20
COLUMNS = STRIPE * np.arange(len(BACKDROPS)) + STRIPE // 2
LINES = ROW * np.arange(len(OPACITIES)) + ROW // 2 + 3
SIZE = (STRIPE * len(BACKDROPS), ROW * len(OPACITIES))


def chart(color, **style):
    """A level line at each opacity, across a stripe of each backdrop."""
    scene = bpy.context.scene
    scene.view_settings.view_transform = "AgX"
    kit.pixel_camera(SIZE)
    for x, backdrop in zip(COLUMNS, BACKDROPS, strict=True):
        kit.card((x, SIZE[1] / 2, -1), (STRIPE, 2 * SIZE[1]), backdrop)
    for y, opacity in zip(LINES, OPACITIES, strict=True):
        bar = kit.card((SIZE[0] / 2, y - 3, 0), (2 * SIZE[0], 2), (0, 0, 0))
        look = {"color": (*linear(np.array(color)), 1), "width": 4.5, "glow_radius": 0}
        kit.group(bar, opacity=opacity, **look | style)


def plain_render(render=kit.render_png):
    settings = bpy.context.scene.outline_glow
    settings.use_in_render = False
    picture = render()
    settings.use_in_render = True
    return picture


def mixing_error(picture, plain, color):
    """For each line and backdrop, in the line and in its half-covered edge."""
    errors = []
    for offset, coverage in ((0, 1), (2, 0.5)):
        at = np.ix_(LINES + offset, COLUMNS, range(3))
        share = coverage * OPACITIES[:, None, None]
        wanted = srgb(linear(np.array(color)) * share + linear(plain[at]) * (1 - share))
        errors.append(np.abs(picture[at] - wanted).max(axis=2))
    return np.maximum(*errors)


def between_lines(picture):
    return picture[(LINES[:, None] + range(4, 10)).ravel()[:-6]]


@pytest.mark.parametrize(
    "color", [pytest.param(BLUE, marks=pytest.mark.main_path), PINK, GREEN, (255,) * 3, (0,) * 3]
)
def test_colours_and_fades_display_as_under_standard(color):
    chart(color)
    plain, picture = plain_render(), kit.render_png()
    solid = picture[LINES[-1], COLUMNS, :3]
    assert np.abs(solid - color).max() <= 12
    assert mixing_error(picture, plain, solid[0]).max() <= 20
    np.testing.assert_array_equal(between_lines(picture), between_lines(plain))


@pytest.mark.parametrize(
    "settings",
    [
        {"exposure": 2.5},
        {"gamma": 0.8},
        {"view_transform": "Filmic"},
        pytest.param(
            {"look": "AgX - Medium High Contrast"},
            marks=pytest.mark.skipif(bpy.app.version < (5, 0), reason="no node takes a look"),
        ),
    ],
    ids=str,
)
def test_fades_under_other_colour_management(scene, settings):
    chart((40, 150, 220))
    kit.assign(scene.view_settings, **settings)
    assert mixing_error(kit.render_png(), plain_render(), (40, 150, 220)).max() <= 20


def test_fades_on_transparent_film(scene):
    scene.render.film_transparent = True
    chart(PINK)
    bpy.data.objects.remove(bpy.data.objects["Card"])
    plain, picture = plain_render(), kit.render_png()
    solid = picture[LINES[-1], COLUMNS[0], :3]
    assert mixing_error(picture, plain, solid)[:, 1:].max() <= 20
    assert np.abs(picture[LINES, COLUMNS[0], :3] - solid).max() <= 1
    np.testing.assert_allclose(picture[LINES, COLUMNS[0], 3], 255 * OPACITIES, atol=1)


def test_blurred_groups_that_overlap_mix_as_under_standard(scene):
    kit.pixel_camera((100, 40))
    scene.render.use_motion_blur, scene.frame_current = True, 2
    for x, color in ((45, (1, 1, 1, 1)), (55, (0.1, 0.3, 0.7, 1))):
        card = kit.card((x, 20, 0), (6, 20), (0, 0, 0))
        kit.group(card, color=color, width=4, glow_radius=0)
        for frame in (1, 3):
            card.location.x = x + 40 * (frame - 2)
            card.keyframe_insert("location", frame=frame)
    standard = kit.render_png()
    assert len(np.unique(standard[20, :, 0])) > 15
    scene.view_settings.view_transform = "AgX"
    assert np.abs(kit.render_png() - standard).max() <= 4


def test_added_light_stays_scene_linear(scene):
    chart(BLUE, width=0, glow_radius=8, blend="ADD", glow_intensity=5)
    picture = kit.render()
    scene.view_settings.view_transform = "Standard"
    np.testing.assert_allclose(picture, kit.render(), rtol=1e-6)


def test_openexr_holds_no_negative_values_and_keeps_its_highlights():
    chart(BLUE)
    picture = kit.render()
    assert picture.min() >= 0
    np.testing.assert_array_equal(between_lines(picture), between_lines(plain_render(kit.render)))


def test_a_file_output_node_gets_no_negative_values(tmp_path):
    chart(BLUE)
    tree, layers, output = stage.new_compositor()
    flipped = stage.flip(tree, layers.outputs[0])
    tree.links.new(flipped, output)
    stage.file_output(tree, flipped, tmp_path)
    kit.render_png()
    written = kit.read_image(*tmp_path.iterdir())
    assert written.min() >= 0
    assert written[LINES[-1], -COLUMNS[0], 2] > 0.5


def test_the_gpu_compositor_mixes_alike(scene):
    chart(BLUE)
    on_cpu = kit.render_png()
    stage.new_compositor()
    scene.render.compositor_device = "GPU"
    assert np.percentile(np.abs(kit.render_png() - on_cpu), 99) <= 3


def assert_exact(picture, plain, color=YELLOW):
    assert (picture[LINES[-1], COLUMNS, :3] == color).all()
    is_unclipped = plain[0, COLUMNS, :3].max(axis=1) < 255  # Standard mixes before it clips.
    assert mixing_error(picture, plain, color)[:, is_unclipped].max() <= 3
    assert np.abs(between_lines(picture) - between_lines(plain)).max() <= 2


def exact_chart():
    chart(YELLOW)
    bpy.context.scene.outline_glow.exact_colors = True


@pytest.mark.main_path
@pytest.mark.parametrize("grade", GRADES)
def test_exact_colours(scene, grade, capfd):
    if grade == "white balance" and bpy.app.version < (4, 3):
        pytest.skip("white balance came with Blender 4.3")
    exact_chart()
    GRADES[grade](scene.view_settings)
    view = scene.view_settings.view_transform
    plain, picture = plain_render(), kit.render_png()
    assert scene.view_settings.view_transform == view
    if grade == "look" and bpy.app.version < (5, 0):
        assert '"Look" is in the way' in "".join(capfd.readouterr())
        np.testing.assert_array_equal(between_lines(picture), between_lines(plain))
    else:
        assert_exact(picture, plain)
    np.testing.assert_array_equal(plain_render(), plain)


def test_exact_colours_with_the_outputs_own_colour_management(scene, tmp_path):
    exact_chart()
    output = scene.render.image_settings
    output.color_management = "OVERRIDE"
    kit.assign(output.view_settings, view_transform="Filmic", exposure=-1)
    plain = plain_render()
    for _ in range(2):
        assert_exact(kit.render_png(), plain)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "exact.blend"))
    kit.addon.disable()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "exact.blend"))
    np.testing.assert_array_equal(kit.render_png(), plain)


def test_exact_colours_follow_an_animated_exposure(scene, tmp_path):
    exact_chart()
    for frame, exposure in ((1, 0), (2, -2)):
        scene.view_settings.exposure = exposure
        scene.keyframe_insert("view_settings.exposure", frame=frame)
    scene.frame_end = 2

    def animation():
        scene.render.filepath = f"{tmp_path}/"
        bpy.ops.render.render(animation=True)
        return [np.rint(kit.read_image(path) * 255) for path in sorted(tmp_path.iterdir())]

    for picture, plain in zip(animation(), plain_render(animation), strict=True):
        assert_exact(picture, plain)


def test_exact_colours_in_a_movie(scene, tmp_path):
    exact_chart()
    plain = plain_render()
    if bpy.app.version >= (5, 0):
        scene.render.image_settings.media_type = "VIDEO"
    scene.render.image_settings.file_format = "FFMPEG"
    kit.assign(scene.render.ffmpeg, format="QUICKTIME", codec="QTRLE")
    scene.frame_end, scene.render.filepath = 2, str(tmp_path / "movie.mov")
    bpy.ops.render.render(animation=True)
    assert_exact(np.rint(kit.read_image(tmp_path / "movie.mov") * 255), plain)


def test_the_result_stays_exact_across_a_save_that_holds_nothing_of_it(scene, tmp_path):
    exact_chart()
    plain = plain_render()
    kit.render_png()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "exact.blend"))
    result = bpy.data.images["Render Result"]
    result.save_render(str(tmp_path / "saved.png"))
    assert_exact(np.rint(kit.read_image(tmp_path / "saved.png") * 255), plain)
    assert not result.use_view_as_render
    kit.addon.disable()
    assert result.use_view_as_render
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "exact.blend"))
    assert bpy.context.scene.render.image_settings.color_management == "FOLLOW_SCENE"
    assert not bpy.data.node_groups
    np.testing.assert_array_equal(kit.render_png(), plain)


def test_exact_colours_leave_openexr_scene_linear(scene):
    exact_chart()
    kit.render_png()
    picture = kit.render()
    scene.outline_glow.exact_colors = False
    np.testing.assert_array_equal(picture, kit.render())


@pytest.mark.parametrize("is_exact", [False, True])
def test_a_bake_has_the_colours_of_the_live_render(scene, is_exact, tmp_path):
    chart(YELLOW)
    scene.outline_glow.exact_colors, scene.frame_end = is_exact, 1
    live = kit.render_png()
    bpy.ops.outline_glow.bake(directory=str(tmp_path / "bake"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    np.testing.assert_array_equal(kit.render_png(), live)
    kit.addon.disable()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    assert np.abs(kit.render_png() - live).max() <= 2


@pytest.mark.parametrize("kind", ["Flip", "Blur"])
def test_exact_colours_pass_a_node_that_only_moves_and_name_any_other(kind, capfd):
    exact_chart()
    tree, layers, output = stage.new_compositor()
    picture = stage.flip(tree, layers.outputs[0])
    if kind == "Blur":
        picture = node(tree, "CompositorNodeBlur", {0: picture}).outputs[0]
    tree.links.new(picture, output)
    plain, picture = plain_render(), kit.render_png()
    if kind == "Flip":
        assert_exact(picture[:, ::-1], plain[:, ::-1])
    else:
        assert '"Blur" is in the way' in "".join(capfd.readouterr())
        np.testing.assert_array_equal(between_lines(picture), between_lines(plain))


@pytest.mark.parametrize("border", [None, "kept", "cropped"])
def test_a_small_outline_mixes_with_what_is_behind_it(scene, border):
    """Only the outline's own corner of the frame goes through the mixing nodes."""
    scene.view_settings.view_transform = "AgX"
    kit.pixel_camera((151, 117))
    for x in range(0, 150, 6):
        kit.card((x, 60, -1), (3, 200), (4, 4, 4)).rotation_euler.z = 0.5
    kit.group(kit.disc((100, 45, 0), 8), color=(0, 0, 0, 0.5), width=6, glow_radius=0)
    kit.assign(scene.render, border_min_x=0.21, border_max_y=0.83, use_border=bool(border))
    scene.render.use_crop_to_border = border == "cropped"
    plain, picture = plain_render()[..., :3], kit.render_png()[..., :3]
    scene.view_settings.view_transform = "Standard"
    kit.assign(bpy.context.view_layer.outline_glow.groups[0].style, color=(1, 0, 0, 0.5))
    alpha = kit.render()[..., :1] - kit.render()[..., 1:2]
    assert (alpha > 0.45).sum() > 300
    assert np.abs(picture - srgb(linear(plain) * (1 - alpha))).max() <= 10


def test_a_bake_outlasts_measuring_but_not_a_change_to_openexr(scene, tmp_path):
    chart(BLUE)
    scene.frame_end = 1
    bpy.ops.outline_glow.bake(directory=str(tmp_path))
    paint.viewport_paint(scene)(np.float32([(0, 0.321, 1)]), True)
    bpy.context.view_layer.update()
    assert record.status(scene) == record.Status.IN_USE
    scene.render.image_settings.file_format = "OPEN_EXR"  # It holds negative values.
    assert record.status(scene) == record.Status.CHANGED


def by_hand(scene):
    tree, layers, output = stage.new_compositor()
    bpy.ops.outline_glow.node_add()
    tree.links.new(layers.outputs[0], tree.nodes.active.inputs[0])
    tree.links.new(tree.nodes.active.outputs[0], output)


def with_second_layer(scene):
    scene.view_layers.new("Plain")


def through_a_strip(scene):
    editor = bpy.data.scenes.new("Editor")
    kit.assign(editor.render, resolution_x=SIZE[0], resolution_y=SIZE[1], dither_intensity=0)
    editor.view_settings.view_transform = "AgX"
    compat.sequencer_strips(editor).new_scene("Shot", scene, 1, 1)
    return editor


@pytest.mark.parametrize(
    ("arrange", "is_exact"),
    [(each, False) for each in (by_hand, with_second_layer, through_a_strip)]
    + [(by_hand, True), (with_second_layer, True)],
)
def test_other_ways_into_the_picture(scene, arrange, is_exact):
    chart(BLUE)
    scene.outline_glow.exact_colors = is_exact
    render = partial(kit.render_png, scene=(arrange(scene) or scene).name)
    plain, before, picture = plain_render(render), stage.snapshot()["trees"], render()
    assert stage.snapshot()["trees"] == before
    solid = picture[LINES[-1], COLUMNS[0], :3]
    assert np.abs(solid - BLUE).max() <= (0 if is_exact else 12)
    assert mixing_error(picture, plain, solid).max() <= 20
    assert np.abs(between_lines(picture) - between_lines(plain)).max() <= 2


def small_outline(scene):
    scene.view_settings.view_transform = "AgX"
    kit.pixel_camera((150, 116))
    for x in range(0, 150, 6):
        kit.card((x, 60, -1), (3, 200), (0.37, 1.23, 4.1)).rotation_euler.z = 0.5
    disc = kit.disc((110, 30, 0), 8)
    kit.group(disc, color=(0.1, 0.45, 0.8, 0.6), width=6, glow_radius=0)
    return disc


@pytest.mark.parametrize(
    ("engine", "view"),
    [("BLENDER_WORKBENCH", "AgX"), ("BLENDER_WORKBENCH", "Standard"), ("CYCLES", "AgX")],
)
def test_a_compositor_that_is_all_ours_runs_on_the_cpu(scene, engine, view):
    small_outline(scene)
    scene.view_settings.view_transform, scene.display.render_aa = view, "OFF"
    scene.render.engine, scene.outline_glow.device = engine, "AUTO"
    scene.render.compositor_device = "CPU"
    on_cpu, used = kit.render_png(), []
    scene.render.compositor_device = "GPU"
    note = lambda *_: used.append(scene.render.compositor_device)  # noqa: E731
    bpy.app.handlers.render_post.append(note)
    try:
        picture = kit.render_png()
    finally:
        bpy.app.handlers.render_post.remove(note)
    assert (used, scene.render.compositor_device) == (["CPU"], "GPU")
    assert np.abs(picture - on_cpu).max() <= 3
    outlined, plain = kit.render(), plain_render(kit.render)
    is_changed = (outlined != plain).any(axis=2)
    assert is_changed[10:50, 90:130].sum() == is_changed.sum() > 300


def test_the_mixed_pixels_follow_an_object_that_moves_grows_and_leaves(scene, tmp_path):
    """Beside a bake, whose overlay is the whole frame."""
    disc = small_outline(scene)
    for frame, (x, y, scale) in enumerate([(110, 30, 1), (30, 85, 3), (900, 0, 1), (145, 3, 1)], 1):
        disc.location, disc.scale = (x, y, 0), (scale,) * 3
        disc.keyframe_insert("location", frame=frame)
        disc.keyframe_insert("scale", frame=frame)
    scene.frame_end, scene.render.image_settings.file_format = 4, "PNG"

    def animation(name):
        scene.render.filepath = f"{tmp_path / name}/"
        bpy.ops.render.render(animation=True)
        return np.array([kit.read_image(path) for path in sorted((tmp_path / name).iterdir())])

    live = animation("live")
    bpy.ops.outline_glow.bake(directory=str(tmp_path / "bake"))
    assert record.status(scene) == record.Status.IN_USE
    assert np.abs(live - animation("baked")).max() <= 1.01 / 255


def test_a_frame_whose_mixed_outline_cannot_be_drawn_is_kept(scene):
    small_outline(scene)
    kit.assign(bpy.context.view_layer.outline_glow.groups[0].style, width=2000, glow_radius=2000)
    picture = kit.render()
    assert "has no outline" in messages.latest[0]
    messages.clear()
    np.testing.assert_array_equal(picture, plain_render(kit.render))
