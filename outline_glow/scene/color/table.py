"""Runs a view transform backwards: the scene-linear colour that displays nearest to a wanted one.

The transform is a table of what it displays for a cube of colours. A *position* is a point in that
cube, counted in knots.
"""

from functools import cached_property

import numpy as np

from ...effect.arrays import Array

# Four knots a stop from 0 to 256, with one on 1.0, where Standard clips.
KNOTS = 69
KNOTS_PER_STOP = 4
TOE = 511

# By plain distance, the nearest that AgX has to cyan is a blue.
HUE_WEIGHT = 0.3
SEEDS = 13
STEPS = 16
LONGEST_STEP = 6.0
# Near enough. Going on would chase the last fraction of white far up a flat shoulder.
TOLERANCE = 0.3 / 255
BATCH = 8192
CLIPPED = 0.5 / 255
CLIPPED_SLOPE = 0.005

CORNERS = np.array(list(np.ndindex(2, 2, 2)))
STRIDES = np.array([KNOTS**2, KNOTS, 1])


def to_linear(positions: Array) -> Array:
    return (np.exp2(positions / KNOTS_PER_STOP) - 1) / TOE


def cube(axes: Array) -> Array:
    """The colours whose displayed values make a table, as (KNOTS ** 3, 3)."""
    return to_linear(np.indices((KNOTS,) * 3, np.float32).reshape(3, -1).T) @ axes


