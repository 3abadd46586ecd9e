"""Tells the ground from an occluder.

Both are nearer than the silhouette, but the ground runs back to it without a step, and the outline
lies on it. The passes test that in two ways, since each is blind where the other sees.
"""

import numpy as np

from ..arrays import Array
from ..layer import GROUND_BUMPS, LINE_CLEARANCE, RUN_PROBE, SINK, Layer
from .mask import Mask
from .seeds import flat_index


def ground_share(
    layer: Layer, mask: Mask, row: Array, column: Array, x: Array, y: Array, nearness: Array
) -> Array:
    """1 on ground, 0 on an occluder. `x` and `y` lead to each pixel from its seed at `nearness`."""

    def at(across: Array | int, up: Array | int) -> Array:
        assert mask.occluders is not None
        return mask.occluders[0].take(flat_index(mask.cover.shape, row + up, column + across))

    def steps(share: Array | float) -> tuple[Array, Array]:
        return np.floor(0.5 - share * x).astype(np.int32), np.floor(0.5 - share * y).astype(
            np.int32
        )

    def slope(across: int, up: int) -> Array:
        # The gentler side, so that the edge of another surface is not taken for a slope.
        before, after = centre - at(-across, -up), at(across, up) - centre
        return np.where(np.abs(before) < np.abs(after), before, after)

    centre, clearance = at(0, 0), LINE_CLEARANCE * layer.view.pixel_depth(nearness)

    # Flat ground: its plane reaches the seed's depth on the way there, and it does not end first.
    # This holds before a wall, and for a hidden seed.
    slope_x, slope_y = slope(1, 0), slope(0, 1)
    drop, whole_way = centre - nearness, slope_x * x + slope_y * y
    across, up = steps(RUN_PROBE * (drop / np.maximum(whole_way, 1e-30)).clip(0, 1))
    shortfall = centre + slope_x * across + slope_y * up - at(across, up)
    sunk = (drop - whole_way) / np.maximum(np.abs(slope_x) + np.abs(slope_y), 1e-30)
    flat = (2 - sunk / SINK).clip(0, 1) * (shortfall <= clearance + drop * ((1 - RUN_PROBE) / 2))

    # Hilly or rough ground: it recedes about evenly, all the way to behind the seed.
    end = at(*steps(1))
    fall = centre - end
    slack = clearance + np.maximum(fall, 0) / np.maximum(np.hypot(x, y), 4)
    is_even = (end > 0) & (end <= nearness + slack)
    for share in (0.25, 0.5, 0.75):
        is_even &= (
            np.abs(centre - at(*steps(share)) - share * fall) <= GROUND_BUMPS * fall + clearance
        )
    return np.maximum(flat, is_even) * (centre > 0)
