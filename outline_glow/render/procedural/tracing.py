"""Finds what a threshold on a pattern leaves of some triangles, from few samples of the pattern.

Triangles are halved across their longest side: all of them down to a few pixels, and further
where the threshold is within reach. Halves that turn out alike are joined again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import finite_box
from ...scene.geometry.meshes import compacted
from . import NeedsRender

# The longest side of a triangle, in pixels.
COARSE = 14.0  # before the pattern is looked at
LEAST_STEPS = 48  # of those across a mesh, since a small one has a small pattern
SUSPECT = 3.0  # where the pattern would reach a threshold if it were as uneven as it ever is
FINE = 1.5  # where it comes close, or its cut is bent
FINEST = 0.5  # where it is clamped, or on a ridge, which may be a wire thinner than a pixel
TOLERANCE = 0.1  # how far from the pattern's own cut a straight one may be
# A pattern that crosses this share of its range in one coarse triangle has steps, or is too fine
# to be sure that nothing hides between the samples.
MAX_CHANGE = 0.5
# Faint surfaces add up behind one another, which only a render shows.
FAINT, MAX_FAINT_SHARE = 0.1, 0.1
SAMPLES_PER_STEP = 1.5  # along a bent cut, as found for noise and cells
MAX_THRESHOLDS = 32
LEVELS = 1 << 15
MIXED = -1


class Insertion(NamedTuple):
    """New vertices, each between two earlier ones."""

    starts: Array
    ends: Array
    shares: Array | float = 0.5

    def between(self, values: Array) -> Array:
        shares = np.reshape(self.shares, (-1,) + (1,) * (values.ndim - 1)).astype(values.dtype)
        return values.take(self.starts, 0) * (1 - shares) + values.take(self.ends, 0) * shares


def inserted(values: Array, insertions: Sequence[Insertion]) -> Array:
    """Values for all vertices, from those of the earlier ones."""
    count = len(values)
    room = count + sum(len(each.starts) for each in insertions)
    result = np.empty((room, *values.shape[1:]), values.dtype)
    result[:count] = values
    for each in insertions:
        result[count : (count := count + len(each.starts))] = each.between(result)
    return result


@dataclass(frozen=True, eq=False)
class Cut:
    triangles: Array
    alpha: float  # where the surface is most opaque; it is there where it has half of that
    insertions: list[Insertion]
    vertices: Array  # which of the given and inserted ones are used

    def carry(self, values: Array) -> Array:
        """From the given vertices to the cut's."""
        return inserted(values, self.insertions).take(self.vertices, 0)


class Pieces(NamedTuple):
    """Triangles, along the last axis."""

    numbers: Array  # among all that were ever made
    vertices: Array  # (3, n)
    squares: Array  # (3, n) of the side after each vertex
    errors: Array  # how far the pattern lately was from even across it

    def where(self, is_chosen: Array) -> "Pieces":
        return Pieces(*(each.compress(is_chosen, axis=-1) for each in self))


