"""Bloom, reveal, dashes, gradients, noise, shadows and patterns, measured against geometry."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from outline_glow.effect import OutlineError, Style, outline_mask
from outline_glow.effect.cpu import NumpyDevice
from outline_glow.effect.frame import draw_frame
from outline_glow.effect.gl import GlslDevice
from outline_glow.effect.looks.contours import trace
from outline_glow.effect.rect import Rect

from .scenes import (
    BLUE,
    GREEN,
    RED,
    WHITE,
    assert_alike,
    box,
    card,
    disc,
    draw,
    line,
    lined,
    look_at,
    on_screen,
    picture,
    pixel_view,
    polygon,
    sample,
    shot,
    to_pixels,
)

VIEW = pixel_view(200, 200)
TURNS = (np.arange(3600) + 0.5) / 3600
DASHES = {"dash_length": 10, "dash_gap": 6}
BLOOM = {"glow_falloff": "BLOOM", "glow_color": WHITE, "blend": "ADD", "color": (0, 0, 0, 0)}


def on_circle(image, radius, x=100, y=100):
    """Clockwise from the top."""
    angles = TURNS * math.tau
    return sample(image, x + radius * np.sin(angles), y + radius * np.cos(angles))


def runs(values):
    """The lengths of the dashes and of the gaps on a closed path, in samples."""
    is_on = values > 0.5
    changes = np.flatnonzero(is_on != np.roll(is_on, 1))
    lengths = np.diff(changes, append=changes[0] + len(values))
    return lengths[is_on[changes]], lengths[~is_on[changes]]


def around(corners, distance):
    """The path at this distance from a convex polygon, in steps of 0.1 pixels."""
    angles = np.linspace(0, math.tau, 2000)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    points = corners[(normals @ corners.T).argmax(axis=1)] + distance * normals
    along = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T))
    return [np.interp(np.arange(0, along[-1], 0.1), along, axis) for axis in points.T]


@pytest.mark.parametrize(("sides", "turn", "gap"), [(200, 0, 0), (4, 0.785, 0), (4, 0.3, 12)])
def test_dashes_are_even_and_close_without_a_stub(device, sides, turn, gap):
    angles = np.arange(sides) * math.tau / sides + turn
    corners = 100 + 71 * np.column_stack([np.cos(angles), np.sin(angles)])
    alpha = draw(device, VIEW, line(3, gap=gap, **DASHES), [polygon(corners)])[..., 3]
    dashes, gaps = runs(sample(alpha, *around(corners, gap + 1.5)))
    assert dashes / 10 == pytest.approx(10, rel=0.2)
    assert gaps / 10 == pytest.approx(6, rel=0.25)


@settings(max_examples=15)
@given(st.floats(25, 85), st.floats(6, 30), st.floats(1, 10))
def test_dashes_are_even_on_any_circle(radius, length, width):
    style = line(width, dash_length=length, dash_gap=length)
    alpha = draw(NumpyDevice(), VIEW, style, [disc(100, 100, radius)])[..., 3]
    dashes, gaps = runs(on_circle(alpha, radius + width / 2))
    wanted = math.pi * (radius + width / 2) / length
    assert abs(len(dashes) - wanted) < 0.5 + 0.1 * wanted
    assert np.concatenate([dashes, gaps]) == pytest.approx(1800 / len(dashes), rel=0.15)


@pytest.mark.parametrize("look", [DASHES, {"noise_amount": 6}])
def test_dashes_and_noise_travel_with_the_object(device, look):
    def ring(x, y, *others):
        alpha = draw(device, VIEW, line(4, **look), [disc(x, y, 50), *others])[..., 3]
        return ndimage.uniform_filter1d(on_circle(alpha, 52, x, y), 20, mode="wrap")

    still = ring(100, 100)
    assert np.ptp(still) > 0.9
    for x, y in ((103.3, 100.4), (81.7, 122.1)):
        assert np.abs(ring(x, y) - still).max() < 0.25
    pillar = card(140, 0, 200, 200, 500, groups=(), id=2)
    assert np.abs(ring(100, 100, pillar) - still)[1800:].max() < 0.05


def test_dashes_march_clockwise_at_their_speed(device):
    style = line(4, dash_speed=2, **DASHES)
    first, later = (
        on_circle(draw(device, VIEW, replace(style, seconds=t), [disc(100, 100, 60)])[..., 3], 62)
        for t in (0, 1000.125)
    )
    period = 3600 / len(runs(first)[0])
    assert np.abs(np.roll(first, round(period / 4)) - later).mean() < 0.03


def test_only_the_hidden_part_is_dashed(device):
    style = line(4, occlusion="XRAY", dash_hidden_only=True, **DASHES)
    drawn = draw(device, VIEW, style, [disc(100, 100, 60), card(100, 0, 200, 200, 9, groups=())])
    ring = on_circle(drawn[..., 0], 62)
    assert ring[1850:3550].min() > 0.99
    assert ring[50:1750].mean() == pytest.approx(10 / 16, abs=0.05)


def test_a_crease_is_dashed_too(device):
    view = look_at((3, -5, 2), size=(240, 240))
    style = line(3, inner_width=3, **DASHES)
    alpha = draw(device, view, style, [lined(box((-1, -1, -1), (1, 1, 1)))])[..., 3]
    start, end = (np.array(to_pixels(view, (1, -1, z))) for z in (0.8, -0.8))
    values = sample(alpha, *np.linspace(start, end, round(math.dist(start, end) * 10)).T)
    lengths = np.diff(np.flatnonzero(np.diff(values > 0.5))) / 10
    assert len(lengths) > 8
    assert lengths[1:] + lengths[:-1] == pytest.approx(16, rel=0.2)


def test_the_viewport_maps_dashes_as_a_render_does(glsl):
    scene = shot(VIEW, line(4, **DASHES), [disc(100, 100, 60)])
    assert_alike(on_screen(glsl, scene), picture(NumpyDevice(), scene), mean=0.002)


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_traced_loops_enclose_the_shape(seed):
    image = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 50)), 3) * 5 + 0.5
    loops = trace(np.pad(image, 1).clip(0, 1))
    (x, y), (next_x, next_y) = loops.points.T, loops.points[loops.neighbours(1)].T
    assert np.hypot(next_x - x, next_y - y).max() < 1.5
    assert (next_x * y - x * next_y).sum() / 2 == pytest.approx((image > 0.5).sum(), abs=90)


@pytest.mark.parametrize(
    ("reveal", "first", "last"),
    [
        ({"reveal_end": 0.3}, 0, 0.3),
        ({"reveal_start": 0.6}, 0.6, 1),
        ({"reveal_end": 0.2, "reveal_offset": -1.1}, 0.9, 1.1),
        ({"reveal_end": 0.5, "reveal_angle": math.pi / 2}, 0.25, 0.75),
    ],
)
def test_a_reveal_goes_clockwise_about_each_object(device, reveal, first, last):
    discs = [disc(50, 50, 30), disc(140, 130, 40, id=5)]
    alpha = draw(device, VIEW, line(4, **reveal), discs)[..., 3]
    past_first = (TURNS - first) % 1
    for ring in (on_circle(alpha, 32, 50, 50), on_circle(alpha, 42, 140, 130)):
        assert ring[(past_first > 0.025) & (past_first < last - first - 0.025)].min() > 0.98
        assert ring[(past_first > last - first + 0.025) & (past_first < 0.975)].max() < 0.02


@pytest.mark.parametrize("method", ["DISTANCE", "BLUR", "BOX"])
@pytest.mark.parametrize("mode", ["AROUND", "ALONG"])
def test_a_reveal_begins_with_nothing_and_ends_with_everything(device, mode, method):
    style = Style(method=method, reveal_mode=mode, reveal_softness=0.2, fill_color=RED)
    none, first, last, whole = (
        draw(device, VIEW, replace(style, reveal_end=end), [disc(100, 100, 50)])
        for end in (0, 0.002, 0.998, 1)
    )
    assert none.max() == 0
    assert first.max() < 0.01
    assert np.abs(last - whole).max() < 0.01 < whole.max()


@pytest.mark.parametrize(("angle", "axis"), [(0, 1), (math.pi / 2, 0)])
def test_a_wipe_crosses_the_object(device, angle, axis):
    style = line(0, fill_color=RED, reveal_mode="ALONG", reveal_end=0.25, reveal_angle=angle)
    profile = draw(device, VIEW, style, [card(20, 20, 180, 180)])[..., 3].max(axis=axis)
    assert profile[20:55].min() > 0.99
    assert profile.sum() == pytest.approx(40, abs=1.5)


def test_gradients_run_from_the_color_to_the_other(device):
    def blue(gradient):
        style = line(20, gradient=gradient, gradient_color=BLUE)
        drawn = draw(device, VIEW, style, [disc(100, 100, 60)])
        assert drawn[..., 0] + drawn[..., 2] == pytest.approx(drawn[..., 3], abs=0.002)
        return drawn[..., 2]

    assert blue("ACROSS")[100, 164:178] == pytest.approx((np.arange(4, 18) + 0.5) / 20, abs=0.04)
    assert on_circle(blue("ALONG"), 70) == pytest.approx(
        0.5 + np.cos(TURNS * math.tau) * 70 / 160, abs=0.01
    )
    ring = on_circle(blue("AROUND"), 70)
    assert ring[50:3200] == pytest.approx(TURNS[50:3200] / 0.9, abs=0.01)
    assert np.abs(ring - np.roll(ring, 1)).max() < 0.01


def test_noise_strays_by_its_amount_and_moves_smoothly(device):
    def heights(seconds):
        style = line(3, noise_amount=8, seconds=seconds)
        alpha = draw(device, pixel_view(600, 80), style, [card(-9, -50, 609, 40)])[..., 3]
        assert alpha.max(axis=0).min() > 0.9
        return (np.arange(80) + 0.5) @ alpha / alpha.sum(axis=0) - 41

    first, soon, later = map(heights, (0, 0.02, 1))
    assert 4 < np.abs(first).max() < 8
    assert 0 < np.abs(soon - first).max() < 1
    assert np.abs(later - first).mean() > 2


def test_a_shadow_is_the_glow_moved_and_covered(device):
    style = Style(color=WHITE, width=5, glow_radius=12, glow_color=GREEN)
    drawn = draw(device, VIEW, replace(style, glow_offset=(20, -30)), [disc(90, 120, 40)])
    green = (*GREEN[:3], 1)
    moved = draw(device, VIEW, replace(style, color=green, fill_color=green), [disc(110, 90, 40)])
    radius = np.hypot(*np.mgrid[:200, :200] + 0.5 - np.reshape((120, 90), (2, 1, 1)))
    assert np.abs(drawn - moved)[radius > 46.5].max() < 0.06
    assert drawn[radius < 38].max() == 0
    assert drawn[(radius > 41) & (radius < 44)].min() > 0.99


def test_a_shadow_does_not_fall_on_what_is_in_front(device):
    style = Style(width=5, glow_radius=8, glow_color=GREEN, glow_offset=(25, 0))
    shapes = [disc(90, 100, 40), card(120, 0, 200, 200, 600, groups=(), id=2)]
    assert draw(device, VIEW, style, shapes)[:, 122:].max() < 0.01


def test_stripes_have_their_period_angle_and_speed(device):
    style = line(0, fill_color=RED, fill_pattern="STRIPES", pattern_size=12, pattern_speed=0.25)
    level, later, upright = (
        draw(device, VIEW, replace(style, **change), [card(10, 10, 190, 190)])[22:166, 22:166, 3]
        for change in ({}, {"seconds": 1}, {"pattern_angle": math.pi / 2})
    )
    assert np.ptp(level, axis=1).max() < 0.002
    assert np.concatenate(runs(level[:, 0])).tolist() == [6] * 24
    assert later == pytest.approx(np.roll(level, 3, axis=0), abs=0.002)
    assert upright == pytest.approx(level.T, abs=0.002)


@pytest.mark.parametrize(("pattern", "share"), [("STRIPES", 0.5), ("DOTS", math.pi * 0.09)])
@pytest.mark.parametrize("size", [0, 1.1, 10])
def test_a_pattern_keeps_its_tone_however_fine(device, pattern, share, size):
    style = line(0, fill_color=RED, fill_pattern=pattern, pattern_size=size, pattern_angle=0.4)
    alpha = draw(device, VIEW, style, [card(10, 10, 190, 190)])[20:180, 20:180, 3]
    assert alpha.mean() == pytest.approx(share, abs=0.01)
    assert np.ptp(alpha) > 0.99 if size > 2 else np.ptp(alpha) < 0.15


def bloom(device, shapes, scale=1.0, size=(300, 300), **settings):
    view = pixel_view(*size, pixel_scale=scale)
    return draw(device, view, Style(**BLOOM | {"glow_radius": 40} | settings), shapes)[..., 0]


def test_bloom_has_a_hot_core_and_a_tail_with_no_end(device):
    profile = bloom(device, [card(-500, -500, 800, 100)], gap=2)[104:, 150]
    assert profile[:2].mean() == pytest.approx(1, abs=0.15)  # at the line's edge
    assert profile[10] < 0.3
    assert profile[:40].sum() > 0.9 * profile.sum()
    assert profile[50] > 0.005
    assert (np.diff(profile) <= 0).all()
    # Less than one step of an 8-bit picture, on black.
    assert profile[profile > 0][-1] < 1 / 255 / 12.92 / 2


def test_blooms_add_up_between_lines(device):
    left, right = card(60, 100, 140, 200), card(160, 100, 240, 200)
    both = bloom(device, [left, right])
    assert both == pytest.approx(bloom(device, [left]) + bloom(device, [right]), abs=0.003)


def test_bloom_does_not_flicker_on_a_thin_shape(device):
    places = np.arange(0, 4, 0.57)
    lights = [bloom(device, [card(0, 40 + y, 99, 40.6 + y)], size=(99, 80)) for y in places]
    for beside in (0, 8, 15):
        values = [
            sample(light, 50, 40.3 + y + beside) for light, y in zip(lights, places, strict=True)
        ]
        assert np.ptp(values) < 0.08 * np.mean(values)


@pytest.mark.parametrize(("radius", "gap"), [(20, 2), (70, 0)])
def test_bloom_is_the_same_at_any_resolution(device, radius, gap):
    """With no gap, a line is one pixel wider at any resolution, which shows in a small bloom."""
    small = bloom(device, [disc(75, 75, 30)], 1, (150, 150), glow_radius=radius, gap=gap)
    large = bloom(device, [disc(225, 225, 90)], 3, (450, 450), glow_radius=radius, gap=gap)
    large = large.reshape(150, 3, 150, 3).mean(axis=(1, 3))
    assert small.sum() == pytest.approx(large.sum(), rel=0.02)
    assert np.abs(small - large).sum() < 0.1 * large.sum()


def test_bloom_comes_from_the_lines_that_are_drawn(device):
    light = bloom(device, [disc(150, 150, 100)], glow_radius=20, reveal_end=0.5)
    assert light[150, 251] > 0.7
    assert light[150, :60].max() < 0.001
    assert bloom(device, [disc(150, 150, 100)], width=0)[150, 250] > 0.7


def test_looks_are_the_same_in_pieces_on_a_small_card(glsl):
    style = Style(**BLOOM | DASHES | {"color": RED}, glow_radius=8, noise_amount=3, reveal_end=0.9)
    scene = shot(pixel_view(400, 300), style, [disc(200, 150, 140)])
    small = GlslDevice(glsl.resources.backend, page_side=160)
    assert_alike(picture(small, scene), picture(glsl, scene), within=0.02)


@pytest.mark.parametrize("falloff", ["SMOOTH", "BLOOM"])
@pytest.mark.parametrize("offset", [(60.5, -41.3), (-70, 0), (0.4, 55)])
def test_a_far_shadow_finds_its_shape_from_any_piece(glsl, offset, falloff):
    style = Style(color=RED, glow_radius=6, glow_falloff=falloff, glow_offset=offset)
    scene = shot(pixel_view(300, 240), style, [disc(150, 120, 60)])
    whole = picture(NumpyDevice(), scene)
    assert_alike(picture(GlslDevice(glsl.resources.backend, page_side=96), scene), whole, 0.02)
    part = Rect(60, 50, 130, 200) if offset[0] < 0 else Rect(170, 40, 290, 230)
    (tile,) = draw_frame([scene], NumpyDevice(), part)
    assert_alike(tile.overlay, whole[tile.rect.within(scene.view.rect)], 0.02)


def test_a_flat_mask_takes_looks():
    mask = np.pad(np.ones((40, 40)), ((20, 20), (0, 30)))
    alpha = outline_mask(mask, line(4, reveal_end=0.5, noise_amount=0.1, **DASHES))[..., 3]
    assert 0.4 < alpha[20:60, 42].mean() < 0.8
    assert alpha[:, :15].max() == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"glow_offset": (1, 2, 3)}, "glow_offset"),
        ({"dash_speed": math.inf}, "dash_speed"),
        ({"dash_length": -1}, "dash_length"),
        ({"glow_falloff": "BLOOM", "glow_radius": 700}, "limit"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(OutlineError, match=message):
        outline_mask(np.eye(4), Style(**settings))


def test_looks_keep_their_shape_with_wide_pixels(device):
    style = Style(**BLOOM | {"color": RED}, glow_radius=90, gap=2, noise_amount=3, reveal_end=0.6)
    square = draw(device, VIEW, style, [disc(100, 100, 50)])
    wide = draw(device, pixel_view(100, 200, (2.0, 1.0)), style, [disc(100, 100, 50)])
    square, wide = (
        ndimage.gaussian_filter(each[..., 1], 2) for each in (square, wide.repeat(2, 1))
    )
    assert np.abs(square - wide).max() < 0.1 * square.max()


@settings(max_examples=12)
@given(st.integers(0, 2**32))
def test_extreme_settings_give_a_picture(glsl, seed):
    random = np.random.default_rng(seed)
    sizes = "width gap glow_radius dash_length dash_gap noise_amount noise_scale pattern_size"
    style = Style(
        **{name: random.choice([0, 1e-9, 0.3, 5, 90]) for name in sizes.split()},
        glow_offset=random.choice([0, 1e-9, -70], 2),
        glow_falloff=random.choice(["SMOOTH", "BLOOM"]),
        gradient=random.choice(["NONE", "ACROSS", "AROUND"]),
        units=random.choice(["PIXELS", "WORLD"]),
        reveal_end=random.choice([1e-9, 0.5, 1]),
        reveal_softness=random.choice([0, 1]),
        fill_color=RED,
        fill_pattern="DOTS",
        seconds=1e5,
    )
    # A speck, one in view, one beside the frame, and one that passes the camera.
    centre, size = [(0, 1e-3), (0, 1), (2.9, 1), (0.5, 7)][random.integers(4)]
    shape = box((centre - 0.3 * size, -size, -size), (centre + 0.3 * size, size, 0.1))
    scene = shot(look_at((0, -5, 1), size=(64, 48)), style, [shape])
    for device in (NumpyDevice(), glsl):
        drawn = picture(device, scene)
        assert np.isfinite(drawn).all()
        assert -1e-4 < drawn.min() <= drawn[..., 3].max() < 1.002


def test_a_blooms_light_has_alpha_for_transparent_film(device):
    scene = shot(VIEW, Style(**BLOOM, glow_radius=20, noise_amount=2), [disc(100, 100, 40)])
    overlay, alpha, mask = (picture(device, scene, plane=p) for p in ("overlay", "alpha", "mask"))
    assert overlay[..., 3].max() == 0
    assert alpha == pytest.approx(overlay[..., 0].clip(0, 1), abs=0.005)
    assert mask.sum() == pytest.approx(math.pi * 40**2, rel=0.002)
