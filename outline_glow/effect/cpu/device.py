"""Groups to a tile, with numpy."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Array
from ..frame import Exposure, Tile, covering
from ..group_draw import GroupDraw
from ..looks.plan import Looks
from ..rect import Rect
from ..tuning import APART, TOUCHING
from .ink import COLOR, LIGHT_ALPHA, NEARNESS, OBJECT, Ink, over
from .looks import LooksPass
from .mask import Mask, draw_mask
from .shade import shade
from .smear import add_smeared

PIXEL = np.complex128  # as large as four channels


class NumpyDevice:
    def draw_tile(self, groups: Sequence[GroupDraw], extras: bool) -> Tile:
        canvas = Accumulator(covering(groups), extras, any(group.is_ordered for group in groups))
        for group in groups:
            canvas.draw(group, draw_mask)
        return canvas.tile

    def draw_sum(self, exposures: Sequence[Exposure], rect: Rect, extras: bool) -> Tile:
        total = Tile.empty(rect, extras)
        for groups, smears in exposures:
            add_smeared(total, self.draw_tile(groups, extras), smears)
        return total


class Accumulator:
    """A tile that groups are composited into."""

    def __init__(self, rect: Rect, extras: bool = False, is_ordered: bool = False) -> None:
        self.tile = Tile.empty(rect, extras)
        self._colors = self.tile.overlay.reshape(-1, 4)
        # The rest of `Ink.values`, as far as it is needed.
        self._planes = [] if self.tile.alpha is None else [self.tile.alpha.ravel()]
        while is_ordered and len(self._planes) < 3:
            self._planes.append(np.zeros(len(self._colors), np.float32))

    def draw(self, group: GroupDraw, mask_of: Callable[[GroupDraw], Mask]) -> None:
        if group.style.has_looks:
            self._draw_with_looks(Looks(group), mask_of)
            return
        for strip, inks in shade(group, mask_of(group)):
            for ink in inks:
                self._put(group, strip.rect, ink)
            self._cover(strip.rect, strip.interior)

    def _draw_with_looks(self, looks: Looks, mask_of: Callable[[GroupDraw], Mask]) -> None:
        group, rect = looks.group, looks.coded.target
        coded = Accumulator(rect, extras=True, is_ordered=looks.coded.is_ordered)
        coded.draw(looks.coded, mask_of)
        closeness, *owner = coded._planes
        assert coded.tile.mask is not None
        planes = [*coded._colors.T[:3], closeness, coded.tile.mask.ravel(), *owner]
        looks_pass = LooksPass(looks, planes, looks.dash_map(NumpyDevice().draw_tile))
        for ink in looks_pass.inks():
            self._put(group, group.target, ink)
        if not (both := rect.overlap(group.target)).is_empty:
            self._cover(both, coded.tile.mask[both.within(rect)])
        if looks.levels:
            for rows, light in looks_pass.light():
                self._add_bloom(group, rows, light)

    def _add_bloom(self, group: GroupDraw, rows: slice, light: Array) -> None:
        """Light lies over everything, and paint under everything."""
        window = group.target.within(self.tile.rect)
        overlay, alpha = self.tile.overlay[window][rows], light[..., 3]
        if self._planes:
            below = self._planes[0].reshape(self.tile.overlay.shape[:2])[window][rows]
            below += np.minimum(alpha, 1) * (1 - below)
        if group.is_additive:
            alpha[:] = 0
        else:
            light *= ((1 - overlay[..., 3]) / np.maximum(alpha, 1))[..., None]
        overlay += light

    def _cover(self, rect: Rect, coverage: Array) -> None:
        if self.tile.mask is not None:
            window = self.tile.mask[rect.within(self.tile.rect)]
            np.maximum(window, coverage.reshape(window.shape), out=window)

    def _put(self, group: GroupDraw, strip: Rect, ink: Ink) -> None:
        rect, values = self.tile.rect, ink.values
        pixels = ink.pixels + ((strip.bottom - rect.bottom) * rect.width + strip.left - rect.left)
        if strip.width != rect.width:
            pixels += ink.pixels // strip.width * (rect.width - strip.width)
        if group.is_ordered:
            shared = np.flatnonzero(self._planes[0][pixels])
            there = pixels[shared]
            old = np.array(
                [*self._colors.take(there, 0).T, *(plane.take(there) for plane in self._planes)]
            )
            values[:, shared] = _in_depth_order(group, values.take(shared, axis=1), old)
        # Whole pixels are written faster than their channels one by one.
        self._colors.view(PIXEL).ravel()[pixels] = np.stack(list(values[:4]), 1).view(PIXEL).ravel()
        for plane, value in zip(self._planes, values[LIGHT_ALPHA:], strict=False):
            plane[pixels] = value


def _in_depth_order(group: GroupDraw, new: Array, old: Array) -> Array:
    """The new ink on top, unless the old one belongs to another object that is clearly nearer."""
    pixel = group.view.pixel_depth(np.maximum(old[NEARNESS], 1e-30))
    lead = (old[NEARNESS] - new[NEARNESS]) / pixel
    under = ((lead - TOUCHING) / (APART - TOUCHING)).clip(0, 1) * (old[OBJECT] != new[OBJECT])
    on_top, below = over(new, old), over(old, new)
    values = np.where(under > 0.5, below, on_top)
    values[COLOR] = on_top[COLOR] + (below[COLOR] - on_top[COLOR]) * under
    return values