class Tracer:
    def __init__(self, coordinates: Array, sample: Callable[[Array], Array], budget: float) -> None:
        """`sample` gives the pattern for rows of `coordinates`, at most `budget` in all."""
        self._coordinates, self._sample, self._budget = coordinates, sample, budget
        self.count = len(coordinates)  # of vertices
        self._values = np.zeros(0, np.float32)
        self._insertions: list[Insertion] = []
        self._pending: list[Insertion] = []  # not sampled yet
        self._made: list[Array] = []  # the triangles given, then the halves of each round
        self._halved: list[Array] = []  # by number, in each round

    def trace(self, triangles: Array, pixels: Array, alpha_at: Callable[[Array], Array]) -> Cut:
        """`pixels` are the positions of the vertices, at the size that they are seen at."""
        pieces = self._sampled_halves(self._coarse(triangles, pixels))
        values = self._values[pieces.vertices]
        low, high, beyond = float(values.min()), float(values.max()), float(pieces.errors.max())
        if not np.ptp(values, axis=0).max() < MAX_CHANGE * (high - low):
            raise NeedsRender
        # A clamped pattern may rest exactly on a threshold, so its own values are among the levels.
        taken = self._values[:: len(self._values) // 1000 + 1]
        levels = np.linspace(low - beyond, high + beyond, LEVELS, dtype=np.float32)
        levels = np.sort(np.concatenate([levels, taken, np.array([low, high], np.float32)]))
        alphas = alpha_at(levels)
        peak, is_solid = float(alphas.max()), alphas > alphas.max() / 2
        is_faint = ~is_solid & (alphas > FAINT * peak)
        if is_faint[np.searchsorted(levels, taken)].mean() > MAX_FAINT_SHARE:
            raise NeedsRender
        thresholds = levels[:-1][np.diff(is_solid)]  # the highest level of each band
        if len(thresholds) > MAX_THRESHOLDS:
            raise NeedsRender

        self._refine(pieces, thresholds)
        triangles = self._joined(thresholds)
        for threshold in thresholds:
            triangles = self._divided(triangles, threshold)
        bands = bands_of(self._values[triangles].max(axis=0), thresholds)
        kept = triangles[:, bands % 2 != is_solid[0]].T
        vertices, kept = compacted(kept) if len(kept) else (np.zeros(0, int), kept)
        return Cut(kept, peak, self._insertions, vertices)

    def _coarse(self, triangles: Array, pixels: Array) -> Pieces:
        self._made.append(vertices := np.ascontiguousarray(triangles.T, np.intp))
        corners = pixels.take(vertices, 0)
        sides = np.roll(corners, -1, axis=0) - corners
        squares = np.einsum("ijk,ijk->ij", sides, sides)
        limit = np.clip(np.ptp(finite_box(pixels), axis=0).max() / LEAST_STEPS, 1e-3, COARSE)
        count, small = len(triangles), []
        pieces = Pieces(np.arange(count), vertices, squares, np.zeros(count, np.float32))
        # No piece has more than half a square, and about two share each sample.
        areas = np.linalg.norm(np.cross(sides[0], sides[1]), axis=1) / 2
        self._afford(np.maximum(areas * 4 / limit**2, 1).sum())
        while (is_large := pieces.squares.max(axis=0) > limit**2).any():
            small.append(pieces.where(~is_large))
            pieces = self._halves(pieces.where(is_large))
        return Pieces(*(np.concatenate(each, axis=-1) for each in zip(*small, pieces, strict=True)))

    def _refine(self, pieces: Pieces, thresholds: Array) -> None:
        # The most that the pattern strays from even, for each pixel of a side.
        bend = (pieces.errors / (2 * np.sqrt(pieces.squares[0]) + 1e-3)).max()
        lowest, highest = self._values.min(), self._values.max()
        is_first = True  # One round has told of one direction only.
        while True:
            values, sides = self._values[pieces.vertices], np.sqrt(pieces.squares.max(axis=0))
            low, high, errors = values.min(axis=0), values.max(axis=0), pieces.errors
            is_cut, is_close, is_suspect = (
                bands_of(low - reach, thresholds) != bands_of(high + reach, thresholds)
                for reach in (0, errors, bend * sides)
            )
            is_straight = is_cut & (errors * sides <= 2 * TOLERANCE * (high - low))
            has_fold = (2 * errors > high - low) | (low == lowest) | (high == highest)
            limits = np.where(is_close, np.where(has_fold, FINEST, FINE), SUSPECT)
            is_open = is_suspect & (sides > limits)
            if is_first:  # Giving up later would waste more.
                self._afford(SAMPLES_PER_STEP * (sides / limits)[is_close & ~is_straight].sum())
            else:
                is_open &= ~is_straight
            if not is_open.any():
                return
            pieces, is_first = self._sampled_halves(pieces.where(is_open)), False

    def _halves(self, pieces: Pieces) -> Pieces:
        """All first halves, then all second ones. The side after vertex 0 is half the longest."""
        count, squares = len(pieces.numbers), pieces.squares
        longest = np.where(squares[2] > squares[:2].max(axis=0), 2, squares[1] > squares[0])
        turned = (longest + np.arange(3)[:, None]) % 3 * count + np.arange(count)
        (start, end, apex), (base, after, before) = (
            pieces.vertices.take(turned),
            squares.take(turned),
        )
        sides, shared = np.unique(
            np.minimum(start, end) << 32 | np.maximum(start, end), return_inverse=True
        )
        self._afford(len(sides))
        middle = self._insert(Insertion(sides >> 32, sides & 0xFFFFFFFF))[shared]
        self._pending.append(self._insertions[-1])
        half = base / 4
        median = np.maximum((after + before) / 2 - half, 0)
        first = sum(each.shape[1] for each in self._made)
        self._halved.append(pieces.numbers)
        self._made.append(np.concatenate([start, middle, middle, end, apex, apex]).reshape(3, -1))
        squares = np.concatenate([half, half, median, after, before, median]).reshape(3, -1)
        errors = np.tile(pieces.errors / 2, 2)
        return Pieces(np.arange(first, first + 2 * count), self._made[-1], squares, errors)

    def _sampled_halves(self, pieces: Pieces) -> Pieces:
        halves = self._halves(pieces)
        self._coordinates, self._pending = inserted(self._coordinates, self._pending), []
        sampled = self._sample(self._coordinates[len(self._values) :])
        self._values = np.concatenate([self._values, sampled])
        (start, _), (middle, end) = self._values[halves.vertices[:2]].reshape(2, 2, -1)
        errors = np.maximum(halves.errors, np.tile(np.abs(middle - (start + end) / 2), 2))
        return halves._replace(errors=errors)

    def _joined(self, thresholds: Array) -> Array:
        """The largest triangles that no threshold crosses, and the smallest that one does."""
        made = np.concatenate(self._made, axis=1)
        first, second, third = bands_of(self._values, thresholds)[made]
        bands = np.where((first == second) & (first == third), first, MIXED)
        is_kept, end = np.ones(len(bands), bool), len(bands)
        for halved in reversed(self._halved):
            own = slice(end - 2 * len(halved), end)
            (one, other), end = bands[own].reshape(2, -1), own.start
            is_kept[halved] = is_even = (one == other) & (one != MIXED)
            bands[halved] = np.where(is_even, one, MIXED)
            is_kept[own] &= np.tile(~is_even, 2)
        return made[:, is_kept]

    def _divided(self, triangles: Array, threshold: float) -> Array:
        """With three in the place of each that the threshold crosses."""
        is_above = self._values[triangles] > threshold
        is_crossed = is_above.any(axis=0) & ~is_above.all(axis=0)
        is_above = is_above[:, is_crossed]
        lone = (is_above == (is_above.sum(axis=0) == 1)).argmax(axis=0)
        turned = (lone + np.arange(3)[:, None]) % 3
        apex, left, right = np.take_along_axis(triangles[:, is_crossed], turned, axis=0)
        # Neighbours must come to the very same point.
        starts, ends = np.sort([np.tile(apex, 2), np.concatenate([left, right])], axis=0)
        shares = (threshold - self._values[starts]) / (self._values[ends] - self._values[starts])
        on_left, on_right = self._insert(Insertion(starts, ends, shares)).reshape(2, -1)
        self._values = np.concatenate([self._values, np.full(len(starts), threshold)])
        thirds = [[apex, on_left, on_left], [on_left, left, right], [on_right, right, on_right]]
        return np.hstack([triangles[:, ~is_crossed], np.block(thirds)])

    def _insert(self, insertion: Insertion) -> Array:
        self._insertions.append(insertion)
        self.count += len(insertion.starts)
        return np.arange(self.count - len(insertion.starts), self.count)

    def _afford(self, samples: float) -> None:
        if not self.count + samples <= self._budget:  # nor anything that is no number
            raise NeedsRender


def bands_of(values: Array, thresholds: Array) -> Array:
    """How many thresholds lie below each value. For so few, this is faster than a search."""
    bands = np.zeros(values.shape, np.int8)
    for threshold in thresholds:
        bands += values > threshold
    return bands
