"""What must hold for any scene and style."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from outline_glow.effect import OutlineError, Style, frame, outline_mask
from outline_glow.effect.cpu import NumpyDevice
from outline_glow.effect.cpu.nearest import Grid, nearest
from outline_glow.effect.limits import MAX_GROUPS
from outline_glow.effect.rect import Rect

from .scenes import (
    assert_alike,
    box,
    card,
    disc,
    draw,
    line,
    lined,
    look_at,
    picture,
    pixel_view,
    shot,
    sphere,
)

SEEDS = st.integers(0, 2**32)


def random_looks(random, scale):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    return {
        "inner_width": pick(0, 2) * scale,
        "glow_falloff": pick("SMOOTH", "BLOOM"),
        "glow_offset": (pick(0, 0, 5.5) * scale, pick(0, 0, -3) * scale),
        "reveal_end": pick(1, 1, 0.7),
        "reveal_offset": random.uniform(-2, 2),
        "reveal_mode": pick("AROUND", "ALONG"),
        "reveal_angle": random.uniform(-3, 3),
        "dash_length": pick(0, 12) * scale,
        "dash_gap": 7 * scale,
        "dash_speed": -1,
        "dash_hidden_only": pick(False, False, True),
        "gradient": pick("NONE", "NONE", "ACROSS", "AROUND", "ALONG"),
        "gradient_color": tuple(random.random(4)),
        "noise_amount": pick(0, 0, 4) * scale,
        "noise_scale": 20 * scale,
        "fill_pattern": pick("SOLID", "STRIPES", "DOTS"),
        "pattern_size": 8 * scale,
        "pattern_angle": random.uniform(-3, 3),
        "pattern_speed": 1,
        "seconds": random.uniform(-10, 1000),
    }


def random_shot(seed, method=None, has_looks=False):
    """With `has_looks`, the same scene and styles with looks added."""
    random, for_looks = np.random.default_rng(seed), np.random.default_rng([seed, 1])

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def style():
        units, scale = pick(("PIXELS", 1), ("PIXELS", 1), ("RELATIVE", 0.6), ("WORLD", 0.03))
        return Style(
            **random_looks(for_looks, scale) if has_looks else {},
            method=method or pick("DISTANCE", "DISTANCE", "DISTANCE", "BLUR", "BOX"),
            color=(*random.random(3), 1),
            units=units,
            width=pick(0, 1.5, 4, 14) * scale,
            gap=pick(0, 0, 3) * scale,
            glow_radius=pick(0, 6, 25) * scale,
            inner_glow_radius=pick(0, 0, 10) * scale,
            fill_color=(0, 1, 1, pick(0, 0, 0.3)),
            blend=pick("OVER", "ADD"),
            occlusion=pick("DEPTH", "DEPTH", "VISIBLE", "XRAY", "HIDDEN"),
            use_hidden_color=pick(False, True),
            use_object_color=pick(False, False, True),
            separate=pick(False, False, True),
        )

    styles, shapes = [style() for _ in range(pick(1, 1, 2))], []
    for index in range(5):
        centre, size = random.uniform((-2, -2, 0.3), (2, 2, 2)), random.uniform(0.3, 0.9)
        settings = {"groups": [index % 3] if index % 3 < len(styles) else [], "id": index + 1}
        shapes.append(
            pick(
                sphere(centre, size, bumps=0.3, **settings),
                box(centre - size, centre + size, **settings),
            )
        )
    shapes = [lined(shape) for shape in shapes] if has_looks else shapes
    shapes.append(card(-50, -50, 50, 50, groups=(), id=6))
    view = look_at(
        (5, -8, random.uniform(2, 7)), (0, 0, 1), (240, 180), ortho_width=pick(None, None, 8)
    )
    return shot(view, styles, shapes, object_colors=random.random((7, 3)))


def cases(plain, with_looks):
    return [(seed, False) for seed in range(plain)] + [(seed, True) for seed in range(with_looks)]


# Scene 21 has a sample within rounding of an edge; in 44, wide lines of two colours meet.
@pytest.mark.parametrize(
    ("seed", "has_looks"), [*cases(20, with_looks=12), (21, False), (44, False)]
)
def test_glsl_and_numpy_draw_the_same(glsl, seed, has_looks):
    scene = random_shot(seed, has_looks=has_looks)
    assert_alike(picture(glsl, scene), picture(NumpyDevice(), scene))


@pytest.mark.parametrize("seed", [43, 254, 434])
def test_glsl_and_numpy_settle_close_calls_alike(glsl, seed):
    """In 43 an occluder is nearly edge-on. In the others, unlike seeds are equally near a node."""
    scene = random_shot(seed, method="BOX")
    assert_alike(picture(glsl, scene), picture(NumpyDevice(), scene))


def test_a_sample_within_rounding_of_an_edge_is_all_that_tells_the_devices_apart(glsl):
    """In this scene, one decides how far a sliver reaches, and so moves its wide line's end."""
    scene = random_shot(100)
    drawn, differences = picture(glsl, scene), []
    for shift in (0, -1e-4, 1e-4):  # under a hundredth of a pixel
        to_camera = scene.view.world_to_camera.copy()
        to_camera[:2, 3] += shift
        moved = replace(scene, view=replace(scene.view, world_to_camera=to_camera))
        differences.append(
            (np.abs(picture(NumpyDevice(), moved) - drawn).max(axis=-1) > 0.15).sum()
        )
    assert min(differences) <= 5


