"""The drawn pixels of an overlay, side by side in a small picture.

Colour management costs by the pixel and runs on one core, and most of an overlay is clear. So the
compositor fetches the backdrop of the drawn pixels alone, mixes them, and puts them back.
"""

import math

import numpy as np

from ..effect.arrays import Array
from ..effect.frame import Tile
from ..effect.rect import Rect
from .channels import Channel

# Half floats tell the texels of a picture apart while its sides are shorter than this.
HALF_FLOAT_SIDE = 2048


class Packer:
    def __init__(self, picture: Rect, middle: Rect) -> None:
        """All tiles lie within `middle`."""
        self._picture, self._middle = picture, middle
        # The first texel stays clear, for all the pixels that were not drawn.
        self._colors, self._places = [np.zeros((1, 4), np.float32)], [np.zeros(1, np.intp)]

    def add(self, tile: Tile) -> None:
        colors = tile.overlay.reshape(-1, 4)
        halves = colors.view(np.uint64)
        drawn = np.flatnonzero((halves[:, 0] | halves[:, 1]) != 0)
        self._colors.append(colors.take(drawn, axis=0))
        self._places.append(_moved(drawn, tile.rect, self._middle))

    def pictures(self, dtype: type) -> dict[Channel, Array]:
        """All are float32, but `Channel.PLACES` is `dtype` where that is precise enough."""
        places, whole, middle = np.concatenate(self._places), self._picture, self._middle
        count, side = len(places), math.isqrt(len(places)) + 2
        packed = np.zeros((side * side, 4), np.float32)
        np.concatenate(self._colors, out=packed[:count])
        sources = _coordinates(np.resize(_moved(places, middle, whole), side * side), whole.size)
        kind = dtype if side < HALF_FLOAT_SIDE else np.float32
        texels: Array = _coordinates(np.arange(1, count), (side, side)).astype(kind, copy=False)
        scattered: Array = np.zeros((middle.height, middle.width, 4), kind)
        _as_items(scattered)[places[1:]] = _as_items(texels)
        return {
            Channel.PACKED: packed.reshape(side, side, 4),
            Channel.SOURCES: sources.reshape(side, side, 4),
            Channel.PLACES: scattered,
        }


def _moved(indices: Array, inner: Rect, outer: Rect) -> Array:
    """From flat indices in one rectangle to those in another around it."""
    corner = (inner.bottom - outer.bottom) * outer.width + inner.left - outer.left
    return indices + indices // inner.width * (outer.width - inner.width) + corner


def _coordinates(indices: Array, size: tuple[int, int]) -> Array:
    """(n, 4) values with which Map UV reads these pixels of a picture of `size`."""
    values, rows = np.ones((len(indices), 4), np.float32), indices // size[0]
    values[:, 0] = (indices - rows * size[0] + 0.5) / size[0]
    values[:, 1] = (rows + 0.5) / size[1]
    return values


def _as_items(pixels: Array) -> Array:
    """One item for each pixel, since numpy is slow along an axis of four."""
    return pixels.view(f"V{4 * pixels.itemsize}").ravel()
