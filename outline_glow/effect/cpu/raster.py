"""A rasteriser with a depth buffer: one sample of every pixel, or all samples of a chosen few."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import SIDE_X, SIDE_Y, Array, chunks, expand, flat_index, gentler
from ..geometry import RenderedMask
from ..rect import Rect
from ..samples import SAMPLE_OFFSETS
from ..tuning import DEPTH_DOUBT
from .cells import Cells
from .cut_outs import may_cut
from .triangles import HIGH, LOW, Triangles

SPANS_AT_ONCE = 30_000
FRAGMENTS_AT_ONCE = 60_000
PIXELS_AT_ONCE = 3000
SAMPLES = len(SAMPLE_OFFSETS)
# Takes a plane's slopes and its value at a pixel's corner to its values at the samples.
AT_SAMPLES = np.column_stack([SAMPLE_OFFSETS, np.ones(SAMPLES)]).astype(np.float32)
FIRST_X, FIRST_Y = SAMPLE_OFFSETS[0].tolist()

Fragments = tuple[Array, Sequence[Array], Array]  # slots in a buffer, values, and their triangles


@dataclass(frozen=True)
class Pixels:
    """Some of a region's pixels, to be sampled at every offset."""

    shape: tuple[int, int]
    index: Array  # flat and sorted

    @cached_property
    def count_before(self) -> Array:
        gaps = np.diff(self.index, prepend=-1, append=self.shape[0] * self.shape[1])
        return np.repeat(np.arange(len(gaps), dtype=np.int32), gaps)

    @cached_property
    def cells(self) -> Cells:
        return Cells.of_pixels(self.shape, self.index)


class DepthBuffer:
    """The nearest surface at sample 0 of every pixel, or at every sample of some `pixels`."""

    def __init__(self, region: Rect, with_ids: bool, pixels: Pixels | None = None) -> None:
        self.region, self.pixels = region, pixels
        shape = (SAMPLES, len(pixels.index)) if pixels else (region.height, region.width)
        self.nearness = np.zeros(shape, np.float32)
        self.ids = np.zeros(shape, np.int32) if with_ids else None
        # At the first samples: the pixels that stencils may cut through, and the nearness there.
        self.cuts: list[tuple[Array, Array]] = []

    def draw_triangles(self, triangles: Triangles, floor: Array | None = None) -> None:
        """For each of the `pixels`, `floor` is a nearness below which nothing can show."""
        stencil = triangles.stencil
        with_owners = self.ids is not None or stencil is not None
        if self.pixels:
            triangles = triangles.where(self.pixels.cells.touch(triangles.boxes))
            fragments = _all_samples(triangles, self.pixels, with_owners, floor)
        else:
            fragments = _first_samples(triangles, self.region, with_owners)
        buffer = self.nearness.ravel()
        footprints = _footprints(triangles) if stencil and not self.pixels else None
        for slots, values, owners in fragments:
            nearness = values[0]
            if stencil is not None:
                places = np.array(values[1:3]) / values[3]
                if footprints is not None:
                    is_cut = may_cut(stencil, places, footprints.take(owners, axis=1))
                    self.cuts.append((slots[is_cut], nearness[is_cut]))
                kept = np.flatnonzero(nearness >= buffer[slots])
                kept = kept[stencil.is_solid(*places.take(kept, axis=1))]
                slots, nearness, owners = slots[kept], nearness[kept], owners[kept]
            np.maximum.at(buffer, slots, nearness)
            if self.ids is not None:
                won = np.flatnonzero(buffer[slots] == nearness)
                self.ids.ravel()[slots[won]] = triangles.ids[owners[won]]

    def draw_rendered_mask(self, rendered: RenderedMask, is_subject: bool) -> None:
        """See rendered_mask.glsl."""
        if self.pixels:
            rows, columns = np.divmod(self.pixels.index, self.region.width)
            offsets, window = SAMPLE_OFFSETS.T[..., None], np.s_[:, :]
        else:
            window = rendered.rect.overlap(self.region).within(self.region)
            (rows, columns), offsets = np.ogrid[window], SAMPLE_OFFSETS[0]
        x, y = np.broadcast_arrays(
            columns + offsets[0] + (self.region.left - rendered.origin[0]),
            rows + offsets[1] + (self.region.bottom - rendered.origin[1]),
        )
        shape = rendered.coverage.shape
        column, row = np.floor(x).astype(np.int32), np.floor(y).astype(np.int32)
        texels = flat_index(shape, row, column)
        is_inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
        hit = np.nonzero(is_inside & (rendered.coverage.take(texels) > 0))
        row, column, texels = row[hit], column[hit], texels[hit]
        offset = np.array([x[hit] - column, y[hit] - row], np.float32) - 0.5
        sides = flat_index(shape, row + SIDE_Y, column + SIDE_X)

        coverage, around = rendered.coverage.take(texels), rendered.coverage.take(sides)
        inward = around[2:] - around[:2]
        toward = np.where(inward >= 0, offset, -offset)
        threshold = 0.5 - np.where(np.abs(inward[0]) >= np.abs(inward[1]), toward[0], toward[1])

        own, around = rendered.nearness.take(texels), rendered.nearness.take(sides)
        slope = gentler(own - around[:2], around[2:] - own)
        doubt = np.abs(slope) * (DEPTH_DOUBT if is_subject else -DEPTH_DOUBT)
        nearness = np.maximum(own + (slope * offset + doubt).sum(axis=0), 1e-30)

        won = ((coverage > threshold) | (coverage == 1)) & (nearness > self.nearness[window][hit])
        hit = tuple(axis[won] for axis in hit)
        self.nearness[window][hit] = nearness[won]
        if self.ids is not None:
            self.ids[window][hit] = rendered.ids.take(texels[won])


