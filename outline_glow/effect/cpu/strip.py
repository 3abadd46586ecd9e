"""A few rows of a group's target. Working strip by strip keeps the arrays in the CPU's cache."""

from collections.abc import Iterator
from functools import cached_property

from ..arrays import Array, rows_and_columns
from ..group_draw import GroupDraw
from ..rect import Rect
from .mask import Mask

STRIP_PIXELS = 120_000


class Strip:
    """Its pixels are named by their flat index within it."""

    def __init__(self, group: GroupDraw, mask: Mask, shown: Array, rows: slice) -> None:
        target = group.target
        self.rows = rows  # of the target
        self.rect = Rect(
            target.left, target.bottom + rows.start, target.right, target.bottom + rows.stop
        )
        up, across = self._slices = self.rect.within(group.region)
        self.window = Rect(across.start, up.start, across.stop, up.stop)  # within the region
        self._mask = mask
        self.interior = self.of(shown)  # coverage of the shape as the picture shows it

    def of(self, image: Array) -> Array:
        """Its part of an image over the region, flat."""
        return image[self._slices].ravel()

    def split(self, pixels: Array) -> tuple[Array, Array]:
        """Rows and columns of the target."""
        row, column = rows_and_columns(pixels, self.rect.width)
        return row + self.rows.start, column

    @cached_property
    def front(self) -> Array:
        """For each pixel, a nearness that no occluder on it exceeds."""
        assert self._mask.occluders is not None
        front = self.of(self._mask.occluders.highest).copy()
        front[self.of(self._mask.cover) > self.interior] = 1
        return front


def strips(group: GroupDraw, mask: Mask) -> Iterator[Strip]:
    shown = mask.shape(group)
    height, step = group.target.height, max(STRIP_PIXELS // group.target.width, 1)
    for first in range(0, height, step):
        yield Strip(group, mask, shown, slice(first, min(first + step, height)))
