"""A scanline rasteriser with a depth buffer, for every pixel or for a chosen few."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import SIDE_X, SIDE_Y, Array, chunks, expand, flat_index, gentler
from ..geometry import RenderedMask, Stencil
from ..layer import DEPTH_DOUBT
from ..rect import Rect
from ..samples import SAMPLE_OFFSETS
from .triangles import Triangles

SPANS_AT_ONCE = 30_000
FRAGMENTS_AT_ONCE = 60_000
COARSE = 4  # pixels a side in the table that finds triangles near the chosen pixels
SAMPLES = len(SAMPLE_OFFSETS)
# Each sample has a scanline of its own within the pixel; this is their order from the bottom.
SAMPLE_AT_LINE = np.argsort(SAMPLE_OFFSETS[:, 1])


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
    def summed_area(self) -> Array:
        rows, columns = np.divmod(self.index, self.shape[1])
        table = np.zeros([side // COARSE + 2 for side in self.shape], np.int32)
        table[rows // COARSE + 1, columns // COARSE + 1] = 1
        return table.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)

    def near(self, triangles: Triangles) -> Triangles:
        height, width = self.shape
        left, right = (_cell(x, width) for x in triangles.x_range)
        bottom, top = (_cell(y, height) for y in triangles.y[::2])
        table, stride = self.summed_area.ravel(), self.summed_area.shape[1]
        bottom, top, right = bottom * stride, (top + 1) * stride, right + 1
        count = table[top + right] - table[top + left] - table[bottom + right]
        return triangles.where(count + table[bottom + left] > 0)


class Scanlines:
    """The horizontal lines through sample 0 of each row, or through every sample."""

    def __init__(self, region: Rect, every_sample: bool) -> None:
        self.region = region
        self.per_row = SAMPLES if every_sample else 1
        self.phase = 0.5 if every_sample else float(SAMPLE_OFFSETS[0, 1])

    def first_from(self, y: Array) -> Array:
        line = np.ceil(y * self.per_row - self.phase)
        return line.clip(0, self.region.height * self.per_row).astype(np.intp)

    def split(self, line: Array) -> tuple[Array, Array]:
        """The row and the sample of each line."""
        if self.per_row == 1:
            return line, np.zeros(1, np.intp)
        return line // SAMPLES, SAMPLE_AT_LINE[line & (SAMPLES - 1)]

    def crossing(self, ends: Sequence[Array], edge: Array, line: Array, sample: Array) -> Array:
        """On each line, the first column whose sample is right of that `edge` of x0, y0, x1, y1."""
        # From the lower end, so that the two triangles on an edge get the very same numbers.
        x0, y0, x1, y1 = ends
        slope = (x1 - x0) / (y1 - y0)
        x = (x0 + slope * (self.phase / self.per_row - y0))[edge]
        x += (slope / self.per_row)[edge] * line
        x -= SAMPLE_OFFSETS[:, 0][sample]
        return np.ceil(x, out=x).clip(0, self.region.width).astype(np.intp)


class DepthBuffer:
    """The nearest surface at sample 0 of every pixel, or at every sample of some `pixels`."""

    def __init__(self, region: Rect, with_ids: bool, pixels: Pixels | None = None) -> None:
        self.region, self.pixels = region, pixels
        shape = (SAMPLES, len(pixels.index)) if pixels else (region.height, region.width)
        self.nearness = np.zeros(shape, np.float32)
        self.ids = np.zeros(shape, np.int32) if with_ids else None

    def draw_triangles(self, triangles: Triangles) -> None:
        if self.pixels:
            triangles = self.pixels.near(triangles)
        buffer = self.nearness.ravel()
        for slots, values, ids in self._fragments(triangles):
            nearness = values[0]
            if triangles.stencil is not None:
                nearness *= _is_solid(triangles.stencil, *(uv / values[3] for uv in values[1:3]))
            np.maximum.at(buffer, slots, nearness)
            if self.ids is not None:
                won = np.flatnonzero(buffer[slots] == nearness)
                self.ids.ravel()[slots[won]] = ids[won]

    def draw_plate(self, plate: RenderedMask, is_subject: bool) -> None:
        """See plate.glsl."""
        if self.pixels:
            rows, columns = np.divmod(self.pixels.index, self.region.width)
            offsets, window = SAMPLE_OFFSETS.T[..., None], np.s_[:, :]
        else:
            window = plate.rect.overlap(self.region).within(self.region)
            (rows, columns), offsets = np.ogrid[window], SAMPLE_OFFSETS[0]
        x, y = np.broadcast_arrays(
            columns + offsets[0] + (self.region.left - plate.origin[0]),
            rows + offsets[1] + (self.region.bottom - plate.origin[1]),
        )
        shape = plate.coverage.shape
        column, row = np.floor(x).astype(np.int32), np.floor(y).astype(np.int32)
        texels = flat_index(shape, row, column)
        is_inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
        hit = np.nonzero(is_inside & (plate.coverage.take(texels) > 0))
        row, column, texels = row[hit], column[hit], texels[hit]
        offset = np.array([x[hit] - column, y[hit] - row], np.float32) - 0.5
        sides = flat_index(shape, row + SIDE_Y, column + SIDE_X)

        coverage, around = plate.coverage.take(texels), plate.coverage.take(sides)
        inward = around[2:] - around[:2]
        toward = np.where(inward >= 0, offset, -offset)
        threshold = 0.5 - np.where(np.abs(inward[0]) >= np.abs(inward[1]), toward[0], toward[1])

        own, around = plate.nearness.take(texels), plate.nearness.take(sides)
        slope = gentler(own - around[:2], around[2:] - own)
        doubt = np.abs(slope) * (DEPTH_DOUBT if is_subject else -DEPTH_DOUBT)
        nearness = np.maximum(own + (slope * offset + doubt).sum(axis=0), 1e-30)

        won = ((coverage > threshold) | (coverage == 1)) & (nearness > self.nearness[window][hit])
        hit = tuple(axis[won] for axis in hit)
        self.nearness[window][hit] = nearness[won]
        if self.ids is not None:
            self.ids[window][hit] = plate.ids.take(texels[won])

    def _fragments(self, triangles: Triangles) -> Iterator[tuple[Array, list[Array], Array]]:
        """Slots in the buffer, with the triangles' values and ids there."""
        width, pixels = self.region.width, self.pixels
        gradients = _gradients(triangles)
        for owner, sample, row, start, stop in _spans(
            triangles, Scanlines(self.region, bool(pixels))
        ):
            first, counts = row * width + start, stop - start
            if pixels:
                first, last = pixels.count_before[first], pixels.count_before[first + counts]
                counts = last - first
            used = np.flatnonzero(counts > 0)
            for chunk in chunks(counts[used], FRAGMENTS_AT_ONCE):
                span = used[chunk]
                count, source, line = counts[span], owner[span], row[span]
                slots = expand(first[span], count)
                place = pixels.index[slots] if pixels else slots
                steps = (place - np.repeat(line * width + start[span], count)).astype(np.float32)
                offset_x, offset_y = SAMPLE_OFFSETS.T[:, sample[span] if pixels else 0]
                x = start[span] + offset_x - triangles.x[0][source]
                y = line + offset_y - triangles.y[0][source]
                values = []
                for base, along_x, along_y in gradients.take(source, axis=-1):
                    value = np.repeat(along_x.clip(-1e30, 1e30).astype(np.float32), count)
                    value *= steps
                    value += np.repeat((base + along_x * x + along_y * y).astype(np.float32), count)
                    values.append(value)
                if pixels:
                    slots += np.repeat(sample[span] * len(pixels.index), count)
                ids = triangles.ids[source]
                yield slots, values, ids if self.ids is None else np.repeat(ids, count)