def first_row_from(y: Array, region: Rect) -> Array:
    """The first row whose first sample is not below `y`."""
    return np.ceil(y - FIRST_Y).clip(0, region.height).astype(np.intp)


def first_column_from(ends: Sequence[Array], edge: Array, row: Array, region: Rect) -> Array:
    """In each row, the first column whose first sample is right of its `edge` in `ends`."""
    # From the lower end, so that the two triangles on an edge get the very same numbers.
    x0, y0, x1, y1 = ends
    slope = (x1 - x0) / (y1 - y0)
    x = slope[edge] * row
    x += (x0 - FIRST_X + slope * (FIRST_Y - y0))[edge]
    return np.ceil(x, out=x).clip(0, region.width, out=x).astype(np.intp)


def _first_samples(triangles: Triangles, region: Rect, with_owners: bool) -> Iterator[Fragments]:
    planes = _value_planes(triangles)
    for owner, row, start, stop in _spans(triangles, region):
        counts = stop - start
        used = np.flatnonzero(counts)
        for chunk in chunks(counts[used], FRAGMENTS_AT_ONCE):
            span = used[chunk]
            count, source, x, y = counts[span], owner[span], start[span], row[span]
            steps = expand(0 * count, count)
            slots = steps + np.repeat(y * region.width + x, count)
            steps, values = steps.astype(np.float32), []
            for along_x, along_y, base in planes.take(source, axis=-1):
                first = base + along_x * (x + FIRST_X) + along_y * (y + FIRST_Y)
                value = np.repeat(along_x.clip(-1e30, 1e30).astype(np.float32), count)
                value *= steps
                value += np.repeat(first.astype(np.float32), count)
                values.append(value)
            yield slots, values, np.repeat(source, count) if with_owners else source


def _spans(triangles: Triangles, region: Rect) -> Iterator[tuple[Array, ...]]:
    """Triangle, row, first column and end column of each piece of scanline."""
    x, y = triangles.x, triangles.y
    first = first_row_from(y, region)
    for half in (0, 1):
        heights = first[half + 1] - first[half]
        tall = np.flatnonzero(heights)
        for chunk in chunks(heights[tall], SPANS_AT_ONCE):
            source = tall[chunk]
            local = np.repeat(np.arange(len(source)), heights[source])
            row = expand(first[half][source], heights[source])
            long, short = (
                first_column_from([v[i][source] for i in ends for v in (x, y)], local, row, region)
                for ends in ((0, 2), (half, half + 1))
            )
            yield source[local], row, np.minimum(long, short), np.maximum(long, short)


