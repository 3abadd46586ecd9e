"""Fits the pixels that a mask needs onto the picture that Blender will render of it.

A scene that the compositor pulls in always gets the size and the border of the main one. Zooming
in turns the pixels that would be wasted into samples, and also looks beyond the frame's edge.
"""

import math
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ...effect.arrays import Array
from ...effect.rect import Rect
from ...effect.view import View

MAX_ZOOM = 8
MIN_ZOOM = 0.25
SAMPLES_PER_PIXEL = 16


@dataclass(frozen=True)
class Framing:
    wanted: Rect  # in pixels of the main frame
    covered: Rect  # the part of `wanted` that is rendered, from the canvas's corner on
    canvas: Rect
    zoom: tuple[float, float]  # whole numbers from 1 up, so that pixels sum exactly

    @property
    def samples(self) -> int:
        return math.ceil(SAMPLES_PER_PIXEL / max(self.zoom[0] * self.zoom[1], 1))

    @property
    def is_reduced(self) -> bool:
        return min(self.zoom) < 1

    def canvas_view(self, view: View) -> View:
        """The view that draws `covered` on the canvas."""
        return self._moved(view, self.zoom, self.canvas[:2])

    def summed_view(self, view: View) -> View:
        """The view whose pixels are those of `mean` and `pick`."""
        return self._moved(view, (min(self.zoom[0], 1), min(self.zoom[1], 1)), (0, 0))

    def _moved(self, view: View, zooms: tuple[float, float], corner: tuple[int, ...]) -> View:
        change = np.eye(4)
        for axis, zoom in enumerate(zooms):
            offset = corner[axis] - self.covered[axis] * zoom
            change[axis, axis], change[axis, 3] = zoom, zoom - 1 + 2 * offset / view.size[axis]
        return replace(view, projection=change @ view.projection)

    def crop(self, picture: Array) -> Array:
        """The used part of a rendered picture, which is the whole frame unless it was cropped."""
        if picture.shape != (self.canvas.height, self.canvas.width):
            picture = picture[self.canvas.bottom :, self.canvas.left :]
        sides = (self.covered.width, self.covered.height)
        width, height = (round(side * zoom) for side, zoom in zip(sides, self.zoom, strict=True))
        return picture[:height, :width]

    def mean(self, picture: Array) -> Array:
        """A cropped picture with the pixels summed that zooming in has split."""
        return self._summed(np.add, picture) / np.float32(math.prod(map(math.ceil, self.zoom)))

    def pick(self, picture: Array) -> Array:
        """As `mean`, for values that must not be mixed: the central one, unless it is 0."""
        across, up = map(math.ceil, self.zoom)
        central = picture[up // 2 :: up, across // 2 :: across]
        return np.where(central > 0, central, self._summed(np.maximum, picture))

    def _summed(self, combine: np.ufunc, picture: Array) -> Array:
        across, up = map(math.ceil, self.zoom)
        rows = reduce(combine, (picture[start::up] for start in range(up)))
        return reduce(combine, (rows[:, start::across] for start in range(across)))

    def restore(self, plane: Array, wraps: bool, blend: bool = False) -> Array:
        """From a summed picture to the pixels of `wanted`."""
        for axis, side in enumerate((self.covered.height, self.covered.width)):
            if (length := plane.shape[axis]) < side:
                places = ((np.arange(side) + 0.5) * length / side - 0.5).clip(0, length - 1)
                if blend:
                    low, high = (
                        plane.take(f(places).astype(int), axis) for f in (np.floor, np.ceil)
                    )
                    plane = low + (high - low) * np.expand_dims(places % 1, 1 - axis).astype("f4")
                else:
                    plane = plane.take(places.round().astype(int), axis)
        # Carrying the picture on keeps the line from being drawn where it ends.
        left, bottom, right, top = np.abs(np.subtract(self.wanted, self.covered))
        plane = np.pad(plane, ((bottom, top), (0, 0)), "edge")
        return np.pad(plane, ((0, 0), (left, right)), "wrap" if wraps else "edge")


def fit(wanted: Rect, canvas: Rect) -> Framing:
    """The closest view of `wanted`. What is far too large loses the parts far from the canvas."""
    spare = (1 / MIN_ZOOM - 1) / 2
    x, y = int(canvas.width * spare), int(canvas.height * spare)
    covered = wanted
    if wanted.width * MIN_ZOOM > canvas.width:
        covered = covered.overlap(wanted._replace(left=canvas.left - x, right=canvas.right + x))
    if wanted.height * MIN_ZOOM > canvas.height:
        covered = covered.overlap(wanted._replace(bottom=canvas.bottom - y, top=canvas.top + y))
    if covered.is_empty:
        covered = wanted
    across, up = (
        min(math.floor(ratio), MAX_ZOOM) if ratio >= 1 else ratio
        for ratio in (canvas.width / covered.width, canvas.height / covered.height)
    )
    return Framing(wanted, covered, canvas, (across, up))


def unzoomed(margin: int, canvas: Rect) -> Framing:
    return Framing(canvas.grown(margin), canvas, canvas, (1, 1))
