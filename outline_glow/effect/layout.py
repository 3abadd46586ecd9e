"""Where things fall on screen: which pixels each group draws, and what can hide it there."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from .arrays import Array
from .geometry import Part, RenderedMask, Shape, corners
from .group_draw import GroupDraw
from .limits import MAX_GROUPS, MAX_REACH, OutlineError, check_shot
from .metrics import Metrics
from .palette import make_palette
from .rect import Rect
from .shot import Shot
from .style import Style
from .tuning import BLOOM_REACH, COPLANAR
from .view import View

# Screen coordinates are clamped to this, which is beyond any frame and its margins.
FAR_AWAY = 1e6
# Up to this many vertices, exact bounds cost less than the pixels that they save.
MAX_EXACT_VERTICES = 2_000_000
# `WORLD` lengths have no bound as the camera comes near; they stop at this share of the frame.
MAX_WORLD_REACH = 0.5
# An orthographic far plane is moved to this many pixel widths behind the subjects, if it was this
# many times as far.
FAR_MARGIN, FAR_SLACK = 4096, 16
SIDES = np.kron(np.eye(3), [[1], [-1]])  # inward from left, right, bottom, top, far and near
NOWHERE = (FAR_AWAY, FAR_AWAY, -FAR_AWAY, -FAR_AWAY, 0.0, 1.0)
EVERYWHERE = (-FAR_AWAY, -FAR_AWAY, FAR_AWAY, FAR_AWAY, 1.0, 0.0)

# While only the view moves, a style's lengths need not be worked out again.
_metrics = lru_cache(maxsize=2 * MAX_GROUPS)(Metrics)


@dataclass(frozen=True, eq=False)
class Placement:
    """A group on the whole frame; `cut_groups` cuts it to any part of the frame."""

    shot: Shot
    key: int
    metrics: Metrics
    subjects: Sequence[Shape]
    extent: Rect  # all that it draws, unclipped
    silhouette: Rect
    nearest: float
    farthest: float


def place_groups(shot: Shot, exact: bool = False) -> list[Placement]:
    """The groups that show, in drawing order. `exact` bounds them by vertices, not boxes."""
    check_shot(shot)
    members: dict[int, list[Shape]] = {
        key: [] for key, s in shot.styles.items() if s.opacity > 0 and s.reveal_end > s.reveal_start
    }
    ticked = [s for s in _shapes(shot) if s.groups and members.keys() & s.groups]
    for shape in ticked:
        for key in members.keys() & shape.groups:
            members[key].append(shape)
    bounds = _bounds(shot.view, ticked, exact)
    if not shot.view.is_perspective and not shot.rendered_masks:
        # float32 is finest near 0, so a tiny scene needs the far plane close behind it.
        nearest, farthest = _around(list(bounds.values()))[4:]
        room = FAR_MARGIN * shot.view.nearness_per_pixel[1]
        if nearest >= farthest > FAR_SLACK * room:
            return place_groups(replace(shot, view=shot.view.ending_at(farthest - room)), exact)
    placements = []
    for key, subjects in members.items():
        left, bottom, right, top, nearest, farthest = _around([bounds[s] for s in subjects])
        if left > right:
            continue
        metrics = measure(shot.styles[key], shot.view, nearest, farthest)
        silhouette = Rect(math.floor(left), math.floor(bottom), math.ceil(right), math.ceil(top))
        rects = silhouette.grown(math.ceil(metrics.reach) + 2), silhouette
        placements.append(Placement(shot, key, metrics, subjects, *rects, nearest, farthest))
    return sorted(placements, key=_drawing_order)


def cut_groups(placements: Sequence[Placement], rect: Rect) -> list[GroupDraw]:
    """What one shot's placements draw within `rect`."""
    cuts = [(p, t) for p in placements if not (t := p.extent.overlap(rect)).is_empty]
    if not cuts:
        return []
    shot = placements[0].shot
    view, regions = shot.view, []
    for placement, target in cuts:
        region = target.grown(margin(placement.metrics)).overlap(placement.extent)
        is_classic = placement.metrics.is_classic
        regions.append(region.overlap(view.rect.union(rect)) if is_classic else region)
    opaque = [shape for shape in _shapes(shot) if shape.occludes]
    nearby = shapes_within(view, opaque, regions, [placement.farthest for placement, _ in cuts])
    overlaps = _overlap_others([placement.extent for placement, _ in cuts])
    groups = []
    for (placement, target), region, shapes, is_ordered in zip(
        cuts, regions, nearby, overlaps, strict=True
    ):
        key, metrics, style = placement.key, placement.metrics, placement.metrics.style
        hiding = shapes if style.needs_occluders else ()
        occluders = [s for s in hiding if key not in s.groups and key not in s.ignored_by]
        if style.occlusion == "HIDDEN" and not occluders:
            continue
        palette = make_palette(style, shot.paint, shot.object_colors)
        whose, shown = (placement, key, view, metrics, palette), (placement.subjects, occluders)
        rects = target, region, placement.extent, placement.silhouette
        groups.append(GroupDraw(*whose, *shown, *rects, placement.nearest, is_ordered))
    return groups


def margin(metrics: Metrics) -> int:
    """How far beyond the drawn pixels the mask must go."""
    inner_lines = metrics.style.inner_width * metrics.max_unit / 2
    return math.ceil(max(max(metrics.field_reach, inner_lines) + metrics.spread, metrics.reach)) + 4


