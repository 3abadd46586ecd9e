"""BLUR and BOX against their formulas."""

import numpy as np
import pytest

from . import recipes
from .scenes import card, disc, draw, line, picture, pixel_view, shot

VIEW = pixel_view(163, 121)
# One shape is cut by the frame, where sampling clamps.
SHAPES = [disc(60, 60, 25.3), card(140.4, -10, 200, 40.2)]


@pytest.fixture(scope="module", params=[SHAPES, SHAPES[:1]])
def shapes(request):
    return request.param


def drawn(device, style, shapes):
    """The overlay, and the mask that it was made from."""
    scene = shot(VIEW, style, shapes)
    return picture(device, scene), picture(device, scene, plane="mask")


@pytest.mark.parametrize(
    ("sample", "spread", "iterations", "intensity"),
    [(0.25, 0.5, 2, 1), (0.1, 1, 4, 3), (1, 0, 1, 10), (0.37, 0.3, 0, 1), (0.6, 0.8, 3, 0.5)],
)
def test_blur(device, shapes, sample, spread, iterations, intensity):
    style = line(
        method="BLUR",
        color=(1, 0.5, 0, 1),
        blur_sample=sample,
        blur_spread=spread,
        blur_iterations=iterations,
        blur_intensity=intensity,
    )
    overlay, mask = drawn(device, style, shapes)
    light = recipes.blur(mask, sample, spread, iterations) * intensity
    assert np.abs(overlay - light[..., None] * (1, 0.5, 0, 0)).max() < 0.01


@pytest.mark.parametrize(("spacing", "iterations"), [(4, 3), (1, 1), (9, 2), (2, 8)])
def test_box(device, shapes, spacing, iterations):
    style = line(method="BOX", color=(1, 0.5, 0, 0.8), box_width=spacing, box_iterations=iterations)
    overlay, mask = drawn(device, style, shapes)
    alpha = recipes.box(mask, spacing, iterations) * 0.8
    assert np.abs(overlay - alpha[..., None] * (1, 0.5, 0, 1)).max() < 0.01


@pytest.mark.parametrize("method", ["BLUR", "BOX"])
def test_half_the_resolution_gives_the_same_look(device, method):
    style = line(method=method)
    full = draw(device, pixel_view(160, 120), style, [disc(80, 60, 30)])
    half = draw(device, pixel_view(80, 60, pixel_scale=0.5), style, [disc(40, 30, 15)])
    assert half.mean() == pytest.approx(full.mean(), rel=0.08)
