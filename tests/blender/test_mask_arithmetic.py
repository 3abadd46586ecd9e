"""Properties of the arithmetic behind rendered masks and blur."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from outline_glow.effect.rect import Rect
from outline_glow.effect.view import View
from outline_glow.render.blur import lens, motion
from outline_glow.render.masks import framing, identity, silhouette
from outline_glow.scene.camera import Aperture, frustum

seeds = st.integers(0, 2**32 - 1)


def rects(low, high):
    spans = st.lists(st.integers(low, high), min_size=2, max_size=2, unique=True).map(sorted)
    return st.builds(lambda x, y: Rect(x[0], y[0], x[1], y[1]), spans, spans)


def pixel_of(view, point):
    raster = view.world_to_raster @ (*point, 1)
    return raster[:2] / raster[3]


@given(rects(-60, 160), rects(0, 100), st.booleans())
def test_a_zoomed_picture_comes_back_to_its_place(wanted, canvas, is_perspective):
    """Each pixel of the stage holds its own place in the main frame, as a renderer would see it."""
    projection = frustum(80, (5, -9), (100, 100), (0.1, 50), is_perspective)
    view = View((100, 100), np.eye(4), projection)
    fitted = framing.fit(wanted, canvas)
    y, x = np.indices((100, 100)) + 0.5
    to_main = view.world_to_raster @ np.linalg.inv(fitted.canvas_view(view).world_to_raster)
    places = np.stack([x, y, np.full_like(x, 0.5), np.ones_like(x)], axis=-1) @ to_main.T
    covered = fitted.covered
    assert covered.overlap(canvas) == wanted.overlap(canvas) or wanted.overlap(canvas).is_empty
    centres = np.mgrid[covered.bottom : covered.top, covered.left : covered.right][::-1] + 0.5
    for axis in (0, 1):
        summed = fitted.mean(fitted.crop(places[..., axis] / places[..., 3]))
        restored = fitted.restore(summed, wraps=False, blend=True)
        assert restored.shape == (wanted.height, wanted.width)
        error = np.abs(restored[covered.within(wanted)] - centres[axis])
        rim = math.ceil(0.5 / min(fitted.zoom))
        assert error[rim:-rim, rim:-rim].max(initial=0) < 1e-3


@settings(max_examples=30)
@given(st.floats(0.15, 1), st.floats(0, 8), st.floats(12, 20), seeds)
def test_a_noisy_disc_of_any_opacity_and_softness_comes_out_whole(opacity, softness, radius, seed):
    y, x = np.indices((64, 64)) - 31.7
    outside = np.hypot(x, y) - radius
    chance = opacity * (0.5 - outside / (1 + softness)).clip(0, 1)
    # Samples are stratified, so 16 of them are off by about one.
    noise = np.random.default_rng(seed).random(chance.shape)
    alpha = (np.floor(chance * 16 + noise) / 16).astype(np.float32)
    coverage, _ = silhouette.clean(alpha, np.zeros(alpha.shape, int), chance > 0.15)
    assert (coverage[outside < -2.5] == 1).all()
    assert (coverage[outside > 2.5] == 0).all()
    assert math.sqrt(coverage.sum() / math.pi) == pytest.approx(radius, abs=0.75)


@pytest.mark.parametrize(
    ("name", "bits"), [("bunny", 0x13851A76), ("default", 0x42C9679F), ("Cube", 0xA8FCE865)]
)
def test_cryptomatte_hashes(name, bits):
    """The first two are from the Cryptomatte specification, the last from Cycles' manifest."""
    assert identity.cryptomatte_hash(name) == bits


@given(seeds, st.floats(0, 1), st.sampled_from([1, -1]))
def test_a_spinning_object_turns_evenly_and_keeps_its_shape(seed, share, mirror):
    random = np.random.default_rng(seed)
    turns = Rotation.from_quat(random.normal(size=(2, 4)))
    stretch = np.diag(random.uniform(0.2, 3, 3) * (mirror, 1, 1))
    ends = np.tile(np.eye(4), (2, 1, 1))
    ends[:, :3, :3], ends[:, :3, 3] = turns.as_matrix() @ stretch, random.normal(size=(2, 3))
    [between] = motion.blend_matrices(ends[:1], ends[1:], share)
    expected = Slerp([0, 1], turns)(share).as_matrix() @ stretch
    np.testing.assert_allclose(between[:3, :3], expected, atol=1e-6)
    np.testing.assert_allclose(
        between[:, 3], np.array([1 - share, share]) @ ends[:, :, 3], atol=1e-9
    )


@given(st.integers(1, 12), st.sampled_from([0, 5, 8]))
def test_patches_share_out_the_lens_evenly(count, blades):
    points = lens.lens_points(Aperture((1, 1), 5, blades))
    patches = lens.divide(points, count)
    assert sorted(map(tuple, np.concatenate(patches))) == sorted(map(tuple, points))
    assert np.ptp([len(patch) for patch in patches]) <= 2
    assert max(patch.var(axis=0).sum() for patch in patches) < 1.2 / count
    # A round lens has a variance of 1/4 each way; a pentagon's is a little less.
    np.testing.assert_allclose(np.cov(points.T), np.eye(2) * 0.22, atol=0.035)


@given(st.floats(0.5, 40), st.booleans(), seeds)
def test_the_plane_of_focus_looks_the_same_from_all_over_the_lens(focus, is_perspective, seed):
    view = View((90, 60), np.eye(4), frustum(80, (5, -9), (90, 60), (0.1, 50), is_perspective))
    lens_point, place = np.random.default_rng(seed).uniform(0.1, 1, (2, 2))
    moved = lens.through_lens(view, lens_point, focus)
    sharp, near = (*place, -focus), (*place, -focus / 2)
    np.testing.assert_allclose(pixel_of(moved, sharp), pixel_of(view, sharp), atol=1e-6)
    assert np.linalg.norm(pixel_of(moved, near) - pixel_of(view, near)) > 0.1
