"""Seeds: points on the shape's edge, placed to a fraction of a pixel from its coverage."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from ..arrays import Array, differs_from_neighbour, flat_index
from ..layer import LINE_CLEARANCE, SEED_OFFSET, TOUCHING, GroupDraw
from .ground import Ground
from .mask import Mask

# The 3x3 neighbourhood, row by row from the bottom.
AROUND_X, AROUND_Y = np.tile([-1, 0, 1], 3), np.repeat([-1, 0, 1], 3)
CENTRE, SIDES = 4, [1, 3, 5, 7]
BINOMIAL = (2 - abs(AROUND_X)) * (2 - abs(AROUND_Y)) / 16
KERNELS = np.array(
    [BINOMIAL, 2 * BINOMIAL * AROUND_X, 2 * BINOMIAL * AROUND_Y, np.ones(9), AROUND_X, AROUND_Y],
    np.float32,
)
# Eight directions at three distances, in shares of the outline's reach.
PROBES = np.outer(np.arange(1, 4) / 3, np.exp(np.arange(8) * 1j * np.pi / 4)).reshape(-1, 1)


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
    is_visible: Array  # with the depth test: and so is the outline around it
    beside: Array  # where one subject passes before another, the id of the one behind; else 0

    def __len__(self) -> int:
        return len(self.x)

    @property
    def is_overlap(self) -> Array:
        return self.beside > 0

    def take(self, index: Array) -> Seeds:
        return Seeds(*(getattr(self, field.name)[index] for field in fields(self)))


def find_seeds(layer: GroupDraw, mask: Mask) -> Seeds:
    shape = mask.shape(layer)
    found = [_edge_seeds(mask, shape, _candidates(shape), mask.moments)]
    if layer.tests_depth:
        visible = _edge_seeds(mask, mask.visible, _candidates(mask.visible))
        visible.is_visible[:] = True
        found = [
            visible.take(_is_revealed(layer, mask, visible)),
            found[0].take(~_is_revealed(layer, mask, found[0])),
        ]
    if layer.separates:
        found.append(_overlap_seeds(layer, mask, shape))
    if len(found) == 1:
        return found[0]
    seeds = Seeds(*(np.concatenate([getattr(s, f.name) for s in found]) for f in fields(Seeds)))
    # A pixel holds one seed, as on the GPU.
    seeds = seeds.take(np.unique(seeds.row * shape.shape[1] + seeds.column, return_index=True)[1])
    if not layer.tests_depth:
        return seeds
    offsets = PROBES * layer.metrics.reach
    across, up = (np.floor(part + 0.5).astype(np.int32) for part in (offsets.real, offsets.imag))
    shown, hidden = np.flatnonzero(seeds.is_visible), np.flatnonzero(~seeds.is_visible)
    seeds.is_visible[shown] = ~_is_obstructed(layer, mask, seeds.take(shown), across, up)
    # Seeds buried in the ground would draw nothing, and only keep pixels from those that do.
    hidden = hidden[Ground(layer, mask, seeds.row[hidden], seeds.column[hidden]).is_level()]
    ground = Ground(layer, mask, seeds.row[hidden], seeds.column[hidden])
    return seeds.take(
        np.delete(np.arange(len(seeds)), hidden[ground.goes_on(across, up).all(axis=0)])
    )


def _is_obstructed(layer: GroupDraw, mask: Mask, seeds: Seeds, across: Array, up: Array) -> Array:
    """Which seeds have something in front of their outline at one of these offsets."""
    limits = seeds.nearness + LINE_CLEARANCE * layer.view.pixel_depth(seeds.nearness)
    found = np.zeros(len(seeds), bool)
    for right, above in zip(across[:, 0], up[:, 0], strict=True):
        seed = np.flatnonzero(~found)
        row = (seeds.row[seed] + above).clip(0, layer.region.height - 1)
        column = (seeds.column[seed] + right).clip(0, layer.region.width - 1)
        nearer = np.flatnonzero(Ground(layer, mask, row, column).centre > limits[seed])
        if len(nearer):
            seed, row, column = seed[nearer], row[nearer], column[nearer]
            way = column + 0.5 - seeds.x[seed], row + 0.5 - seeds.y[seed], seeds.nearness[seed]
            found[seed] = Ground(layer, mask, row, column).share(*way) < 0.5
    return found


def _candidates(coverage: Array) -> Array:
    """The pixels that may hold a seed: those partly covered, and full ones beside an empty one."""
    covered = coverage > 0
    return covered & ((coverage < 1) | differs_from_neighbour(covered))


def _edge_seeds(mask: Mask, shape: Array, candidates: Array, moments: Array | None = None) -> Seeds:
    row, column = np.divmod(np.flatnonzero(candidates), shape.shape[1])
    return _place(mask, row, column, shape.take(neighbours(shape.shape, row, column)), moments)[0]


def _is_revealed(layer: GroupDraw, mask: Mask, seeds: Seeds) -> Array:
    """Where a subject passes before a hidden one or into the ground, what shows has the edge."""
    assert mask.occluders is not None
    around = neighbours(mask.cover.shape, seeds.row, seeds.column)
    hidden = (mask.cover.take(around) - mask.visible.take(around)).max(axis=0)
    # What hides the other subject must be behind this one; else the edge is only an occluder's.
    front = np.max([samples.take(around) for samples in mask.occluders], axis=(0, 1))
    is_before = front < seeds.nearness - TOUCHING * layer.view.pixel_depth(seeds.nearness)
    is_sunk = seeds.is_visible & Ground(layer, mask, seeds.row, seeds.column).is_level()
    # An object that merely stands on the ground may lose a few samples to it.
    return ((hidden > 0) & is_before) | ((hidden > 0.4) & is_sunk)


def _overlap_seeds(layer: GroupDraw, mask: Mask, shape: Array) -> Seeds:
    assert mask.ids is not None and mask.share is not None
    candidates = (differs_from_neighbour(mask.ids) | (mask.share < mask.cover)) & (shape >= 0.5)
    row, column = np.divmod(np.flatnonzero(candidates), shape.shape[1])
    around = neighbours(shape.shape, row, column)
    ids, cover, share = (image.take(around) for image in (mask.ids, mask.cover, mask.share))
    own = ids[CENTRE]
    other = np.where((ids != own) & (cover >= 0.5), ids, 0).max(axis=0)
    # A pixel on the boundary holds the front object's nearness, so each object's lowest is used.
    nearness = np.where(cover > 0, mask.nearness.take(around), 2)
    own_depth, other_depth = (np.where(ids == i, nearness, 2).min(axis=0) for i in (own, other))
    touching = np.abs(own_depth - other_depth) < TOUCHING * layer.view.pixel_depth(own_depth)
    # Where they touch, the smaller one keeps its whole outline.
    own_size, other_size = (layer.object_sizes.take(i, mode="clip") for i in (own, other))
    is_smaller = np.where(own_size == other_size, own < other, own_size < other_size)
    is_front = np.where(touching, is_smaller, own_depth > other_depth)
    front, behind = np.where(is_front, own, other), np.where(is_front, other, own)
    coverage = np.where(ids == front, share, cover - share) * (other > 0)
    seeds, kept = _place(mask, row, column, coverage)
    seeds.ids[:], seeds.beside[:] = front[kept], behind[kept]
    seeds.nearness[:] = np.maximum(own_depth, other_depth)[kept]
    return seeds


def _place(
    mask: Mask, row: Array, column: Array, around: Array, moments: Array | None = None
) -> tuple[Seeds, Array]:
    """Seeds from (9, n) coverage around pixels, and which of the pixels have one."""
    coverage = around[CENTRE]
    smooth, slope_x, slope_y, total, moment_x, moment_y = KERNELS @ around
    along_x = np.abs(slope_x) >= np.abs(slope_y)
    inward = CENTRE + np.where(along_x, np.where(slope_x < 0, -1, 1), np.where(slope_y < 0, -3, 3))
    inner = np.take_along_axis(around, inward[None], axis=0)[0]
    # Thin: no more than a pixel across along one axis, and not the fringe of something solid.
    across = np.minimum(np.maximum(around[3], around[5]), np.maximum(around[1], around[7]))
    highest = around.max(axis=0)
    is_thin = (across + coverage <= 1) & (total < 3.3) & (around.min(axis=0) == 0)
    is_thin &= coverage >= np.where(highest == 1, 1, 0.6 * highest)
    is_thin &= coverage > 0
    # Of two neighbours on either side of one half, the one nearer to it holds the seed.
    sides = around[SIDES]
    is_edge = np.where(
        coverage >= 0.5,
        (sides.min(axis=0) < 0.5) & (sides.min(axis=0) <= 1 - coverage),
        sides.max(axis=0) > 1 - coverage,
    )

    steepness = np.maximum(np.hypot(slope_x, slope_y), 1e-6)
    normal_x, normal_y = (-slope / steepness * ~is_thin for slope in (slope_x, slope_y))
    direct = (coverage - 0.5) * np.maximum(np.abs(normal_x), np.abs(normal_y))
    # Smoothing removes sampling noise; held near the direct estimate, it cannot round corners off.
    depth = ((smooth - 0.5) / steepness).clip(direct - 0.1, direct + 0.1)
    total = np.maximum(total, 1e-6)
    if moments is not None:
        thin = np.flatnonzero(is_thin)
        near = neighbours(mask.cover.shape, row[thin], column[thin])
        moment_x[thin] += moments[0].take(near).sum(axis=0)
        moment_y[thin] += moments[1].take(near).sum(axis=0)
    offset_x = np.where(is_thin, moment_x / total, normal_x * depth).clip(-SEED_OFFSET, SEED_OFFSET)
    offset_y = np.where(is_thin, moment_y / total, normal_y * depth).clip(-SEED_OFFSET, SEED_OFFSET)

    pixel = row * mask.cover.shape[1] + column
    inner_pixel = flat_index(mask.cover.shape, row + AROUND_Y[inward], column + AROUND_X[inward])
    owner = np.where(inner >= 0.5, inner_pixel, pixel)
    seeds = Seeds(
        column,
        row,
        (column + 0.5 + offset_x).astype(np.float32),
        (row + 0.5 + offset_y).astype(np.float32),
        normal_x,
        normal_y,
        np.minimum(total / 6, 1) * is_thin,
        np.maximum(mask.nearness.take(pixel), mask.nearness.take(owner)),
        np.zeros(len(row), np.int32) if mask.ids is None else mask.ids.take(owner),
        mask.visible.take(owner) * 2 >= mask.cover.take(owner),
        np.zeros(len(row), np.int32),
    )
    kept = np.flatnonzero(is_thin | is_edge)
    return seeds.take(kept), kept


def neighbours(shape: tuple[int, ...], row: Array, column: Array) -> Array:
    return flat_index(shape, row + AROUND_Y[:, None], column + AROUND_X[:, None])
