"""The DEPTH rule: what is visible is outlined, and only what is well in front hides the outline."""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import SIDE_X, SIDE_Y, Array, flat_index, gentler, rows_and_columns, smoothstep
from ..group_draw import GroupDraw
from ..tuning import SLIVER_AREA, SPECK_AREA, WINDOW
from .mask import Mask

if TYPE_CHECKING:
    from .seeds import Seeds

SEEDS_AT_ONCE = 800
WINDOW_STEPS = np.arange(WINDOW, dtype=np.int32)[:, None] - WINDOW // 2
CLOSENESS = (WINDOW**2 - WINDOW_STEPS**2 - WINDOW_STEPS.T**2).reshape(-1, 1).astype(np.float32)
# Less than the least difference of scores. It prefers the first of equals, and tells which that is.
TIE_BREAKS = np.arange(WINDOW**2, dtype=np.float32)[:, None] * 2**-11


class Occluder:
    """The unticked surfaces on some pixels of the region."""

    def __init__(self, group: GroupDraw, mask: Mask, pixel: Array) -> None:
        assert mask.occluders is not None
        shape = mask.cover.shape
        self.view, first = group.view, mask.occluders.first.take(pixel)
        row, column = rows_and_columns(pixel, shape[1])
        self.x, self.y = (place.astype(np.float32) + 0.5 for place in (column, row))
        sides = mask.occluders.first.take(flat_index(shape, row + SIDE_Y, column + SIDE_X))
        self.slope = gentler(first - sides[:2], sides[2:] - first)
        self.samples = mask.occluders.at(pixel, self.slope)
        # Where the subject fills the pixel, all that is not visible of it is under the occluder.
        is_under = (mask.cover.take(pixel) == 1) & (mask.visible.take(pixel) < 1)
        highest = np.maximum(self.samples, sides).max(axis=0)
        np.maximum(self.samples, highest * is_under, out=self.samples)

    def in_front(self, x: Array, y: Array, nearness: Array, clearance: float) -> Array:
        """For each sample, from 0 at `clearance` pixel widths in front of its seed to 1 at twice.

        Its plane is carried to the seed, so a floor is never in front, however steep on screen.
        """
        fall = self.slope[0] * (x - self.x) + self.slope[1] * (y - self.y)
        ahead = self.samples + (np.minimum(fall, 0) - nearness)
        return smoothstep(ahead / (self.view.pixel_depth(nearness) * clearance) - 1)


def faintness(group: GroupDraw, mask: Mask, seeds: "Seeds") -> Array:
    """From 0 for a seed that draws in full to 1 for one that draws nothing.

    A seed is faint where its edge is only that of something well in front, and where next to
    nothing of the subject shows, so that an outline swells as its object comes out.
    """
    shape, row, column = mask.cover.shape, seeds.row, seeds.column
    covered, shown, hidden = _windows(mask, row, column)
    occluder = Occluder(group, mask, hidden)
    clearance = group.clearances[0]
    ahead = occluder.in_front(seeds.x, seeds.y, seeds.nearness, clearance).max(axis=0)
    least_cover = mask.cover.take(flat_index(shape, row + SIDE_Y, column + SIDE_X)).min(axis=0)
    cut = ahead * np.maximum(2 * least_cover - 1, 0) * ~seeds.is_overlap
    needed = np.minimum(SPECK_AREA + (SLIVER_AREA - SPECK_AREA) * ahead, covered / 2)
    return np.maximum(cut, 1 - shown / needed) * (shown < covered)


def _windows(mask: Mask, row: Array, column: Array) -> tuple[Array, Array, Array]:
    """Around each pixel: the area covered, the area that shows, and the closest hidden pixel."""
    covered, shown, scores = np.empty((3, len(row)), np.float32)
    for first in range(0, len(row), SEEDS_AT_ONCE):
        some = slice(first, first + SEEDS_AT_ONCE)
        rows, columns = (place[some] + WINDOW_STEPS for place in (row, column))
        window = flat_index(mask.cover.shape, rows[:, None], columns).astype(np.intp)
        cover, visible = (v.take(window).reshape(WINDOW**2, -1) for v in (mask.cover, mask.visible))
        covered[some], shown[some] = cover.sum(axis=0), visible.sum(axis=0)
        scores[some] = ((cover - visible) * CLOSENESS - TIE_BREAKS).max(axis=0)
    best = (-scores * 2**11).astype(np.int32) & 127
    up, across = (place - WINDOW // 2 for place in rows_and_columns(best, WINDOW))
    return covered, shown, flat_index(mask.cover.shape, row + up, column + across)