def measure(style: Style, view: View, nearest: float, farthest: float) -> Metrics:
    if style.method != "DISTANCE":
        if style.has_looks:  # Of those, the classic recipes have only the reveal.
            style = replace(
                style.plain, reveal_start=style.reveal_start, reveal_end=style.reveal_end
            )
        metrics = _metrics(style, view.framing, (0.0, 1.0), 1.0, 1.0)
        _check_reach(metrics.reach - 1)
        return metrics
    length = max(
        style.gap + style.width + style.glow_radius, style.inner_glow_radius, style.inner_width
    )
    # What the looks add.
    further = style.noise_amount + math.hypot(*style.glow_offset)
    further += style.has_bloom * style.glow_radius * (BLOOM_REACH - 1)
    height = view.frame[3] * view.pixel_aspect[1]
    if style.units == "WORLD":
        slope, constant = view.pixels_per_unit
        ceiling = min(
            MAX_WORLD_REACH * height / max(length, 1e-9), MAX_REACH / max(length + further, 1e-9)
        )
        largest = max(min(slope * nearest + constant, ceiling), 1e-9)
        smallest = min(max(slope * farthest + constant, largest / 64), largest)
        return _metrics(style, view.framing, (slope, constant), smallest, largest)
    unit = height / 100 if style.units == "RELATIVE" else view.pixel_scale
    _check_reach((length + further) * unit)
    return _metrics(style, view.framing, (0.0, unit), unit, unit)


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
    regions, farthest = [], []
    for each in place_groups(Shot(view, styles, subjects)):
        view = each.shot.view  # Its far plane may have moved.
        region = each.extent.overlap(view.rect.grown(margin(each.metrics)))
        if each.metrics.style.needs_occluders and not region.is_empty:
            regions.append(region)
            farthest.append(each.farthest)
    return np.logical_or.reduce(_boxes_within_each(view, boxes, regions, farthest))


def boxes_within(view: View, boxes: Array, rect: Rect, farthest: float = 0.0) -> Array:
    """Which world-space boxes reach into `rect`, no further away than nearness `farthest`."""
    return _boxes_within_each(view, boxes, [rect], [farthest])[0]


def _boxes_within_each(
    view: View, boxes: Array, rects: Sequence[Rect], farthest: Sequence[float]
) -> Array:
    slope, constant = view.nearness_per_pixel
    offsets = [
        (-left, right, -bottom, top, COPLANAR * (slope * far + constant) - far, 1)
        for (left, bottom, right, top), far in zip(rects, farthest, strict=True)
    ]
    to_raster = view.world_to_raster
    planes = SIDES @ to_raster[:3] + np.reshape(offsets, (-1, 6, 1)) * to_raster[3]
    # Each plane is tested with the corner that lies furthest inside it.
    normals = planes[..., :3]
    weights = np.concatenate([np.minimum(normals, 0), np.maximum(normals, 0)], axis=2)
    with np.errstate(invalid="ignore", over="ignore"):
        return (weights @ boxes.reshape(-1, 6).T >= -planes[..., 3:]).all(axis=1)


def _shapes(shot: Shot) -> list[Shape]:
    return [*shot.parts, *shot.rendered_masks]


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


def _overlap_others(rects: Sequence[Rect]) -> list[bool]:
    if len(rects) == 1:
        return [False]
    edges = np.array(rects)
    starts_before = (edges[:, None, :2] < edges[:, 2:]).all(axis=2)
    return list(map(bool, (starts_before & starts_before.T).sum(axis=1) > 1))


def shapes_within(
    view: View, shapes: Sequence[Shape], rects: Sequence[Rect], farthest: Sequence[float]
) -> list[list[Shape]]:
    """For each rectangle, the shapes that reach into it before that nearness."""
    rendered_masks = [shape for shape in shapes if isinstance(shape, RenderedMask)]
    found: list[list[Shape]] = [
        [rendered for rendered in rendered_masks if not rendered.rect.overlap(rect).is_empty]
        for rect in rects
    ]
    if parts := [shape for shape in shapes if isinstance(shape, Part)]:
        inside = _boxes_within_each(view, np.array([part.box for part in parts]), rects, farthest)
        for each, row in zip(found, inside.tolist(), strict=True):
            each += itertools.compress(parts, row)
    return found


def _bounds(view: View, shapes: Sequence[Shape], exact: bool) -> dict[Shape, Sequence[float]]:
    """Left, bottom, right, top, highest and lowest nearness of each shape."""
    bounds: dict[Shape, Sequence[float]] = {}
    rough = []
    for shape in shapes:
        if isinstance(shape, RenderedMask):
            bounds[shape] = shape.bounds or NOWHERE
        elif not shape.triangle_count:
            bounds[shape] = NOWHERE
        elif not exact:
            rough.append(shape)
        elif len(shape.matrices) == 1 and len(shape.mesh.positions) <= MAX_EXACT_VERTICES:
            points = shape.mesh.finite_positions[None]
            bounds[shape] = _project(view, points, shape.matrices[0])[0].tolist()
        else:
            copies = _project(view, corners(shape.boxes))
            bounds[shape] = _around([copies.min(axis=0).tolist(), copies.max(axis=0).tolist()])
    if rough:
        hulls = np.array([part.hull for part in rough])
        bounds.update(zip(rough, _project(view, hulls).tolist(), strict=True))
    return bounds


def _around(bounds: Sequence[Sequence[float]]) -> Sequence[float]:
    left, bottom, right, top, nearest, farthest = zip(NOWHERE, *bounds, strict=True)
    return min(left), min(bottom), max(right), max(top), float(max(nearest)), float(min(farthest))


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
