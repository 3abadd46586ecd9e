"""numpy leaves out the occluders that cannot matter. GLSL draws them all, and is the truth here."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from outline_glow.effect.cpu import NumpyDevice
from outline_glow.effect.geometry import Stencil

from .scenes import assert_alike, card, draw, line, look_at, picture, shot, sphere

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


@pytest.mark.parametrize("extension", ["REPEAT", "EXTEND", "CLIP", "MIRROR"])
@pytest.mark.parametrize("side", [8, 700])
def test_leaves_before_a_ball(glsl, extension, side):
    rng = np.random.default_rng(side)
    y, x = (np.indices((side, side)) + 0.5) / side
    alpha = (0.5 + (0.45 - np.hypot(x - 0.6, y - 0.4)) * side).clip(0, 1).astype(np.float32)
    matrices = np.tile(np.eye(4), (30, 1, 1))
    matrices[:, :3, :3] = Rotation.random(30, random_state=rng).as_matrix()
    matrices[:, :3, 3] = rng.uniform((-1.5, -4, -1), (1.5, -1, 1.5), (30, 3))
    uvs = np.array([(-0.4, -0.3), (1.3, -0.3), (1.3, 1.4), (-0.4, 1.4)], np.float32)
    cut = {"uvs": uvs, "stencil": Stencil(alpha, extension=extension), "matrices": matrices}
    shapes = [sphere((0, 0, 0), 1.2), card(-0.25, -0.25, 0.25, 0.25, groups=(), id=2, **cut)]
    scene = shot(look_at((0, -8, 1)), line(2, occlusion="VISIBLE"), shapes)
    drawn, wanted = (picture(device, scene, plane="mask") for device in (NumpyDevice(), glsl))
    assert ((wanted > 0) & (wanted < 1)).sum() > 400
    assert np.abs(drawn - wanted).max() <= 2 / 16
