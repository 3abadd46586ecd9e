"""However large the picture or the glow, the GPU works in pieces of a bounded size."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from outline_glow.effect import Style
from outline_glow.effect.frame import draw_frame
from outline_glow.effect.geometry import RenderedMask, Stencil
from outline_glow.effect.gl import resources

from ..video_memory import dry_device
from .scenes import assert_alike, card, disc, line, picture, pixel_view, shot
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


@pytest.mark.parametrize("radius", [300, 1900])
def test_a_4k_frame_with_the_widest_glow_stays_under_500_mb(radius):
    device, memory = dry_device()
    shapes = [disc(1920, 1080, radius), card(0, 0, 3840, 2160, z=1, groups=())]
    scene = shot(pixel_view(3840, 2160), Style(glow_radius=2000), shapes)
    assert list(draw_frame([scene], device, scene.view.rect))
    assert 100 < memory.peak < 500


@pytest.mark.parametrize("style", [Style(glow_radius=2000), Style(method="BOX", box_width=600)])
def test_a_huge_frame_needs_no_texture_over_16384(style):
    device, memory = dry_device()
    device.resources.backend.texture = asked = Mock(side_effect=memory)
    scene = shot(pixel_view(32768, 400), style, [card(-9999, 100, 99999, 200)])
    assert list(draw_frame([scene], device, scene.view.rect))
    assert max(max(call.args[0]) for call in asked.call_args_list) <= 16384
