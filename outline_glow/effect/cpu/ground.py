"""Tells the ground from an occluder.

Both are nearer than the silhouette, but the ground runs back to it without a step, and the outline
lies on it. Each of two tests for that is blind where the other sees.
"""

from functools import cached_property

import numpy as np

from ..arrays import Array, flat_index
from ..layer import GROUND_BUMPS, LEVEL, LINE_CLEARANCE, RUN_PROBE, SINK, GroupDraw
from .mask import Mask


class Ground:
    """The occluders at some pixels of the region."""

    def __init__(self, layer: GroupDraw, mask: Mask, row: Array, column: Array) -> None:
        assert mask.occluders is not None
        self.layer, self.occluders, self.row, self.column = layer, mask.occluders[0], row, column
        self.centre = self._at(0, 0)

    def share(self, x: Array, y: Array, nearness: Array) -> Array:
        """1 on ground, 0 on an occluder. `x` and `y` lead from each seed, at `nearness`."""
        clearance = LINE_CLEARANCE * self.layer.view.pixel_depth(nearness)
        share = self._flat(x, y, nearness, clearance)
        if (share < 1).any():
            share = np.maximum(share, self._is_even(x, y, nearness, clearance))
        return share * (self.centre > 0)

    def is_level(self) -> Array:
        """Whether a wide, unbroken surface that faces upward passes through each pixel."""
        view, region, centre = self.layer.view, self.layer.region, self.centre
        slope_x, slope_y = self._slopes
        tolerance = LINE_CLEARANCE * view.pixel_depth(centre) + np.abs(slope_x) + np.abs(slope_y)
        found = centre > 0
        for across, up in ((-2, -2), (2, -2), (-2, 2), (2, 2)):
            expected = centre + slope_x * across + slope_y * up
            found &= np.abs(self._at(across, up) - expected) <= tolerance
        span = self.layer.ground_span
        goes_on = self.goes_on(-span, 0) | self.goes_on(span, 0)
        x, y = self.column + (region.left + 0.5), self.row + (region.bottom + 0.5)
        plane = [-slope_x, -slope_y, np.ones_like(centre), slope_x * x + slope_y * y - centre]
        facing = view.world_to_raster[:, :3].T @ plane
        return found & goes_on & (facing[2] > LEVEL * np.linalg.norm(facing, axis=0))

    def goes_on(self, across: Array | int, up: Array | int) -> Array:
        """Whether the surface does not fall away before a pixel this far from each."""
        region, (slope_x, slope_y) = self.layer.region, self._slopes
        across = (self.column + across).clip(0, region.width - 1) - self.column
        up = (self.row + up).clip(0, region.height - 1) - self.row
        rise = slope_x * across + slope_y * up
        bend = (np.abs(rise) + self.layer.view.pixel_depth(self.centre) * np.hypot(across, up)) / 2
        return self._at(across, up) >= np.maximum(self.centre + rise - bend, 1e-30)

    def _flat(self, x: Array, y: Array, nearness: Array, clearance: Array) -> Array:
        """Its plane reaches the seed's depth on the way there, and it does not end first.

        This holds before a wall, and for a hidden seed.
        """
        centre, (slope_x, slope_y) = self.centre, self._slopes
        steepness, distance = np.abs(slope_x) + np.abs(slope_y), np.hypot(x, y)
        drop, whole_way = centre - nearness, slope_x * x + slope_y * y
        across, up = _back(x, y, RUN_PROBE * (drop / np.maximum(whole_way, 1e-30)).clip(0, 1))
        shortfall = centre + slope_x * across + slope_y * up - self._at(across, up)
        goes_on = shortfall <= clearance + drop * ((1 - RUN_PROBE) / 2)
        # A pillar's side, seen edge on, is as steep as a distant floor, but ends in a pixel or two.
        across, up = (2 * np.sign(slope).astype(np.int32) for slope in self._slopes)
        goes_on &= self._at(across, up) - centre >= 1.5 * steepness
        per_pixel = np.where(distance < 2, steepness, whole_way / np.maximum(distance, 2))
        sunk = (drop - whole_way - clearance) / np.maximum(per_pixel, 1e-30)
        return (2 - sunk / SINK).clip(0, 1) * goes_on

    def _is_even(self, x: Array, y: Array, nearness: Array, clearance: Array) -> Array:
        """Hilly or rough ground: it recedes about evenly, all the way to behind the seed."""
        end = self._at(*_back(x, y, 1))
        fall = self.centre - end
        slack = clearance + np.maximum(fall, 0) / np.maximum(np.hypot(x, y), 4)
        is_even = (end > 0) & (end <= nearness + slack)
        for share in (0.25, 0.5, 0.75):
            so_far = self.centre - self._at(*_back(x, y, share))
            is_even &= np.abs(so_far - share * fall) <= GROUND_BUMPS * fall + clearance
        return is_even

    @cached_property
    def _slopes(self) -> tuple[Array, Array]:
        def slope(across: int, up: int) -> Array:
            # The gentler side, so that the edge of another surface is not taken for a slope.
            before, after = self.centre - self._at(-across, -up), self._at(across, up) - self.centre
            return np.where(np.abs(before) < np.abs(after), before, after)

        return slope(1, 0), slope(0, 1)

    def _at(self, across: Array | int, up: Array | int) -> Array:
        index = flat_index(self.occluders.shape, self.row + up, self.column + across)
        return self.occluders.take(index)


def _back(x: Array, y: Array, share: Array | float) -> tuple[Array, Array]:
    """Whole pixels for this share of the way back to the seed."""
    across, up = (np.floor(0.5 - share * offset).astype(np.int32) for offset in (x, y))
    return across, up
