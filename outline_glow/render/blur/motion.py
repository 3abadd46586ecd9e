"""The scene between the few instants at which an engine evaluates it for motion blur."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Part
from ...effect.view import View

# Each part under a key that names it at all times, with such a key for each of its copies.
Pose = Mapping[Hashable, tuple[Part, Array]]


@dataclass(frozen=True, eq=False)
class Track:
    """One part at each instant. What does not change is None."""

    part: Part
    matrices: Sequence[Array] | None = None
    positions: Sequence[Array] | None = None

    @property
    def moves(self) -> bool:
        return bool(self.matrices or self.positions)

    def only(self, copies: Array | slice) -> "Track":
        part = replace(self.part, matrices=self.part.matrices[copies], ids=self.part.ids[copies])
        if len(part.ids) == len(self.part.ids):
            return self  # It keeps what it has worked out and uploaded.
        return Track(
            part, self.matrices and [each[copies] for each in self.matrices], self.positions
        )


@dataclass(frozen=True, eq=False)
class Timeline:
    times: Sequence[float]  # rising
    views: Sequence[View]
    tracks: Sequence[Track]

    @cached_property
    def is_still(self) -> bool:
        is_fixed = not any(view_changes(self.views[0], view) for view in self.views)
        return is_fixed and not any(track.moves for track in self.tracks)

    def at(self, time: float) -> tuple[View, list[Part]]:
        parts = [track.part for track in self.tracks]
        if len(self.times) == 1:
            return self.views[0], parts
        place = float(np.interp(time, self.times, np.arange(len(self.times))))
        index = min(int(place), len(self.times) - 2)
        pair, share = slice(index, index + 2), place - index
        # All matrices at once, since a scene can have thousands of moving parts.
        if moved := {i: t.matrices[pair] for i, t in enumerate(self.tracks) if t.matrices}:
            ends = (np.concatenate(each) for each in zip(*moved.values(), strict=True))
            matrices = blend_matrices(next(ends), next(ends), share).astype(np.float32)
            for i in moved:
                own, matrices = np.split(matrices, [len(parts[i].ids)])
                parts[i] = replace(parts[i], matrices=own)
        for i, track in enumerate(self.tracks):
            if track.positions:
                first, second = track.positions[pair]
                mesh = replace(parts[i].mesh, positions=blend(first, second, share))
                parts[i] = replace(parts[i], mesh=mesh)
        return blend_views(self.views[index], self.views[index + 1], share), parts


def follow(
    poses: Sequence[Pose], middle: int, unmoved: Array, undeformed: Array, seconds: Array | None
) -> list[Track]:
    """A track for each part of the middle pose, which alone decides what exists, as in Cycles.

    `unmoved` and `undeformed` are the ids that are left out of motion blur. `seconds` is the
    time of each pose, if the engine moves vertices by their velocities.
    """
    tracks = []
    for key, (part, copy_keys) in poses[middle].items():
        others = [pose.get(key, (part, copy_keys)) for pose in poses]
        matrices = [matching_matrices(part, copy_keys, *other, unmoved) for other in others]
        own = part.mesh.positions
        positions = [other.mesh.positions for other, _ in others]
        positions = [each if each.shape == own.shape else own for each in positions]
        if seconds is not None and part.mesh.velocities is not None:
            positions = [own + part.mesh.velocities * float(s) for s in seconds - seconds[middle]]
        deforms = changes(positions) and not np.isin(part.ids, undeformed).all()
        tracks.append(
            Track(part, matrices if changes(matrices) else None, positions if deforms else None)
        )
    return tracks


def changes(arrays: Sequence[Array]) -> bool:
    first = arrays[0]
    return any(
        each is not first and not np.array_equal(each, first, equal_nan=True) for each in arrays
    )


def matching_matrices(
    part: Part, keys: Array, other: Part, other_keys: Array, unmoved: Array
) -> Array:
    """Where the copies of `part` are in `other`. Those that are missing there stay in place."""
    if not len(unmoved) and np.array_equal(keys, other_keys):
        return other.matrices
    order = np.argsort(other_keys)
    rows = order[np.searchsorted(other_keys[order], keys).clip(max=len(order) - 1)]
    moves = (other_keys[rows] == keys) & ~np.isin(part.ids, unmoved)
    return np.where(moves[:, None, None], other.matrices[rows], part.matrices)


def blend(first: Array, second: Array, share: float) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        return first + (second - first) * share


def view_changes(first: View, second: View) -> bool:
    pairs = (first.world_to_camera, second.world_to_camera), (first.projection, second.projection)
    return any(each.tobytes() != other.tobytes() for each, other in pairs)


def blend_views(first: View, second: View, share: float) -> View:
    if not view_changes(first, second):
        return first  # It keeps what it has worked out.
    placements = np.linalg.inv(np.array([first.world_to_camera, second.world_to_camera]))
    placement = blend_matrices(placements[:1], placements[1:], share)[0]
    projection = first.projection
    if first.is_perspective == second.is_perspective:
        projection = blend(projection, second.projection, share)
    return replace(first, world_to_camera=np.linalg.inv(placement), projection=projection)


def blend_matrices(first: Array, second: Array, share: float) -> Array:
    """(n, 4, 4) transforms on the way between two; what spins keeps its size."""
    result = blend(first, second, share).astype(np.float64)
    turning = (first[:, :3, :3] != second[:, :3, :3]).any(axis=(1, 2))
    turning &= np.isfinite(result).all(axis=(1, 2))
    if share in (0, 1) or not turning.any():
        return result
    start, end = (matrices[turning, :3, :3].astype(np.float64) for matrices in (first, second))
    turn = nearest_rotation(end @ start.transpose(0, 2, 1))
    stretched = blend(start, turn.transpose(0, 2, 1) @ end, share)
    result[turning, :3, :3] = partial_rotation(turn, share) @ stretched
    return result


def nearest_rotation(matrices: Array) -> Array:
    left, _, right = np.linalg.svd(matrices)
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    return left @ right


def partial_rotation(turns: Array, share: float) -> Array:
    """Rotations about the same axes by a share of the angles, from Rodrigues' formula."""
    skew = (turns - turns.transpose(0, 2, 1)) / 2
    sine = np.linalg.norm(skew, axis=(1, 2), keepdims=True) / np.sqrt(2)
    cosine = (np.trace(turns, axis1=1, axis2=2)[:, None, None] - 1) / 2
    axis, angle = skew / np.maximum(sine, 1e-12), np.arctan2(sine, cosine) * share
    return np.eye(3) + np.sin(angle) * axis + (1 - np.cos(angle)) * (axis @ axis)
