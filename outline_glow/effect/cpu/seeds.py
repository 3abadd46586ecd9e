"""Seeds: points on the shape's edge, placed to a fraction of a pixel from its coverage."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from ..arrays import Array, differs_from_neighbour, flat_index, rows_and_columns
from ..group_draw import GroupDraw
from ..tuning import SEED_OFFSET, TOUCHING
from .coverage import moments
from .mask import Mask
from .occlusion import faintness

STEPS = np.array([-1, 0, 1], np.int32)
# The 3x3 neighbourhood, row by row from the bottom.
AROUND_X, AROUND_Y = np.tile(STEPS, 3), np.repeat(STEPS, 3)
CENTRE, SIDES = 4, [1, 3, 5, 7]
BINOMIAL = (2 - abs(AROUND_X)) * (2 - abs(AROUND_Y)) / 16
OFFSET_STEPS = 2046  # in a pixel, as seed.glsl stores them
KERNELS = np.array(
    [BINOMIAL, 2 * BINOMIAL * AROUND_X, 2 * BINOMIAL * AROUND_Y, np.ones(9), AROUND_X, AROUND_Y],
    np.float32,
)


@dataclass(frozen=True)
class Seeds:
    column: Array
    row: Array
    x: Array  # in pixels from the region's corner
    y: Array
    normal_x: Array  # outward; (0, 0) on something thinner than a pixel
    normal_y: Array
    radius: Array  # half the thickness of such a thing
    nearness: Array
    ids: Array
    is_visible: Array
    faintness: Array  # see occlusion.py
    beside: Array  # where one subject passes before another, the id of the one behind; else 0

    def __len__(self) -> int:
        return len(self.x)

    @property
    def is_overlap(self) -> Array:
        return self.beside > 0

    def take(self, index: Array) -> Seeds:
        return Seeds(*(getattr(self, field.name).take(index) for field in fields(self)))


def find_seeds(group: GroupDraw, mask: Mask) -> Seeds:
    shape = mask.shape(group)
    seeds = _edge_seeds(mask, shape)
    if group.separates:
        both = seeds, _overlap_seeds(group, mask, shape)
        seeds = Seeds(*(np.concatenate([getattr(s, f.name) for s in both]) for f in fields(Seeds)))
        # A pixel holds one seed, as on the GPU.
        pixels = seeds.row * shape.shape[1] + seeds.column
        seeds = seeds.take(np.unique(pixels, return_index=True)[1])
    if group.tests_depth:
        seeds.faintness[:] = faintness(group, mask, seeds)
        seeds = seeds.take(np.flatnonzero(seeds.faintness < 1))
    return seeds


def _edge_seeds(mask: Mask, shape: Array) -> Seeds:
    # Pixels that are partly covered may hold one, and full ones beside an empty one.
    covered = shape > 0
    candidates = covered & ((shape < 1) | differs_from_neighbour(covered))
    row, column = rows_and_columns(np.flatnonzero(candidates), shape.shape[1])
    around = shape.take(neighbours(shape.shape, row, column))
    return _place(mask, row, column, around, mask.samples)[0]


def _overlap_seeds(group: GroupDraw, mask: Mask, shape: Array) -> Seeds:
    assert mask.ids is not None and mask.share is not None
    candidates = (differs_from_neighbour(mask.ids) | (mask.share < mask.cover)) & (shape >= 0.5)
    row, column = rows_and_columns(np.flatnonzero(candidates), shape.shape[1])
    around = neighbours(shape.shape, row, column)
    ids, cover, share = (image.take(around) for image in (mask.ids, mask.cover, mask.share))
    own = ids[CENTRE]
    other = np.where((ids != own) & (cover >= 0.5), ids, 0).max(axis=0)
    # A pixel on the boundary holds the front object's nearness, so each object's lowest is used.
    nearness = np.where(cover > 0, mask.nearness.take(around), 2)
    own_depth, other_depth = (np.where(ids == i, nearness, 2).min(axis=0) for i in (own, other))
    touching = np.abs(own_depth - other_depth) < TOUCHING * group.view.pixel_depth(own_depth)
    # Where they touch, the smaller one keeps its whole outline.
    own_size, other_size = (group.object_sizes.take(i, mode="clip") for i in (own, other))
    is_smaller = np.where(own_size == other_size, own < other, own_size < other_size)
    is_front = np.where(touching, is_smaller, own_depth > other_depth)
    front, behind = np.where(is_front, own, other), np.where(is_front, other, own)
    coverage = np.where(ids == front, share, cover - share) * (other > 0)
    seeds, kept = _place(mask, row, column, coverage)
    seeds.ids[:], seeds.beside[:] = front[kept], behind[kept]
    seeds.nearness[:] = np.maximum(own_depth, other_depth)[kept]
    return seeds


def _place(
    mask: Mask, row: Array, column: Array, around: Array, samples: Array | None = None
) -> tuple[Seeds, Array]:
    """Seeds from (9, n) coverage around pixels, and which of the pixels have one."""
    coverage, sides = around[CENTRE], around[SIDES]
    # Thin: no more than a pixel across along one axis, and not the fringe of something solid.
    across = np.minimum(np.maximum(around[3], around[5]), np.maximum(around[1], around[7]))
    highest = around.max(axis=0)
    is_thin = (across + coverage <= 1) & (around.sum(axis=0) < 3.3) & (around.min(axis=0) == 0)
    is_thin &= (coverage >= 0.6 * highest) & ((highest < 1) | (coverage == 1)) & (coverage > 0)
    # Of two neighbours on either side of one half, the one nearer to it holds the seed.
    lowest, is_inside = sides.min(axis=0), coverage >= 0.5
    is_edge = is_inside & (lowest < 0.5) & (lowest <= 1 - coverage)
    is_edge |= ~is_inside & (sides.max(axis=0) > 1 - coverage)
    kept = np.flatnonzero(is_thin | is_edge)
    row, column, around, is_thin = (v.take(kept, axis=-1) for v in (row, column, around, is_thin))

    smooth, slope_x, slope_y, total, *thin_moments = KERNELS @ around
    steepness = np.maximum(np.sqrt(slope_x * slope_x + slope_y * slope_y), 1e-6)
    normal = np.array([slope_x, slope_y]) * (~is_thin / -steepness)
    direct = (around[CENTRE] - 0.5) * np.abs(normal).max(axis=0)
    # Smoothing removes sampling noise; held near the direct estimate, it cannot round corners off.
    offset = normal * np.minimum(np.maximum((smooth - 0.5) / steepness, direct - 0.1), direct + 0.1)
    thin = np.flatnonzero(is_thin)
    moment = np.array(thin_moments).take(thin, axis=1)
    if samples is not None:
        near = samples.take(neighbours(samples.shape, row[thin], column[thin]))
        moment += moments(near.ravel()).reshape(2, *near.shape).sum(axis=1)
    offset[:, thin] = moment / total[thin]
    offset = np.rint(offset.clip(-SEED_OFFSET, SEED_OFFSET) * OFFSET_STEPS) / OFFSET_STEPS

    is_along_x = np.abs(slope_x) >= np.abs(slope_y)
    step_x = (1 - 2 * (slope_x < 0).view(np.int8)) * is_along_x
    step_y = (1 - 2 * (slope_y < 0).view(np.int8)) * ~is_along_x
    inward = (CENTRE + step_x + 3 * step_y).astype(np.intp)
    has_inner = around.take(inward * len(row) + np.arange(len(row))) >= 0.5
    pixel = row * mask.cover.shape[1] + column
    owner = flat_index(mask.cover.shape, row + step_y * has_inner, column + step_x * has_inner)
    seeds = Seeds(
        column,
        row,
        column.astype(np.float32) + (0.5 + offset[0]),
        row.astype(np.float32) + (0.5 + offset[1]),
        normal[0],
        normal[1],
        np.minimum(total / 6, 1) * is_thin,
        np.maximum(mask.nearness.take(pixel), mask.nearness.take(owner)),
        np.zeros(len(row), np.int32) if mask.ids is None else mask.ids.take(owner),
        mask.visible.take(owner) * 2 >= mask.cover.take(owner),
        np.zeros(len(row), np.float32),
        np.zeros(len(row), np.int32),
    )
    return seeds, kept


def neighbours(shape: tuple[int, ...], row: Array, column: Array) -> Array:
    """(9, n) flat indices."""
    steps = STEPS[:, None]
    return flat_index(shape, (row + steps)[:, None], column + steps).reshape(9, -1)