def test_a_small_hole_in_a_line_is_a_difference():
    whole = draw(NumpyDevice(), pixel_view(), line(), [card(30, 30, 130, 90)])
    holed = whole.copy()
    holed[92:94, 50:52] = 0
    with pytest.raises(AssertionError):
        assert_alike(whole, holed)


@pytest.mark.parametrize(("seed", "has_looks"), cases(8, with_looks=4))
def test_tiles_and_borders_leave_no_trace(device, seed, has_looks, monkeypatch):
    scene = random_shot(seed, has_looks=has_looks)
    whole = picture(device, scene)
    monkeypatch.setattr(frame, "TILE_SIDE", 50)
    assert_alike(picture(device, scene), whole, within=0.1, mean=0.0001)
    border = Rect(93, 41, 170, 122)
    window = border.within(scene.view.rect)
    bordered = picture(device, scene, border)
    assert_alike(bordered[window], whole[window], within=0.1, mean=0.0003)
    bordered[window] = 0
    assert bordered.max() == 0


@settings(max_examples=15)
@given(SEEDS, st.booleans())
def test_the_overlay_is_a_valid_picture(seed, has_looks):
    overlay = picture(NumpyDevice(), random_shot(seed, has_looks=has_looks))
    assert np.isfinite(overlay).all()
    assert overlay.min() >= -1e-6
    assert overlay[..., 3].max() <= 1 + 1e-6


@settings(max_examples=60)
@given(SEEDS, st.floats(0.5, 40), st.sampled_from([1, 1.7, 6]), st.booleans(), st.booleans())
def test_the_search_finds_what_brute_force_finds(seed, reach, step, weighted, aligned):
    random = np.random.default_rng(seed)
    x, y = random.uniform(-5, 45, (2, random.integers(1, 80))).round(0 if aligned else 5)
    handicap = random.uniform(0, reach**2, len(x)) * weighted
    grid = Grid((0.5, -2), (step, step * 0.75), 40, 30)
    rows, columns = np.divmod(np.arange(1200), 40)
    costs = (
        (0.5 + columns[:, None] * step - x) ** 2
        + (rows[:, None] * step * 0.75 - 2 - y) ** 2
        + handicap
    )
    points, winners = nearest(grid, x, y, reach, handicap)
    assert len(set(points)) == len(points)
    assert set(np.flatnonzero(costs.min(axis=1) < reach**2 - 0.01)) <= set(points)
    assert costs[points, winners] == pytest.approx(costs.min(axis=1)[points], abs=0.01)
    assert (costs[points, winners] < reach**2 + 0.01).all()


@settings(max_examples=25)
@given(SEEDS, st.floats(1, 30))
def test_the_line_around_any_mask_is_where_scipy_says(seed, width):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(90, 110)), 4)
    mask = noise > np.quantile(noise, 0.9)
    alpha = outline_mask(mask, line(width))[..., 3]
    distance = ndimage.distance_transform_edt(~mask) - 0.5
    assert (alpha[(distance > 0) & (distance < width - 1.5)] > 0.9).all()
    assert (alpha[distance > width + 1.3] == 0).all()
    assert (alpha[ndimage.distance_transform_edt(mask) > 3] == 0).all()


def test_a_mask_that_is_empty_or_full_has_no_outline():
    for value in (0, 1):
        assert outline_mask(np.full((4, 4), value)).max() == 0


@pytest.mark.parametrize(
    ("mask", "style", "message"),
    [
        (np.zeros((4, 4, 3)), Style(), "2-D"),
        (np.full((4, 4), 255), Style(), "255"),
        (np.full((4, 4), np.nan), Style(), "0 to 1"),
        (np.eye(4), Style(units="WORLD"), "no depth"),
        (np.eye(4), Style(width=-1), "width"),
        (np.eye(4), Style(glow_radius=np.nan), "glow_radius"),
        (np.eye(4), Style(color=(1, 0, 0)), "color"),
        (np.eye(4), Style(method="box"), "method"),
        (np.eye(4), Style(width=1e6), "limit"),
        (np.eye(4), Style(method="BOX", box_width=1e3), "limit"),
    ],
)
def test_bad_input_is_named(mask, style, message):
    with pytest.raises(OutlineError, match=message):
        outline_mask(mask, style)


def test_frames_and_groups_beyond_the_limits_are_refused():
    too_many = shot(pixel_view(), [line()] * (MAX_GROUPS + 1), [])
    for scene in (too_many, shot(pixel_view(40_000, 4), line(), [])):
        with pytest.raises(OutlineError, match="limit"):
            next(frame.draw_frame([scene], NumpyDevice(), scene.view.rect))


def test_a_frame_wider_than_any_texture_is_drawn(device):
    alpha = draw(device, pixel_view(32_768, 12), line(3), [card(10, -20, 32_700, 4)])[..., 3]
    assert alpha[5, 20:32_690].min() == 1


def test_uploads_are_freed_with_their_meshes(glsl):
    counts = []
    for step in range(6):
        draw(glsl, pixel_view(), line(), [disc(80 + step, 60, 20)])
        counts.append(len(glsl.resources._uploads))
    assert counts[1] == counts[-1]
