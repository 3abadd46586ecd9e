"""Which vertices of an evaluated mesh are in a vertex group."""

from typing import Any

import bmesh
import numpy as np

from ...effect.arrays import Array
from ...host import attributes
from .. import render_cache

ROUNDING = 1e-3
# These give the same vertices the same weights on every frame.
STEADY_MODIFIERS = {
    "ARMATURE", "CLOTH", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK", "LATTICE", "MESH_DEFORM",
    "MIRROR", "MULTIRES", "SHRINKWRAP", "SIMPLE_DEFORM", "SMOOTH", "SOLIDIFY", "SUBSURF",
    "SURFACE_DEFORM", "WAVE", "WEIGHTED_NORMAL",
}  # fmt: skip


def group_vertices(depsgraph: Any, obj: Any, data: Any, name: str) -> Array:
    """A boolean for each vertex of `data`, which the evaluated `obj` draws.

    Weights are slow to read, so they are kept from frame to frame until the next edit.
    """
    original = obj.original
    is_steady = original.type == "MESH" and original.mode == "OBJECT"
    if not is_steady or any(each.type not in STEADY_MODIFIERS for each in obj.modifiers):
        return read_members(obj, data, name)
    key = (
        depsgraph.mode,
        original.session_uid,
        name,
        original.data.session_uid,
        len(data.vertices),
    )
    if (members := render_cache.vertex_groups.get(key)) is None:
        members = render_cache.vertex_groups[key] = read_members(obj, data, name)
    return members


def read_members(obj: Any, data: Any, name: str) -> Array:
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
