"""`match_swatch` and the viewport's colours, against pictures that Blender itself saves."""

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from outline_glow.effect.style import Style
from outline_glow.scene.color import inverse, paint, view_transform
from outline_glow.ui import color_hint

from ..grades import GRADES, SWATCHES, srgb
from . import kit

WHITE = (1, 1, 1, 1)


@pytest.fixture(params=GRADES)
def grade(request, scene):
    if request.param == "white balance" and bpy.app.version < (4, 3):
        pytest.skip("white balance came with Blender 4.3")
    GRADES[request.param](scene.view_settings)


@pytest.fixture
def displayed(scene, tmp_path):
    """Saves colours (rows, columns, 3) as the scene would save a render: 0 to 255."""

    def save(colors):
        image = bpy.data.images.new("Colors", *colors.shape[1::-1], float_buffer=True)
        opaque = np.dstack([colors, np.ones(colors.shape[:2])])
        image.pixels.foreach_set(opaque.astype(np.float32).ravel())
        image.save_render(str(tmp_path / "colors.png"), scene=scene)
        return kit.read_image(tmp_path / "colors.png")[..., :3] * 255

    return save


def solid(scene, colors, match_swatch=True):
    """What the overlay holds for solid lines of these colours, as one row."""
    chosen = paint.render_paint(view_transform.read_grade(scene), is_matched=match_swatch)
    overlay = np.c_[chosen(colors, match_swatch), np.ones(len(colors))].astype(np.float32)[None]
    chosen.finish(overlay)
    return overlay[..., :3]


def outlined_card(**style):
    """The line covers columns 20 to 30 of row 30."""
    kit.pixel_camera((80, 60))
    card = kit.card((45, 30, 0), (30, 30), color=(0, 0, 0))
    kit.group(card, **{"width": 10, "glow_radius": 0, "color": WHITE} | style)
    return card


def test_no_colour_displays_nearer_to_the_swatch(scene, grade, displayed):
    tries = 2 ** np.random.default_rng(1).uniform(-11, 5, (200, 200, 3))
    ours = displayed(solid(scene, SWATCHES))[0]
    if bpy.app.version >= (4, 3):
        # It would push some tries out of the working space, which a match stays within.
        scene.view_settings.use_white_balance = False
    others = displayed(tries * 2**-scene.view_settings.exposure).reshape(-1, 1, 3)
    best = np.linalg.norm(others - srgb(SWATCHES), axis=2).min(axis=0)
    assert (np.linalg.norm(ours - srgb(SWATCHES), axis=1) <= best + 3).all()


def test_cyan_does_not_turn_blue_under_agx(scene, displayed):
    scene.view_settings.view_transform = "AgX"
    _, green, blue = displayed(solid(scene, np.float32([(0, 1, 1)])))[0, 0]
    assert abs(green - blue) < 30


@pytest.mark.parametrize("match_swatch", [True, False])
def test_viewport_paint_is_what_the_render_displays(scene, grade, displayed, match_swatch):
    render = displayed(solid(scene, SWATCHES, match_swatch))[0]
    viewport = paint.viewport_paint(scene)(SWATCHES, match_swatch)
    assert np.abs(viewport ** (1 / 2.2) * 255 - render).max() <= 3


@pytest.mark.parametrize("display", ["Display P3", "Rec.1886"])
def test_swatch_is_matched_on_other_displays(scene, displayed, display):
    muted = np.array([(0.3, 0.15, 0.1), (0.02, 0.02, 0.02), (0.1, 0.2, 0.3)], np.float32)
    scene.display_settings.display_device = display
    wanted = displayed(muted[None])[0]
    scene.view_settings.view_transform = "AgX"
    assert np.abs(displayed(solid(scene, muted))[0] - wanted).max() <= 2


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="working spaces came with Blender 5.0")
def test_swatch_is_matched_in_another_working_space(scene, displayed):
    muted = np.array([(0.3, 0.15, 0.1)], np.float32)
    bpy.ops.wm.set_working_color_space(working_space="ACEScg")
    wanted = displayed(muted[None])[0]
    scene.view_settings.view_transform = "AgX"
    assert np.abs(displayed(solid(scene, muted))[0] - wanted).max() <= 2


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(*[st.floats(0, 4, width=32)] * 3), min_size=1, max_size=4))
def test_standard_leaves_any_colour_as_picked(scene, colors):
    colors = np.array(colors, np.float32)
    np.testing.assert_array_equal(solid(scene, colors)[0], colors)


