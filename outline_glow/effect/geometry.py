"""What the mask is made from.

Instances never change once made: devices keep what they upload for as long as the object lives.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from .arrays import Array
from .rect import Rect

# A part this small costs more in per-call overhead than in triangles.
SMALL_PART_TRIANGLES = 2000
MERGED_TRIANGLES = 100_000
# Small parts with more alphas than this get the middle of as many steps, and so can be merged.
ALPHA_STEPS = 16
DIAGONAL_SHIFT, MATERIAL_SHIFT = 3, 6
FOLD = 1024
CACHED_BOXES = 4096  # so many fit in a processor's cache
CORNER_SIDES = np.array(list(itertools.product((0, 1), repeat=3)))


@dataclass(frozen=True, eq=False)
class Stencil:
    """An image that cuts a surface out: it is there where the bilinear alpha is over `cutoff`."""

    alpha: Array  # (height, width) float32, bottom row first
    cutoff: float = 0.5
    extension: Literal["REPEAT", "EXTEND", "CLIP", "MIRROR"] = "REPEAT"
    is_crisp: bool = False  # the closest texel counts, in place of the bilinear alpha

    def is_solid(self, u: Array, v: Array) -> Array:
        height, width = self.alpha.shape

        def taps(position: Array, size: int) -> tuple[Array, Array, Array]:
            position = np.floor(position * size) if self.is_crisp else position * size - 0.5
            low = np.floor(position)
            return wrap(low, size), wrap(low + 1, size), position - low

        def wrap(texel: Array, size: int) -> Array:
            if self.extension in ("REPEAT", "MIRROR"):
                period = size * (1 + (self.extension == "MIRROR"))
                texel = texel - np.floor((texel + 0.5) / period) * period
                texel = texel if period == size else np.minimum(texel, period - 1 - texel)
            return texel.clip(0, size - 1).astype(np.intp)

        (left, right, across), (low, high, up) = taps(u, width), taps(v, height)
        rows = []
        for start in (low * width, high * width):
            first, second = (self.alpha.take(start + x, mode="clip") for x in (left, right))
            rows.append(first + (second - first) * across)
        alpha = rows[0] + (rows[1] - rows[0]) * up
        if self.extension == "CLIP":
            alpha *= (u >= 0) & (u <= 1) & (v >= 0) & (v <= 1)
        return np.greater(alpha, self.cutoff)


@dataclass(frozen=True, eq=False)
class Mesh:
    positions: Array  # (vertices, 3) float32
    triangles: Array  # (triangles, 3) int32 or uint32
    uvs: Array | None = None  # (vertices, 2) float32, with `stencil`
    stencil: Stencil | None = None
    backface_culling: bool = False
    id_offsets: Array | None = None  # (vertices,) added to the copy's id; set by `merge`
    # (triangles,) int32, only where inner lines are wanted. Bit i is set if the edge from corner i
    # is marked, and bit `DIAGONAL_SHIFT + i` if it lies within a face. The material comes above.
    marks: Array | None = None
    velocities: Array | None = None  # (vertices, 3) a second, from which Cycles takes motion blur

    @cached_property
    def box(self) -> Array:
        """(2, 3) lowest and highest corner of the finite vertices."""
        return finite_box(self.positions)

    @cached_property
    def finite_positions(self) -> Array:
        finite = np.isfinite(self.positions)
        return self.positions if finite.all() else self.positions[finite.all(axis=1)]


@dataclass(frozen=True, eq=False)
class Part:
    """Copies of one mesh that belong to the same groups."""

    mesh: Mesh
    matrices: Array  # (copies, 4, 4) float32, object to world, translation in the last column
    ids: Array  # (copies,) from 1; equal ids are one object to `separate` and to object colours
    groups: frozenset[int] = frozenset()  # keys of `Shot.styles`; empty for a mere occluder
    occludes: bool = True  # False for glass: outlined if ticked, but hides nothing
    alpha: float = 1.0  # how opaque its material is, where it is most so
    ignored_by: frozenset[int] = frozenset()  # the groups whose outlines it never hides

    @property
    def role(self) -> tuple[frozenset[int], bool, float, frozenset[int]]:
        """The fields from `groups` on: all that it does to outlines, wherever it is."""
        return self.groups, self.occludes, self.alpha, self.ignored_by

    @property
    def triangle_count(self) -> int:
        return len(self.mesh.triangles) * len(self.matrices)

    @cached_property
    def boxes(self) -> Array:
        """(copies, 2, 3) world-space box around each copy."""
        return transformed_boxes(self.mesh.box, self.matrices)

    @cached_property
    def box(self) -> Array:
        return finite_box(self.boxes.reshape(-1, 3))

    @cached_property
    def object_sizes(self) -> tuple[Array, Array]:
        """Ids, and the longest side of the box around each."""
        offsets, positions = self.mesh.id_offsets, self.mesh.positions
        if offsets is None:
            ids, low, high = self.ids, self.boxes[:, 0], self.boxes[:, 1]
        else:
            starts = np.flatnonzero(np.diff(offsets, prepend=-1))
            ids = offsets[starts]
            low, high = np.fmin.reduceat(positions, starts), np.fmax.reduceat(positions, starts)
        with np.errstate(invalid="ignore", over="ignore"):
            return ids.astype(np.intp), (high - low).max(axis=1)

    @cached_property
    def hull(self) -> Array:
        """(8, 3) world-space corners around all copies."""
        if len(self.matrices) > 1:
            return corners(self.box)
        with np.errstate(invalid="ignore", over="ignore"):
            return corners(self.mesh.box) @ self.matrices[0, :3, :3].T + self.matrices[0, :3, 3]


@dataclass(frozen=True, eq=False)
class RenderedMask:
    """Coverage that is already a picture, such as a render engine's alpha."""

    coverage: Array  # (height, width) float32: the share of each pixel's square that is covered
    nearness: Array  # the same shape, from `View.nearness`; read wherever coverage is above 0
    ids: Array  # the same shape, as `Part.ids`
    origin: tuple[float, float] = (0.0, 0.0)  # of its bottom left corner in the frame, in pixels
    groups: frozenset[int] = frozenset()
    occludes: bool = True
    alpha: float = 1.0
    ignored_by: frozenset[int] = frozenset()
    parts: Sequence[Part] = ()  # what it is a picture of, for inner lines

    @cached_property
    def rect(self) -> Rect:
        """The frame's pixels that it touches."""
        (x, y), (height, width) = self.origin, self.coverage.shape
        return Rect(math.floor(x), math.floor(y), math.ceil(x + width), math.ceil(y + height))

    @cached_property
    def bounds(self) -> tuple[float, ...] | None:
        """Left, bottom, right, top, highest and lowest nearness of what it covers, if anything."""
        covered = self.coverage > 0
        columns, rows = (np.flatnonzero(covered.any(axis=axis)) for axis in (0, 1))
        if len(rows) == 0:
            return None
        (x, y), nearness = self.origin, self.nearness[covered]
        box = x + columns[0], y + rows[0], x + columns[-1] + 1, y + rows[-1] + 1
        return (*box, nearness.max(), nearness.min())


