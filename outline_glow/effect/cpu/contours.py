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
QUARTERS = (np.arange(16)[:, None] >> np.arange(4) & 1) @ (1 << 16 * np.arange(4))


class Edges(NamedTuple):
    """The pixels that contours pass through, some more than once, and their nearness there."""

    pixels: Array  # flat indices
    nearness: Array

    @classmethod
    def joined(cls, parts: Sequence["Edges"]) -> "Edges":
        none = np.zeros(0, np.intp), np.zeros(0, np.float32)
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))


class Contours(NamedTuple):
    ends: Array  # (3, 2, n) x, y and nearness, at the start and the end
    turns: Array  # how many more triangles lie on the left of the way from start to end

    def edges(self, shape: tuple[int, int]) -> Edges:
        return Edges.joined([spans.edges for spans in self._spans(shape)])

    def filled(self, shape: tuple[int, int]) -> tuple[Edges, Array]:
        """`edges`, and for each pixel a bit for each sample that the triangles cover."""
        pieces = [(spans.edges, *spans.crossings()) for spans in self._spans(shape)]
        edges = Edges.joined([piece[0] for piece in pieces])
        size = shape[0] * shape[1]
        marks, slots = np.zeros(size, bool), np.empty(size, np.int32)
        marks[edges.pixels] = True
        index = np.flatnonzero(marks)
        slots[index] = np.arange(len(index), dtype=np.int32)
        changes = [
            (slots.take(pixels).astype(np.intp), samples, turns)
            for piece in pieces
            for pixels, samples, turns in piece[1:]
        ]
        covered = np.zeros(len(index), np.uint16)
        for first in range(0, SAMPLES, 4):
            depths = np.zeros(len(index) + 1, np.int64)
            # Every scanline leaves as many triangles as it enters, so one running sum serves all.
            _count(depths[1:], changes[1::2], first)
            np.cumsum(depths, out=depths)
            is_inside = depths != 0
            _count(depths, changes[::2], first)
            quarters = (depths[:-1].view(np.uint16) != 0).view(np.uint32)
            covered |= (quarters * np.uint32(0x01020408) >> 24).astype(np.uint16) << first
        borders = np.r_[0, index.compress(is_inside[1:] != is_inside[:-1]), size]
        image = np.repeat((np.arange(len(borders) - 1) & 1 == 1) * ALL_SAMPLES, np.diff(borders))
        image[index] = covered
        return edges, image.reshape(shape)

    def _spans(self, shape: tuple[int, int]) -> Iterator["_Spans"]:
        low, high = self.ends[1].min(axis=0), self.ends[1].max(axis=0)
        first = np.floor((low - GRAZE).clip(0, shape[0])).astype(np.intp)
        last = np.floor((high + GRAZE).clip(-1, shape[0] - 1)).astype(np.intp)
        heights = np.maximum(last + 1 - first, 0)
        for chunk in chunks(heights, SPANS_AT_ONCE):
            some = Contours(self.ends[..., chunk], self.turns[chunk])
            yield _Spans(some, *expand(first[chunk], heights[chunk]), shape[1])


class _Spans:
    """The pixels that edges touch, row by row. Beyond the region, its border stands in for them."""

    def __init__(self, contours: Contours, edge: Array, row: Array, width: int) -> None:
        self._contours, self._edge, self._row = contours, edge, row
        ends = contours.ends
        (x, y, nearness), (across, up, nearer) = ends[:, 0], ends[:, 1] - ends[:, 0]
        slope = across / (up + 1e-12)
        rise = row - y.take(edge)
        self._slope = slope.take(edge)
        self._x = x.take(edge) + self._slope * rise  # at the bottom of the row
        middle, half = self._x + self._slope / 2, np.abs(self._slope) * (0.5 + GRAZE)
        low = np.maximum(middle - half, ends[0].min(axis=0).take(edge)) - GRAZE
        high = np.minimum(middle + half, ends[0].max(axis=0).take(edge)) + GRAZE
        start, last = (side.clip(0, width - 1).astype(np.intp) for side in (low, high))
        self._span, steps = expand(0, np.maximum(last + 1 - start, 1))
        self._steps, self._start = steps.astype(np.float32), start
        self._last = row * width + last

        square = across * across + up * up
        along = (across / square).take(edge)
        at_start = (start + 0.5 - x.take(edge)) * along + (rise + 0.5) * (up / square).take(edge)
        along = (self._each(at_start) + self._each(along) * self._steps).clip(0, 1)
        is_inside = (high >= 0) & (low < width)
        base, change = (self._each(value.take(edge) * is_inside) for value in (nearness, nearer))
        self.edges = Edges((row * width + start).take(self._span) + steps, base + change * along)

    def _each(self, values: Array) -> Array:
        """From spans to their pixels."""
        return values.astype(np.float32).take(self._span)

    def crossings(self) -> tuple[tuple[Array, Array, Array], tuple[Array, Array, Array]]:
        """Pixels, some of their samples, and how many triangles begin to the left of those: within
        each pixel, and then for all that follows the last pixel of each span."""
        heights, edge, span = self._contours.ends[1], self._edge, self._span
        lines = np.ceil(heights * SAMPLES - 0.5).clip(-1, 2**30).astype(np.intp).take(edge, axis=1)
        below = SAMPLES_BELOW.take(lines - self._row * SAMPLES, mode="clip")
        crossed = below[0] ^ below[1]
        turns = (
            (self._contours.turns * np.sign(heights[0] - heights[1])).astype(np.int64).take(edge)
        )

        planes = np.full((3, len(span)), -1, np.float32)
        planes[1], planes[2] = self._each(self._slope), self._each(self._x - self._start)
        planes[2] -= self._steps
        passed = np.empty(len(span), np.uint16)
        for first in range(0, len(span), PIXELS_AT_ONCE):
            some = slice(first, first + PIXELS_AT_ONCE)
            is_passed = planes[:, some].T @ AT_SAMPLES.T <= 0
            passed[some] = np.packbits(is_passed, bitorder="little").view(np.uint16)
        passed &= crossed.take(span)
        return (self.edges.pixels, passed, turns.take(span)), (self._last, crossed, turns)


def _count(depths: Array, changes: Sequence[tuple[Array, Array, Array]], first: int) -> None:
    for slots, samples, turns in changes:
        np.add.at(depths, slots, QUARTERS.take(samples >> first & 15) * turns)


def find_contours(batches: Sequence[Triangles]) -> Contours:
    found = [_cancelled(_unsettled_edges(batch)) for batch in batches]
    if len(found) == 1:
        return found[0]
    none = np.zeros((3, 2, 0)), np.zeros(0)
    columns = zip(none, *found, strict=True)
    return _cancelled(Contours(*(np.concatenate(column, axis=-1) for column in columns)))


def _unsettled_edges(triangles: Triangles) -> Contours:
    """Most vertices have a closed fan of triangles around them, and so no contour. Around such a
    one, the differences between the random numbers of the other two corners add up to nothing."""
    corners, signs = triangles.corners, triangles.sides
    numbers = scrambled(scrambled(np.arange(len(triangles.vertex_ids), dtype=np.int64)))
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
