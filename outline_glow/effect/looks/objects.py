"""Where each of a group's objects is in the picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, differs_from_neighbour
from ..geometry import Part, RenderedMask, Shape, corners
from ..view import View

# Bounds are taken from a sample of the vertices, or for a crowd from the corners of each box.
POINTS_PER_COPY = 4096
POINTS_PER_PART = 100_000
FEWEST_POINTS = 24
# What passes the camera has no bounds on screen. They stop at this many frames from the corner.
FURTHEST_FRAMES = 4


class Objects(NamedTuple):
    """Bounds in square pixels: along x, along y, and along one more direction."""

    ids: Array
    low: Array  # (objects, 3)
    high: Array

    @property
    def centres(self) -> Array:
        return (self.low + self.high) / 2

    @property
    def sizes(self) -> Array:
        return self.high - self.low


def find_objects(view: View, subjects: Sequence[Shape], direction: tuple[float, float]) -> Objects:
    axes = np.array([(1, 0), (0, 1), direction]) * view.pixel_aspect
    to_axes = np.concatenate([axes @ view.world_to_raster[:2], view.world_to_raster[3:]])
    found = [
        _of_part(shape, to_axes) if isinstance(shape, Part) else _of_picture(shape, axes)
        for shape in subjects
        if isinstance(shape, RenderedMask) or shape.triangle_count
    ]
    ids, low, high = found[0]
    if len(found) > 1 or len(ids) > 1:
        ids, low, high = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(ids, kind="stable")
        ids, low, high = _by_run(ids[order].astype(np.intp), low[order], high[order])
    limit, sides = FURTHEST_FRAMES * max(view.size), np.array([low, high])
    sides[np.isnan(sides)] = 0
    return Objects(ids.astype(np.intp), *np.minimum(np.maximum(sides, -limit), limit))


def _by_run(ids: Array, low: Array, high: Array) -> Objects:
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    return Objects(ids[starts], np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts))


@np.errstate(all="ignore")
def _of_part(part: Part, to_axes: Array) -> Objects:
    mesh, count = part.mesh, min(POINTS_PER_PART // len(part.matrices), POINTS_PER_COPY)
    if mesh.id_offsets is not None:
        points = mesh.positions
    elif count < FEWEST_POINTS:
        points = corners(mesh.box)
    else:
        # An odd step does not fall in with the rows of a grid.
        points = mesh.positions[:: len(mesh.positions) // count | 1]
    to_axes = to_axes @ part.matrices
    raster = to_axes[..., :3] @ points.T + to_axes[..., 3:]
    places = raster[:, :3] / np.maximum(raster[:, 3:], 1e-9)
    if mesh.id_offsets is not None:
        return _by_run(mesh.id_offsets + part.ids[0], places[0].T, places[0].T)
    return Objects(part.ids, np.fmin.reduce(places, axis=2), np.fmax.reduce(places, axis=2))


def _of_picture(mask: RenderedMask, axes: Array) -> Objects:
    covered = np.pad(mask.coverage > 0, 1)
    edges = differs_from_neighbour(covered * (np.pad(mask.ids, 1) + 1)) & covered
    rows, columns = np.nonzero(edges[1:-1, 1:-1])
    places = (np.column_stack([columns, rows]) + mask.origin + 0.5) @ axes.T
    return Objects(mask.ids[rows, columns], places, places)
