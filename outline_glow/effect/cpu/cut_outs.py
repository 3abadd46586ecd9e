"""Finds the pixels that a stencil's edge may pass through. Only they need all their samples."""

import weakref

import numpy as np

from ..arrays import Array, differs_from_neighbour
from ..geometry import Stencil

MAX_TABLE_SIDE = 512

_tables: weakref.WeakKeyDictionary[Stencil, tuple[Array, int]] = weakref.WeakKeyDictionary()


def may_cut(stencil: Stencil, places: Array, footprints: Array) -> Array:
    """Whether an edge lies within (2, n) `footprints` of these UVs."""
    if stencil not in _tables:
        _tables[stencil] = _edge_sums(stencil)
    (sums, block), ends = _tables[stencil], []
    is_unsure = np.zeros(places.shape[1], bool)
    for place, footprint, size in zip(places, footprints, stencil.alpha.shape[::-1], strict=True):
        reach = footprint + np.float32(1 / size)
        if stencil.extension == "REPEAT":
            place = place - np.floor(place)
            is_unsure |= np.abs(place - 0.5) + reach > 0.5
        elif stencil.extension == "MIRROR":
            place = np.abs(place - 2 * np.round(place / 2))
        for side in (place - reach, place + reach):
            ends.append(np.fmin(np.fmax(side * size, 0), size - 1).astype(np.int32) // block)
    left, right, bottom, top = ends
    bottom, top, right = bottom * sums.shape[1], (top + 1) * sums.shape[1], right + 1
    inner = sums.take(top + right) + sums.take(bottom + left)
    return is_unsure | (inner > sums.take(top + left) + sums.take(bottom + right))


def _edge_sums(stencil: Stencil) -> tuple[Array, int]:
    """A table of sums over blocks of texels that hold an edge, and the side of a block."""
    is_solid = stencil.alpha > stencil.cutoff
    is_edge = differs_from_neighbour(is_solid)
    if stencil.extension == "CLIP":
        is_edge[[0, -1]] |= is_solid[[0, -1]]
        is_edge[:, [0, -1]] |= is_solid[:, [0, -1]]
    block = -(-max(is_edge.shape) // MAX_TABLE_SIDE)
    for _ in range(2):
        padded = np.pad(is_edge, ((0, -len(is_edge) % block), (0, 0)))
        is_edge = padded.reshape(-1, block, padded.shape[1]).max(axis=1).T
    return np.pad(is_edge, (1, 0)).cumsum(axis=0, dtype=np.int32).cumsum(1, np.int32), block