def test_a_colour_is_the_same_alone_and_among_thousands(scene):
    scene.view_settings.view_transform = "AgX"
    grade = view_transform.read_grade(scene)
    paint.prepare(grade)
    colors = np.random.default_rng(2).random((2000, 3), np.float32)
    alone, together = (inverse.Inverse(grade.transform, 1).inputs(e) for e in (colors[-1:], colors))
    np.testing.assert_allclose(alone[0], together[-1], rtol=1e-5)


def test_measuring_leaves_nothing_in_the_file(scene):
    scene.view_settings.view_transform = "AgX"
    before = set(bpy.data.user_map())
    paint.viewport_paint(scene)(np.float32([(0, 0.123, 1)]), True)
    assert set(bpy.data.user_map()) == before


@pytest.mark.main_path
@pytest.mark.parametrize(("view", "exposure"), [("AgX", 0), ("AgX", -10), ("Filmic", 10)])
def test_white_line_renders_white(scene, device, view, exposure):
    kit.assign(scene.view_settings, view_transform=view, exposure=exposure)
    outlined_card()
    assert kit.render_png()[30, 22:28, :3].min() >= 248


def test_unmatched_line_holds_the_picked_value(scene):
    scene.view_settings.view_transform = "AgX"
    outlined_card(match_swatch=False, color=(1, 0.5, 0.25, 1))
    np.testing.assert_allclose(kit.render()[30, 25], (1, 0.5, 0.25, 1), atol=0.002)


@pytest.mark.parametrize("opacity", [1, 0.3])
def test_edges_and_fades_display_as_under_standard(scene, device, opacity):
    outlined_card(opacity=opacity).rotation_euler.z = 0.1
    standard = kit.render_png()
    assert len(np.unique(standard[..., 0])) > 20
    scene.view_settings.view_transform = "AgX"
    assert np.abs(kit.render_png() - standard).max() <= 6


def test_no_dark_fringe_on_transparent_film(scene, device):
    scene.view_settings.view_transform = "AgX"
    scene.render.film_transparent = True
    outlined_card().rotation_euler.z = 0.1
    picture = kit.render_png()
    edge = picture[(picture[..., 3] > 5) & (picture[..., 3] < 200)]
    assert len(edge) > 50
    assert edge[:, :3].min() >= 248


def test_animated_exposure_is_followed_on_every_frame(scene, tmp_path):
    scene.view_settings.view_transform = "AgX"
    outlined_card(color=(0.2, 0.2, 0.2, 1))
    for frame, exposure in ((1, -3), (3, 3)):
        scene.view_settings.exposure = exposure
        scene.keyframe_insert("view_settings.exposure", frame=frame)
    scene.frame_end = 3
    scene.render.filepath = f"{tmp_path}/"
    bpy.ops.render.render(animation=True)
    lines = [kit.read_image(path)[30, 25, :3] * 255 for path in tmp_path.glob("*.png")]
    np.testing.assert_allclose(lines, srgb(np.full((3, 3), 0.2)), atol=2)


def test_the_outputs_own_colour_management_is_the_one_matched(scene):
    output = scene.render.image_settings
    output.color_management = "OVERRIDE"
    kit.assign(output.view_settings, view_transform="AgX", exposure=-1)
    outlined_card()
    assert kit.render_png()[30, 25, :3].min() >= 248


@pytest.mark.parametrize("view", ["AgX", "Filmic", "Standard"])
def test_the_default_colour_survives(scene, view):
    scene.view_settings.view_transform = view
    outlined_card(color=Style.color)
    assert np.abs(kit.render_png()[30, 25, :3] - srgb(np.array(Style.color[:3]))).max() <= 3
    assert color_hint.becomes(scene, Style.color) is None


def test_the_panel_says_what_a_colour_becomes(scene):
    scene.view_settings.view_transform = "AgX"
    yellow = (1, 0.66, 0, 1)
    outlined_card(color=yellow)
    assert np.abs(color_hint.becomes(scene, yellow) * 255 - kit.render_png()[30, 25, :3]).max() <= 1
    scene.outline_glow.exact_colors = True
    assert color_hint.becomes(scene, yellow) is None
