"""A rasteriser with a depth buffer: one sample of every pixel, or all samples of a chosen few."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import SIDE_X, SIDE_Y, Array, chunks, expand, flat_index, gentler, rows_and_columns
from ..geometry import RenderedMask
from ..rect import Rect
from ..samples import SAMPLE_OFFSETS
from ..tuning import DEPTH_DOUBT
from .contours import Edges
from .coverage import AT_SAMPLES, SAMPLES
from .cut_outs import is_solid, may_cut
from .triangles import Triangles

SPANS_AT_ONCE = 16_000
FRAGMENTS_AT_ONCE = 32_000
PIXELS_AT_ONCE = 3000
BAND_ROWS, LARGE_BAND = 64, 3000  # the latter in pixels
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
    def places(self) -> Array:
        """(2, n) columns and rows."""
        return np.array(rows_and_columns(self.index, self.shape[1])[::-1], np.float64)


class DepthBuffer:
    """The nearest surface at sample 0 of every pixel, or at every sample of some `pixels`."""

    def __init__(self, region: Rect, with_ids: bool, pixels: Pixels | None = None) -> None:
        self.region, self.pixels = region, pixels
        shape = (SAMPLES, len(pixels.index)) if pixels else (region.height, region.width)
        self.nearness = np.zeros(shape, np.float32)
        self.ids = np.zeros(shape, np.int32) if with_ids else None
        self.cuts: list[Edges] = []  # at the first samples, where stencils may cut through

    def draw_triangles(self, triangles: Triangles, *limits: Array) -> None:
        """With `pixels`, a triangle is drawn on those where it rises to between their `limits`."""
        if not len(triangles):
            return
        stencil = triangles.stencil
        with_owners = self.ids is not None or stencil is not None
        if self.pixels:
            fragments = _all_samples(triangles, self.pixels, with_owners, *limits)
        else:
            fragments = _first_samples(triangles, self.nearness, with_owners)
        buffer = self.nearness.ravel()
        footprints = _footprints(triangles) if stencil and not self.pixels else None
        ids = triangles.vertex_ids.take(triangles.corners[0])
        for slots, values, owners in fragments:
            nearness = values[0]
            if stencil is not None:
                places = np.array(values[2:]) / values[1]
                if footprints is not None:
                    is_cut = may_cut(stencil, places, footprints.take(owners, axis=1))
                    self.cuts.append(Edges(slots.compress(is_cut), nearness.compress(is_cut)))
                kept = np.flatnonzero(nearness >= buffer.take(slots))
                kept = kept.compress(is_solid(stencil, places.take(kept, axis=1)))
                slots, nearness, owners = slots.take(kept), nearness.take(kept), owners.take(kept)
            np.maximum.at(buffer, slots, nearness)
            if self.ids is not None:
                won = np.flatnonzero(buffer.take(slots) == nearness)
                self.ids.ravel()[slots.take(won)] = ids.take(owners.take(won))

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


def _first_samples(triangles: Triangles, image: Array, with_owners: bool) -> Iterator[Fragments]:
    """Without owners, what is large goes straight into the `image` of nearness."""
    corners = triangles.vertices.take(triangles.corners, axis=1)
    planes = _value_planes(corners)
    edges = _edge_planes(corners, triangles.sides)
    for owner, row, start, stop in _spans(triangles, corners[1], edges, SAMPLE_OFFSETS[:1]):
        along_x, along_y, base = planes.take(owner, axis=-1).swapaxes(0, 1)
        firsts = (base + along_x * (start + FIRST_X) + along_y * (row + FIRST_Y)).astype(np.float32)
        slopes = along_x.clip(-1e30, 1e30).astype(np.float32)
        counts = stop - start
        if not with_owners and counts.max(initial=0) * BAND_ROWS > LARGE_BAND:
            for band in _large_bands(owner, row, counts):
                window = image[row[band.start] : row[band.stop - 1] + 1]
                _draw_band(
                    window, start[band], counts[band], firsts[0, band], slopes[0, band.start]
                )
                counts[band] = 0
        start = start + row * image.shape[1]
        for chunk in chunks(counts, FRAGMENTS_AT_ONCE):
            span, steps = expand(0, counts[chunk])
            values = slopes[:, chunk].take(span, axis=1)
            values *= steps.astype(np.float32)
            values += firsts[:, chunk].take(span, axis=1)
            steps += start[chunk].take(span)
            yield steps, list(values), owner[chunk].take(span) if with_owners else owner


def _large_bands(owner: Array, row: Array, counts: Array) -> Iterator[slice]:
    """Runs of one triangle's spans that are quicker to draw as a rectangle, as on a floor."""
    firsts = np.flatnonzero(np.diff(owner << 16 | row // BAND_ROWS, prepend=-1))
    is_large = np.add.reduceat(counts, firsts) > LARGE_BAND
    ends = np.append(firsts[1:], len(counts))
    return map(slice, firsts[is_large].tolist(), ends[is_large].tolist())


def _draw_band(rows: Array, start: Array, counts: Array, firsts: Array, slope: float) -> None:
    left, right = start.min(), (start + counts).max()
    values = np.arange(left, right, dtype=np.float32) - start[:, None].astype(np.float32)
    is_inside = (values >= 0) & (values < counts[:, None].astype(np.float32))
    values *= slope
    values += firsts[:, None]
    values *= is_inside
    np.maximum(rows[:, left:right], values, out=rows[:, left:right])


def _all_samples(
    triangles: Triangles, pixels: Pixels, with_owners: bool, floors: Array, ceilings: Array
) -> Iterator[Fragments]:
    """Each pixel that a triangle touches is tested at all its samples in one product."""
    corners = triangles.vertices.take(triangles.corners, axis=1)
    edges, values = _edge_planes(corners, triangles.sides), _value_planes(corners)
    planes = np.concatenate([edges, values])
    along_x, along_y, base = values[0]
    peak = base + np.maximum(along_x, 0) + np.maximum(along_y, 0)
    first_slots = np.arange(SAMPLES)[:, None] * len(pixels.index)
    for owner, row, start, stop in _spans(triangles, corners[1], edges, SAMPLE_OFFSETS):
        first, last = (pixels.count_before.take(row * pixels.shape[1] + x) for x in (start, stop))
        counts = last - first
        for chunk in chunks(counts, FRAGMENTS_AT_ONCE):
            span, slots = expand(first[chunk], counts[chunk])
            sources, (x, y) = owner[chunk].take(span), pixels.places.take(slots, axis=1)
            highest = along_x.take(sources) * x + along_y.take(sources) * y + peak.take(sources)
            highest = np.fmin(highest.astype(np.float32), triangles.nearest.take(sources))
            drawn = np.flatnonzero(
                (highest >= floors.take(slots)) & (highest < ceilings.take(slots))
            )
            for begin in range(0, len(drawn), PIXELS_AT_ONCE):
                some = drawn[begin : begin + PIXELS_AT_ONCE]
                source = sources.take(some)
                local = planes.take(source, axis=-1)
                local[:, 2] += local[:, 0] * x.take(some) + local[:, 1] * y.take(some)
                sampled = AT_SAMPLES @ local.astype(np.float32)
                hit = np.flatnonzero(sampled[:3].min(axis=0) >= 0)
                owners = np.tile(source, SAMPLES).take(hit) if with_owners else source
                hit_slots = (first_slots + slots.take(some)).take(hit)
                yield hit_slots, [each.take(hit) for each in sampled[3:]], owners


def _spans(
    triangles: Triangles, heights: Array, edges: Array, samples: Array
) -> Iterator[tuple[Array, ...]]:
    """Triangle, row, and first and end column in which it touches the box around `samples`."""
    (least_x, least_y), (most_x, most_y) = samples.min(axis=0), samples.max(axis=0)
    left, bottom, right, top = triangles.boxes
    first = np.maximum(np.ceil(heights.min(axis=0) - most_y), bottom)
    counts = (np.minimum(np.ceil(heights.max(axis=0) - least_y), top + 1) - first).astype(np.intp)
    first = first.astype(np.intp)
    np.maximum(counts, 0, out=counts)
    # A level edge gets NaN, and bounds nothing. Neighbours get the very same numbers.
    along_x, along_y, base = edges.swapaxes(0, 1)
    inverse = along_x / -(along_x * along_x)
    slopes, offsets = along_y * inverse, base * inverse
    low, high = slopes * least_y, slopes * most_y
    sides = np.copysign(np.inf, along_x)
    lefts = np.minimum(offsets + np.minimum(low, high) - most_x, sides)
    rights = np.maximum(offsets + np.maximum(low, high) - least_x, sides)
    ends = np.array([left, right + 1], np.float64)
    for chunk in chunks(counts, SPANS_AT_ONCE):
        owner, row = expand(first[chunk], counts[chunk])
        owner += chunk.start
        start, stop = ends.take(owner, axis=1)
        end, y = stop.copy(), row.astype(np.float64)
        for slope, on_left, on_right in zip(slopes, lefts, rights, strict=True):
            x = slope.take(owner) * y
            np.fmax(start, x + on_left.take(owner), out=start)
            np.fmin(stop, x + on_right.take(owner), out=stop)
        np.minimum(start, end, out=start)
        np.maximum(start, stop, out=stop)
        yield owner, row, np.ceil(start).astype(np.intp), np.ceil(stop).astype(np.intp)


def _footprints(triangles: Triangles) -> Array:
    """(2, n): the most that u and v change from a pixel's first sample to any other."""
    corners = triangles.vertices.take(triangles.corners, axis=1)
    slopes, values = _value_planes(corners)[1:, :2, None], corners[3:, None]
    changes = (slopes[1:] - slopes[0] * (values[1:] / values[0])) / values[0]
    return np.abs(changes).sum(axis=1).max(axis=1).astype(np.float32)


def _edge_planes(corners: Array, sides: Array) -> Array:
    """(3, 3, n) as `_value_planes`, positive inside. Neighbours get exact opposites."""
    (x, y), (next_x, next_y) = corners[:2], corners[:2, [1, 2, 0]]
    planes = np.stack([y - next_y, next_x - x, x * next_y - next_x * y], axis=1)
    planes *= sides
    return planes


def _value_planes(corners: Array) -> Array:
    """(k, 3, n): each value's change along x and y, and its value at the region's corner."""
    origin = corners[:, 0]
    first, second = corners[:, 1] - origin, corners[:, 2] - origin
    area = first[0] * second[1] - second[0] * first[1]
    along_x = (first[2:] * second[1] - second[2:] * first[1]) / area
    along_y = (second[2:] * first[0] - first[2:] * second[0]) / area
    at_corner = origin[2:] - along_x * origin[0] - along_y * origin[1]
    return np.stack([along_x, along_y, at_corner], axis=1)
