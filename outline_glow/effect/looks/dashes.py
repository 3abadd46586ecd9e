"""How far along its line each place is, counted in dashes.

That is no local matter, so it is worked out once for the whole group, from a small drawing of the
lines' middles. The drawing moves with the object, and its first version ignores what is in front.
So the dashes stay where they are on the object, and every tile gets the same ones.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, flat_index
from ..frame import Tile
from ..geometry import RenderedMask
from ..group_draw import GroupDraw
from ..layout import Placement, cut_groups, place_groups
from ..palette import CODES, FILL, HIDDEN_CODE, HIDDEN_ROW, LINE, Palette
from ..shot import Shot
from ..style import Style
from ..view import View
from .contours import Loops, trace

DrawTile = Callable[[Sequence[GroupDraw], bool], Tile]

CELLS_PER_DASH = 5
MAX_CELL = 4  # pixels, unless the object is more than this many cells across:
MAX_CELLS = 768
HALF_WIDTH = 0.75  # of the small drawing's lines, in cells
# Dashes jump when their number changes. So it changes by this factor, and between, they stretch.
COUNT_STEP = 1.125
SLACK = 2  # cells beyond the line that still find a point
AROUND = np.indices((3, 3)).reshape(2, -1, 1) - 1

# Something may stand in front of the object and yet cross none of its lines.
HIDDEN_FILL_CODES = Palette(CODES.colors.copy(), None)
HIDDEN_FILL_CODES.colors[HIDDEN_ROW, FILL, HIDDEN_CODE] = 1


class DashMap(NamedTuple):
    origin: tuple[float, float]  # of its cells, in the frame's pixels
    cell: int
    rows: Array  # (height, width): for each cell, a row of `planes`
    # (n, 4): the place is `x * a + y * b + c` at cell (x, y), and `d` is 1. Row 0 is all 0.
    planes: Array


def map_dashes(placement: Placement, anchor: Array, draw_tile: DrawTile) -> DashMap:
    """`anchor` is a point in pixels that moves with the object."""
    view, metrics, style = placement.shot.view, placement.metrics, placement.metrics.style
    period = (style.dash_length + style.dash_gap) * metrics.mean_unit
    area = placement.silhouette.grown(math.ceil(metrics.line_reach) + 4 * MAX_CELL)
    area = area.overlap(view.rect.grown(max(view.size) // 2))
    cell = max(min(round(period / CELLS_PER_DASH), MAX_CELL), -(-max(area.size) // MAX_CELLS), 1)
    origin = anchor - np.ceil((anchor - area[:2]) / cell) * cell
    width, height = np.ceil((area[2:] - origin) / cell).astype(int).clip(1).tolist()
    small = _small_shot(placement, origin, cell, (width, height))

    def draw(occlusion: str) -> Array:
        lines = _middles(style, metrics.mean_unit / cell, occlusion)
        shot = replace(small, styles={placement.key: lines})
        picture = np.zeros((height, width, 4), np.float32)
        if groups := cut_groups(place_groups(shot), small.view.rect):
            tile = draw_tile([replace(groups[0], palette=HIDDEN_FILL_CODES)], False)
            picture[tile.rect.within(small.view.rect)] = tile.overlay
        return picture

    pictures = [draw("XRAY")]
    if style.occlusion != "XRAY" and pictures[0][..., HIDDEN_CODE].max() > 0.5:
        pictures.append(draw("HIDDEN" if style.occlusion == "HIDDEN" else "VISIBLE"))
    traced = [_measure(trace(each[..., LINE]), view, period / cell) for each in pictures]
    points, planes, lengths = map(np.concatenate, zip(*traced, strict=True))
    points, planes = _one_side(points, planes, lengths, (height, width))
    reach = max(style.width, style.inner_width) * metrics.max_unit / cell / 2 + SLACK
    reach += metrics.outer * (metrics.max_unit - metrics.min_unit) / cell / 2
    rows = _nearest_rows(points, min(reach, MAX_CELLS), (width, height))
    return DashMap(tuple(origin), cell, rows, np.vstack([np.zeros(4), planes]).astype(np.float32))


def _middles(style: Style, unit: float, occlusion: str) -> Style:
    """`unit` is in cells. A line with a gap under 1 reaches that much further inward."""
    middle = max((style.gap + style.width / 2) * unit, HALF_WIDTH)
    gap = max(middle - HALF_WIDTH, (middle - HALF_WIDTH + 1) / 2)
    return replace(
        style.plain,
        units="PIXELS",
        gap=gap,
        width=middle + HALF_WIDTH - gap if style.width or not style.inner_width else 0,
        inner_width=2 * HALF_WIDTH if style.inner_width else 0,
        glow_radius=0,
        inner_glow_radius=0,
        fill_color=(0, 0, 0, float(occlusion != style.occlusion)),
        occlusion=occlusion,  # type: ignore[arg-type]
        use_hidden_color=occlusion != style.occlusion,
    )


def _small_shot(placement: Placement, origin: Array, cell: int, size: tuple[int, int]) -> Shot:
    shot, view = placement.shot, placement.shot.view
    zoom = np.eye(4)
    zoom[[0, 1], [0, 1]] = np.divide(view.size, size) / cell
    zoom[:2, 3] = (view.size - 2 * origin) / size / cell - 1
    small = View(size, view.world_to_camera, zoom @ view.projection, view.pixel_aspect)
    return Shot(
        small, {}, shot.parts, [_shrunk(mask, origin, cell) for mask in shot.rendered_masks]
    )


def _shrunk(mask: RenderedMask, origin: Array, cell: int) -> RenderedMask:
    def cells(plane: Array) -> Array:
        plane = np.pad(plane * (mask.coverage > 0), [(0, -side % cell) for side in plane.shape])
        return np.array([plane[y::cell, x::cell] for y in range(cell) for x in range(cell)])

    return replace(
        mask,
        coverage=cells(mask.coverage).mean(axis=0),
        nearness=cells(mask.nearness).max(axis=0),
        ids=cells(mask.ids).max(axis=0),
        origin=tuple((mask.origin - origin) / cell),
    )


def _measure(loops: Loops, view: View, period: float) -> tuple[Array, Array, Array]:
    """Points on the lines' middles, their planes, and their loops' lengths; the longest first."""
    if not len(loops.loop):
        return np.zeros((0, 2)), np.zeros((0, 4)), np.zeros(0)
    before, after = loops.neighbours(-1), loops.neighbours(1)
    points = (loops.points @ np.diag(view.pixel_aspect)) @ (1, 1j)
    points = (points[before] + 2 * points + points[after]) / 4
    heading = np.exp(1j * np.angle(points[after] - points[before]))
    edge_length = loops.sums(np.abs(points[after] - points))
    turn = np.where(loops.sums((points.conj() * points[after]).imag) < 0, 2j, -2j) * np.pi
    points -= 1j * heading * HALF_WIDTH
    steps = np.maximum(((points - points[before]) / heading).real, 1e-6)
    length = loops.sums(steps)
    share = np.cumsum(steps) - (np.cumsum(steps) - steps)[loops.starts][loops.loop]
    share /= length
    # The count starts at the top. An average over the loop finds that without ever jumping.
    arms = points - loops.sums(points * steps) / length
    share -= np.angle(loops.sums(arms * np.exp(turn * share) * steps) / 1j) / turn.imag
    count = np.rint(COUNT_STEP ** np.rint(np.log(length / period).clip(0) / np.log(COUNT_STEP)))
    slope = heading * count / length
    place = (share * count - (points * slope.conj()).real) % 1
    order = np.argsort(-edge_length, kind="stable")
    points, slope = (np.column_stack([each.real, each.imag]) for each in (points, slope))
    planes = np.column_stack([slope * view.pixel_aspect, place, np.ones(len(place))])
    return (points / view.pixel_aspect)[order], planes[order], edge_length[order]


def _one_side(
    points: Array, planes: Array, lengths: Array, shape: tuple[int, int]
) -> tuple[Array, Array]:
    """Each line has been traced along both sides. The side that comes first is kept."""
    column, row = points.astype(np.intp).T
    first = np.full(shape[0] * shape[1], len(points))
    first[flat_index(shape, row, column)[::-1]] = np.arange(len(points))[::-1]
    rival = first[flat_index(shape, row + AROUND[0], column + AROUND[1])].min(axis=0)
    is_opposite = (planes[rival, :2] * planes[:, :2]).sum(axis=1) < 0
    kept = (lengths[rival] == lengths) & ~is_opposite
    return points[kept], planes[kept]


def _nearest_rows(points: Array, reach: float, size: tuple[int, int]) -> Array:
    from ..cpu.nearest import Grid, nearest

    rows = np.zeros(size[::-1], np.float32)
    x, y = points.T
    cells, found = nearest(Grid((0.5, 0.5), (1, 1), *size), x, y, reach, np.zeros(len(points)))
    rows.ravel()[cells] = found + 1
    return rows