def _spans(triangles: Triangles, lines: Scanlines) -> Iterator[tuple[Array, ...]]:
    """Triangle, sample, row, first column and end column of each piece of scanline."""
    x, y = triangles.x, triangles.y
    first = lines.first_from(y)
    for half in (0, 1):
        heights = first[half + 1] - first[half]
        tall = np.flatnonzero(heights)
        for chunk in chunks(heights[tall], SPANS_AT_ONCE):
            source = tall[chunk]
            local = np.repeat(np.arange(len(source)), heights[source])
            line = expand(first[half][source], heights[source])
            row, sample = lines.split(line)
            long, short = (
                lines.crossing([v[i][source] for i in ends for v in (x, y)], local, line, sample)
                for ends in ((0, 2), (half, half + 1))
            )
            yield source[local], sample, row, np.minimum(long, short), np.maximum(long, short)


def _gradients(triangles: Triangles) -> Array:
    """(k, 3, n): each value at the first corner, and its change along x and y."""
    (x1, x2), (y1, y2) = (axis[1:] - axis[0] for axis in (triangles.x, triangles.y))
    base = triangles.values[:, 0]
    v1, v2 = triangles.values[:, 1] - base, triangles.values[:, 2] - base
    area = triangles.area
    return np.stack([base, (v1 * y2 - v2 * y1) / area, (v2 * x1 - v1 * x2) / area], axis=1)


def _cell(position: Array, limit: int) -> Array:
    return position.clip(0, limit - 1).astype(np.intp) // COARSE


def _is_solid(stencil: Stencil, u: Array, v: Array) -> Array:
    height, width = stencil.alpha.shape

    def taps(position: Array, size: int) -> list[tuple[Array, Array]]:
        position = position * size - 0.5
        low = np.floor(position)
        texel, fraction = low.astype(np.intp), position - low
        return [(wrap(texel, size), 1 - fraction), (wrap(texel + 1, size), fraction)]

    def wrap(texel: Array, size: int) -> Array:
        if stencil.extension == "REPEAT":
            return texel % size
        if stencil.extension == "MIRROR":
            return np.minimum(texel % (2 * size), (-1 - texel) % (2 * size))
        return texel.clip(0, size - 1)

    columns = taps(u, width)
    alpha = sum(stencil.alpha[y, x] * a * b for y, a in taps(v, height) for x, b in columns)
    if stencil.extension == "CLIP":
        alpha *= (u >= 0) & (u <= 1) & (v >= 0) & (v <= 1)
    return np.greater(alpha, stencil.cutoff)
