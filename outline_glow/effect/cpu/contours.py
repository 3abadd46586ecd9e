"""Contours: the edges that do not have a triangle on each side.

Coverage and depth can jump only there, and they alone say what the triangles cover, at a cost that
follows the silhouette's length rather than its area or its triangles.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, chunks, expand
from ..rect import Rect
from .raster import SAMPLES, SPANS_AT_ONCE, Pixels, Scanlines
from .triangles import Triangles

LOW, HIGH = np.array([0, 1, 0]), np.array([1, 2, 2])  # the corners at the ends of each edge
MIXER = np.uint64(0x9E3779B97F4A7C15)
# An edge this close to a pixel's border counts for both sides, since either may hold its seed.
GRAZE = 0.125


@dataclass(frozen=True)
class Contours:
    starts: Array  # (3, n) x, y and nearness of each edge's lower end
    ends: Array
    turns: Array  # 1 where a triangle begins to the right of the edge, -1 where one ends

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
        lines = Scanlines(region, every_sample=bool(pixels))
        first, stop = lines.first_from(self.starts[1]), lines.first_from(self.ends[1])
        shape = (SAMPLES, len(pixels.index)) if pixels else (region.height, region.width)
        places, turns = [np.array([0, shape[0] * shape[1]])], [np.zeros(2, np.int8)]
        tall = np.flatnonzero(stop > first)
        for chunk in chunks((stop - first)[tall], SPANS_AT_ONCE):
            edge = tall[chunk]
            heights = stop[edge] - first[edge]
            local = np.repeat(np.arange(len(edge)), heights)
            line = expand(first[edge], heights)
            row, sample = lines.split(line)
            ends = (*self.starts[:2, edge], *self.ends[:2, edge])
            place = row * region.width + lines.crossing(ends, local, line, sample)
            places.append(pixels.count_before[place] + sample * shape[1] if pixels else place)
            turns.append(self.turns[edge][local])
        # Every scanline leaves as many triangles as it enters, so one running sum serves for all.
        events = np.sort(np.concatenate(places) * 4 + (np.concatenate(turns) + 1))
        layers = np.cumsum((events & 3) - 1)
        return np.repeat(layers[:-1] > 0, np.diff(events >> 2)).reshape(shape)


def find_contours(triangles: Triangles) -> Contours:
    """Edges are matched by a hash of their ends, which also joins split vertices."""
    x, y, nearness = triangles.x, triangles.y, triangles.values[0]
    ends = (x * 0.7548776662 + y * 0.5698402910 + nearness * 977.0).view(np.uint64)
    ends *= MIXER
    ends ^= ends >> np.uint64(32)
    low, high = ends[LOW], ends[HIGH]
    turns = np.sign(triangles.area).astype(np.int8) * np.array([[-1], [-1], [1]], np.int8)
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
    edge, triangle = np.divmod(edges, x.shape[1])
    starts, stops = (
        np.array([v[end[edge], triangle] for v in (x, y, nearness)]) for end in (LOW, HIGH)
    )
    return Contours(starts, stops, turns.ravel()[edges])


def _cells(low: Array, high: Array, limit: int) -> tuple[Array, Array]:
    """The first pixel that each interval touches, and how many."""
    first = np.floor((low - GRAZE).clip(0, limit)).astype(np.intp)
    last = np.floor((high + GRAZE).clip(-1, limit - 1)).astype(np.intp)
    return first, np.maximum(last + 1 - first, 0)
