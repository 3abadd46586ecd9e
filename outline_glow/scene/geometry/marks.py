"""What inner lines need to know of a mesh beyond its triangles."""

from typing import Any

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import DIAGONAL_SHIFT, MATERIAL_SHIFT
from ...host import attributes


def triangle_marks(data: Any, triangles: Array, face_starts: Array, face_slots: Array) -> Array:
    """`Mesh.marks` for triangles that are given by their face corners."""
    face_ends = np.concatenate([face_starts[1:], [len(data.loops)]])
    following = np.arange(1, len(data.loops) + 1)
    following[face_ends - 1] = face_starts
    is_edge = following[triangles] == np.roll(triangles, -1, axis=1)
    bits = is_edge & marked_corners(data)[triangles] | ~is_edge << DIAGONAL_SHIFT
    slots = face_slots.repeat(face_ends - face_starts)[triangles[:, 0]]
    return (bits @ (1, 2, 4) | slots << MATERIAL_SHIFT).astype(np.int32)


def marked_corners(data: Any) -> Array:
    """Whether the edge that leaves each face corner is marked sharp or for Freestyle."""
    count = len(data.edges)
    if data.is_editmode:  # Its attributes are those of the mesh that is being edited.
        is_marked = attributes.read(data.edges, "use_edge_sharp", np.bool_)
    else:
        is_marked = attributes.numbers(data, "sharp_edge", count, False)
    if count and hasattr(data.edges[0], "use_freestyle_mark"):  # an attribute from 5.0
        is_marked |= attributes.read(data.edges, "use_freestyle_mark", np.bool_)
    else:
        is_marked |= attributes.numbers(data, "freestyle_edge", count, False) != 0
    if not is_marked.any():
        return np.zeros(len(data.loops), bool)
    return is_marked[attributes.read(data.loops, "edge_index", np.uintc)]