Shape = Part | RenderedMask


def corners(boxes: Array) -> Array:
    """(..., 8, 3) corners of (..., 2, 3) boxes."""
    return boxes[..., CORNER_SIDES, (0, 1, 2)]


def finite_box(points: Array) -> Array:
    if len(points) == 0:
        return np.zeros((2, 3))
    ends = points
    if len(points) > 16 * FOLD:
        # numpy is quickest over long rows, so the points are first folded into some.
        whole = len(points) // FOLD * FOLD
        rows = points[:whole].reshape(-1, 3 * FOLD)
        ends = np.concatenate([rows.min(axis=0), rows.max(axis=0), points[whole:].ravel()])
    # Column by column is many times faster than reducing along the first axis.
    box = np.array([(axis.min(), axis.max()) for axis in ends.reshape(-1, 3).T], np.float64).T
    return box if np.isfinite(box).all() else finite_box(points[np.isfinite(points).all(axis=1)])


def transformed_boxes(boxes: Array, matrices: Array) -> Array:
    """World-space boxes around one box, or one box a matrix: (n, 2, 3)."""
    result = np.empty((len(matrices), 2, 3), np.result_type(boxes, matrices))
    boxes = np.broadcast_to(boxes, result.shape)
    # With the copies along the last axis, numpy runs long loops and not many short ones.
    for start in range(0, len(result), CACHED_BOXES):
        share = slice(start, start + CACHED_BOXES)
        rows = np.ascontiguousarray(matrices[share, :3].transpose(1, 2, 0))
        low, high = np.ascontiguousarray(boxes[share].transpose(1, 2, 0))
        with np.errstate(invalid="ignore", over="ignore"):
            centres = (rows[:, :3] * ((low + high) / 2)).sum(axis=1) + rows[:, 3]
            halves = (np.abs(rows[:, :3]) * ((high - low) / 2)).sum(axis=1)
            result[share, 0], result[share, 1] = (centres - halves).T, (centres + halves).T
    return result


