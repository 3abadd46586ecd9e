"""Traces where a stencil cuts a mesh, so that the cut can be drawn like the mesh's own rim."""

import numpy as np

from .arrays import Array, expand
from .geometry import Mesh

MAX_STEPS = 128  # along a triangle's side
MAX_CELLS = 400_000  # in the triangles that differ in their UVs; ten times as many in all
BISECTIONS = 6


def cut_edges(mesh: Mesh) -> Array:
    """(n, 3, 3): both ends of each piece of the cut, and a point on its solid side."""
    assert mesh.stencil is not None and mesh.uvs is not None
    # The leaves of a tree share their UVs, and are traced once.
    rows = np.nan_to_num(mesh.uvs[mesh.triangles]).reshape(-1, 6)
    distinct, kinds = np.unique(rows, axis=0, return_inverse=True)
    uvs, kinds = distinct.reshape(-1, 3, 2), kinds.ravel()
    texels = (np.ptp(uvs, axis=1) * mesh.stencil.alpha.shape[::-1]).max()
    affordable = min(MAX_CELLS / len(uvs), 10 * MAX_CELLS / len(kinds)) ** 0.5
    nodes, cells = _grid(int(max(min(2 * texels, affordable, MAX_STEPS), 1)))

    is_solid = mesh.stencil.is_solid(*np.moveaxis(nodes @ uvs, -1, 0))[:, cells]
    kind, cell = np.nonzero(is_solid.any(axis=-1) & ~is_solid.all(axis=-1))
    is_solid = is_solid[kind, cell]
    # The cut crosses the two sides that meet at the corner which differs from the others.
    is_lone_solid = is_solid.sum(axis=1) == 1
    turns = ((is_solid == is_lone_solid[:, None]).argmax(axis=1)[:, None] + range(3)) % 3
    lone, *others = nodes[np.take_along_axis(cells[cell], turns, axis=1).T]
    near, far = np.array([lone, lone]), np.array(others)
    for _ in range(BISECTIONS):
        middle = (near + far) / 2
        is_near = mesh.stencil.is_solid(*np.einsum("snc,ncd->dsn", middle, uvs[kind]))
        is_near = (is_near == is_lone_solid)[..., None]
        near, far = np.where(is_near, middle, near), np.where(is_near, far, middle)
    weights = np.stack([*(near + far) / 2, np.where(is_lone_solid[:, None], lone, others[0])], 1)

    counts = np.bincount(kind, minlength=len(uvs))
    triangle, pieces = expand((np.cumsum(counts) - counts)[kinds], counts[kinds])
    return weights[pieces] @ mesh.positions[mesh.triangles][triangle]


def _grid(steps: int) -> tuple[Array, Array]:
    """Barycentric points over a triangle, and the small triangles between them."""
    i, j = np.nonzero(np.add.outer(range(steps + 1), range(steps + 1)) <= steps)
    index = np.full((steps + 1, steps + 1), -1)
    index[i, j] = range(len(i))
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[:-1, 1:], index[1:, 1:]
    cells = np.stack([a, b, c, d, c, b], axis=-1).reshape(-1, 3)
    nodes = np.column_stack([steps - i - j, i, j]).astype(np.float32) / steps
    return nodes, cells[(cells >= 0).all(axis=1)]
