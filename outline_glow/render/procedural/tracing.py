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
# What tracing is likely to take, as found for noise and cells: for each coarse square of the
# surface, and for each step along a bent cut. Giving up late is dear, so a guess may be overrun.
SAMPLES_PER_SQUARE, SAMPLES_PER_STEP, OVERRUN = 10, 1.3, 2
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


class Budget:
    """The samples that some tracers may take between them."""

    def __init__(self, samples: float) -> None:
        self._left, self._claims = samples, dict[object, float]()

    def claim(self, owner: object, samples: float) -> None:
        """Its latest guess of what it takes in all."""
        self._left -= samples - self._claims.get(owner, 0)
        self._claims[owner] = samples
        if not self._left >= 0:  # nor anything that is no number
            raise NeedsRender


class Tracer:
    """Works in three ever dearer steps, so that little is lost if one of several gives up."""

    def __init__(
        self,
        triangles: Array,
        pixels: Array,
        coordinates: Array,
        sample: Callable[[Array], Array],
        budget: Budget,
    ) -> None:
        """`pixels` are the vertices, at the size that they are seen at.

        `sample` gives the pattern for rows of `coordinates`.
        """
        self._coordinates, self._sample, self._budget = coordinates, sample, budget
        self._count = len(coordinates)  # of vertices
        self._values = np.zeros(0, np.float32)
        self._insertions: list[Insertion] = []
        self._pending: list[Insertion] = []  # not sampled yet
        vertices = np.ascontiguousarray(triangles.T, np.intp)
        self._made = [vertices]  # then the halves of each round
        self._halved: list[Array] = []  # by number, in each round

        corners, count = pixels.take(vertices, 0), len(triangles)
        sides = np.roll(corners, -1, axis=0) - corners
        squares = np.einsum("ijk,ijk->ij", sides, sides)
        self._pieces = Pieces(np.arange(count), vertices, squares, np.zeros(count, np.float32))
        size = np.ptp(finite_box(pixels), axis=0).max()
        self._coarse = np.clip(size / LEAST_STEPS, 1e-3, COARSE)
        areas = np.linalg.norm(np.cross(sides[0], sides[1]), axis=1) / 2
        self._expect(SAMPLES_PER_SQUARE * areas.sum() / self._coarse**2 + count)

    def survey(self, alpha_at: Callable[[Array], Array]) -> None:
        """Sample the whole surface coarsely, and find the thresholds."""
        pieces, small = self._pieces, []
        while (is_large := pieces.squares.max(axis=0) > self._coarse**2).any():
            small.append(pieces.where(~is_large))
            pieces = self._halves(pieces.where(is_large))
        pieces = Pieces(*(np.concatenate(each, -1) for each in zip(*small, pieces, strict=True)))
        self._pieces = pieces = self._sampled_halves(pieces)
        values = self._values[pieces.vertices]
        self._range = low, high = values.min(), values.max()
        if not np.ptp(values, axis=0).max() < MAX_CHANGE * (high - low):
            raise NeedsRender
        # The most that the pattern strays from even, for each pixel of a side.
        self._bend = (pieces.errors / (2 * np.sqrt(pieces.squares[0]) + 1e-3)).max()

        # A clamped pattern may rest exactly on a threshold, so its own values are among the levels.
        taken, beyond = values[2, :: values.shape[1] // 1000 + 1], pieces.errors.max()
        levels = np.linspace(low - beyond, high + beyond, LEVELS, dtype=np.float32)
        levels = np.sort(np.concatenate([levels, taken, self._range]))
        alphas = alpha_at(levels)
        self._peak, is_solid = float(alphas.max()), alphas > alphas.max() / 2
        self._thresholds = levels[:-1][np.diff(is_solid)]  # the highest level of each band
        self._starts_solid = is_solid[0]
        is_faint = (~is_solid & (alphas > FAINT * self._peak))[np.searchsorted(levels, taken)]
        if is_faint.mean() > MAX_FAINT_SHARE or len(self._thresholds) > MAX_THRESHOLDS:
            raise NeedsRender
        excess, is_straight = self._excess(pieces)
        self._expect(SAMPLES_PER_STEP * excess[~is_straight].sum())

    def cut(self) -> Cut:
        # One round has told of one direction only, so no cut counts as straight yet.
        pieces = self._pieces.where(self._excess(self._pieces)[0] > 1)
        while len(pieces.numbers):
            pieces = self._sampled_halves(pieces)
            excess, is_straight = self._excess(pieces)
            pieces = pieces.where((excess > 1) & ~is_straight)
        triangles = self._joined()
        for threshold in self._thresholds:
            triangles = self._divided(triangles, threshold)
        bands = self._bands(self._values[triangles].max(axis=0))
        kept = triangles[:, bands % 2 != self._starts_solid].T
        vertices, kept = compacted(kept) if len(kept) else (np.zeros(0, int), kept)
        return Cut(kept, self._peak, self._insertions, vertices)

    def _excess(self, pieces: Pieces) -> tuple[Array, Array]:
        """How many times too long each piece is, and whether a cut runs straight through it."""
        values, sides = self._values[pieces.vertices], np.sqrt(pieces.squares.max(axis=0))
        low, high, errors = values.min(axis=0), values.max(axis=0), pieces.errors
        is_cut, is_close, is_suspect = (
            self._bands(low - reach) != self._bands(high + reach)
            for reach in (0, errors, self._bend * sides)
        )
        has_fold = (2 * errors > high - low) | (low == self._range[0]) | (high == self._range[1])
        limits = np.where(is_close, np.where(has_fold, FINEST, FINE), SUSPECT)
        is_straight = is_cut & (errors * sides <= 2 * TOLERANCE * (high - low))
        return is_suspect * sides / limits, is_straight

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
        if self._count + len(sides) > OVERRUN * self._expected:
            self._expect(len(sides))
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

    def _joined(self) -> Array:
        """The largest triangles that no threshold crosses, and the smallest that one does."""
        made = np.concatenate(self._made, axis=1)
        first, second, third = self._bands(self._values)[made]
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
        self._count += len(insertion.starts)
        return np.arange(self._count - len(insertion.starts), self._count)

    def _bands(self, values: Array) -> Array:
        """How many thresholds lie below each value. For so few, this is faster than a search."""
        bands = np.zeros(values.shape, np.int8)
        for threshold in self._thresholds:
            bands += values > threshold
        return bands

    def _expect(self, more_samples: float) -> None:
        self._expected = self._count + more_samples
        self._budget.claim(self, self._expected)
