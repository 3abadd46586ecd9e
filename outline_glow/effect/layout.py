"""Where things fall on screen: which pixels each group draws, and what can hide it there."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil, floor, hypot
from operator import ge, truediv

import numpy as np

from .arrays import Array
from .cast import Cast
from .geometry import Part, RenderedMask, Shape, corners
from .group_draw import GroupDraw
from .limits import MAX_GROUPS, MAX_REACH, OutlineError, check_shot
from .metrics import Metrics
from .palette import make_palette
from .rect import Rect
from .shot import Shot
from .style import Style
from .tuning import BLOOM_REACH, COPLANAR
from .view import FrameGeometry, View

# Screen coordinates are clamped to this, which is beyond any frame and its margins.
FAR_AWAY = 1e6
# Up to this many vertices, exact bounds cost less than the pixels that they save.
MAX_EXACT_VERTICES = 2_000_000
FEW_PARTS = 12
# `WORLD` lengths have no bound as the camera comes near; they stop at this share of the frame.
MAX_WORLD_REACH = 0.5
# An orthographic far plane is moved to this many pixel widths behind the subjects, if it was this
# many times as far.
FAR_MARGIN, FAR_SLACK = 4096, 16
SIDES = np.kron(np.eye(3), [[1], [-1]])  # inward from left, right, bottom, top, far and near
Bounds = Sequence[float]  # left, bottom, right, top, highest and lowest nearness
NOWHERE = (FAR_AWAY, FAR_AWAY, -FAR_AWAY, -FAR_AWAY, 0.0, 1.0)
EVERYWHERE = (-FAR_AWAY, -FAR_AWAY, FAR_AWAY, FAR_AWAY, 1.0, 0.0)

# While the view stays as it is, a style's lengths need not be worked out again.
_metrics = lru_cache(maxsize=2 * MAX_GROUPS)(Metrics)


@dataclass(eq=False)  # Not frozen, as `GroupDraw`.
class Placement:
    """A group on the whole frame; `cut_groups` cuts it to any part of the frame."""

    shot: Shot
    key: int
    metrics: Metrics  # of the style at full opacity
    subjects: Sequence[Shape]
    extent: Rect  # all that it draws, unclipped
    silhouette: Rect
    nearest: float
    farthest: float

    @property
    def opacity(self) -> float:
        return self.shot.styles[self.key].opacity


def place_groups(shot: Shot, exact: bool = False) -> list[Placement]:
    """The groups that show, in drawing order. `exact` bounds them by vertices, not boxes."""
    check_shot(shot)
    view, members = shot.view, shot.cast.members
    shown = [
        (key, style.unfaded, members[key])
        for key, style in shot.styles.items()
        if key in members and style.opacity > 0 and style.reveal_end > style.reveal_start
    ]
    known = {} if exact else _hull_bounds(view, shot.cast)
    bounds = []
    for _, _, subjects in shown:
        for shape in subjects:
            if shape not in known:
                known[shape] = exact_bounds(view, shape)
        bounds.append(_around([known[shape] for shape in subjects]))
    if not view.is_perspective and not shot.rendered_masks:
        # float32 is finest near 0, so a tiny scene needs the far plane close behind it.
        nearest, farthest = _around(bounds)[4:]
        room = FAR_MARGIN * view.nearness_per_pixel[1]
        if nearest >= farthest > FAR_SLACK * room:
            return place_groups(replace(shot, view=view.ending_at(farthest - room)), exact)
    placements = []
    for (key, style, subjects), each in zip(shown, bounds, strict=True):
        left, bottom, right, top, nearest, farthest = each
        if left <= right:
            metrics = measure(style, view, nearest, farthest)
            silhouette = Rect(floor(left), floor(bottom), ceil(right), ceil(top))
            extent = silhouette.grown(ceil(metrics.reach) + 2)
            placements.append(
                Placement(shot, key, metrics, subjects, extent, silhouette, nearest, farthest)
            )
    return sorted(placements, key=_drawing_order)


def cut_groups(placements: Sequence[Placement], rect: Rect) -> list[GroupDraw]:
    """What one shot's placements draw within `rect`."""
    cuts = []
    for each in placements:
        target = region = each.extent
        if not rect.holds(target):
            if (target := target.overlap(rect)).is_empty:
                continue
            region = target.grown(each.metrics.margin).overlap(region)
            if each.metrics.is_classic:
                region = region.overlap(each.shot.view.rect.union(rect))
        cuts.append((each, target, region))
    if not cuts:
        return []
    placements, targets, regions = zip(*cuts, strict=True)
    shot, groups = placements[0].shot, []
    hiding = _occluders(shot, placements, regions)
    overlaps = _overlap_others([each.extent for each in placements])
    for each, target, region, occluders, is_ordered in zip(
        placements, targets, regions, hiding, overlaps, strict=True
    ):
        style = each.metrics.style
        if occluders or style.occlusion != "HIDDEN":
            palette = make_palette(style, shot.paint, shot.object_colors, each.opacity)
            whose = each, each.key, shot.view, each.metrics, palette, each.subjects, occluders
            rects = target, region, each.extent, each.silhouette
            groups.append(GroupDraw(*whose, *rects, each.nearest, is_ordered))
    return groups


