"""Lines along the subjects' own edges, as far as those show among the subjects."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, chunks, expand, flat_index
from ..edges import DIAGONAL, OPEN, edges_of
from ..geometry import Part
from ..group_draw import GroupDraw
from ..inner_lines import (
    CONTOUR_DROP,
    CONTOUR_GAIN,
    CONTOUR_PROBE,
    EDGE_SLACK,
    ROUNDING,
    SHORTEST_EDGE,
    SILHOUETTE_PROBE,
    STEEPEST_FACE,
    Doubt,
    crease_cosines,
    drawn_kinds,
    lined_parts,
)
from ..layout import boxes_within
from ..samples import SAMPLE_OFFSETS
from ..tuning import EDGE_SOFTNESS

EDGES_AT_ONCE = 60_000
FRAGMENTS_AT_ONCE = 100_000
CORNERS = np.array([[0, 1, 0, 1], [0, 0, 1, 1]], np.int32)[..., None]


class Segments(NamedTuple):
    """Edges on screen, in square pixels from the region's corner. The last axis counts them."""

    start: Array  # x, y and nearness
    run: Array  # their change over one pixel
    length: Array
    bare_side: Array  # the side that has no face: 1 left, -1 right, 0 neither
    slopes: Array  # how fast the face on the left, and on the right, comes nearer
    strength: Array
    is_contour: Array  # it is a line too where the surface drops away beyond it

    def take(self, index: Array) -> "Segments":
        return Segments(*(values.take(index, axis=-1) for values in self))


def draw_inner_lines(group: GroupDraw, nearness: Array, cover: Array) -> Array:
    """Their coverage over the region. `nearness` is the subjects', at each pixel's first sample."""
    coverage = np.zeros(cover.shape, np.float32)
    for part, doubt in lined_parts(group):
        for segments in _project(group, part):
            # An edge is tested once for each pixel of its length.
            pieces = np.ceil(segments.length).astype(np.intp)
            for chunk in chunks(pieces, EDGES_AT_ONCE):
                some, counts = segments.take(np.arange(chunk.start, chunk.stop)), pieces[chunk]
                owner, steps = expand(0, counts)
                along = (steps + 0.5) * (some.length / counts)[owner]
                edges, images = some.take(owner), (nearness, cover)
                votes = np.array(
                    [
                        _strengths(
                            group, edges, (along + step).clip(0, edges.length), images, doubt
                        )
                        for step in range(-doubt.steps, doubt.steps + 1)
                    ]
                )
                strengths = np.minimum(votes.max(axis=0), votes.sum(axis=0) / max(doubt.steps, 1))
                _stamp(group, coverage, some, strengths)
    return coverage


