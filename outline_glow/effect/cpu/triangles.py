"""Parts as triangles on screen, clipped at the near plane."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..geometry import Part, Stencil
from ..layout import boxes_within, screen_boxes
from ..rect import Rect
from ..view import View
from .cells import pixel_boxes
from .solids import outer_side

BATCH_TRIANGLES = 32_000
# GPUs round corners to this grid, and give a sample right on an edge to one side of it.
SUBPIXELS = 256
TIE_BREAK = np.array([[2.0**-17], [2.0**-20]])

# Which of some boxes of pixels, each with its highest nearness, are worth drawing.
Sieve = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Triangles:
    # (k, vertices): x and y, in pixels from the region's corner, then values that are linear on
    # screen: nearness, and with a stencil 1/w, u/w and v/w.
    vertices: Array
    vertex_ids: Array
    stencil: Stencil | None
    corners: Array  # (3, n) indices of vertices
    sides: Array  # (n,) 1 where the corners go anticlockwise, else -1
    boxes: Array  # (4, n) as from `pixel_boxes`
    nearest: Array
    farthest: Array

    def __len__(self) -> int:
        return len(self.sides)

    def where(self, chosen: Array) -> Triangles:
        if chosen.all():
            return self
        index = np.flatnonzero(chosen)
        columns = (column.take(index, axis=-1) for column in self.columns)
        return Triangles(self.vertices, self.vertex_ids, self.stencil, *columns)

    @property
    def columns(self) -> tuple[Array, ...]:
        return self.corners, self.sides, self.boxes, self.nearest, self.farthest


def joined(batches: Iterable[Triangles]) -> list[Triangles]:
    """Fewer and fuller batches, since each costs a few dozen calls in every pass."""
    bins: list[list[Triangles]] = []
    filled = 0
    for batch in batches:
        filled += len(batch)
        if not bins or filled > BATCH_TRIANGLES or batch.stencil is not bins[-1][0].stencil:
            bins.append([])
            filled = len(batch)
        bins[-1].append(batch)
    return [some[0] if len(some) == 1 else _concatenated(some) for some in bins]


def _concatenated(batches: Sequence[Triangles]) -> Triangles:
    rows = ((batch.vertices, batch.vertex_ids, *batch.columns) for batch in batches)
    vertices, ids, corners, *rest = (np.concatenate(c, axis=-1) for c in zip(*rows, strict=True))
    firsts = np.cumsum([0, *(len(batch.vertex_ids) for batch in batches[:-1])])
    corners += np.repeat(firsts, [len(batch) for batch in batches])
    return Triangles(vertices, ids, batches[0].stencil, corners, *rest)


def project(
    part: Part, view: View, region: Rect, sieve: Sieve | None = None
) -> Iterator[Triangles]:
    """The part's triangles that may touch `region`, in batches of a bounded size."""
    mesh = part.mesh
    if not part.triangle_count:
        return
    to_region = view.world_to_raster.copy()
    to_region[:2] -= np.outer(region[:2], to_region[3])
    copies = np.flatnonzero(boxes_within(view, part.boxes, region))
    if sieve:
        boxes = (screen_boxes(view, part.boxes[copies]) - (*region[:2] * 2, 0)).T
        copies = copies[sieve(pixel_boxes(boxes[:4], region), boxes[4]) | np.isnan(boxes[4])]
    if not len(copies):
        return
    corners = np.ascontiguousarray(mesh.triangles.T, np.intp)
    count = len(mesh.positions)
    points = np.ones((4, count))
    points[:3] = mesh.positions.T
    shown_sides = _shown_sides(part, copies, view)
    per_batch = max(BATCH_TRIANGLES // max(len(mesh.triangles), count), 1)
    for first in range(0, len(copies), per_batch):
        batch = copies[first : first + per_batch]
        matrices = np.ascontiguousarray((to_region @ part.matrices[batch]).transpose(1, 0, 2))
        vertices = (matrices @ points).reshape(4, -1)
        if mesh.stencil is not None and mesh.uvs is not None:
            vertices = np.vstack([vertices, np.tile(mesh.uvs.T, len(batch))])
        labels = np.array([part.ids[batch], shown_sides[first : first + per_batch]], np.int32)
        if not mesh.backface_culling:  # The near plane cuts a solid open.
            labels[1] *= ~(vertices[2] > vertices[3]).reshape(-1, count).any(axis=1)
        labels = np.repeat(labels, count, axis=1)
        if mesh.id_offsets is not None:
            labels[0] += np.tile(mesh.id_offsets.astype(np.int32), len(batch))
        index = corners
        if len(batch) > 1:
            index = (corners[:, None] + np.arange(len(batch))[:, None] * count).reshape(3, -1)
        yield from _on_screen(*_before_camera(vertices, labels, index), region, part, sieve)


def _shown_sides(part: Part, copies: Array, view: View) -> Array:
    """For each copy, the only one of `Triangles.sides` that can show; 0 for both."""
    mesh = part.mesh
    side = 1 if mesh.backface_culling else outer_side(mesh) * np.linalg.det(view.world_to_raster)
    if not side:
        return np.zeros(len(copies))
    volumes = np.linalg.det(part.matrices[copies, :3, :3].astype(np.float64)) * side
    return (volumes >= 0) * 2 - 1 if mesh.backface_culling else np.sign(np.nan_to_num(volumes))


def _before_camera(vertices: Array, labels: Array, index: Array) -> tuple[Array, Array, Array]:
    is_behind = vertices[2] > vertices[3]
    if not is_behind.any():
        return vertices, labels, index
    a, b, c = is_behind.take(index)
    cut = index.compress((a | b | c) & ~(a & b & c), axis=1)
    clipped, sources = _clip_near(vertices[:, cut])
    new_index = len(is_behind) + np.arange(3 * len(sources)).reshape(3, -1)
    return (
        np.hstack([vertices, clipped.reshape(len(vertices), -1)]),
        np.hstack([labels, np.tile(labels[:, cut[0, sources]], 3)]),
        np.hstack([index.compress(~(a | b | c), axis=1), new_index]),
    )


def _on_screen(
    vertices: Array, labels: Array, index: Array, region: Rect, part: Part, sieve: Sieve | None
) -> Iterator[Triangles]:
    """`labels` has each vertex's id, and the side that shows."""
    inverse_w = 1 / vertices[3]
    vertices *= inverse_w
    vertices[3] = inverse_w
    places = vertices[:2]
    places *= SUBPIXELS
    np.rint(places, out=places)
    places *= 1 / SUBPIXELS
    rough = vertices[:3].astype(np.float32)  # exact anywhere near the region
    places -= TIE_BREAK
    stencil = part.mesh.stencil if len(vertices) > 4 else None
    vertices, (ids, shown_sides) = vertices if stencil else vertices[:3], labels
    for first in range(0, index.shape[1], BATCH_TRIANGLES):
        corners = index[:, first : first + BATCH_TRIANGLES]
        points = rough.take(corners, axis=1)
        (x1, x2), (y1, y2) = (points[:2, 1:] - points[:2, :1]).astype(np.float64)
        area = x1 * y2 - x2 * y1
        sides = (area > 0).view(np.int8) - (area < 0).view(np.int8)
        low, high = points.min(axis=1), points.max(axis=1)
        boxes = pixel_boxes([*low[:2], *high[:2]], region)
        kept = (high >= 0).all(axis=0) & (low[0] < region.width) & (low[1] < region.height)
        kept &= (sides != 0) & np.isfinite(area) & (sides != -shown_sides.take(corners[0]))
        found = Triangles(vertices, ids, stencil, corners, sides, boxes, high[2], low[2]).where(
            kept
        )
        if sieve:
            found = found.where(sieve(found.boxes, found.nearest))
        if len(found):
            yield _without_spare_vertices(found)


def _without_spare_vertices(triangles: Triangles) -> Triangles:
    count = len(triangles.vertex_ids)
    if count <= 2 * len(triangles):
        return triangles
    is_used, renumbered = np.zeros(count, bool), np.empty(count, np.intp)
    is_used[triangles.corners] = True
    used = np.flatnonzero(is_used)
    renumbered[used] = np.arange(len(used))
    return replace(
        triangles,
        vertices=triangles.vertices.take(used, axis=1),
        vertex_ids=triangles.vertex_ids.take(used),
        corners=renumbered.take(triangles.corners),
    )


def _clip_near(corners: Array) -> tuple[Array, Array]:
    """Cut (k, 3, n) triangles that cross the near plane; also says which each piece came from."""
    inside = corners[3] >= corners[2]
    one_inside = inside.sum(axis=0) == 1
    # Turn each triangle so that the corner alone on its side comes first.
    order = ((inside == one_inside).argmax(axis=0) + np.arange(3)[:, None]) % 3
    a, b, c = np.take_along_axis(corners, order[None], axis=1).transpose(1, 0, 2)

    def crossing(start: Array, end: Array) -> Array:
        before, after = start[3] - start[2], end[3] - end[2]
        return (start * after - end * before) / (after - before)

    ab, ac = crossing(a, b), crossing(a, c)
    pieces = [((a, ab, ac), one_inside), ((ab, b, c), ~one_inside), ((ab, c, ac), ~one_inside)]
    triangles = [np.stack(piece, axis=1)[..., used] for piece, used in pieces]
    sources = [np.flatnonzero(used) for _, used in pieces]
    return np.concatenate(triangles, axis=-1), np.concatenate(sources)
