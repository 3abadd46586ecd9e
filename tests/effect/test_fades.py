"""Surfaces that are half transparent, ticked or in front."""

from dataclasses import replace

import numpy as np
import pytest

from outline_glow.effect.fades import MAX_PICTURES

from .contacts import OTHER
from .scenes import assert_alike, card, disc, draw, line, lined, on_screen, pixel_view, shot

PART = disc(80, 60, 25)
STYLE = line(4, glow_radius=10)


def housing(alpha, left=-9):
    return replace(card(left, -9, 169, 129, z=10, **OTHER), alpha=alpha)


@pytest.mark.parametrize("alpha", [1, 0.9, 0.51, 0.49, 0.02])
@pytest.mark.parametrize("method", ["DISTANCE", "BOX"])
def test_a_line_fades_in_as_its_housing_fades_out(device, alpha, method):
    style = replace(STYLE, method=method)
    inside, bare = (draw(device, pixel_view(), style, s) for s in ([PART, housing(alpha)], [PART]))
    assert np.abs(inside - bare * (1 - alpha)).max() < 0.01


def test_what_the_housing_does_not_cover_stays_whole(device):
    alpha = draw(device, pixel_view(), STYLE, [PART, housing(0.3, left=80)])[60, :, 3]
    assert alpha[[53, 82, 107]] == pytest.approx([1, 0.3, 0.7], abs=0.01)


@pytest.mark.parametrize(("alpha", "strength"), [(0.5, 1), (0.1, 1), (0.055, 0.5), (0.01, 0)])
def test_a_ticked_surface_loses_its_line_over_the_last_tenth(device, alpha, strength):
    solid = disc(20, 20, 8, id=2)
    overlay = draw(device, pixel_view(), STYLE, [replace(PART, alpha=alpha), solid])
    assert (overlay[60, 53, 3], overlay[20, 30, 3]) == pytest.approx((strength, 1), abs=0.01)


def test_many_alphas_cost_a_bounded_number_of_pictures(glsl, monkeypatch):
    drawn, draw_groups = [], glsl._draw_groups
    monkeypatch.setattr(glsl, "_draw_groups", lambda *a: (drawn.append(1), draw_groups(*a)))
    alphas = np.linspace(0.03, 0.97, 30)
    panes = [
        replace(card(5 * i + 5, 0, 5 * i + 10, 120, z=200, **OTHER), alpha=alpha)
        for i, alpha in enumerate(alphas)
    ]
    overlay = draw(glsl, pixel_view(), line(4), [card(-9, -9, 169, 60), *panes])
    assert len(drawn) == MAX_PICTURES
    assert overlay[61, 7:155:5, 3] == pytest.approx(1 - alphas, abs=0.5 / MAX_PICTURES + 0.01)


def test_the_screen_shows_the_same(glsl):
    view, shapes = pixel_view(), [PART, housing(0.3, left=80)]
    assert_alike(on_screen(glsl, shot(view, STYLE, shapes)), draw(glsl, view, STYLE, shapes), 0.01)


@pytest.mark.parametrize("settings", [{}, {"inner_width": 2}, {"reveal_end": 0.5}])
def test_a_group_that_fades_out_whole_may_overlap_another(device, settings):
    fading, solid = replace(lined(PART), alpha=0.055), disc(112, 90, 8, id=2, groups=[1])
    styles = [replace(STYLE, **settings), STYLE]
    half, whole, none = (
        draw(device, pixel_view(), styles, shapes)
        for shapes in ([fading, solid], [lined(PART), solid], [solid])
    )
    assert_alike(half, (whole + none) / 2, 0.02)


def test_a_fade_leaves_a_small_part_its_own_color(device):
    grey, bluish = (0.5, 0.5, 0.5, 1), (0.5, 0.5, 0.54, 1)
    styles = [line(color=grey, fill_color=grey), line(1, color=bluish)]
    shapes = [card(0, 0, 140, 120), disc(153, 60, 1.5, id=2, groups=[1])]
    inside, bare = (
        draw(device, pixel_view(), styles, s) for s in ([*shapes, housing(0.1)], shapes)
    )
    assert np.abs(inside - 0.9 * bare).max() < 0.002
