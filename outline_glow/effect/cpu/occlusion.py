"""The DEPTH rule: what is visible is outlined, and only what is well in front hides the outline."""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import SIDE_X, SIDE_Y, Array, flat_index, gentler, smoothstep
from ..group_draw import GroupDraw
from ..tuning import SLIVER_AREA, SPECK_AREA, WINDOW
from .mask import Mask

if TYPE_CHECKING:
    from .seeds import Seeds

WINDOW_Y, WINDOW_X = np.indices((WINDOW, WINDOW), np.int32).reshape(2, -1) - WINDOW // 2
CLOSENESS = (WINDOW**2 - WINDOW_X**2 - WINDOW_Y**2).astype(np.float32)


class Occluder:
    """The unticked surfaces on some pixels of the region."""

    def __init__(self, group: GroupDraw, mask: Mask, row: Array, column: Array) -> None:
        assert mask.occluders is not None
        self.view, self.row, self.column = group.view, row, column
        pixel = flat_index(mask.cover.shape, row, column)
        self.samples = mask.occluders.reshape(len(mask.occluders), -1).take(pixel, axis=1)
        sides = mask.occluders[0].take(flat_index(mask.cover.shape, row + SIDE_Y, column + SIDE_X))
        self.slope = gentler(self.samples[0] - sides[:2], sides[2:] - self.samples[0])
        # Where the subject fills the pixel, all that is not visible of it is under the occluder.
        under = np.flatnonzero((mask.cover.take(pixel) == 1) & (mask.visible.take(pixel) < 1))
        self.samples[:, under] = np.maximum(self.samples[:, under], sides[:, under]).max(axis=0)

    def in_front(self, x: Array, y: Array, nearness: Array, clearance: float) -> Array:
        """For each sample, from 0 at `clearance` pixel widths in front of its seed to 1 at twice.

        Its plane is carried to the seed, so a floor is never in front, however steep on screen.
        """
        fall = self.slope[0] * (x - self.column - 0.5) + self.slope[1] * (y - self.row - 0.5)
        ahead = self.samples + (np.minimum(fall, 0, dtype=np.float32) - nearness)
        return smoothstep(ahead / (self.view.pixel_depth(nearness) * clearance) - 1)


def faintness(group: GroupDraw, mask: Mask, seeds: "Seeds") -> Array:
    """From 0 for a seed that draws in full to 1 for one that draws nothing.

    A seed is faint where its edge is only that of something well in front, and where next to
    nothing of the subject shows, so that an outline swells as its object comes out.
    """
    shape, row, column = mask.cover.shape, seeds.row, seeds.column
    window = flat_index(shape, row[:, None] + WINDOW_Y, column[:, None] + WINDOW_X)
    cover, visible = mask.cover.take(window), mask.visible.take(window)
    hidden = window[np.arange(len(row)), ((cover - visible) * CLOSENESS).argmax(axis=1)]
    covered, shown = cover.sum(axis=1), visible.sum(axis=1)

    occluder = Occluder(group, mask, *np.divmod(hidden, shape[1]))
    clearance = group.clearances[0]
    ahead = occluder.in_front(seeds.x, seeds.y, seeds.nearness, clearance).max(axis=0)
    least_cover = mask.cover.take(flat_index(shape, row + SIDE_Y, column + SIDE_X)).min(axis=0)
    cut = ahead * np.maximum(2 * least_cover - 1, 0) * ~seeds.is_overlap
    needed = np.minimum(SPECK_AREA + (SLIVER_AREA - SPECK_AREA) * ahead, covered / 2)
    return np.maximum(cut, 1 - shown / needed) * (shown < covered)
