"""Triangles for things that Blender keeps as centres and radii, or as a box."""

from functools import cache

import numpy as np

from ...effect.arrays import Array, expand
from ...effect.geometry import Mesh

# Round things get as many sides as keeps them under about this many triangles.
TRIANGLE_BUDGET = 400_000
BOX_CORNERS = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)])
BOX_QUADS = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)], np.int32
)


def split_quads(quads: Array) -> Array:
    return quads.reshape(-1, 4)[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3)


def box_mesh(box: Array) -> Mesh:
    return Mesh(box[BOX_CORNERS, (0, 1, 2)].astype(np.float32), split_quads(BOX_QUADS))


def unit(vectors: Array) -> Array:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-20)[:, None]


def tubes(points: Array, radii: Array, counts: Array, sides: int = 0) -> Mesh:
    """A tube along each run of `counts[i]` points."""
    sides = sides or int(np.clip(TRIANGLE_BUDGET // (2 * len(points) + 1), 3, 16))
    is_last = np.zeros(len(points), bool)
    is_last[np.cumsum(counts[counts > 0]) - 1] = True
    starts = np.flatnonzero(~is_last).astype(np.int32)
    with np.errstate(invalid="ignore", over="ignore"):
        steps = unit(points[starts + 1] - points[starts])
        tangents = np.zeros_like(points)
        tangents[starts] = steps
        tangents[starts + 1] += steps
        # Where a strand runs along this odd direction its rings twist, so few ever should.
        across = unit(np.cross(tangents, np.array((0.36, 0.8, 0.48), np.float32)))
        frames = np.stack([across, np.cross(unit(tangents), across)], axis=1)
        angles = np.arange(sides, dtype=np.float32) * np.float32(2 * np.pi / sides)
        # Seen from all sides, this polygon is on average as wide as the unit circle.
        circle = np.stack([np.cos(angles), np.sin(angles)], axis=1) / float(np.sinc(1 / sides))
        rings = circle @ (frames * radii[:, None, None]) + points[:, None]
    this, following = np.arange(sides, dtype=np.int32), np.arange(1, sides + 1) % sides
    band = split_quads(np.stack([this, following, following + sides, this + sides], axis=1))
    triangles = (starts * sides)[:, None, None] + band.astype(np.int32)
    return Mesh(rings.reshape(-1, 3).astype(np.float32, copy=False), triangles.reshape(-1, 3))


@cache
def unit_sphere(rows: int) -> Mesh:
    angles = np.linspace(0, np.pi, rows + 1, dtype=np.float32)
    axis = np.outer(np.cos(angles), np.array((0, 0, 1), np.float32))
    radii = np.sin(angles).clip(0)  # exactly 0 at the poles, so that it is closed
    return tubes(axis, radii, np.array([rows + 1]), 2 * rows)


def spheres(centres: Array, radii: Array) -> tuple[Mesh, Array]:
    """One sphere, and the matrix of each copy."""
    rows = int(np.clip(np.sqrt(TRIANGLE_BUDGET / (4 * len(centres) + 1)), 2, 24))
    matrices = np.zeros((len(centres), 4, 4), np.float32)
    matrices[:, (0, 1, 2), (0, 1, 2)] = radii[:, None]
    matrices[:, :3, 3] = centres
    matrices[:, 3, 3] = 1
    return unit_sphere(rows), matrices


def closed(values: Array, counts: Array, is_cyclic: Array) -> tuple[Array, Array]:
    """The runs with the first point of each cyclic one repeated at its end."""
    firsts, longer = np.cumsum(counts) - counts, counts + (is_cyclic & (counts > 0))
    run, places = expand(0, longer)
    return values[places % counts[run] + firsts[run]], longer


def smoothed(values: Array, counts: Array) -> tuple[Array, Array]:
    """More points on the Catmull-Rom spline through each run, as far as the budget allows."""
    steps = int(np.clip(TRIANGLE_BUDGET // (8 * len(values) + 1), 1, 8))
    if steps == 1:
        return values, counts
    counts = counts[counts > 0]
    finer = (counts - 1) * steps + 1
    run, places = expand(0, finer)
    first = (np.cumsum(counts) - counts)[run]
    last = first + counts[run] - 1
    segment, step = np.divmod(places, steps)
    t = (step / steps).astype(np.float32)[:, None]
    a, b, c, d = (values[np.clip(first + segment + shift, first, last)] for shift in (-1, 0, 1, 2))
    with np.errstate(invalid="ignore", over="ignore"):
        curve = c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))
        return b + 0.5 * t * curve, finer
