"""Glows, fill and colours."""

import numpy as np
import pytest

from outline_glow.effect.style import Style

from .scenes import BLUE, GREEN, WHITE, card, disc, draw, line, picture, pixel_view, shot

Y, X = np.mgrid[:120, :160] + 0.5
RADIUS = np.hypot(X - 80, Y - 60)


def glow(radius=24, width=0, **settings):
    return line(width, **{"glow_radius": radius, "glow_color": WHITE, **settings})


@pytest.mark.parametrize("radius", [3, 8, 16, 28])
def test_nothing_changes_inside_or_beyond(device, radius):
    alpha = draw(device, pixel_view(), Style(glow_radius=radius), [disc(80, 60, 25)])[..., 3]
    assert alpha[RADIUS < 23].max() == 0
    assert alpha[28.5 + radius < RADIUS].max() == 0
    assert alpha[np.abs(RADIUS - 28 - radius / 2) < 0.5].min() > 0.03


@pytest.mark.parametrize(("falloff", "power"), [("LINEAR", 1), ("SMOOTH", 2.5), ("SHARP", 5)])
def test_the_glow_falls_from_the_line_to_the_radius_without_bands(device, falloff, power):
    style = glow(80, 20, glow_falloff=falloff)
    alpha = draw(device, pixel_view(), style, [card(-200, -200, 20, 400)])[60, 41:, 3]
    expected = np.clip(1 - (np.arange(len(alpha)) + 1.5) / 80, 0, 1) ** power
    assert np.abs(alpha - expected).max() < 0.035
    assert (np.diff(alpha[:70]) < 0).all()
    assert np.abs(np.diff(alpha[:70], 2)).max() < 0.003


def test_a_concave_corner_has_no_crease(device):
    shapes = [card(-99, -99, 20, 300), card(-99, -99, 300, 20)]
    alpha = draw(device, pixel_view(), glow(80, 4), shapes)[..., 3]
    across = np.array([alpha[50 + i, 50 - i] for i in range(-15, 16)])
    # On a plain distance field the slope flips within one step: a second difference of 0.033.
    assert np.abs(np.diff(across, 2)).max() < 0.004


def test_the_hue_is_kept_as_the_glow_fades(device):
    overlay = draw(device, pixel_view(), glow(glow_color=(1, 0.4, 0.1, 1)), [disc(80, 60, 25)])
    lit = overlay[overlay[..., 3] > 0.002]
    assert np.abs(lit[:, :3] / lit[:, 3:] - (1, 0.4, 0.1)).max() < 0.005


def test_intensity_above_one_is_hdr_and_below_one_fades(device):
    one, four, half = (
        draw(device, pixel_view(), glow(glow_intensity=value), [disc(80, 60, 25)])[60, 110]
        for value in (1, 4, 0.5)
    )
    assert four == pytest.approx(one * (4, 4, 4, 1), rel=0.01)
    assert half == pytest.approx(one / 2, rel=0.01)


def test_added_light_has_alpha_only_for_transparent_film(device):
    added, over = (shot(pixel_view(), glow(blend=b), [disc(80, 60, 25)]) for b in ("ADD", "OVER"))
    assert picture(device, added)[..., 3].max() == 0
    assert picture(device, added)[..., :3] == pytest.approx(
        picture(device, over)[..., :3], abs=1e-3
    )
    assert picture(device, added, plane="alpha") == pytest.approx(
        picture(device, over)[..., 3], abs=1e-3
    )


def test_the_inner_glow_and_fill_stay_inside(device):
    style = glow(0, inner_glow_radius=20, glow_color=GREEN, fill_color=(0, 0, 1, 0.25))
    overlay = draw(device, pixel_view(), style, [disc(80, 60, 50)])
    assert overlay[RADIUS > 51].max() == 0
    assert overlay[RADIUS < 28] == pytest.approx(
        np.tile((0, 0, 0.25, 0.25), ((RADIUS < 28).sum(), 1)), abs=1e-3
    )
    assert overlay[60, 128, 1] > 0.85
    assert overlay[60, 120, 1] == pytest.approx(0.24, abs=0.06)


def test_each_object_can_have_its_own_colour(device):
    colors = np.array([WHITE, GREEN, BLUE])[:, :3]
    style = glow(10, 4, use_object_color=True, fill_color=(1, 1, 1, 0.5))
    overlay = draw(
        device,
        pixel_view(),
        style,
        [disc(40, 60, 20), disc(120, 60, 20, id=2)],
        object_colors=colors,
    )
    for x, channel in ((40, 1), (120, 2)):
        for offset in (0, 22, 27):
            pixel = overlay[60, x + offset]
            assert pixel[channel] == pytest.approx(pixel[3], abs=1e-3)
            assert pixel[:3].sum() == pytest.approx(pixel[3], abs=1e-3)
            assert pixel[3] > 0.2


def halved(colors, match_swatch):
    return colors / 2


@pytest.mark.parametrize(("blend", "glow_level"), [("OVER", 0.5), ("ADD", 1)])
def test_colour_management_changes_paint_but_not_light(device, blend, glow_level):
    style, shapes = glow(20, 6, color=WHITE, opacity=0.5, blend=blend), [disc(80, 60, 25)]
    plain = draw(device, pixel_view(), style, shapes)
    overlay = draw(device, pixel_view(), style, shapes, paint=halved)
    assert overlay[60, 107] == pytest.approx((0.25, 0.25, 0.25, 0.5), rel=0.01)
    assert overlay[60, 116, 0] == pytest.approx(plain[60, 116, 0] * glow_level, rel=0.01)
    assert plain[60, 116, 0] > 0.05