def measure(style: Style, view: View, nearest: float, farthest: float) -> Metrics:
    if style.units != "WORLD" or style.method != "DISTANCE":
        return _measure_on_screen(style, view.framing)
    (length, further), (slope, constant) = _lengths(style), view.pixels_per_unit
    ceiling = min(
        MAX_WORLD_REACH * view.frame[3] * view.pixel_aspect[1] / max(length, 1e-9),
        MAX_REACH / max(length + further, 1e-9),
    )
    largest = max(min(slope * nearest + constant, ceiling), 1e-9)
    smallest = min(max(slope * farthest + constant, largest / 64), largest)
    return _metrics(style, view.framing, (slope, constant), smallest, largest)


@lru_cache(maxsize=2 * MAX_GROUPS)
def _measure_on_screen(style: Style, framing: FrameGeometry) -> Metrics:
    if style.method != "DISTANCE":
        if style.has_looks:  # Of those, the classic recipes have only the reveal.
            style = replace(
                style.plain, reveal_start=style.reveal_start, reveal_end=style.reveal_end
            )
        metrics = Metrics(style, framing, (0.0, 1.0), 1.0, 1.0)
        _check_reach(metrics.reach - 1)
        return metrics
    height = framing.frame[3] * framing.pixel_aspect[1]
    unit = height / 100 if style.units == "RELATIVE" else framing.pixel_scale
    _check_reach(sum(_lengths(style)) * unit)
    return Metrics(style, framing, (0.0, unit), unit, unit)


def _lengths(style: Style) -> tuple[float, float]:
    """How far it reaches without its looks, and what they add."""
    outer = style.gap + style.width + style.glow_radius
    further = style.noise_amount + hypot(*style.glow_offset)
    further += style.has_bloom * style.glow_radius * (BLOOM_REACH - 1)
    return max(outer, style.inner_glow_radius, style.inner_width), further


def reach(style: Style, view: View, nearness: float) -> float:
    """How many pixels beyond the frame a silhouette at this nearness can matter."""
    return measure(style, view, nearness, nearness).margin


def screen_boxes(view: View, boxes: Array) -> Array:
    """(n, 5) left, bottom, right, top and highest nearness of (n, 2, 3) world-space boxes."""
    return _project(view, corners(boxes))[:, :5]


def may_hide(
    view: View, styles: Mapping[int, Style], subjects: Sequence[Part], boxes: Array
) -> Array:
    """Which of the (n, 2, 3) world-space boxes could hide a subject or its outline."""
    return may_hide_placed(place_groups(Shot(view, styles, subjects)), boxes)


