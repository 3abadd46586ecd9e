"""Where things fall on screen: which pixels each group draws, and what can hide it there."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .geometry import Part, RenderedMask, corners
from .layer import COPLANAR, GroupDraw, Metrics, Shape
from .limits import MAX_REACH, OutlineError, check_shot
from .palette import Palette, make_palette
from .rect import Rect
from .shot import Shot
from .style import Style
from .view import View

# Screen coordinates are clamped to this, which is beyond any frame and its margins.
FAR_AWAY = 1e6
# Up to this many vertices, exact bounds cost less than the pixels that they save.
MAX_EXACT_VERTICES = 2_000_000
# `WORLD` lengths have no bound as the camera comes near; they stop at this share of the frame.
MAX_WORLD_REACH = 0.5
NOWHERE = (FAR_AWAY, FAR_AWAY, -FAR_AWAY, -FAR_AWAY, 0.0, 1.0)
EVERYWHERE = (-FAR_AWAY, -FAR_AWAY, FAR_AWAY, FAR_AWAY, 1.0, 0.0)


@dataclass(frozen=True, eq=False)
class Placement:
    """A group on the whole frame; `cut_layers` makes layers from it for any part of the frame."""

    key: int
    metrics: Metrics
    palette: Palette
    subjects: Sequence[Shape]
    others: Sequence[Shape]
    extent: Rect  # all that it draws, unclipped
    silhouette: Rect
    nearest: float
    farthest: float


def place_groups(shot: Shot, exact: bool = False) -> list[Placement]:
    """The groups that show, in drawing order. `exact` bounds them by vertices, not boxes."""
    check_shot(shot)
    shapes: list[Shape] = [*shot.parts, *shot.plates]
    placements = []
    for key, style in shot.styles.items():
        subjects = [shape for shape in shapes if key in shape.groups]
        if style.opacity <= 0 or not subjects:
            continue
        bounds = _bounds(shot.view, subjects, exact)
        metrics = measure(style, shot.view, bounds[4], bounds[5])
        extent = _extent(bounds, metrics)
        if extent.is_empty:
            continue
        hiding = [s for s in shapes if key not in s.ignored_by] if style.needs_occluders else []
        others = [shape for shape in hiding if shape.occludes and key not in shape.groups]
        palette = make_palette(style, shot.paint, shot.object_colors)
        placements.append(
            Placement(
                key, metrics, palette, subjects, others, extent, _covered(bounds), *bounds[4:]
            )
        )
    return sorted(placements, key=_drawing_order)


def cut_layers(placements: Sequence[Placement], rect: Rect) -> list[GroupDraw]:
    """The layers that draw within `rect`."""
    targets = [(p, t) for p in placements if not (t := p.extent.overlap(rect)).is_empty]
    layers = []
    for placement, target in targets:
        metrics, view = placement.metrics, placement.metrics.view
        region = target.grown(margin(metrics)).overlap(placement.extent)
        if metrics.is_classic:
            region = region.overlap(view.rect.union(rect))
        occluders = shapes_within(view, placement.others, region, placement.farthest)
        if metrics.style.occlusion == "HIDDEN" and not occluders:
            continue
        is_ordered = any(
            other is not placement and not other.extent.overlap(placement.extent).is_empty
            for other, _ in targets
        )
        shapes, rects = (
            (placement.subjects, occluders),
            (target, region, placement.extent, placement.silhouette),
        )
        look = placement.key, metrics, placement.palette
        layers.append(GroupDraw(*look, *shapes, *rects, placement.nearest, is_ordered))
    return layers


def margin(metrics: Metrics) -> int:
    """How far beyond the drawn pixels the mask must go."""
    return math.ceil(max(metrics.field_reach, metrics.reach)) + 4


def measure(style: Style, view: View, nearest: float, farthest: float) -> Metrics:
    if style.method != "DISTANCE":
        metrics = Metrics(style, view, (0.0, 1.0), 1.0, 1.0)
        _check_reach(metrics.reach - 1)
        return metrics
    length = max(style.gap + style.width + style.glow_radius, style.inner_glow_radius)
    height = view.frame[3] * view.pixel_aspect[1]
    if style.units == "WORLD":
        slope, constant = view.pixels_per_unit
        ceiling = min(MAX_WORLD_REACH * height, MAX_REACH) / max(length, 1e-9)
        largest = max(min(slope * nearest + constant, ceiling), 1e-9)
        smallest = min(max(slope * farthest + constant, largest / 64), largest)
        return Metrics(style, view, (slope, constant), smallest, largest)
    unit = height / 100 if style.units == "RELATIVE" else view.pixel_scale
    _check_reach(length * unit)
    return Metrics(style, view, (0.0, unit), unit, unit)


def reach(style: Style, view: View, nearness: float) -> float:
    """How many pixels beyond the frame a silhouette at this nearness can matter."""
    return margin(measure(style, view, nearness, nearness))


def screen_boxes(view: View, boxes: Array) -> Array:
    """(n, 5) left, bottom, right, top and highest nearness of (n, 2, 3) world-space boxes."""
    return _project(view, corners(boxes))[:, :5]


def may_hide(
    view: View, styles: Mapping[int, Style], subjects: Sequence[Part], boxes: Array
) -> Array:
    """Which of the (n, 2, 3) world-space boxes could hide a subject or its outline."""
    result = np.zeros(len(boxes), bool)
    for key, style in styles.items():
        members = [part for part in subjects if key in part.groups]
        if members and style.needs_occluders:
            bounds = _bounds(view, members, exact=False)
            metrics = measure(style, view, bounds[4], bounds[5])
            region = _extent(bounds, metrics).overlap(view.rect.grown(margin(metrics)))
            if not region.is_empty:
                result |= boxes_within(view, boxes, region, bounds[5])
    return result


def boxes_within(view: View, boxes: Array, rect: Rect, farthest: float = 0.0) -> Array:
    """Which world-space boxes reach into `rect`, no further away than nearness `farthest`."""
    slope, constant = view.nearness_per_pixel
    limit = farthest - COPLANAR * (slope * farthest + constant)
    sides = [
        (1, 0, 0, -rect.left),
        (-1, 0, 0, rect.right),
        (0, 1, 0, -rect.bottom),
        (0, -1, 0, rect.top),
        (0, 0, 1, -limit),
        (0, 0, -1, 1),
    ]
    planes = np.array(sides) @ view.world_to_raster
    # Each plane is tested with the corner that lies furthest inside it.
    weights = np.hstack([np.minimum(planes[:, :3], 0), np.maximum(planes[:, :3], 0)])
    with np.errstate(invalid="ignore", over="ignore"):
        return (weights @ boxes.reshape(-1, 6).T >= -planes[:, 3:]).all(axis=0)


def _check_reach(pixels: float) -> None:
    if pixels > MAX_REACH:
        raise OutlineError(
            f"An outline reaches {pixels:.0f} pixels from its object; the limit is {MAX_REACH}"
        )


def _drawing_order(placement: Placement) -> tuple[object, ...]:
    """Wide lines first, so that stacked ones all show; never the order of the list."""
    metrics, style = placement.metrics, placement.metrics.style
    width = metrics.reach if metrics.is_classic else metrics.line_reach
    return -width, placement.nearest, -metrics.reach, style.color, style.glow_color


def _covered(bounds: Sequence[float]) -> Rect:
    return Rect(*map(math.floor, bounds[:2]), *map(math.ceil, bounds[2:4]))


def _extent(bounds: Sequence[float], metrics: Metrics) -> Rect:
    return _covered(bounds).grown(math.ceil(metrics.reach) + 2)


def shapes_within(
    view: View, shapes: Sequence[Shape], rect: Rect, farthest: float = 0.0
) -> list[Shape]:
    found: list[Shape] = [
        s for s in shapes if isinstance(s, RenderedMask) and not s.rect.overlap(rect).is_empty
    ]
    if parts := [shape for shape in shapes if isinstance(shape, Part)]:
        inside = boxes_within(view, np.array([part.box for part in parts]), rect, farthest)
        found += [parts[index] for index in np.flatnonzero(inside)]
    return found


def _bounds(view: View, shapes: Iterable[Shape], exact: bool) -> list[float]:
    """Left, bottom, right, top, highest and lowest nearness around all the shapes."""
    rows, rough = [np.array([NOWHERE])], []
    for shape in shapes:
        if isinstance(shape, RenderedMask):
            rows.append(np.array([shape.bounds or NOWHERE]))
        elif not shape.triangle_count:
            continue
        elif not exact:
            rough.append(shape.hull)
        elif len(shape.matrices) == 1 and len(shape.mesh.positions) <= MAX_EXACT_VERTICES:
            rows.append(_project(view, shape.mesh.finite_positions[None], shape.matrices[0]))
        else:
            rows.append(_project(view, corners(shape.boxes)))
    if rough:
        rows.append(_project(view, np.array(rough)))
    table = np.concatenate(rows)
    low, high = table.min(axis=0).tolist(), table.max(axis=0).tolist()
    return [*low[:2], *high[2:5], low[5]]


def _project(view: View, points: Array, matrix: Array | None = None) -> Array:
    """(n, 6) bounds, as `_bounds` gives them, of n sets of points."""
    with np.errstate(all="ignore"):
        to_raster = view.world_to_raster if matrix is None else view.world_to_raster @ matrix
        raster = to_raster[:, :3] @ points.transpose(0, 2, 1) + to_raster[:, 3:]
        in_front = raster[:, 3] >= raster[:, 2]
        screen = raster[:, :3] / raster[:, 3:]
        low, high = screen.min(axis=2, initial=FAR_AWAY), screen.max(axis=2, initial=-FAR_AWAY)
    bounds = np.hstack([low[:, :2], high, low[:, 2:]])
    if not in_front.all():
        bounds[~in_front.all(axis=1)] = EVERYWHERE
        bounds[~in_front.any(axis=1)] = NOWHERE
    return np.minimum(np.maximum(bounds, -FAR_AWAY), FAR_AWAY)