class Table:
    def __init__(self, shown: Array, axes: Array) -> None:
        """`shown` is what the transform displays for `cube(axes)`, whose rows are colours."""
        self.shown, self.axes = _unclipped(shown), axes
        self.to_axes = np.linalg.inv(axes)
        greys = np.maximum.accumulate(shown[:: STRIDES.sum()].mean(axis=1))
        self.greys, self.grey_knots = np.unique(greys, return_index=True)

    def look_up(self, colors: Array) -> Array:
        positions = np.log2(1 + TOE * np.maximum(colors @ self.to_axes, 0)) * KNOTS_PER_STOP
        return self._interpolate(np.minimum(positions, KNOTS - 1).T)[0].T.clip(0)

    def nearest(self, wanted: Array) -> Array:
        """For displayed values (n, 3), the colours that come nearest."""
        batches = np.split(wanted.astype(np.float32), range(BATCH, len(wanted), BATCH))
        positions = np.concatenate([self._search(batch.T).T for batch in batches])
        return to_linear(positions) @ self.axes

    def _interpolate(self, positions: Array) -> tuple[Array, Array]:
        """At positions (3, n): the displayed values (3, n), and their slopes (axis, 3, n)."""
        cells = np.minimum(positions.astype(np.intp), KNOTS - 2)
        fractions = (positions - cells).astype(np.float32)
        corners = self.shown.take((CORNERS @ STRIDES)[:, None] + STRIDES @ cells, axis=0)
        # The first row is the value, and each axis adds a row with the slope along it.
        rows = np.ascontiguousarray(corners.transpose(0, 2, 1)).reshape(1, 2, 2, 2, 3, -1)
        for fraction in fractions:
            low, rise = rows[:, 0], rows[:, 1] - rows[:, 0]
            rows = np.concatenate([low + rise * fraction, rise[:1]])
        return rows[0], rows[1:]

    def _miss(self, positions: Array, wanted: Array) -> tuple[Array, Array]:
        """`_interpolate`, but with what is lacking in place of the value, and hue weighed more."""
        shown, slopes = self._interpolate(positions)
        hue = (wanted[[1, 2, 0]] - wanted[[2, 0, 1]]) * HUE_WEIGHT
        errors, slopes = (
            values + hue * (values * hue).sum(axis=-2, keepdims=True)
            for values in (wanted - shown, slopes)
        )
        return errors, slopes

    @cached_property
    def _seeds(self) -> Array:
        """For a coarse grid of displayed values, a knot that displays near each."""
        knots = STRIDES @ (np.indices((KNOTS // 3,) * 3).reshape(3, -1) * 3)
        shown = self.shown[knots]
        grid = np.indices((SEEDS,) * 3, np.float32).reshape(3, SEEDS, -1).T / (SEEDS - 1)
        offsets = np.square(shown).sum(axis=1) / 2
        seeds = knots[[(offsets - row @ shown.T).argmin(axis=1) for row in grid]]
        seeds = seeds.T.reshape(SEEDS, SEEDS, SEEDS)
        # A channel rises so steeply from 0 that every third knot is too few where it reaches.
        (knots,) = np.nonzero(self.shown.min(axis=1) >= 0)
        places = self.shown[knots].clip(0, 1) * (SEEDS - 1)
        cells = np.rint(places).astype(np.intp)
        nearest_last = np.argsort(-np.square(places - cells).sum(axis=1), kind="stable")
        seeds[*cells[nearest_last].T] = knots[nearest_last]
        return np.array(np.unravel_index(seeds, (KNOTS,) * 3))

    def _first_guess(self, wanted: Array) -> Array:
        """Each channel taken as a grey, which keeps greys neutral, unless a seed is nearer."""
        levels = np.minimum(wanted, self.greys[-1] - TOLERANCE / 2)
        as_greys = np.interp(levels, self.greys, self.grey_knots)
        seeds = self._seeds[:, *np.rint(wanted * (SEEDS - 1)).astype(np.intp)]
        grey_miss, seed_miss = (
            np.linalg.norm(self._miss(guess, wanted)[0], axis=0) for guess in (as_greys, seeds)
        )
        return np.where(grey_miss < seed_miss + TOLERANCE, as_greys, seeds).astype(np.float32)

    def _search(self, wanted: Array) -> Array:
        """Levenberg-Marquardt within the cube. No colour's result depends on the others."""
        positions = self._first_guess(wanted)
        errors, slopes = self._miss(positions, wanted)
        damping = np.full(wanted.shape[1], 1e-3, np.float32)
        for _ in range(STEPS):
            (at,) = np.nonzero(np.abs(errors).max(axis=0) > TOLERANCE)
            if len(at) == 0:
                break
            step = _step(positions[:, at], slopes[..., at], errors[:, at], damping[at])
            tried = np.clip(positions[:, at] + step, 0, KNOTS - 1)
            new_errors, new_slopes = self._miss(tried, wanted[:, at])
            better = np.square(new_errors).sum(axis=0) < np.square(errors[:, at]).sum(axis=0)
            damping[at] *= np.where(better, 0.3, 10)
            at = at[better]
            positions[:, at], errors[:, at] = tried[:, better], new_errors[:, better]
            slopes[..., at] = new_slopes[..., better]
        return positions


def _unclipped(shown: Array) -> Array:
    """Where a channel has reached 0 it goes on falling, so that a search finds its way back."""
    values = shown.reshape(KNOTS, KNOTS, KNOTS, 3).copy()
    for channel in range(3):
        along = np.moveaxis(values[..., channel], channel, 0)
        is_clipped = along < CLIPPED
        # Counted in knots below the last one that is, on the channel's own axis.
        depth = np.cumsum(is_clipped[::-1], axis=0, dtype=np.float32)[::-1] - 1
        along -= depth * is_clipped * CLIPPED_SLOPE
    return values.reshape(-1, 3)


def _step(positions: Array, slopes: Array, errors: Array, damping: Array) -> Array:
    pull = (slopes * errors).sum(axis=1)
    # An axis that presses against a face of the cube stays there.
    free = np.where(pull < 0, positions > 0, positions < KNOTS - 1)
    slopes = slopes.astype(np.float64) * free[:, None]
    normal = np.einsum("acn,bcn->nab", slopes, slopes)
    diagonal = np.einsum("naa->na", normal)
    diagonal += damping[:, None] * diagonal + 1e-10
    step = np.linalg.solve(normal, (pull * free).T[..., None])[..., 0].T
    return step / np.maximum(np.abs(step).max(axis=0) / LONGEST_STEP, 1)