def may_hide_placed(placements: Sequence[Placement], boxes: Array) -> Array:
    regions, farthest = [], []
    for each in placements:
        view = each.shot.view  # Its far plane may have moved.
        region = each.extent.overlap(view.rect.grown(each.metrics.margin))
        if each.metrics.style.needs_occluders and not region.is_empty:
            regions.append(region)
            farthest.append(each.farthest)
    if not regions:
        return np.zeros(len(boxes), bool)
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


def _occluders(
    shot: Shot, placements: Sequence[Placement], regions: Sequence[Rect]
) -> list[list[Shape]]:
    opaque = shot.cast.opaque
    if all(each.key in opaque.shared_groups for each in placements):
        return [[] for _ in placements]
    nearby = shapes_within(shot.view, opaque, regions, [each.farthest for each in placements])
    return [
        [shape for shape in shapes if key not in shape.groups and key not in shape.ignored_by]
        if each.metrics.style.needs_occluders
        else []
        for each, shapes in zip(placements, nearby, strict=True)
        for key in [each.key]
    ]


def shapes_within(
    view: View, cast: Cast, rects: Sequence[Rect], farthest: Sequence[float]
) -> list[list[Shape]]:
    """For each rectangle, the shapes that reach into it before that nearness."""
    found: list[list[Shape]] = [
        [rendered for rendered in cast.rendered_masks if not rendered.rect.overlap(rect).is_empty]
        for rect in rects
    ]
    if cast.parts:
        inside = _boxes_within_each(view, cast.boxes, rects, farthest)
        for each, row in zip(found, inside.tolist(), strict=True):
            each += itertools.compress(cast.parts, row)
    return found


def _hull_bounds(view: View, cast: Cast) -> dict[Shape, Bounds]:
    parts, hulls = cast.hulls
    if len(parts) > FEW_PARTS:
        rows = _project(view, hulls[:, :3].transpose(0, 2, 1)).tolist()
        return dict(zip(parts, rows, strict=True))
    # The same without most of numpy's calls, which are slow to start after Blender's own redraw.
    bounds: dict[Shape, Bounds] = dict.fromkeys(parts, NOWHERE)
    with np.errstate(all="ignore"):
        rasters = (view.world_to_raster @ hulls).tolist()
    for part, (x, y, near, w) in zip(parts, rasters, strict=True):
        if all(map(ge, w, near)):
            x, y, near = (sorted(map(truediv, each, w)) for each in (x, y, near))
            found = x[0], y[0], x[-1], y[-1], near[-1], near[0]
            is_in_range = min(found) > -FAR_AWAY and max(found) < FAR_AWAY
            bounds[part] = found if is_in_range else np.clip(found, -FAR_AWAY, FAR_AWAY).tolist()
        elif any(map(ge, w, near)):
            bounds[part] = EVERYWHERE
    return bounds


def exact_bounds(view: View, shape: Shape) -> Bounds:
    if isinstance(shape, RenderedMask):
        return tuple(map(float, shape.bounds or NOWHERE))
    if not shape.triangle_count:
        return NOWHERE
    if len(shape.matrices) == 1 and len(shape.mesh.positions) <= MAX_EXACT_VERTICES:
        return tuple(
            _project(view, shape.mesh.finite_positions[None], shape.matrices[0])[0].tolist()
        )
    copies = _project(view, corners(shape.boxes))
    return _around([copies.min(axis=0).tolist(), copies.max(axis=0).tolist()])


def _around(bounds: Sequence[Bounds]) -> Bounds:
    if len(bounds) == 1:
        return bounds[0]
    left, bottom, right, top, nearest, farthest = zip(NOWHERE, *bounds, strict=True)
    return min(left), min(bottom), max(right), max(top), max(nearest), min(farthest)


def _project(view: View, points: Array, matrix: Array | None = None) -> Array:
    """(n, 6) `Bounds` of n sets of points."""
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
