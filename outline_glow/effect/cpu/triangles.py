"""Parts as triangles on screen, clipped at the near plane."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..geometry import Part, Stencil
from ..layout import boxes_within, screen_boxes
from ..rect import Rect
from ..view import View
from .cells import Boxes

BATCH_TRIANGLES = 80_000
# GPUs round corners to this grid, and give a sample right on an edge to one side of it.
SUBPIXELS = 256
TIE_BREAK = np.array([[2.0**-17], [2.0**-20]])
LOW, HIGH = np.array([0, 1, 0]), np.array([1, 2, 2])  # the corners at the ends of each edge

# Which of some boxes on screen, each with its highest nearness, are worth drawing.
Sieve = Callable[[Boxes, Array], Array]


@dataclass(frozen=True)
class Triangles:
    """Corners in order of rising y, in pixels from the region's corner."""

    x: Array  # (3, n)
    y: Array  # (3, n)
    values: Array  # (k, 3, n), each linear on screen: nearness; with a stencil also u/w, v/w, 1/w
    area: Array  # (n,) doubled; positive when the middle corner is right of the long edge
    ids: Array
    stencil: Stencil | None

    def where(self, chosen: Array) -> Triangles:
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def take(self, index: Array) -> Triangles:
        x, y, values, area, ids = (array.take(index, axis=-1) for array in self.arrays)
        return Triangles(x, y, values, area, ids, self.stencil)

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.x, self.y, self.values, self.area, self.ids

    @cached_property
    def boxes(self) -> Boxes:
        return self.x.min(axis=0), self.y[0], self.x.max(axis=0), self.y[2]

    @cached_property
    def nearest(self) -> Array:
        return self.values[0].max(axis=0).astype(np.float32)

    @property
    def turns(self) -> Array:
        """(3, n): 1 where the triangle begins to the right of an edge, -1 where it ends."""
        return np.sign(self.area).astype(np.int8) * np.array([[-1], [-1], [1]], np.int8)


def joined(batches: Iterable[Triangles]) -> list[Triangles]:
    """Fewer and fuller batches, since each costs a few dozen calls in every pass."""
    bins: list[list[Triangles]] = []
    filled = 0
    for batch in batches:
        filled += len(batch.ids)
        if not bins or filled > BATCH_TRIANGLES or batch.stencil is not bins[-1][0].stencil:
            bins.append([])
            filled = len(batch.ids)
        bins[-1].append(batch)
    return [some[0] if len(some) == 1 else _concatenated(some) for some in bins]


def _concatenated(batches: Sequence[Triangles]) -> Triangles:
    columns = zip(*(batch.arrays for batch in batches), strict=True)
    x, y, values, area, ids = (np.concatenate(column, axis=-1) for column in columns)
    return Triangles(x, y, values, area, ids, batches[0].stencil)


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
        *boxes, nearness = (screen_boxes(view, part.boxes[copies]) - (*region[:2] * 2, 0)).T
        copies = copies[sieve(boxes, nearness) | np.isnan(nearness)]
    if not len(copies):
        return
    corners = np.ascontiguousarray(mesh.triangles.T, np.intp)
    count = len(mesh.positions)
    per_batch = max(BATCH_TRIANGLES // max(len(mesh.triangles), count), 1)
    for first in range(0, len(copies), per_batch):
        batch = copies[first : first + per_batch]
        matrices = to_region @ part.matrices[batch]
        vertices = (matrices[..., :3] @ mesh.positions.T + matrices[..., 3:]).transpose(1, 0, 2)
        vertices = vertices.reshape(4, -1)
        if mesh.stencil is not None and mesh.uvs is not None:
            vertices = np.vstack([vertices, np.tile(mesh.uvs.T, len(batch))])
        ids = np.repeat(part.ids[batch].astype(np.int32), count)
        if mesh.id_offsets is not None:
            ids += np.tile(mesh.id_offsets.astype(np.int32), len(batch))
        index = (corners[:, None] + np.arange(len(batch))[:, None] * count).reshape(3, -1)
        if mesh.backface_culling:
            mirrored = np.linalg.det(part.matrices[batch, :3, :3]) < 0
            index = np.where(np.repeat(mirrored, corners.shape[1]), index[::-1], index)
        yield from _on_screen(vertices, ids, index, region, part, sieve)


def _on_screen(
    vertices: Array, ids: Array, index: Array, region: Rect, part: Part, sieve: Sieve | None
) -> Iterator[Triangles]:
    x, y, nearness, w = vertices[:4]
    sides = (nearness > w, x < 0, x > w * region.width, y < 0, y > w * region.height, nearness < 0)
    codes = np.zeros(len(w), np.uint8)
    for bit, outside in enumerate(sides):
        codes |= outside.view(np.uint8) << bit
    a, b, c = codes[index]
    kept = a & b & c == 0
    crossing = kept & ((a | b | c) & 1 != 0)
    if crossing.any():
        cut = index[:, crossing]
        clipped, sources = _clip_near(vertices[:, cut])
        new_index = len(w) + np.arange(3 * len(sources)).reshape(3, -1)
        vertices = np.hstack([vertices, clipped.reshape(len(vertices), -1)])
        ids = np.concatenate([ids, np.tile(ids[cut[0, sources]], 3)])
        index = np.hstack([index[:, kept & ~crossing], new_index])
    elif not kept.all():
        index = index.compress(kept, axis=1)

    inverse_w = 1 / vertices[3]
    screen = vertices * inverse_w
    screen[3] = inverse_w
    screen[:2] = np.rint(screen[:2] * SUBPIXELS) / SUBPIXELS - TIE_BREAK
    rows = [2, 4, 5, 3] if len(screen) > 4 else [2]
    for first in range(0, index.shape[1], BATCH_TRIANGLES):
        batch = index[:, first : first + BATCH_TRIANGLES]
        x, y = screen[0][batch], screen[1][batch]
        if sieve:
            boxes = x.min(axis=0), y.min(axis=0), x.max(axis=0), y.max(axis=0)
            kept = np.flatnonzero(sieve(boxes, screen[2][batch].max(axis=0)))
            batch, x, y = (each.take(kept, axis=1) for each in (batch, x, y))
        (x0, x1, x2), (y0, y1, y2) = x, y
        area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
        drawn = ((area if part.mesh.backface_culling else np.abs(area)) > 0) & np.isfinite(area)
        ordered = np.empty_like(batch)
        ranks = [(y0 > y1).view(np.int8) + (y0 > y2), (y1 >= y0).view(np.int8) + (y1 > y2)]
        for rank in range(3):
            last_two = np.where(ranks[1] == rank, batch[1], batch[2])
            ordered[rank] = np.where(ranks[0] == rank, batch[0], last_two)
        area[(ranks[1] - ranks[0]) % 3 != 1] *= -1
        if not drawn.all():
            ordered, area = ordered.compress(drawn, axis=1), area[drawn]
        if len(area):
            values = screen[rows].take(ordered, axis=1)
            stencil = part.mesh.stencil if len(rows) > 1 else None
            x, y = screen[0][ordered], screen[1][ordered]
            yield Triangles(x, y, values, area, ids[ordered[0]], stencil)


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
