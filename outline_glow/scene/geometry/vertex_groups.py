"""Which vertices of an evaluated mesh are in a vertex group."""

from typing import Any

import bmesh
import numpy as np

from ...effect.arrays import Array
from ...host import attributes

ROUNDING = 1e-3


def group_vertices(obj: Any, data: Any, name: str) -> Array:
    """A boolean for each vertex of `data`, which the evaluated `obj` draws."""
    group, count = obj.vertex_groups.get(name), len(data.vertices)
    weights = read_weights(data, group.index) if group else np.zeros(count)
    if not weights.any():  # Geometry Nodes can turn a vertex group into an attribute.
        weights = attributes.numbers(data, name, count, 0.0)
    original = obj.original
    if original.type != "MESH" or count == len(original.data.vertices):
        return weights > 0
    return weights >= least_weight(original, name)


def least_weight(original: Any, name: str) -> float:
    """Subdividing spreads fainter weights than were ever given over the faces around a group."""
    group = original.vertex_groups.get(name) if original.type == "MESH" else None
    if group is None:
        return ROUNDING
    given = read_weights(original.data, group.index)
    return float(given[given > 0].min(initial=1.0)) * (1 - ROUNDING)


def read_weights(data: Any, index: int) -> Array:
    # Blender has no array of weights, and a BMesh gives them sooner than a mesh does.
    mesh: Any = bmesh.new()
    try:
        mesh.from_mesh(data, face_normals=False, vertex_normals=False)
        if (layer := mesh.verts.layers.deform.active) is None:
            return np.zeros(len(mesh.verts))
        return np.array([vertex[layer].get(index, 0.0) for vertex in mesh.verts])
    finally:
        mesh.free()