def _project(group: GroupDraw, part: Part) -> Iterator[Segments]:
    points, edges = edges_of(part.mesh)
    view, region = group.view, group.region
    to_raster = view.world_to_raster.copy()
    to_raster[:2] -= np.outer(region[:2], to_raster[3])
    to_raster[:2] *= np.array(view.pixel_aspect)[:, None]
    matrices = part.matrices[boxes_within(view, part.boxes, region)].astype(np.float64)
    matrices = matrices[np.isfinite(matrices).all(axis=(1, 2))]
    if not len(matrices):
        return
    # The camera as a point, or as a direction if it is orthographic, in each copy's own space.
    eyes = (np.linalg.pinv(matrices, 1e-30) @ np.linalg.inv(to_raster)[:, 2]).astype(np.float32)
    # Stretching sharpens a fold by no more than this, as the tangent of half its angle.
    stretches = np.linalg.cond(matrices[:, :3, :3])[:, None]
    begins = max(crease_cosines(group.style)[0], -1 + 1e-9)
    least_folds = 0.99 * np.sqrt((1 - begins) / (1 + begins)) / stretches

    step = max(EDGES_AT_ONCE * 8 // min(max(len(edges.kinds), 1), EDGES_AT_ONCE), 1)
    for first in range(0, len(edges.kinds), EDGES_AT_ONCE):
        corners, kinds = (v[first : first + EDGES_AT_ONCE] for v in (edges.corners, edges.kinds))
        local = np.array([axis.take(corners.T) for axis in points.T]).transpose(1, 0, 2)
        local = np.ascontiguousarray(local)
        local[1:] -= local[0]
        left, right = _normals(local)
        folds = np.sqrt(((left + right) ** 2).sum(axis=0) / ((left - right) ** 2).sum(axis=0))
        folds[kinds & drawn_kinds(group.style) != 0] = np.inf
        faces = [np.vstack([normal, -(normal * local[0]).sum(axis=0)]) for normal in (left, right)]
        for start in range(0, len(matrices), step):
            some = slice(start, start + step)
            may_be_line = folds >= least_folds[some]
            if group.style.use_contours:
                # For so short a sum, `@` takes ten times as long.
                sides = [np.einsum("ck,ke->ce", eyes[some], face) > 0 for face in faces]
                may_be_line |= sides[0] == sides[1]
            copy, edge = np.nonzero(may_be_line)
            rows = matrices[some, :3].transpose(1, 2, 0).take(copy, axis=2)
            world = np.einsum("ijn,cjn->cin", rows[:, :3], local.take(edge, axis=2))
            world[0] += rows[:, 3]
            yield _segments(group, to_raster, world, kinds[edge])


def _segments(group: GroupDraw, to_raster: Array, world: Array, kinds: Array) -> Segments:
    """`world` has each edge's first end, and the ways from there to its other three corners."""
    style, region, (aspect_x, aspect_y) = group.style, group.region, group.view.pixel_aspect
    (left, right), (begins, whole) = _normals(world), crease_cosines(style)
    crease = ((begins + (left * right).sum(axis=0)) / (begins - whole)).clip(0, 1)
    strength = np.where(kinds & drawn_kinds(style), 1, crease * (kinds & (OPEN | DIAGONAL) == 0))

    origin, change, *wings = to_raster[:, :3] @ world
    origin += to_raster[:, 3:]
    width, height = region.width * aspect_x, region.height * aspect_y
    planes = np.array([(0, 0, -1, 1), *np.eye(2, 4), (-1, 0, 0, width), (0, -1, 0, height)])
    values, changes = planes @ origin, planes @ change
    crossings = -values / np.where(changes == 0, 1e-300, changes)
    low = np.where(changes >= 0, crossings, 0).max(axis=0, initial=0)
    high = np.where(changes < 0, crossings, 1).min(axis=0, initial=1)
    start = origin + change * low
    start = start[:3] / start[3]
    run = (change[:3] - start * change[3]) * ((high - low) / (origin[3] + change[3] * high))
    length = np.hypot(run[0], run[1])
    run /= length

    ways = np.array([wing[:3] - start * wing[3] for wing in wings]).transpose(1, 0, 2)
    across = run[0] * ways[1] - run[1] * ways[0]
    slopes = ways[2] - run[2] * (run[0] * ways[0] + run[1] * ways[1])
    slopes /= np.maximum(np.abs(across), 1e-20)
    is_left = across > 0
    is_contour = is_left[0] == is_left[1]
    slopes = np.where(is_contour, slopes.max(axis=0), np.where(is_left[0], slopes, slopes[::-1]))
    bare_side = is_contour * np.where(is_left[0], -1, 1)
    found = start, run, length, bare_side, slopes, strength, is_contour & style.use_contours
    is_drawn = (low < high) & (length > SHORTEST_EDGE) & np.isfinite(slopes.sum(axis=0) + strength)
    return Segments(*found).take(np.flatnonzero(is_drawn))


def _strengths(
    group: GroupDraw, edges: Segments, along: Array, images: tuple[Array, Array], doubt: Doubt
) -> Array:
    """How much of a line there is at one point of each edge, judged by the four samples around."""
    (nearness, cover), aspect = images, np.array(group.view.pixel_aspect)[:, None]
    point, heading, slope = edges.start + edges.run * along, edges.run[:2], edges.run[2]
    normal, pixel = np.array([-heading[1], heading[0]]), group.view.pixel_depth(point[2])
    first_sample = SAMPLE_OFFSETS[0, :, None]
    low = np.floor(point[:2] / aspect - first_sample - doubt.spacing / 2).astype(np.int32)
    there = low[:, None] + CORNERS * (1 + doubt.spacing)
    found = nearness.take(flat_index(nearness.shape, there[1], there[0]))
    offset = (there + first_sample[:, None]) * aspect[:, None] - point[:2, None]
    across = (offset * normal[:, None]).sum(axis=0)
    further = along + (offset * heading[:, None]).sum(axis=0)
    on_edge = further.clip(0, edges.length)
    ahead = found - edges.start[2] - slope * on_edge
    overshoot = np.minimum(np.abs(slope), STEEPEST_FACE * pixel) * np.abs(further - on_edge)
    slack = EDGE_SLACK * pixel + ROUNDING * found + overshoot
    is_beyond = across * edges.bare_side > 0
    rise = np.where(across > 0, edges.slopes[0], edges.slopes[1]) * ~is_beyond

    # The edge shows if a sample beside it has the edge's own face, or something further away.
    steepest = STEEPEST_FACE * pixel + 2 * np.abs(slope)
    highest = rise.clip(0, steepest) * np.abs(across) + slack
    shows = (((found > 0) | is_beyond) & (ahead <= highest)).any(axis=0)
    strength, outward = shows * edges.strength, normal * edges.bare_side

    # A contour fades with the share of the samples beyond it that lie behind, so its ends are soft.
    # One probe of three is not enough: it may look past the end of a hidden edge.
    smooth = np.flatnonzero(edges.is_contour & (strength < 1))
    probes = (point[:2] + outward * CONTOUR_PROBE)[:, None, smooth]
    probes = probes + heading[:, None, smooth] * np.array([[-1], [0], [1]])
    taps, weights = _taps(nearness, probes / aspect[:, None] - first_sample[:, None])
    drops = ((point[2, smooth] - taps) / (pixel[smooth] * CONTOUR_DROP)).clip(0, 1)
    share = (drops * weights).sum(axis=0).mean(axis=0)
    strength[smooth] = np.maximum(strength[smooth], ((share - 1 / 3) * CONTOUR_GAIN).clip(0, 1))
    if doubt.may_be_cut:
        lowest = np.minimum(rise, 0) * np.abs(across) - 2 * slack
        strength *= ((found > 0) & (ahead >= lowest)).any(axis=0)

    taps, weights = _taps(cover, (point[:2] + outward * SILHOUETTE_PROBE) / aspect - 0.5)
    behind = (taps * weights).sum(axis=0)
    return strength * np.where(edges.bare_side, (4 * behind - 1.5).clip(0, 1), 1)


def _taps(image: Array, points: Array) -> tuple[Array, Array]:
    """The four values around each of (2, ...) points, and their bilinear weights."""
    low = np.floor(points)
    (x, y), (column, row) = (points - low).astype(np.float32), low.astype(np.int32)
    values = [image.take(flat_index(image.shape, row + j, column + i)) for i, j in CORNERS.T[0]]
    return np.array(values), np.array([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])


def _stamp(group: GroupDraw, coverage: Array, edges: Segments, strengths: Array) -> None:
    """`strengths` has each edge's pieces, one edge after another."""
    metrics, aspect = group.metrics, np.array(group.view.pixel_aspect)[:, None]
    pieces = np.ceil(edges.length).astype(np.intp)
    first_piece = np.cumsum(pieces) - pieces
    shown = np.flatnonzero(np.maximum.reduceat(strengths, first_piece) > 0)
    edges, pieces, first_piece = edges.take(shown), pieces[shown], first_piece[shown]

    # Each edge is walked along the axis that it runs most, with a short span across at each step.
    reach = group.style.inner_width * metrics.max_unit / 2 + EDGE_SOFTNESS / 2
    start, way = edges.start[:2] / aspect, edges.run[:2] * edges.length / aspect
    is_steep = np.abs(way[1]) > np.abs(way[0])
    start, way = (np.where(is_steep, values[::-1], values) for values in (start, way))
    first = np.ceil(start[0] + np.minimum(way[0], 0) - reach - 0.5).astype(np.intp)
    steps = np.ceil(start[0] + np.maximum(way[0], 0) + reach - 0.5).astype(np.intp) - first
    half_span = reach * np.hypot(*way) / np.abs(way[0])
    spans = np.ceil(2 * half_span).astype(np.intp)
    for chunk in chunks(steps * spans, FRAGMENTS_AT_ONCE):
        edge, major = expand(first[chunk], steps[chunk])
        edge += chunk.start
        middle = start[1][edge] + (major + 0.5 - start[0][edge]) * (way[1] / way[0])[edge]
        step, minor = expand(np.ceil(middle - half_span[edge] - 0.5).astype(np.intp), spans[edge])
        major, edge = major[step], edge[step]
        column, row = np.where(is_steep[edge], (minor, major), (major, minor))

        start_at, run, length = (v.take(edge, -1) for v in (edges.start, edges.run, edges.length))
        offset = (np.array([column, row]) + 0.5) * aspect - start_at[:2]
        along = (offset * run[:2]).sum(axis=0).clip(0, length)
        span = np.sqrt(((offset - run[:2] * along) ** 2).sum(axis=0))
        unit = (start_at[2] + run[2] * along) * metrics.unit[0] + metrics.unit[1]
        radius = group.style.inner_width / 2 * np.minimum(unit, metrics.max_unit)
        outer, inner = (((r - span) / EDGE_SOFTNESS + 0.5).clip(0, 1) for r in (radius, -radius))
        # A hidden edge shows at the corner where it meets others, so the ends do not decide.
        count = pieces[edge]
        piece = (along / length * count).astype(np.intp).clip(count > 2, count - 1 - (count > 2))
        values = (outer - inner) * strengths[first_piece[edge] + piece]
        height, width = coverage.shape
        kept = (values > 0) & (column >= 0) & (column < width) & (row >= 0) & (row < height)
        pixels = (row * width + column)[kept]
        np.maximum.at(coverage.ravel(), pixels, values[kept].astype(np.float32))


def _normals(edges: Array) -> list[Array]:
    """Of the two faces. They point opposite ways where the edge is flat."""
    return [_unit(_cross(_unit(edges[1]), wing)) for wing in edges[2:]]


def _cross(a: Array, b: Array) -> Array:
    return np.array([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt((vectors * vectors).sum(axis=0))
