"""numpy leaves out the occluders that cannot matter. GLSL draws them all, and is the truth here."""

import numpy as np
import pytest

from outline_glow.effect.cpu import NumpyDevice

from .scenes import assert_alike, card, draw, line, look_at, sphere

STYLES = [
    line(3, glow_radius=8),
    line(2, occlusion="VISIBLE", inner_glow_radius=4),
    line(2, occlusion="HIDDEN"),
    line(2, occlusion="XRAY", use_hidden_color=True),
]


@pytest.mark.parametrize("seed", range(len(STYLES)))
def test_a_ball_among_pebbles(glsl, seed):
    rng = np.random.default_rng(seed)
    matrices = np.tile(np.eye(4), (500, 1, 1))
    matrices[:, :3, 3] = rng.uniform((-3, -5, 0), (3, 3, 1.5), (500, 3))
    pebbles = sphere((0, 0, 0), 0.1, rings=4, groups=(), matrices=matrices, id=3)
    shapes = [sphere((0, 0, 0.6), 1.2, bumps=0.1), card(-9, -9, 9, 9, groups=(), id=2), pebbles]
    view = look_at((rng.uniform(-1, 1), -8, 2), (0, 0, 0.6))
    wanted = draw(glsl, view, STYLES[seed], shapes)
    assert np.abs(wanted - draw(glsl, view, STYLES[seed], shapes[:2])).sum() > 100
    assert_alike(draw(NumpyDevice(), view, STYLES[seed], shapes), wanted)
