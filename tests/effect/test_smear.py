"""Smeared shots against SciPy's convolution of the sharp picture."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, signal

from outline_glow.effect import frame
from outline_glow.effect.cpu import NumpyDevice
from outline_glow.effect.smear import Smear
from outline_glow.effect.style import Style

from .scenes import BLUE, RED, WHITE, card, disc, line, picture, pixel_view, shot

VIEW = pixel_view(120, 90)
LOOK = line(3, glow_radius=6, glow_color=BLUE, blend="ADD", fill_color=(0, 1, 0, 0.3))


def random_smear(seed, **settings):
    rng = np.random.default_rng(seed)
    kernel = rng.random(rng.integers(1, 12, 2)).astype(np.float32) ** 4
    shift = tuple(rng.integers(-9, 4, 2).tolist())
    return Smear(kernel=kernel / kernel.sum(), shift=shift, **settings)


def convolved(image, smear):
    """At a scale of 1."""
    whole = np.pad(signal.convolve(image, smear.kernel[..., None]), ((20, 20), (20, 20), (0, 0)))
    x, y = smear.shift
    return whole[20 - y :, 20 - x :][: len(image), : image.shape[1]]


@pytest.mark.parametrize("plane", ["overlay", "alpha", "mask"])
@pytest.mark.parametrize("seed", range(3))
def test_a_smear_is_a_convolution(device, seed, plane):
    sharp, smear = shot(VIEW, LOOK, [disc(60, 45, 20)]), random_smear(seed, weight=0.7)
    wanted = 0.7 * convolved(np.atleast_3d(picture(device, sharp, plane=plane)), smear)
    drawn = np.atleast_3d(picture(device, replace(sharp, smears=[smear]), plane=plane))
    np.testing.assert_allclose(drawn, wanted, atol=2e-4)
    assert not drawn[ndimage.maximum_filter(wanted.max(axis=2), 3) < 1e-12].any()


def test_a_few_pixels_of_another_colour_keep_it(device):
    styles = [line(3, glow_radius=20, glow_intensity=30), line(1, color=(0, 0, 0.2, 1))]
    sharp = shot(VIEW, styles, [disc(45, 45, 20), disc(108, 70, 1, groups=[1])])
    smear = random_smear(0)
    wanted = convolved(picture(device, sharp), smear)
    drawn = picture(device, replace(sharp, smears=[smear]))
    np.testing.assert_allclose(drawn[60:, 98:], wanted[60:, 98:], atol=1e-3)


@pytest.mark.parametrize("scale", [2, 3, 5])
def test_coarse_texels_move_and_lose_nothing(device, scale):
    sharp = shot(VIEW, line(2), [disc(50.3, 41, 9)])
    smear = Smear(kernel=np.full((3, 3), 1 / 9, np.float32), shift=(1, -2), scale=scale)
    before, after = (picture(device, s)[..., 3] for s in (sharp, replace(sharp, smears=[smear])))
    assert after.sum() == pytest.approx(before.sum(), rel=1e-3)
    moved = np.subtract(ndimage.center_of_mass(after), ndimage.center_of_mass(before))
    np.testing.assert_allclose(moved, (-scale, 2 * scale), atol=0.01)


def test_shares_and_row_weights_pick_their_part(device):
    sharp = shot(VIEW, LOOK, [disc(60, 45, 25)])
    shares = np.zeros((5, 9), np.float32)
    shares[1:, 3:6] = np.random.default_rng(0).random((4, 3))
    rows = np.linspace(0, 1, 90)
    smear = random_smear(1, weight=rows, shares=shares, origin=(21, 13), cell=7)
    places = (np.indices((90, 120)) + 0.5 - [[[13]], [[21]]]) / 7 - 0.5
    taken = ndimage.map_coordinates(shares, places, order=1, mode="nearest")
    wanted = convolved(picture(device, sharp) * taken[..., None], smear) * rows[:, None, None]
    np.testing.assert_allclose(picture(device, replace(sharp, smears=[smear])), wanted, atol=2e-4)


@pytest.mark.parametrize("seed", range(8))
def test_numpy_smears_in_pieces_as_in_one(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    shares = rng.random((9, 12), np.float32) * (rng.random((9, 12)) < 0.4)
    smear = random_smear(seed, scale=1 + seed % 3, shares=shares, origin=(5, -3), cell=9)
    smeared = shot(VIEW, LOOK, [disc(25, 45, 15), disc(95, 30, 12, id=2)], smears=[smear])
    whole = picture(NumpyDevice(), smeared)
    monkeypatch.setattr("outline_glow.effect.cpu.smear.PIECE_SIDE", 8)
    monkeypatch.setattr("outline_glow.effect.cpu.smear.PIECE_KERNELS", 0)
    assert whole.max() > 0.1
    np.testing.assert_allclose(picture(NumpyDevice(), smeared), whole, atol=1e-4)


@pytest.mark.parametrize("method", ["DISTANCE", "BLUR", "BOX"])
def test_what_lies_beyond_the_frame_is_smeared_into_it(device, method):
    style = Style(method=method, color=RED)
    inside, beyond = (shot(VIEW, style, [disc(x, 45, 10)]) for x in (50, -30))
    drawn = picture(device, replace(beyond, smears=[Smear(shift=(80, 0))]))
    np.testing.assert_allclose(drawn, picture(device, inside), atol=0.02)


@pytest.mark.parametrize("scale", [1, 3])
def test_tiles_leave_no_seams_and_the_devices_agree(device, monkeypatch, scale):
    smeared = shot(VIEW, line(3), [disc(20, 50, 35)], smears=[random_smear(2, scale=scale)])
    whole = picture(NumpyDevice(), smeared)
    monkeypatch.setattr(frame, "TILE_SIDE", 20)
    assert len(list(frame.draw_frame([smeared], device, VIEW.rect))) > 1
    np.testing.assert_allclose(picture(device, smeared), whole, atol=0.02)


def test_a_foreground_hides_only_its_own_shots(device):
    cover = line(0, fill_color=WHITE, occlusion="XRAY")
    foreground = (shot(VIEW, cover, [card(40, 0, 120, 90)], smears=[Smear(0.75)]),)
    behind = shot(VIEW, line(3), [disc(40, 45, 20)], smears=[Smear()], foreground=foreground)
    on_top = shot(VIEW, line(3, color=BLUE), [disc(80, 45, 20)])
    drawn = picture(device, [on_top, behind])[45]
    wanted = [(1, 0, 0, 1), (0, 0, 1, 1), (0.25, 0, 0, 0.25), (0, 0, 1, 1)]
    np.testing.assert_allclose(drawn[[18, 58, 62, 101]], wanted, atol=0.13)
