"""Groups share passes and occluders on the GPU, and a draft takes a grid of samples."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from outline_glow.effect import Style
from outline_glow.effect.cpu import NumpyDevice
from outline_glow.effect.gl import looks, pages, parameters
from outline_glow.effect.samples import DRAFT_SAMPLES

from .scenes import (
    assert_alike,
    box,
    card,
    disc,
    draw,
    line,
    look_at,
    on_screen,
    outer_radii,
    picture,
    pixel_view,
    shot,
)
from .scenes import sphere as ball
from .test_properties import random_shot


def crowd(seed, count=7):
    """Groups that hide, touch, share and ignore one another's objects, on a floor."""
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    styles, shapes = [], [card(-50, -50, 50, 50, groups=(), id=99)]
    for key in range(count):
        style = Style(
            color=(*random.random(3), 1),
            width=pick(1.5, 4, 14),
            glow_radius=pick(0, 6, 20),
            occlusion=pick("DEPTH", "DEPTH", "DEPTH", "VISIBLE", "XRAY", "HIDDEN"),
            separate=pick(False, False, True),
        )
        styles.append(style)
        for index in (1, 2):
            centre, size = random.uniform((-2, -2, 0), (2, 2, 1.5)), random.uniform(0.2, 0.7)
            settings = {"groups": {key, pick(key, key, key, 0)}, "id": 2 * key + index}
            shape = pick(
                ball(centre, size, rings=8, **settings),
                box(centre - size, centre + size, **settings),
            )
            ignored_by = frozenset(pick(*[()] * 9, [key - 1]))
            shapes.append(replace(shape, occludes=pick(*[True] * 7, False), ignored_by=ignored_by))
    return shot(look_at((5, -8, 4), (0, 0, 1), (200, 150)), styles, shapes)


@pytest.fixture
def calls(glsl, monkeypatch):
    counts, backend = Counter(), glsl.resources.backend
    draw_batch, dispatch = backend.draw, backend.dispatch

    def counted_draw(shader, viewport, constants, draws):
        counts["draws"] += len(draws)
        draw_batch(shader, viewport, constants, draws)

    monkeypatch.setattr(backend, "draw", counted_draw)
    monkeypatch.setattr(backend, "dispatch", lambda *a: (counts.update(["passes"]), dispatch(*a)))
    return counts


@pytest.mark.parametrize("seed", range(4))
def test_sharing_leaves_no_trace(glsl, seed, calls, monkeypatch):
    scene = crowd(seed)
    shared = picture(glsl, scene)
    passes = calls.pop("passes")
    monkeypatch.setattr(pages, "MAX_SLOTS", 1)
    errors = np.abs(picture(glsl, scene) - shared).max(axis=2)
    assert calls["passes"] > passes
    # The two round positions differently, so a sample on an edge can fall either way.
    assert errors.max() < 0.25
    assert (errors > 0.02).sum() < 20


@pytest.mark.parametrize(
    "settings",
    [
        [{"glow_falloff": "BLOOM", "glow_radius": radius} for radius in (5, 20, 60)],
        [{"reveal_end": 0.6}, {"reveal_end": 0.8, "noise_amount": 3}, {"dash_length": 8}],
        [{"method": "BOX", "occlusion": "XRAY", "box_width": width} for width in (2, 2.5, 9)],
        [{"method": "BLUR", "occlusion": "XRAY", "blur_spread": spread} for spread in (0.5, 3)],
    ],
)
def test_looks_and_recipes_share_passes_without_a_trace(glsl, settings, calls, monkeypatch):
    scene = crowd(1, count=5)
    styles = {
        key: Style(color=style.color, opacity=1 - key / 8, **settings[key % len(settings)])
        for key, style in scene.styles.items()
    }
    parts = [replace(part, ignored_by=frozenset()) for part in scene.parts]
    scene = replace(scene, styles=styles, parts=parts)
    shared = picture(glsl, scene)
    passes = calls.pop("passes")
    monkeypatch.setattr(pages, "MAX_SLOTS", 1)
    monkeypatch.setattr(looks, "MAX_SLOTS", 1)
    assert_alike(picture(glsl, scene), shared)
    assert calls["passes"] > 1.3 * passes


def test_a_further_group_costs_only_its_own_triangles(glsl, calls):
    counts = []
    for groups in (14, 30):
        discs = [disc(15 + i % 6 * 26, 12 + i // 6 * 24, 9, groups=[i]) for i in range(groups)]
        props = [card(0, 0, 160, 120, z=i, groups=()) for i in (-0.01, -0.02, -0.03)]
        calls.clear()
        assert draw(glsl, pixel_view(), [Style()] * groups, [*discs, *props]).any()
        counts.append(calls.copy())
    # Each disc is drawn for each sample, as a subject and as an occluder.
    assert counts[1] - counts[0] == {"draws": 16 * 16 * 2}


def test_a_page_of_parameters_fits_the_smallest_uniform_buffer_that_a_driver_may_have():
    assert (parameters.SHARED.rows + pages.MAX_SLOTS * parameters.SLOT_ROWS) * 16 <= 16384


def test_a_group_sees_through_what_only_it_ignores(glsl):
    wall = replace(card(0, 0, 160, 120, z=500, groups=()), ignored_by=frozenset({1}))
    shapes = [disc(40, 60, 20), disc(120, 60, 20, groups=[1]), wall]
    post = card(70, 0, 90, 120, z=600, groups=())
    wide = line(14, occlusion="VISIBLE")
    alpha = draw(glsl, pixel_view(), [wide, wide], [*shapes, post])[..., 3]
    assert not alpha[:, :80].any()
    assert alpha[60, 145] == 1


def test_a_draft_takes_one_draw_and_is_within_a_quarter_pixel(glsl, calls):
    scene = shot(pixel_view(), line(6), [disc(80.3, 60.6, 30)])
    alpha = on_screen(glsl, scene, DRAFT_SAMPLES)[..., 3]
    assert calls["draws"] == 1 + 1  # The second reads it back.
    errors = outer_radii(alpha, 80.3, 60.6, 33, 38) - 36
    assert abs(errors.mean()) < 0.06
    assert np.abs(errors).max() < 0.26


@pytest.mark.parametrize("seed", [257, 263])
def test_recipes_that_hide_one_another_keep_their_edges(glsl, seed):
    scene = random_shot(seed, "BOX")
    assert np.abs(picture(glsl, scene) - picture(NumpyDevice(), scene)).max() < 0.15