def is_mergeable(part: Part) -> bool:
    mesh = part.mesh
    plain = mesh.stencil is None and mesh.id_offsets is None and not mesh.backface_culling
    return plain and part.triangle_count <= SMALL_PART_TRIANGLES


def merge(parts: Sequence[Part]) -> Part:
    """One world-space part in place of mergeable parts that have one role."""
    positions, triangles, ids = [], [], []
    marks = [np.tile(p.mesh.marks, len(p.matrices)) for p in parts if p.mesh.marks is not None]
    first_vertex = 0
    with np.errstate(invalid="ignore", over="ignore"):
        for part in parts:
            count = len(part.mesh.positions)
            for matrix, copy_id in zip(part.matrices, part.ids, strict=True):
                positions.append(part.mesh.positions @ matrix[:3, :3].T + matrix[:3, 3])
                triangles.append(part.mesh.triangles + first_vertex)
                ids.append(np.full(count, copy_id, np.float32))
                first_vertex += count
    mesh = Mesh(
        np.concatenate(positions, dtype=np.float32),
        np.concatenate(triangles, dtype=np.int32, casting="unsafe"),
        id_offsets=np.concatenate(ids),
        marks=np.concatenate(marks) if marks else None,
    )
    identity = np.eye(4, dtype=np.float32)[None]
    return Part(mesh, identity, np.zeros(1, np.int32), *parts[0].role)


def merge_small(parts: Iterable[Part]) -> list[Part]:
    """The same geometry in fewer parts, since each part costs Python calls on every draw."""
    result: list[Part] = []
    small: list[Part] = []
    for part in parts:
        (small if is_mergeable(part) else result).append(part)
    if len({part.alpha for part in small}) > ALPHA_STEPS:
        small = [_with_rounded_alpha(part) for part in small]
    bins: dict[object, list[Part]] = defaultdict(list)
    filled: dict[object, int] = defaultdict(int)
    for part in small:
        if part.triangle_count:
            kind = part.role
            bins[kind, part.mesh.marks is None, filled[kind] // MERGED_TRIANGLES].append(part)
            filled[kind] += part.triangle_count
    return result + [merge(some) if len(some) > 1 else some[0] for some in bins.values()]


def _with_rounded_alpha(part: Part) -> Part:
    step = math.floor(part.alpha * ALPHA_STEPS)
    # A ticked part's whole outline fades out within the lowest two steps.
    is_exact = step == ALPHA_STEPS or (part.groups and step < 2)
    return part if is_exact else replace(part, alpha=(step + 0.5) / ALPHA_STEPS)
