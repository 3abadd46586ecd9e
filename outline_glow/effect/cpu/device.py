"""Layers to a tile, with numpy."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..frame import Tile, covering
from ..layer import APART, TOUCHING, Layer
from .ink import COLOR, LIGHT_ALPHA, NEARNESS, OBJECT, Ink, over
from .mask import Mask, draw_mask, pixel_depth
from .shade import interior, shade


class NumpyDevice:
    def draw_tile(self, layers: Sequence[Layer], extras: bool) -> Tile:
        canvas = Canvas(layers, extras)
        for layer in layers:
            canvas.draw(layer, draw_mask(layer))
        return canvas.tile


class Canvas:
    """A tile that layers are composited into."""

    def __init__(self, layers: Sequence[Layer], extras: bool) -> None:
        self.tile = Tile.empty(covering(layers), extras)
        size = self.tile.rect.width * self.tile.rect.height
        # In the order of `Ink.values`.
        self._planes = list(self.tile.overlay.reshape(size, 4).T)
        if self.tile.alpha is not None:
            self._planes.append(self.tile.alpha.ravel())
        if any(layer.is_ordered for layer in layers):
            self._planes += [np.zeros(size, np.float32) for _ in range(len(self._planes), 7)]

    def draw(self, layer: Layer, mask: Mask) -> None:
        for ink in shade(layer, mask):
            self._put(layer, ink)
        if self.tile.mask is not None:
            window = self.tile.mask[layer.target.within(self.tile.rect)]
            np.maximum(window, interior(layer, mask), out=window)

    def _put(self, layer: Layer, ink: Ink) -> None:
        rect, target, pixels, values = self.tile.rect, layer.target, ink.pixels, ink.values
        if target != rect:
            corner = (target.bottom - rect.bottom) * rect.width + target.left - rect.left
            pixels = pixels + pixels // target.width * (rect.width - target.width) + corner
        if layer.is_ordered:
            shared = np.flatnonzero(self._planes[LIGHT_ALPHA][pixels])
            old = np.array([plane[pixels[shared]] for plane in self._planes])
            values[:, shared] = _in_depth_order(layer, values.take(shared, axis=1), old)
        for plane, value in zip(self._planes, values, strict=False):
            plane[pixels] = value


def _in_depth_order(layer: Layer, new: Array, old: Array) -> Array:
    """The new ink on top, unless the old one belongs to another object that is clearly nearer."""
    lead = (old[NEARNESS] - new[NEARNESS]) / pixel_depth(
        layer.view, np.maximum(old[NEARNESS], 1e-30)
    )
    under = ((lead - TOUCHING) / (APART - TOUCHING)).clip(0, 1) * (old[OBJECT] != new[OBJECT])
    on_top, below = over(new, old), over(old, new)
    values = np.where(under > 0.5, below, on_top)
    values[COLOR] = on_top[COLOR] + (below[COLOR] - on_top[COLOR]) * under
    return values
