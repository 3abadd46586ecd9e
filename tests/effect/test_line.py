"""Where the line is, and how even."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from outline_glow.effect.smear import Smear

from .scenes import (
    RED,
    card,
    disc,
    draw,
    line,
    look_at,
    outer_radii,
    part,
    picture,
    pixel_view,
    polygon,
    sample,
    shot,
    to_pixels,
)


@pytest.mark.parametrize("glow", [0, 60])
@pytest.mark.parametrize("width", [1, 2.5, 6, 24, 45])
def test_the_outer_edge_around_a_disc_is_round_and_exact(device, width, glow):
    centre, radius = (150.37, 149.81), 100.3
    style = line(width, glow_radius=glow, glow_color=(0, 1, 0, 1))
    red = draw(device, pixel_view(300, 300), style, [disc(*centre, radius)])[..., 0]
    edge = radius + width
    errors = np.abs(outer_radii(red, *centre, edge - 0.9, edge + 2) - edge)
    assert errors.mean() <= 0.06
    assert errors.max() <= 0.25


@pytest.mark.parametrize("turned", [False, True])
def test_the_line_follows_an_edge_that_creeps(device, turned):
    for step in range(6):
        edge = 60 + 0.2 * step
        shape = card(-50, -50, 200, edge) if turned else card(-50, -50, edge, 200)
        alpha = draw(device, pixel_view(100, 100), line(6), [shape])[..., 3]
        profile = alpha[62:, 50] if turned else alpha[50, 62:]
        assert 62 + profile.sum() == pytest.approx(edge + 6, abs=0.06)


def test_corners_are_round(device):
    alpha = draw(device, pixel_view(), line(20), [card(0, 0, 80.4, 60.3)])[..., 3]
    radii = outer_radii(alpha, 80.4, 60.3, 18, 22)[:180]
    assert np.abs(radii - 20).max() < 0.6


def test_no_seam_against_a_filtered_render(device):
    y, x = np.mgrid[:960, :1280] / 8 + 1 / 16
    fine = np.hypot(x - 80, y - 60) < 40.3
    white = ndimage.gaussian_filter(fine.astype(float), 0.42 * 8)[4::8, 4::8]
    alpha = draw(device, pixel_view(), line(6), [disc(80, 60, 40.3)])[..., 3]
    radius = np.hypot(x - 80, y - 60)[4::8, 4::8]
    assert (alpha + white * (1 - alpha))[radius < 45].min() >= 0.95


@pytest.mark.parametrize("degrees", [0, 4, 26.57, 45, 71, 90])
@pytest.mark.parametrize("thickness", [0.3, 0.8, 1.3])
def test_a_wire_gets_an_even_unbroken_line(device, degrees, thickness):
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    across, centre = np.array([-along[1], along[0]]), np.array([80.3, 60.2])
    corners = [
        centre + a * 50 * along + b * thickness / 2 * across
        for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    ]
    alpha = draw(device, pixel_view(), line(3), [polygon(corners)])[..., 3]
    places = centre + np.linspace(-45, 45, 200)[:, None, None] * along
    places = (
        places
        + (np.arange(0, 7, 0.05) + 0.025)[:, None] * np.array([1, -1])[:, None, None, None] * across
    )
    half_widths = sample(alpha, places[..., 0], places[..., 1]).sum(axis=-1) * 0.05
    assert np.abs(half_widths - (3 + thickness / 2)).max() < 0.3
    assert half_widths.std(axis=1).max() < 0.1


@pytest.mark.parametrize("width", [4, 30])
def test_a_gap_is_clear(device, width):
    alpha = draw(device, pixel_view(), line(width, gap=10, glow_radius=8), [disc(80, 60, 15)])[
        ..., 3
    ]
    radius = np.hypot(*(np.mgrid[:120, :160] + 0.5 - np.array([60, 80])[:, None, None]))
    assert alpha[radius < 24.2].max() == 0
    assert alpha[(radius > 25.8) & (radius < 24.2 + width)].min() > 0.99


def test_no_width_and_no_glow_draw_nothing(device):
    assert draw(device, pixel_view(), line(0), [disc(80, 60, 30)]).max() == 0


def test_opacity_and_alpha_scale_the_colour(device):
    overlay = draw(
        device, pixel_view(), line(color=(1, 0.5, 0, 0.5), opacity=0.5), [disc(80, 60, 30)]
    )
    assert overlay[60, 112] == pytest.approx((0.25, 0.125, 0, 0.25), abs=1e-3)


def test_a_tall_pixel_keeps_the_line_even(device):
    view = pixel_view(80, 160, aspect=(2.0, 1.0))
    alpha = draw(device, view, line(12), [disc(80, 80, 40)])[..., 3]
    angles, radii = np.linspace(0, 6.28, 90)[:, None], np.arange(46, 60, 0.02)
    profiles = sample(alpha, (80 + radii * np.cos(angles)) / 2, 80 + radii * np.sin(angles))
    assert np.abs(46 + profiles.sum(axis=1) * 0.02 - 52).max() < 0.3


@pytest.mark.parametrize(
    ("units", "view", "pixels"),
    [
        ("PIXELS", pixel_view(pixel_scale=2.0), 10),
        ("RELATIVE", pixel_view(), 6),
        ("RELATIVE", pixel_view(camera_frame=(0, 0, 80, 60)), 3),
        ("WORLD", pixel_view(pixel_scale=2.0), 5),
    ],
)
def test_units(device, units, view, pixels):
    alpha = draw(device, view, line(5, units=units), [disc(80, 60, 30)])[..., 3]
    assert outer_radii(alpha, 80, 60, 30, 45).mean() == pytest.approx(30 + pixels, abs=0.06)


def test_world_widths_shrink_along_one_object(device):
    view = look_at((0, -4, 0), size=(300, 200))
    strip = part([(-1, 0, -0.3), (2, 8, -0.3), (2, 8, 0.3), (-1, 0, 0.3)], [(0, 1, 2), (0, 2, 3)])
    alpha = draw(device, view, line(0.15, units="WORLD"), [strip])[..., 3]
    for t in (0.1, 0.5, 0.8):
        x, y = to_pixels(view, (3 * t - 1, 8 * t, 0.3))
        thickness = alpha[int(y) + 2 :, int(x)].sum() + int(y) + 2 - y
        assert thickness == pytest.approx(0.15 * 420 / (4 + 8 * t), rel=0.06)


def test_a_shape_outside_the_frame_reaches_in_and_a_cut_one_has_no_line_on_the_cut(device):
    alpha = draw(
        device, pixel_view(), line(10), [card(-40, 20, -4, 100), card(130, -30, 200, 200)]
    )[..., 3]
    assert alpha[60, :20].sum() == pytest.approx(6, abs=0.06)
    assert alpha[:, 133:].max() == 0


def test_shots_are_averaged_into_an_even_smear(device):
    edges = 60 + (np.arange(30) + 0.5)
    shots = [shot(pixel_view(160, 20), line(6), [card(-50, -50, edge, 200)]) for edge in edges]
    assert picture(device, shots)[10, 68:88, 3] == pytest.approx(7 / 30, abs=0.01)


def test_a_very_wide_line_is_right(device):
    alpha = draw(device, pixel_view(120, 90), line(1000), [disc(-960, 45, 20)])[..., 3]
    assert alpha[45].sum() == pytest.approx(60, abs=0.2)
    assert tuple(draw(device, pixel_view(8, 8), line(1000), [disc(-960, 45, 20)])[0, 0]) == RED


@settings(max_examples=20)
@given(st.integers(0, 2**32))
def test_sharp_tips_and_corners_leave_no_specks(device, seed):
    corners = np.random.default_rng(seed).uniform(10, (150, 110), (3, 2))
    scene = shot(pixel_view(), line(4), [polygon(corners)])
    alpha, cover = picture(device, scene)[..., 3], picture(device, scene, plane="mask")
    assert (alpha[ndimage.binary_dilation(cover >= 0.5, iterations=2) & (cover < 0.5)] > 0.99).all()
    assert (alpha[ndimage.distance_transform_edt(cover == 1) > 2] == 0).all()


def test_shots_count_by_their_weights(device):
    places, weights = (30, 90), (1, 0.25)
    shots = [
        shot(pixel_view(120, 60), line(6), [disc(x, 30, 10)], smears=[Smear(weight)])
        for x, weight in zip(places, weights, strict=True)
    ]
    alpha = picture(device, shots)[..., 3]
    assert alpha[30, np.add(places, 13)] == pytest.approx(weights, abs=1e-3)


@pytest.mark.parametrize("plane", ["alpha", "mask"])
def test_nothing_is_drawn_beyond_the_image_circle(device, plane):
    view, shapes = pixel_view(120, 60), [card(-50, -50, 200, 200)]
    filled = shot(view, line(6, fill_color=RED), shapes, image_circle=(60, 30, 40, 20))
    drawn = picture(device, filled, plane=plane)
    assert drawn.sum() == pytest.approx(np.pi * 40 * 20, rel=0.005)
    assert drawn[30, [18, 22, 97, 101]].round(2).tolist() == [0, 1, 1, 0]
