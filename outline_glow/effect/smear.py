"""Blur as a convolution of the finished picture, so that it serves for any look."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .arrays import Array
from .rect import EVERYWHERE, Rect


def _one() -> Array:
    return np.ones((1, 1), np.float32)


@dataclass(frozen=True, eq=False)
class Smear:
    """Spreads the part of a picture that blurs alike. By default it copies the whole picture.

    The kernel works on texels: every `scale`th pixel of the frame, filtered linearly both ways.
    """

    weight: float | Array = 1.0  # of the result, or of each of the frame's rows
    kernel: Array = field(default_factory=_one)  # (height, width) float32
    shift: tuple[int, int] = (0, 0)  # how far the kernel's first entry moves a texel
    scale: int = 1
    # How much of the picture it takes at the centre of each cell; linear between, level beyond.
    shares: Array = field(default_factory=_one)
    origin: tuple[int, int] = (0, 0)  # the corner of the first cell, in pixels
    cell: int = 1

    @property
    def is_copy(self) -> bool:
        """Whether it only scales the whole picture by one weight."""
        is_in_place = self.shift == (0, 0) and self.scale == 1
        is_even = all(each.size == 1 and each.item() == 1 for each in (self.kernel, self.shares))
        return is_in_place and is_even and np.ndim(self.weight) == 0

    @cached_property
    def source(self) -> Rect:
        """The pixels of which it takes anything."""
        sides = []
        for axis in (0, 1):
            used = np.flatnonzero(self.shares.any(axis=axis))
            first, last, start = int(used[0]), int(used[-1]), self.origin[axis] - self.cell // 2
            is_at_end = last == self.shares.shape[1 - axis] - 1
            low = start + first * self.cell if first else EVERYWHERE[axis]
            sides.append(
                (low, EVERYWHERE[axis + 2] if is_at_end else start + (last + 2) * self.cell)
            )
        return Rect(sides[0][0], sides[1][0], sides[0][1], sides[1][1])

    def times(self, factor: float) -> "Smear":
        return self if factor == 1 else replace(self, weight=self.weight * factor)

    def texels(self, pixels: Rect) -> Rect:
        """Those that these pixels lie between."""
        (left, bottom, right, top), n = pixels, self.scale
        return Rect(left // n, bottom // n, (right - 2) // n + 2, (top - 2) // n + 2)

    def spread(self, texels: Rect) -> Rect:
        (x, y), (height, width) = self.shift, self.kernel.shape
        left, bottom, right, top = texels
        return Rect(left + x, bottom + y, right + x + width - 1, top + y + height - 1)

    def reach(self, picture: Rect) -> Rect:
        """The pixels that it changes, given a picture there."""
        taken = picture.overlap(self.source)
        return taken if taken.is_empty else self._pixels(self.spread(self.texels(taken)))

    def needs(self, target: Rect) -> Rect:
        """The picture's pixels that it carries into `target`."""
        (x, y), (height, width) = self.shift, self.kernel.shape
        left, bottom, right, top = self.texels(target)
        texels = Rect(left - x - width + 1, bottom - y - height + 1, right - x, top - y)
        return self._pixels(texels).overlap(self.source)

    def _pixels(self, texels: Rect) -> Rect:
        (left, bottom, right, top), n = texels, self.scale
        return Rect((left - 1) * n + 1, (bottom - 1) * n + 1, right * n, top * n)
