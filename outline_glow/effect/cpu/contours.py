"""Contours: the edges that do not have a triangle on each side.

Coverage and depth can jump only there, and they alone say what the triangles cover, at a cost that
follows the silhouette's length rather than its area or its triangles.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, chunks, expand, scrambled
from .coverage import ALL_SAMPLES, AT_SAMPLES, SAMPLES
from .triangles import Triangles

SPANS_AT_ONCE = 12_000
PIXELS_AT_ONCE = 4000
# An edge this close to a pixel's border counts for both sides, since either may hold its seed.
GRAZE = 0.125
# Each sample has a scanline of its own within the pixel. These are the samples below each.
SAMPLES_BELOW = (
    (np.arange(SAMPLES + 1)[:, None] > AT_SAMPLES[:, 1] * SAMPLES) @ (1 << np.arange(SAMPLES))
).astype(np.uint16)
# Four samples are counted at once, in the quarters of a 64-bit word. This spreads their bits out.
QUARTERS = (np.arange(16)[:, None] >> np.arange(4) & 1) @ (1 << 16 * np.arange(4, dtype=np.int64))


class Edges(NamedTuple):
    """The pixels that contours pass through, some more than once, and their nearness there."""

    pixels: Array  # flat indices
    nearness: Array

    @classmethod
    def joined(cls, parts: Sequence["Edges"]) -> "Edges":
        none = np.zeros(0, np.intp), np.zeros(0, np.float32)
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))


class _Crossings(NamedTuple):
    pixels: Array
    samples: Array  # a bit for each that lies to the right of an edge
    turns: Array  # how many more triangles begin at that edge than end there


class Contours(NamedTuple):
    ends: Array  # (3, 2, n) x, y and nearness, at the start and the end
    turns: Array  # how many more triangles lie on the left of the way from start to end

    def edges(self, shape: tuple[int, int]) -> Edges:
        return Edges.joined([spans.edges() for spans in self._spans(shape, GRAZE)])

    def filled(self, shape: tuple[int, int], with_edges: bool) -> tuple[Array, Edges]:
        """For each pixel, a bit for each sample that the triangles cover; and `edges` if wanted."""
        edges, within, after = [], [], []
        size = shape[0] * shape[1]
        marks, slots = np.zeros(size, bool), np.empty(size, np.int32)
        for spans in self._spans(shape, GRAZE if with_edges else 0):
            edges += [spans.edges()] if with_edges else []
            after.append(spans.crossings_after())
            within.append(spans.crossings_within(after[-1]))
            marks[spans.pixels] = True
        index = np.flatnonzero(marks)
        slots[index] = np.arange(len(index), dtype=np.int32)
        within, after = (
            [each._replace(pixels=slots.take(each.pixels).astype(np.intp)) for each in crossings]
            for crossings in (within, after)
        )
        covered, is_inside = _covered(len(index), within, after)
        borders = np.r_[0, index.compress(is_inside[1:] != is_inside[:-1]), size]
        image = np.repeat((np.arange(len(borders) - 1) & 1 == 1) * ALL_SAMPLES, np.diff(borders))
        image[index] = covered
        return image.reshape(shape), Edges.joined(edges)

    def _spans(self, shape: tuple[int, int], graze: float) -> Iterator["_Spans"]:
        low, high = self.ends[1].min(axis=0), self.ends[1].max(axis=0)
        first = np.floor((low - graze).clip(0, shape[0])).astype(np.intp)
        last = np.floor((high + graze).clip(-1, shape[0] - 1)).astype(np.intp)
        heights = np.maximum(last + 1 - first, 0)
        for chunk in chunks(heights, SPANS_AT_ONCE):
            edge, row = expand(first[chunk], heights[chunk])
            yield _Spans(
                Contours(self.ends[..., chunk], self.turns[chunk]), edge, row, shape[1], graze
            )


class _Spans:
    """The pixels that edges touch, row by row. Beyond the region, its border stands in for them."""

    def __init__(
        self, contours: Contours, edge: Array, row: Array, width: int, graze: float
    ) -> None:
        self._contours, self._edge, self._row = contours, edge, row
        x, y = contours.ends[:2]
        self._slope = ((x[1] - x[0]) / (y[1] - y[0] + 1e-12)).take(edge)
        self._x = x[0].take(edge) + self._slope * (row - y[0].take(edge))  # at the row's bottom
        middle, half = self._x + self._slope / 2, np.abs(self._slope) * (0.5 + graze)
        low = np.maximum(middle - half, x.min(axis=0).take(edge)) - graze
        high = np.minimum(middle + half, x.max(axis=0).take(edge)) + graze
        self._is_inside = (high >= 0) & (low < width)
        self._start, last = (side.clip(0, width - 1).astype(np.intp) for side in (low, high))
        counts, firsts = np.maximum(last + 1 - self._start, 1), row * width + self._start
        self._span, steps = expand(0, counts)
        self._steps, self._last = steps.astype(np.float32), firsts + counts - 1
        self.pixels = firsts.take(self._span) + steps

    def edges(self) -> Edges:
        ends, edge = self._contours.ends, self._edge
        (x, y, nearness), (across, up, nearer) = ends[:, 0], ends[:, 1] - ends[:, 0]
        step, rise = (np.array([across, up]) / (across * across + up * up)).take(edge, axis=1)
        first = (self._start + 0.5 - x.take(edge)) * step + (self._row + 0.5 - y.take(edge)) * rise
        along = (self._each(first) + self._each(step) * self._steps).clip(0, 1)
        base, change = (self._each(v.take(edge) * self._is_inside) for v in (nearness, nearer))
        return Edges(self.pixels, base + change * along)

    def _each(self, values: Array) -> Array:
        """From spans to their pixels."""
        return values.astype(np.float32).take(self._span)

    def crossings_after(self) -> _Crossings:
        """For all that follows the last pixel of each span."""
        heights, edge = self._contours.ends[1], self._edge
        lines = np.ceil(heights * SAMPLES - 0.5).clip(-1, 2**30).astype(np.intp).take(edge, axis=1)
        below = SAMPLES_BELOW.take(lines - self._row * SAMPLES, mode="clip")
        turns = (self._contours.turns * np.sign(heights[0] - heights[1])).astype(np.int64)
        return _Crossings(self._last, below[0] ^ below[1], turns.take(edge))

    def crossings_within(self, after: _Crossings) -> _Crossings:
        span = self._span
        planes = np.full((3, len(span)), -1, np.float32)
        planes[1], planes[2] = self._each(self._slope), self._each(self._x - self._start)
        planes[2] -= self._steps
        passed = np.empty(len(span), np.uint16)
        for first in range(0, len(span), PIXELS_AT_ONCE):
            some = slice(first, first + PIXELS_AT_ONCE)
            is_passed = planes[:, some].T @ AT_SAMPLES.T <= 0
            passed[some] = np.packbits(is_passed, bitorder="little").view(np.uint16)
        return _Crossings(self.pixels, passed & after.samples.take(span), after.turns.take(span))


def _covered(
    count: int, within: Sequence[_Crossings], after: Sequence[_Crossings]
) -> tuple[Array, Array]:
    """The covered samples of so many pixels, and whether the gaps before and after them are."""

    def add(layers: Array, crossings: Sequence[_Crossings], first: int) -> None:
        for slots, samples, turns in crossings:
            np.add.at(layers, slots, QUARTERS.take(samples >> first & 15) * turns)

    covered = np.zeros(count, np.uint16)
    for first in range(0, SAMPLES, 4):
        layers = np.zeros(count + 1, np.int64)
        # Every scanline leaves as many triangles as it enters, so one running sum serves all.
        add(layers[1:], after, first)
        np.cumsum(layers, out=layers)
        is_inside = layers != 0
        add(layers, within, first)
        flags = (layers[:-1].view(np.uint16) != 0).view(np.uint32)
        # The product gathers the lowest bits of four bytes.
        covered |= (flags * np.uint32(0x01020408) >> 24).astype(np.uint16) << first
    return covered, is_inside


def find_contours(batches: Sequence[Triangles]) -> Contours:
    found = [Contours(np.zeros((3, 2, 0)), np.zeros(0))]
    for batch in batches:
        edges = _unsettled_edges(batch)
        # Where all vertices are split, the edges would otherwise fill memory.
        found.append(_cancelled(edges) if len(edges.turns) > len(batch) else edges)
    return _cancelled(
        Contours(*(np.concatenate(each, axis=-1) for each in zip(*found, strict=True)))
    )


def _unsettled_edges(triangles: Triangles) -> Contours:
    """The edges between vertices that have no closed fan of triangles around them.

    In a closed fan, the differences between random numbers on the other two corners add up to 0.
    """
    corners, signs = triangles.corners, triangles.sides
    numbers = scrambled(np.arange(len(triangles.vertex_ids), dtype=np.int64))
    a, b, c = (numbers >> np.uint64(24)).view(np.int64).astype(np.float64).take(corners) * signs
    sums = np.bincount(corners.ravel(), np.concatenate([b - c, c - a, a - b]))
    is_open = (sums != 0).take(corners)
    edges = np.flatnonzero(is_open & is_open[[1, 2, 0]])
    ends = corners.take([edges, edges + len(triangles)], mode="wrap")
    return Contours(triangles.vertices[:3].take(ends, axis=1), signs.take(edges, mode="wrap"))


def _cancelled(edges: Contours) -> Contours:
    """Equal edges as one. They are matched by a hash of their ends, which joins split vertices."""
    x, y, nearness = edges.ends
    start, end = scrambled(x * 0.7548776662 + y * 0.5698402910 + nearness * 977.0)
    keys, directions = start + end, 2 * (start < end).view(np.int8) - 1
    order = np.argsort(keys)
    keys = keys.take(order)
    lasts = np.flatnonzero(np.append(keys[1:] != keys[:-1], True)[: len(keys)])
    sums = np.zeros(len(keys))
    totals = np.cumsum((edges.turns * directions).astype(np.intp).take(order)).take(lasts)
    sums[order.take(lasts)] = np.diff(totals, prepend=0)
    kept = np.flatnonzero(sums != 0)
    return Contours(edges.ends.take(kept, axis=-1), sums.take(kept) * directions.take(kept))
