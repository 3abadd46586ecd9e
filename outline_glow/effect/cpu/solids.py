"""Finds the meshes whose back faces can never be the nearest, so that those need not be drawn."""

import weakref

import numpy as np

from ..arrays import scrambled
from ..geometry import Mesh

# Larger ones are seldom so simple, and may be all but out of view.
MOST_TRIANGLES = 10_000

_known: weakref.WeakKeyDictionary[Mesh, int] = weakref.WeakKeyDictionary()


def outer_side(mesh: Mesh) -> int:
    """1 if only its triangles' front sides can be seen from outside, -1 for the back; else 0."""
    if mesh.stencil or len(mesh.triangles) > MOST_TRIANGLES:
        return 0
    if mesh not in _known:
        _known[mesh] = _side_from_centre(mesh) if _is_closed(mesh) else 0
    return _known[mesh]


def _is_closed(mesh: Mesh) -> bool:
    """Whether each edge is there as often one way as the other. Split vertices count as one."""
    x, y, z = mesh.positions.T.astype(np.float64)
    starts = scrambled(x * 0.7548776662 + y * 0.5698402910 + z + 0.0)  # no negative zero
    a, b = starts.take(mesh.triangles), scrambled(starts).take(mesh.triangles)
    return bool((a * b[:, (1, 2, 0)]).sum() == (b * a[:, (1, 2, 0)]).sum())


def _side_from_centre(mesh: Mesh) -> int:
    """If all faces look away from one point, then no part of the mesh is inside out."""
    a, b, c = (mesh.positions - mesh.box.mean(axis=0)).take(mesh.triangles.T, axis=0)
    volumes = np.einsum("ij,ij->i", a, np.cross(b - a, c - a))
    return int(volumes.min() >= 0) - int(volumes.max() <= 0)
