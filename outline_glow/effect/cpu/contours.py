"""Contours: the edges that do not have a triangle on each side.

Coverage and depth can jump only there, and they alone say what the triangles cover, at a cost that
follows the silhouette's length rather than its area or its triangles.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, chunks, expand
from ..rect import Rect
from ..samples import SAMPLE_OFFSETS
from .raster import (
    AT_SAMPLES,
    PIXELS_AT_ONCE,
    SAMPLES,
    SPANS_AT_ONCE,
    Pixels,
    first_column_from,
    first_row_from,
)
from .triangles import HIGH, LOW, Triangles

# Each sample has a scanline of its own within the pixel; they count from the bottom.
SAMPLE_LINES = (SAMPLE_OFFSETS[:, 1:] * SAMPLES).astype(np.int8)
MIXER = np.uint64(0x9E3779B97F4A7C15)
# An edge this close to a pixel's border counts for both sides, since either may hold its seed.
GRAZE = 0.125


@dataclass(frozen=True)
class Contours:
    starts: Array  # (3, n) x, y and nearness of each edge's lower end
    ends: Array
    turns: Array  # how many more triangles begin to the right of the edge than end there

    @classmethod
    def joined(cls, parts: list["Contours"]) -> "Contours":
        columns = zip(*((part.starts, part.ends, part.turns) for part in parts), strict=True)
        return cls(*(np.concatenate(column, axis=-1) for column in columns))

    def touched(self, region: Rect) -> Iterator[tuple[Array, Array]]:
        """Flat indices of the pixels that the edges pass through, and their nearness there."""
        first, counts = _cells(self.starts[1], self.ends[1], region.height)
        for chunk in chunks(counts, SPANS_AT_ONCE):
            edge = np.repeat(np.arange(chunk.start, chunk.stop), counts[chunk])
            rows = expand(first[chunk], counts[chunk])
            x, y, nearness = self.starts.take(edge, axis=1)
            across, up, nearer = self.ends.take(edge, axis=1) - (x, y, nearness)
            up += 1e-12
            enters, leaves = (
                x + across * ((rows + side - y) / up).clip(0, 1) for side in (-GRAZE, 1 + GRAZE)
            )
            low, high = np.minimum(enters, leaves), np.maximum(enters, leaves)
            start, widths = _cells(low, high, region.width)
            span = np.repeat(np.arange(len(rows)), widths)
            columns = expand(start, widths)
            square = across * across + up * up
            at_column_0 = ((0.5 - x) * across + (rows + 0.5 - y) * up) / square
            along = (at_column_0[span] + columns * (across / square)[span]).clip(0, 1)
            values = (nearness[span] + nearer[span] * along).astype(np.float32)
            yield (rows * region.width)[span] + columns, values

    def covered(self, region: Rect, pixels: Pixels | None = None) -> Array:
        """Which samples the triangles cover, in the layout of a `DepthBuffer`."""
        if pixels:
            return self._covered_samples(pixels)
        first, stop = first_row_from(self.starts[1], region), first_row_from(self.ends[1], region)
        size = region.width * region.height
        places, turns = [np.array([0, size])], [np.zeros(2, np.int16)]
        tall = np.flatnonzero(stop > first)
        for chunk in chunks((stop - first)[tall], SPANS_AT_ONCE):
            edge = tall[chunk]
            heights = stop[edge] - first[edge]
            local, row = np.repeat(np.arange(len(edge)), heights), expand(first[edge], heights)
            ends = (*self.starts[:2, edge], *self.ends[:2, edge])
            places.append(row * region.width + first_column_from(ends, local, row, region))
            turns.append(self.turns[edge][local])
        # Every scanline leaves as many triangles as it enters, so one running sum serves for all.
        events = np.sort(np.concatenate(places) << 16 | np.concatenate(turns).view(np.uint16))
        depths = np.cumsum(events.astype(np.int16), dtype=np.int16)
        return np.repeat(depths[:-1] != 0, np.diff(events >> 16)).reshape(region.height, -1)

    def _covered_samples(self, pixels: Pixels) -> Array:
        (height, width), count = pixels.shape, len(pixels.index)
        first, stop = (
            np.ceil(y * SAMPLES - 0.5).clip(0, height * SAMPLES).astype(np.intp)
            for y in (self.starts[1], self.ends[1])
        )
        tall = np.flatnonzero(stop > first)
        first, stop, turns = first[tall], stop[tall], self.turns[tall]
        (x0, y0), (x1, y1) = self.starts[:2, tall], self.ends[:2, tall]
        slope, heights = (x1 - x0) / (y1 - y0), (stop - 1) // SAMPLES + 1 - first // SAMPLES
        changes = np.zeros(SAMPLES * count + 1, np.int16)
        first_slots = np.arange(SAMPLES)[:, None] * count
        for chunk in chunks(heights, PIXELS_AT_ONCE):
            edge = np.repeat(np.arange(chunk.start, chunk.stop), heights[chunk])
            row = expand(first[chunk] // SAMPLES, heights[chunk])
            low, high = ((v[edge] - row * SAMPLES).clip(0, SAMPLES) for v in (first, stop))
            crosses = (low.astype(np.int8) <= SAMPLE_LINES) & (high.astype(np.int8) > SAMPLE_LINES)
            planes = [np.full(len(row), -1), slope[edge], x0[edge] + slope[edge] * (row - y0[edge])]
            x = AT_SAMPLES @ np.array(planes, np.float32)
            places = np.ceil(x, out=x).clip(0, width, out=x).astype(np.intp)
            places += row * width
            slots = first_slots + pixels.count_before.take(places, mode="clip")
            np.add.at(changes, slots.ravel(), (crosses * turns[edge]).ravel())
        return (np.cumsum(changes[:-1], out=changes[:-1]) != 0).reshape(SAMPLES, count)


def find_contours(triangles: Triangles) -> Contours:
    """Edges are matched by a hash of their ends, which also joins split vertices."""
    x, y, nearness = triangles.x, triangles.y, triangles.values[0]
    ends = (x * 0.7548776662 + y * 0.5698402910 + nearness * 977.0).view(np.uint64)
    ends *= MIXER
    ends ^= ends >> np.uint64(32)
    low, high = ends[LOW], ends[HIGH]
    turns = triangles.turns
    # A level edge may be listed from either end, so the key is symmetric and the sign turns too.
    keys = ((low + high) * MIXER).ravel()
    signs = turns * (2 * (low < high).view(np.int8) - 1)
    weights = (keys >> np.uint64(20)).view(np.int64).astype(np.float64) * signs.ravel()
    # Sums in a hash table cancel without a sort. A second table removes chance collisions.
    edges = None
    for _ in range(2):
        keys = keys * MIXER
        buckets = (keys >> np.uint64(64 - max(len(keys).bit_length(), 16))).view(np.int64)
        unmatched = np.flatnonzero((np.bincount(buckets, weights) != 0)[buckets])
        edges = unmatched if edges is None else edges[unmatched]
        keys, weights = keys[unmatched], weights[unmatched]
    assert edges is not None
    # A closed shape has two triangles on each edge of its silhouette.
    _, distinct, alike = np.unique(keys, return_index=True, return_inverse=True)
    sums = np.bincount(alike, turns.ravel()[edges]).astype(np.int16)
    edge, triangle = np.divmod(edges[distinct], x.shape[1])
    starts, stops = (
        np.array([v[end[edge], triangle] for v in (x, y, nearness)]) for end in (LOW, HIGH)
    )
    return Contours(starts, stops, sums)


def _cells(low: Array, high: Array, limit: int) -> tuple[Array, Array]:
    """The first pixel that each interval touches, and how many."""
    first = np.floor((low - GRAZE).clip(0, limit)).astype(np.intp)
    last = np.floor((high + GRAZE).clip(-1, limit - 1)).astype(np.intp)
    return first, np.maximum(last + 1 - first, 0)
