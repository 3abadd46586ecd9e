"""Chooses how large the pieces of a picture may be, so that they fit the video memory allowed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..group_draw import GroupDraw
from ..rect import Rect
from .kinds import kind_of, light_per_pixel
from .resources import ATLASES, HEADROOM, PIXEL_BYTES

SEED_BYTES, EXTRAS_BYTES, RECIPE_BYTES = 16, 16, 6
# A node or a texel of light, with the room that is lost between groups.
CELL_BYTES = 30
# A bloom that reaches further, in pixels, holds its light whole.
WIDE_BLOOM = 300
# Shares of the memory: the least, however much else is held; the most for the order of all pixels,
# or else for that of a tile; and the most for what wide groups hold whole.
LEAST_SHARE, ORDER_SHARE, TILE_SHARE, WIDE_SHARE = 0.25, 0.4, 0.15, 0.7


class Budget(NamedTuple):
    side: int  # of a page
    scratch: frozenset[str]  # the textures that it counts
    tile: int  # the side of the tiles in which overlapping groups are put in order
    wide_bytes: float = 0  # for what a wide group holds whole


def is_wide(group: GroupDraw, side: int) -> bool:
    """Whether tiles would spend their time on its margins."""
    return 4 * group.metrics.margin > side and not group.region.fits(side)


def plan_budget(
    groups: Sequence[GroupDraw], rect: Rect, largest_side: int, memory: float, held: float
) -> Budget:
    """For drawing within `rect`, while `held` bytes of `memory` are in other use."""
    kinds = set(map(kind_of, groups))
    scratch = frozenset().union(*(kind.scratch for kind in kinds))
    if "scene" in scratch and len(groups) > 1:
        scratch |= {"scene_owners"}
    if groups[0].placement.shot.rendered_masks:
        scratch |= {f"stored_{name}" for name in ATLASES if name in scratch}
    per_pixel = CELL_BYTES * max(kind.cells_per_pixel for kind in kinds)
    per_pixel += sum(PIXEL_BYTES.get(name, 0) for name in scratch)
    room, tile = max(memory - held, LEAST_SHARE * memory), max(rect.size)
    if "extras" in scratch:
        if rect.area * EXTRAS_BYTES > ORDER_SHARE * room:
            tile = _side(TILE_SHARE * room / EXTRAS_BYTES)
        room -= min(rect.area, tile**2) * EXTRAS_BYTES
    side = min(_side(room / per_pixel), largest_side)
    margin = max(kind.margin for kind in kinds)
    if 4 * margin > side and any(is_wide(group, side) for group in groups):
        # The smaller pages make more of the groups wide.
        needed = max(_wide_bytes(each, side // 2) for each in groups if is_wide(each, side // 2))
        wide_bytes = min(needed, WIDE_SHARE * room)
        return Budget(min(_side((room - wide_bytes) / per_pixel), side), scratch, tile, wide_bytes)
    if not rect.fits(tile) and "codes" not in scratch:  # One page then serves each tile.
        tile = min(tile, max(side - 2 * margin, side // 2))
    return Budget(side, scratch, tile)


def _wide_bytes(group: GroupDraw, side: int) -> float:
    metrics, region = group.metrics, group.region.grown(HEADROOM)
    if metrics.is_classic:
        return region.area * (SEED_BYTES + RECIPE_BYTES)
    light = (metrics.bloom_reach > WIDE_BLOOM) * region.area * CELL_BYTES * light_per_pixel(metrics)
    holds_seeds = 4 * (metrics.margin - metrics.spread) > side
    edges = group.silhouette.grown(HEADROOM).overlap(region).area
    if group.style.has_looks:  # It is drawn in pieces little larger than a page.
        edges = min(edges, (3 * side + 2 * metrics.margin) ** 2)
    return light + holds_seeds * edges * SEED_BYTES


def _side(area: float) -> int:
    return max(int(math.sqrt(area)) // HEADROOM, 1) * HEADROOM