def _all_samples(
    triangles: Triangles, pixels: Pixels, with_owners: bool, floor: Array | None
) -> Iterator[Fragments]:
    """Each pixel that a triangle touches is tested at all its samples in one product."""
    planes = np.concatenate([_edge_planes(triangles), _value_planes(triangles)])
    first_slots = np.arange(SAMPLES)[:, None] * len(pixels.index)
    for owner, row, first, counts in _touched(triangles, planes[:3], pixels):
        pairs = np.repeat(owner, counts), np.repeat(row, counts), expand(first, counts)
        if floor is not None:
            kept = np.flatnonzero(triangles.nearest[pairs[0]] > floor[pairs[2]])
            pairs = pairs[0][kept], pairs[1][kept], pairs[2][kept]
        for start in range(0, len(pairs[0]), PIXELS_AT_ONCE):
            source, y, slot = (each[start : start + PIXELS_AT_ONCE] for each in pairs)
            x, local = pixels.index[slot] - y * pixels.shape[1], planes.take(source, axis=-1)
            local[:, 2] += local[:, 0] * x + local[:, 1] * y
            sampled = AT_SAMPLES @ local.astype(np.float32)
            hit = np.flatnonzero(sampled[:3].min(axis=0) >= 0)
            owners = np.tile(source, SAMPLES)[hit] if with_owners else source
            yield (first_slots + slot).take(hit), [each.take(hit) for each in sampled[3:]], owners


def _touched(triangles: Triangles, edges: Array, pixels: Pixels) -> Iterator[tuple[Array, ...]]:
    """Triangle, row, first and number of the chosen pixels in each row that it touches."""
    height, width = pixels.shape
    left, bottom, right, top = (
        side.clip(0, limit - 1).astype(np.intp)
        for side, limit in zip(triangles.boxes, (width, height) * 2, strict=True)
    )
    heights, before = top + 1 - bottom, pixels.count_before
    for chunk in chunks(heights, SPANS_AT_ONCE):
        owner = np.repeat(np.arange(chunk.start, chunk.stop), heights[chunk])
        row = expand(bottom[chunk], heights[chunk])
        start, stop = left[owner], right[owner] + 1
        used = np.flatnonzero(before[row * width + stop] > before[row * width + start])
        owner, row, start, stop = (each[used] for each in (owner, row, start, stop))
        for along_x, along_y, base in edges.take(owner, axis=-1):
            # Where the edge leaves the row on its outer side.
            x = np.floor((base + along_y * (row + (along_y > 0))) / -along_x)
            start = np.fmax(start, np.where(along_x > 0, x, 0))
            stop = np.fmin(stop, np.where(along_x < 0, x + 1, width))
        first, last = (
            before[row * width + x.clip(0, width).astype(np.intp)] for x in (start, stop)
        )
        counts = np.maximum(last - first, 0).astype(np.intp)
        for some in chunks(counts, FRAGMENTS_AT_ONCE):
            yield owner[some], row[some], first[some], counts[some]


def _footprints(triangles: Triangles) -> Array:
    """(2, n): the most that u and v change from a pixel's first sample to any other."""
    slopes, values = _value_planes(triangles)[1:, :2, None], triangles.values[1:, None]
    changes = (slopes[:2] - slopes[2] * (values[:2] / values[2])) / values[2]
    return np.abs(changes).sum(axis=1).max(axis=1).astype(np.float32)


def _edge_planes(triangles: Triangles) -> Array:
    """(3, 3, n) as `_value_planes`, positive inside. Neighbours get exact opposites."""
    x, y, turns = triangles.x, triangles.y, triangles.turns
    along_x, along_y = (y[HIGH] - y[LOW]) * turns, (x[LOW] - x[HIGH]) * turns
    return np.stack([along_x, along_y, -along_x * x[LOW] - along_y * y[LOW]], axis=1)


def _value_planes(triangles: Triangles) -> Array:
    """(k, 3, n): each value's change along x and y, and its value at the region's corner."""
    (x1, x2), (y1, y2) = (axis[1:] - axis[0] for axis in (triangles.x, triangles.y))
    base, area = triangles.values[:, 0], triangles.area
    v1, v2 = triangles.values[:, 1] - base, triangles.values[:, 2] - base
    along_x, along_y = (v1 * y2 - v2 * y1) / area, (v2 * x1 - v1 * x2) / area
    at_corner = base - along_x * triangles.x[0] - along_y * triangles.y[0]
    return np.stack([along_x, along_y, at_corner], axis=1)
