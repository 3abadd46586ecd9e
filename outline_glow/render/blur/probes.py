"""A few thousand points that stand for the shapes when their motion on screen is measured."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Mesh, Part
from ...effect.layout import boxes_within, screen_boxes
from ...effect.rect import Rect
from ...effect.view import View
from .motion import Timeline, Track

MIN_PROBES_A_TRACK = 8
MIN_PROBES_A_COPY = 3
MAX_TRIANGLES = 12_000
GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


class Located(NamedTuple):
    pixels: Array  # (2, n)
    depths: Array


def probed(timeline: Timeline, area: Rect, budget: int) -> Timeline:
    """The timeline with about `budget` points in place of the tracks' meshes."""
    tracks, view = timeline.tracks, timeline.views[len(timeline.views) // 2]
    if not tracks:
        return timeline
    boxes = screen_boxes(view, np.array([track.part.box for track in tracks]))
    sizes = (boxes[:, 2:4] - boxes[:, :2]).clip(1, (area.width, area.height)).prod(axis=1)
    counts = np.maximum(np.nan_to_num(sizes / sizes.sum()) * budget, MIN_PROBES_A_TRACK)
    return replace(timeline, tracks=[*map(_thinned, tracks, counts.astype(int).tolist())])


def locate(probes: Timeline, time: float) -> tuple[View, Located]:
    """Points behind the camera come out as if on its near plane, which is far to the side."""
    view, parts = probes.at(time)
    rows = np.vstack([view.world_to_raster[[0, 1, 3]], -view.world_to_camera[2]])
    with np.errstate(all="ignore"):
        x, y, w, depths = np.hstack([np.zeros((4, 0)), *(_through(rows, part) for part in parts)])
        w = np.maximum(w, view.near) if view.is_perspective else w
        return view, Located(np.array([x, y]) / w, depths)


def within(tracks: Sequence[Track], view: View, area: Rect) -> list[Track]:
    """Without the still copies that lie outside `area`."""
    kept = [
        track if track.moves else track.only(boxes_within(view, track.part.boxes, area))
        for track in tracks
    ]
    return [track for track in kept if track.part.triangle_count]


def _through(rows: Array, part: Part) -> Array:
    points = np.ones((4, len(part.mesh.positions)))
    points[:3] = part.mesh.positions.T
    placed = part.matrices.swapaxes(0, 1).reshape(-1, 4) @ points
    return rows @ placed.reshape(4, -1)


def _thinned(track: Track, count: int) -> Track:
    copies = len(track.part.matrices)
    track = track.only(slice(None, None, math.ceil(copies * MIN_PROBES_A_COPY / count)))
    mesh = track.part.mesh
    corners, weights = _spots(mesh, math.ceil(count / len(track.part.matrices)))

    def points(positions: Array) -> Array:
        with np.errstate(all="ignore"):
            # Stored by axis, as `locate` wants them.
            return np.array([(axis.take(corners) * weights).sum(axis=0) for axis in positions.T]).T

    part = replace(track.part, mesh=Mesh(points(mesh.positions), mesh.triangles[:0]))
    return replace(track, part=part, positions=track.positions and [*map(points, track.positions)])


def _spots(mesh: Mesh, count: int) -> tuple[Array, Array]:
    """(3, count) vertices and their weights. Half lie on edges, where silhouettes are."""
    stride = math.ceil(len(mesh.triangles) / min(MAX_TRIANGLES, 16 * count))
    # An odd stride meets both triangles of the quads.
    triangles = mesh.triangles[:: stride | 1].T
    with np.errstate(all="ignore"):
        points = mesh.positions.take(triangles, axis=0)
        edges = (points - points[[1, 2, 0]]).reshape(-1, 3)
        squares = np.nan_to_num(np.einsum("ni,ni->n", edges, edges), posinf=0)
    ends, index = np.cumsum(squares, dtype=np.float64), np.arange(count)
    edge = np.searchsorted(ends, (index + 0.5) * (ends[-1] / count)).clip(max=len(ends) - 1)
    first, triangle = np.divmod(edge, triangles.shape[1])
    along, inward = index * GOLDEN_RATIO, index * math.sqrt(2)
    along, inward = along - np.floor(along), (inward - np.floor(inward) - 0.5).clip(0)
    weights = np.array([(1 - along) * (1 - inward), along * (1 - inward), inward], np.float32)
    return triangles[(first + np.arange(3)[:, None]) % 3, triangle], weights
