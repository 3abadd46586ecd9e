"""Stencils, looked up closely only near their edges."""

import weakref
from typing import NamedTuple

import numpy as np

from ..arrays import Array, differs_from_neighbour
from ..geometry import Stencil

MAX_TABLE_SIDE = 512
SOLID, UNSURE = 1, 2


class _Tables(NamedTuple):
    kinds: Array  # of each texel: clear, `SOLID`, or from `UNSURE` up beside an edge or the border
    sums: Array  # over the blocks of texels that hold an edge
    block: int  # their side


_known: weakref.WeakKeyDictionary[Stencil, _Tables] = weakref.WeakKeyDictionary()


def is_solid(stencil: Stencil, places: Array) -> Array:
    """`Stencil.is_solid` of (2, n) UVs."""
    kinds = _tables(stencil).kinds
    column, row = (
        (_folded(stencil, place) * size).clip(0, size - 1).astype(np.int32)
        for place, size in zip(places, kinds.shape[::-1], strict=True)
    )
    found = kinds.take(row * kinds.shape[1] + column, mode="clip")
    solid, unsure = found == SOLID, np.flatnonzero(found >= UNSURE)
    solid[unsure] = stencil.is_solid(*places.take(unsure, axis=1))
    return solid


def may_cut(stencil: Stencil, places: Array, footprints: Array) -> Array:
    """Whether an edge lies within (2, n) `footprints` of these UVs."""
    (_, sums, block), ends = _tables(stencil), []
    is_unsure = np.zeros(places.shape[1], bool)
    for place, footprint, size in zip(places, footprints, stencil.alpha.shape[::-1], strict=True):
        place, reach = _folded(stencil, place), footprint + np.float32(1 / size)
        if stencil.extension == "REPEAT":
            is_unsure |= np.abs(place - 0.5) + reach > 0.5
        for side in (place - reach, place + reach):
            ends.append(np.maximum((side * size).clip(0, size - 1).astype(np.int32), 0) // block)
    left, right, bottom, top = ends
    bottom, top, right = bottom * sums.shape[1], (top + 1) * sums.shape[1], right + 1
    inner = sums.take(top + right) + sums.take(bottom + left)
    return is_unsure | (inner > sums.take(top + left) + sums.take(bottom + right))


def _folded(stencil: Stencil, place: Array) -> Array:
    if stencil.extension == "MIRROR":
        return np.abs(place - 2 * np.round(place / 2))
    return place - np.floor(place) if stencil.extension == "REPEAT" else place


def _tables(stencil: Stencil) -> _Tables:
    if stencil in _known:
        return _known[stencil]
    is_solid = stencil.alpha > stencil.cutoff
    is_edge = differs_from_neighbour(is_solid)
    is_unsure = np.ones_like(is_edge)
    is_unsure[1:-1, 1:-1] = (is_edge[:-2] | is_edge[1:-1] | is_edge[2:])[:, 1:-1]
    if stencil.extension == "CLIP":
        is_edge[[0, -1]] |= is_solid[[0, -1]]
        is_edge[:, [0, -1]] |= is_solid[:, [0, -1]]
    block = -(-max(is_edge.shape) // MAX_TABLE_SIDE)
    for _ in range(2):
        padded = np.pad(is_edge, ((0, -len(is_edge) % block), (0, 0)))
        is_edge = padded.reshape(-1, block, padded.shape[1]).max(axis=1).T
    sums = np.pad(is_edge, (1, 0)).cumsum(axis=0, dtype=np.int32).cumsum(1, np.int32)
    _known[stencil] = _Tables(is_unsure * np.uint8(UNSURE) + is_solid, sums, block)
    return _known[stencil]
