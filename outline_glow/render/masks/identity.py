"""Tells which copy of which object each pixel of a rendered mask shows."""

import struct
from collections.abc import Sequence

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Part
from ...effect.layout import screen_boxes
from ...effect.rect import Rect
from ...effect.view import View

WORD = 0xFFFFFFFF


def cryptomatte_hash(name: str) -> int:
    """The bits that a Cryptomatte pass holds for a name: its MurmurHash3, made a normal float."""

    def rotated(value: int, bits: int) -> int:
        return (value << bits | value >> 32 - bits) & WORD

    data, state = name.encode(), 0
    for index, (block,) in enumerate(struct.iter_unpack("<I", data + bytes(-len(data) % 4))):
        state ^= rotated(block * 0xCC9E2D51 & WORD, 15) * 0x1B873593 & WORD
        if index < len(data) // 4:
            state = rotated(state, 13) * 5 + 0xE6546B64 & WORD
    state ^= len(data)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * factor & WORD
    exponent = min(max(state >> 23 & 255, 1), 254)
    return state & 0x807FFFFF | exponent << 23


def ids_by_name(hashes: Array, id_hashes: Array, candidates: Array) -> Array:
    """For each pixel the first candidate with its hash, or 0."""
    known, first = np.unique(id_hashes[candidates], return_index=True)
    found = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    return np.where(known[found] == hashes, candidates[first][found], 0).astype(np.int32)


def ids_by_place(
    view: View, parts: Sequence[Part], nearness: Array, hashes: Array, id_hashes: Array
) -> Array:
    """For each pixel the copy whose own box is closest to what the pixel shows, or 0.

    Instances share their source's name, and volumes and Workbench have no Cryptomatte at all.
    """
    ids, best = np.zeros(nearness.shape, np.int32), np.full(nearness.shape, np.inf, np.float32)
    rect = Rect(0, 0, *nearness.shape[::-1])
    to_world = np.linalg.inv(view.world_to_raster)
    for part in parts:
        bounds = screen_boxes(view, part.boxes)
        corners = np.hstack([np.floor(bounds[:, :2]) - 1, np.ceil(bounds[:, 2:4]) + 1])
        shows = ((corners[:, :2] < rect[2:]) & (corners[:, 2:] > rect[:2])).all(axis=1)
        for row in np.flatnonzero(shows):
            area, copy_id = Rect(*corners[row].astype(int)).overlap(rect), part.ids[row]
            window = area.within(rect)
            y, x = np.nonzero((hashes[window] == 0) | (hashes[window] == id_hashes[copy_id]))
            depth = nearness[window][y, x]
            raster = np.array([x + area.left + 0.5, y + area.bottom + 0.5, depth, np.ones(len(x))])
            with np.errstate(all="ignore"):
                world = to_world @ raster
                distance = box_distance(part.mesh.box, part.matrices[row], world[:3] / world[3])
            # With no depth to go by, the nearest copy wins.
            distance = np.where(depth > 0, distance, 1 - bounds[row, 4])
            wins = distance < best[window][y, x]
            best[window][y[wins], x[wins]] = distance[wins]
            ids[window][y[wins], x[wins]] = copy_id
    return ids


def box_distance(box: Array, matrix: Array, points: Array) -> Array:
    """From a transformed box to (3, n) points; slightly less for points near its centre."""
    linear, offsets = matrix[:3, :3], points - matrix[:3, 3:]
    local = np.linalg.pinv(linear) @ offsets
    outside = offsets - linear @ local.clip(box[0, :, None], box[1, :, None])
    from_centre = offsets - linear @ box.mean(axis=0)[:, None]
    return np.linalg.norm(outside, axis=0) + 1e-3 * np.linalg.norm(from_centre, axis=0)
