"""Fits the pixels that a mask needs onto the picture that Blender will render of it.

A scene that the compositor pulls in always gets the size and the border of the main one. Zooming
in turns the pixels that would be wasted into samples, and also looks beyond the frame's edge.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...effect.arrays import Array
from ...effect.rect import Rect
from ...effect.view import View

MAX_ZOOM = 8
MIN_ZOOM = 0.5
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

    def projection(self, view: View) -> Array:
        """The projection that draws `covered` on the canvas."""
        change = np.eye(4)
        for axis, zoom in enumerate(self.zoom):
            corner = self.canvas[axis] - self.covered[axis] * zoom
            change[axis, axis], change[axis, 3] = zoom, zoom - 1 + 2 * corner / view.size[axis]
        return change @ view.projection

    def crop(self, picture: Array) -> Array:
        """The used part of a rendered picture, which is the whole frame unless it was cropped."""
        if picture.shape != (self.canvas.height, self.canvas.width):
            picture = picture[self.canvas.bottom :, self.canvas.left :]
        sides = (self.covered.width, self.covered.height)
        width, height = (round(side * zoom) for side, zoom in zip(sides, self.zoom, strict=True))
        return picture[:height, :width]

    def mean(self, picture: Array) -> Array:
        """A cropped picture at the main frame's resolution."""
        for axis, zoom, side in self._axes():
            if zoom >= 1:
                picture = sum(strides(picture, axis, zoom), np.float32(0)) / np.float32(zoom)
                continue
            places = ((np.arange(side) + 0.5) * zoom - 0.5).clip(0, picture.shape[axis] - 1)
            low, high = (picture.take(f(places).astype(int), axis) for f in (np.floor, np.ceil))
            picture = low + (high - low) * np.expand_dims(places % 1, 1 - axis).astype(np.float32)
        return picture

    def highest(self, picture: Array) -> Array:
        """As `mean`, for values that must not be mixed."""
        for axis, zoom, side in self._axes():
            if zoom >= 1:
                picture = np.maximum.reduce(strides(picture, axis, zoom))
            else:
                picture = picture.take(((np.arange(side) + 0.5) * zoom).astype(int), axis)
        return picture

    def extend(self, plane: Array, wraps: bool) -> Array:
        """From `covered` to `wanted`, so that no line is drawn where the picture ends."""
        left, bottom, right, top = np.abs(np.subtract(self.wanted, self.covered))
        plane = np.pad(plane, ((bottom, top), (0, 0)), "edge")
        return np.pad(plane, ((0, 0), (left, right)), "wrap" if wraps else "edge")

    def _axes(self) -> list[tuple[int, float, int]]:
        return [(0, self.zoom[1], self.covered.height), (1, self.zoom[0], self.covered.width)]


def strides(picture: Array, axis: int, zoom: float) -> list[Array]:
    step = int(zoom)
    return [picture[:, i::step] if axis else picture[i::step] for i in range(step)]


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
