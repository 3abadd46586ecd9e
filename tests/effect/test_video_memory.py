"""However large the picture or the glow, the GPU works in pieces of a bounded size."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from outline_glow.effect import Style
from outline_glow.effect.frame import draw_frame
from outline_glow.effect.geometry import RenderedMask, Stencil
from outline_glow.effect.gl import GlslDevice, Screen, resources
from outline_glow.effect.layout import place_groups
from outline_glow.effect.samples import DRAFT_SAMPLES
from outline_glow.effect.smear import Smear
from outline_glow.effect.tuning import EDGE_SOFTNESS

from ..video_memory import dry_device
from .scenes import (
    RED,
    assert_alike,
    card,
    disc,
    line,
    lined,
    on_screen,
    picture,
    pixel_view,
    shot,
)
from .test_properties import random_shot


@pytest.mark.parametrize("seed", range(6))
def test_pieces_leave_no_trace(glsl, seed, monkeypatch):
    scene = random_shot(seed)
    if seed % 2:  # too wide for tiles that hold their own margins
        styles = {key: replace(s, glow_radius=2 * s.glow_radius) for key, s in scene.styles.items()}
        scene = replace(scene, styles=styles)
    whole = picture(glsl, scene)
    monkeypatch.setattr(glsl, "page_side", 128)
    monkeypatch.setattr(resources, "MAX_READ_TEXELS", 5000)
    assert_alike(picture(glsl, scene), whole)


def test_an_object_beyond_the_frame_glows_into_it(glsl, monkeypatch):
    scene = shot(pixel_view(), line(4, glow_radius=150), [disc(-60, 60, 40), disc(200, 190, 50)])
    whole = picture(glsl, scene)
    monkeypatch.setattr(glsl, "page_side", 128)
    assert whole[60, 0, 3] > 0.1
    assert_alike(picture(glsl, scene), whole)


def test_wide_inner_lines_keep_their_thin_outline(glsl, monkeypatch):
    scene = shot(pixel_view(400, 300), line(3, inner_width=40), [lined(disc(200, 150, 120))])
    whole = picture(glsl, scene)
    monkeypatch.setattr(glsl, "page_side", 64)
    assert_alike(picture(glsl, scene), whole)


def test_no_texture_exceeds_the_drivers_limit(glsl, monkeypatch):
    """A rendered mask and an image that are too large, in a frame whose atlas would be too."""
    coverage = np.zeros((40, 9000), np.float32)
    coverage[10:30, 4500:4700] = 1
    rendered = RenderedMask(coverage, coverage / 2, coverage, (-4400, 0), frozenset({0}))
    stencil = Stencil(np.repeat([[1, 0]], 4500, axis=1).astype(np.float32))
    uvs = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    half = card(20, 50, 120, 70, uvs=uvs, stencil=stencil)
    scene = shot(pixel_view(4400, 90), line(4), [rendered, half, disc(4350, 45, 20)])
    whole = picture(glsl, scene)
    monkeypatch.setattr(glsl.resources.backend, "max_texture_side", 4096)
    monkeypatch.setattr(glsl, "page_side", 10**6)
    monkeypatch.setattr("outline_glow.effect.frame.TILE_SIDE", 4000)
    assert whole[60, 72, 3] == whole[32, 200, 3] == 1
    assert_alike(picture(glsl, scene), whole)


def overlapping(style, alpha=1.0):
    shapes = [disc(90, 80, 50), disc(170, 110, 60, z=300, groups=[1], id=2)]
    pane = replace(card(0, 60, 300, 100, z=600, groups=()), alpha=alpha)
    return shot(pixel_view(300, 200), [style, Style(color=RED)], [*shapes, pane])


@pytest.mark.parametrize(
    "scene",
    [
        overlapping(Style(), alpha=0.4),
        overlapping(Style(glow_radius=60)),
        overlapping(Style(glow_radius=110, glow_falloff="BLOOM", glow_offset=(5, -9))),
        overlapping(Style(method="BOX", box_width=20)),
        overlapping(Style(method="BLUR", blur_spread=9)),
    ],
)
def test_little_memory_gives_the_same_picture(glsl, scene):
    small = GlslDevice(glsl.resources.backend, memory=4e6)
    assert_alike(on_screen(small, scene), picture(glsl, scene))


def test_a_smear_in_tiles_is_the_same(glsl):
    kernel = np.full((3, 9), 1 / 27, np.float32)
    scene = replace(overlapping(Style()), smears=[Smear(kernel=kernel, shift=(-4, -1), scale=2)])
    small = GlslDevice(glsl.resources.backend, memory=12e6)
    assert_alike(picture(small, scene), picture(glsl, scene), within=0.02)


def test_thinned_seeds_far_beyond_the_frame_give_the_true_distance(glsl, monkeypatch):
    """Two discs stand 330 pixels to either side, and there is no room for all that is between."""
    shapes = [disc(-630, 60, 300), disc(790, 60, 300)]
    scene = shot(pixel_view(), line(380), shapes)
    small = GlslDevice(glsl.resources.backend, memory=12e6)
    monkeypatch.setattr(small.resources, "reserve", reserve := Mock(wraps=small.resources.reserve))
    thinned = on_screen(small, scene)[..., 3]
    stored = [np.prod(call.args[1]) for call in reserve.call_args_list if call.args[0] == "seeds"]
    assert max(stored) < 0.7 * 1160 * 600
    y, x = np.mgrid[:120, :160] + 0.5
    beyond = np.minimum(np.hypot(x + 630, y - 60), np.hypot(x - 790, y - 60)) - 300 - 380
    assert np.abs(thinned - (0.5 - beyond / EDGE_SOFTNESS).clip(0, 1)).max() < 0.25


HEAVY = {
    "overlapping groups": ([Style(), Style(separate=True, inner_width=2)], 0.6, 1),
    "a fading occluder": ([Style(glow_radius=2000)], 0.5, 0.5),
    "an object far beyond the frame": ([Style(glow_radius=2000)], 3, 1),
    "a wide bloom": ([Style(glow_radius=600, glow_falloff="BLOOM")], 3, 1),
    "a wide recipe": ([Style(method="BOX", box_width=200)], 3, 1),
    "all at once": ([Style(glow_radius=300), Style(glow_falloff="BLOOM", noise_amount=9)], 1, 0.5),
}


def heavy_shot(name, width, height):
    styles, size, alpha = HEAVY[name]
    x, y = width * size, height * size
    shapes = [
        lined(
            card(width / 2 - x, height / 2 - y, width / 2 + x, height / 2 + y, z=key, groups=[key])
        )
        for key in range(len(styles))
    ]
    pane = replace(card(0, 0, width, height, z=9, groups=()), alpha=alpha)
    return shot(pixel_view(width, height), styles, [*shapes, pane])


@pytest.mark.parametrize("name", HEAVY)
def test_a_large_viewport_stays_within_its_memory(name):
    device, memory = dry_device(188e6)
    scene = heavy_shot(name, 3000, 1800)
    device.draw(place_groups(scene), scene.view.rect, screen := Screen(), DRAFT_SAMPLES)
    assert screen.rect == scene.view.rect
    assert 80 < memory.peak < 188


@pytest.mark.parametrize("name", HEAVY)
def test_a_4k_frame_stays_under_500_mb(name):
    device, memory = dry_device()
    scene = heavy_shot(name, 3840, 2160)
    assert sum(1 for _ in draw_frame([scene], device, scene.view.rect, extras=True))
    assert 100 < memory.peak < 480


@pytest.mark.parametrize("style", [Style(glow_radius=2000), Style(method="BOX", box_width=600)])
def test_a_huge_frame_needs_no_texture_over_16384(style):
    device, memory = dry_device()
    device.resources.backend.texture = asked = Mock(side_effect=memory)
    scene = shot(pixel_view(32768, 400), style, [card(-9999, 100, 99999, 200)])
    assert list(draw_frame([scene], device, scene.view.rect))
    assert max(max(call.args[0]) for call in asked.call_args_list) <= 16384


def test_many_blooms_far_from_their_lines_do_not_share_one_texture():
    device, memory = dry_device(188e6)
    style = Style(glow_radius=20, glow_falloff="BLOOM", glow_offset=(300, 0))
    discs = [disc(200 + 100 * key, 700, 10, groups=[key]) for key in range(20)]
    scene = shot(pixel_view(2560, 1400), [style] * len(discs), discs)
    device.draw(place_groups(scene), scene.view.rect, Screen(), DRAFT_SAMPLES)
    assert memory.peak < 188
