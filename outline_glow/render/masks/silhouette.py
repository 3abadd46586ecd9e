"""Makes one clean silhouette of an engine's alpha, which may be soft, faint or noisy.

The silhouette is where an object is at least half as opaque as it gets.
"""

import numpy as np

from ...effect.arrays import Array

ROUNDING = 0.01
FAINTEST = 0.02
# A sharp edge goes from clear to opaque within three pixels, but for some noise.
CRISP_CONTRAST = 0.9
# Where more than this share of the pixels around is partly covered, the alpha is no mere edge.
SOFT_DENSITY = 0.6
THIN_DENSITY = 0.45
FAINT_DENSITY = 0.27
FAINT_PEAK = 0.3
DENSITY_RADIUS = 4
NOISE_RADII = (1, 2, 4)
NOISE_SIGMAS = 3.5
SIGMAS_PER_MEDIAN = 1.48


def clean(alpha: Array, ids: Array, solid: Array | None) -> tuple[Array, Array]:
    """Box-filtered coverage from alpha, and by id how opaque each object in `ids` gets.

    Cycles gives `solid`, the pixels known to hold a real surface, which keeps wires thinner than
    a pixel. Its hard edges are box-filtered already; the other engines' are softer.
    """
    is_sharp = solid is not None
    alpha = np.where(alpha > 1 - ROUNDING, 1, alpha * (alpha > ROUNDING))
    is_partial = (alpha > 0) & (alpha < 1)
    is_crisp = spread(alpha, 1) + spread(-alpha, 1) >= CRISP_CONTRAST
    if is_sharp and not (is_partial & ~is_crisp).any():
        return alpha, np.ones(ids.max() + 1, np.float32)

    density = box_mean(is_partial.astype(np.float32), DENSITY_RADIUS)
    # A very faint surface is met by a sample in only some of its pixels.
    is_faint = spread(alpha, DENSITY_RADIUS) < FAINT_PEAK
    is_core = density > np.where(is_faint, FAINT_DENSITY, SOFT_DENSITY)
    is_soft = spread(is_core, 2 * DENSITY_RADIUS)
    field = alpha
    if is_soft.any():
        field = np.where(is_soft, denoise(alpha, is_core), alpha)
    # The highest of many noisy values is too high, so soft areas count by their mean.
    peaks = np.full(ids.max() + 1, 2 * FAINTEST, np.float32)
    np.maximum.at(peaks, ids.ravel(), np.where(is_soft, box_mean(field, 2), field).ravel())
    coverage = contour(field - peaks[ids] / 2)
    coverage = np.where(is_crisp & (is_sharp | ~is_partial), alpha, coverage)
    if solid is not None:
        is_thin = spread(solid, 2) & (density < THIN_DENSITY) & ~is_soft
        coverage = np.where(is_thin & (spread(alpha, 1) < CRISP_CONTRAST), alpha, coverage)
    return coverage, peaks


def sharpen(coverage: Array) -> Array:
    """Box-filtered again after it was enlarged. Thin wires stay as they are."""
    return np.where(spread(coverage, 4) < 0.75, coverage, contour(coverage - 0.5))


def contour(field: Array) -> Array:
    """The share of each pixel in which a smooth field is above 0."""
    padded = np.pad(field, 1, "edge")
    across, up = np.abs(np.diff(padded[1:-1], axis=1)), np.abs(np.diff(padded[:, 1:-1], axis=0))
    slope = np.hypot(np.maximum(across[:, 1:], across[:, :-1]), np.maximum(up[1:], up[:-1]))
    coverage = (0.5 + field / np.maximum(slope, 1e-6)).clip(0, 1)
    # A pixel is partly covered only where the contour really passes.
    is_inside = field > 0
    return np.where(spread(is_inside, 1) & spread(~is_inside, 1), coverage, is_inside)


def denoise(alpha: Array, is_core: Array) -> Array:
    """Drops, scale by scale, the detail that is no stronger than the soft areas' own noise."""
    kept, smooth = np.zeros_like(alpha), alpha
    for radius in NOISE_RADII:
        smoother = box_mean(smooth, radius)
        detail = smooth - smoother
        # Noise is strongest at half opacity, as for tossed coins.
        scale = np.sqrt(np.maximum(smoother * (1 - smoother), FAINTEST))
        typical = np.median(np.abs(detail[is_core]) / scale[is_core])
        limit = NOISE_SIGMAS * SIGMAS_PER_MEDIAN * typical * scale
        kept += detail * (1 - limit**2 / np.maximum(detail**2, 1e-12)).clip(0)
        smooth = smoother
    return smooth + kept


def box_mean(plane: Array, radius: int) -> Array:
    return over_square(np.add, plane, radius) / np.float32((2 * radius + 1) ** 2)


def spread(plane: Array, radius: int) -> Array:
    """The highest value within a square around each pixel."""
    return over_square(np.maximum, plane, radius)


def over_square(combine: np.ufunc, plane: Array, radius: int) -> Array:
    height, width = plane.shape
    padded = np.pad(plane, radius, "edge")
    rows = padded[:height].copy()
    for shift in range(1, 2 * radius + 1):
        combine(rows, padded[shift : shift + height], out=rows)
    result = rows[:, :width].copy()
    for shift in range(1, 2 * radius + 1):
        combine(result, rows[:, shift : shift + width], out=result)
    return result
