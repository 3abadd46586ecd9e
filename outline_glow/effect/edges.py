"""A mesh's edges, each with the faces beside it. Inner lines are drawn along some of them."""

import weakref
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .cut_edges import cut_edges
from .geometry import DIAGONAL_SHIFT, MATERIAL_SHIFT, Mesh

# Bits of `Edges.kinds`.
MARKED, MATERIAL_BORDER, OPEN, DIAGONAL = 1, 2, 4, 8

# As a share of their coordinates: vertices this close are one, and a triangle this thin is none.
PRECISION = 2.0**-20
MIXERS = np.array([0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x165667B19E3779F9])


@dataclass(frozen=True, eq=False)
class Edges:
    corners: Array  # (n, 4) points: both ends, then the third corner of the triangle on each side
    kinds: Array  # (n,); an `OPEN` edge has its one triangle twice


@dataclass(frozen=True)
class _Topology:
    edges: Edges
    marks: Array
    welded: Array  # for each vertex, the one that stands for it
    slivers: Array  # the triangles that were left out


_by_mesh: "weakref.WeakKeyDictionary[Mesh, tuple[Array, Edges]]" = weakref.WeakKeyDictionary()
_by_triangles: dict[int, _Topology] = {}


def edges_of(mesh: Mesh) -> tuple[Array, Edges]:
    """Points, and the edges between them. A deforming mesh keeps the same `Edges`."""
    if mesh not in _by_mesh:
        with np.errstate(all="ignore"):
            points, edges = mesh.positions, _topology(mesh).edges
            if mesh.stencil:
                cuts = cut_edges(mesh)
                corners = len(points) + np.arange(3 * len(cuts)).reshape(-1, 3)[:, (0, 1, 2, 2)]
                kinds = np.concatenate([edges.kinds, np.full(len(cuts), OPEN)])
                edges = Edges(np.concatenate([edges.corners, corners]), kinds)
                points = np.concatenate([points, cuts.reshape(-1, 3)], dtype=np.float32)
        _by_mesh[mesh] = points, edges
    return _by_mesh[mesh]


def _topology(mesh: Mesh) -> _Topology:
    assert mesh.marks is not None
    key, positions = id(mesh.triangles), mesh.positions
    if known := _by_triangles.get(key):
        seams = np.flatnonzero(known.welded != np.arange(len(known.welded)))
        if (
            len(known.welded) == len(positions)
            and np.array_equal(known.marks, mesh.marks)
            and np.array_equal(_places(positions[seams]), _places(positions[known.welded[seams]]))
            and _is_sliver(positions, known.slivers).all()
        ):
            return known
    else:
        weakref.finalize(mesh.triangles, _by_triangles.pop, key)
    # Text, cut-outs and imported models have a vertex for each side of a seam.
    places = _places(positions)
    if mesh.id_offsets is not None:  # Objects that were merged stay apart.
        places += mesh.id_offsets.astype(np.int64) << 9
    _, first, inverse = np.unique(places, return_index=True, return_inverse=True)
    welded = first[inverse]
    is_sliver = _is_sliver(positions, welded[mesh.triangles])
    edges = _pair(welded[mesh.triangles[~is_sliver]], mesh.marks[~is_sliver])
    _by_triangles[key] = _Topology(edges, mesh.marks, welded, welded[mesh.triangles[is_sliver]])
    return _by_triangles[key]


def _magnitudes(points: Array) -> Array:
    x, y, z = np.abs(points.T)
    return np.maximum(np.maximum(x, y), z)


def _places(points: Array) -> Array:
    """A hash that is equal for points that differ only by rounding."""
    # The odd factor keeps round coordinates away from the steps between exponents.
    exponents = np.frexp(_magnitudes(points) * 1.3137)[1]
    cells = np.rint(np.ldexp(points, -exponents[:, None]) / PRECISION).astype(np.int64)
    return cells @ MIXERS + exponents


def _is_sliver(positions: Array, triangles: Array) -> Array:
    """Such a triangle's normal is noise."""
    a, b, c = (positions[corner].astype(np.float64) for corner in triangles.T)
    first, second = b - a, c - a
    area, *sides = (np.einsum("ij,ij->i", v, v) for v in (np.cross(first, second), first, second))
    longest = np.maximum(*sides)
    return ~(area > longest * (_magnitudes(a) ** 2 + longest) * PRECISION**2)


def _pair(triangles: Array, marks: Array) -> Edges:
    """Sorting brings the triangles of each edge together."""
    start, end, wing = (np.roll(triangles, -step, axis=1).ravel() for step in range(3))
    keys = np.minimum(start, end) << 32 | np.maximum(start, end)
    order = np.argsort(keys)
    is_shared = np.diff(keys[order]) == 0
    if (is_shared[1:] & is_shared[:-1] | is_shared[1:] & (np.diff(wing[order])[1:] == 0)).any():
        # A face that is there twice, as for two sides of a leaf, is no fold.
        order = np.lexsort((wing, keys))
        order = order[(np.diff(keys[order], prepend=-1) | np.diff(wing[order], prepend=-1)) != 0]
        is_shared = np.diff(keys[order]) == 0
    is_alone = ~(np.append(is_shared, False) | np.append(False, is_shared))[: len(order)]
    left = np.concatenate([order[:-1][is_shared], order[is_alone]])
    right = np.concatenate([order[1:][is_shared], order[is_alone]])

    (left_marks, left_side), (right_marks, right_side) = (
        (marks[half // 3], half % 3) for half in (left, right)
    )
    bits = left_marks >> left_side | right_marks >> right_side
    kinds = (bits & 1) * MARKED | (bits >> DIAGONAL_SHIFT & 1) * DIAGONAL | (left == right) * OPEN
    kinds |= (left_marks >> MATERIAL_SHIFT != right_marks >> MATERIAL_SHIFT) * MATERIAL_BORDER
    return Edges(np.column_stack([start[left], end[left], wing[left], wing[right]]), kinds)
