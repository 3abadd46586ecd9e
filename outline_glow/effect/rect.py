"""Pixel rectangles. The origin is the frame's bottom left corner, as in Blender and OpenGL."""

from __future__ import annotations

from typing import NamedTuple


class Rect(NamedTuple):
    """The pixels with `left <= x < right` and `bottom <= y < top`."""

    left: int
    bottom: int
    right: int
    top: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.top - self.bottom

    @property
    def is_empty(self) -> bool:
        return self.right <= self.left or self.top <= self.bottom

    def grown(self, margin: int) -> Rect:
        return Rect(self[0] - margin, self[1] - margin, self[2] + margin, self[3] + margin)

    def overlap(self, other: Rect) -> Rect:
        return Rect(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def union(self, other: Rect) -> Rect:
        return Rect(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def within(self, outer: Rect) -> tuple[slice, slice]:
        """The index of this rectangle in an array that holds `outer`."""
        return (
            slice(self.bottom - outer.bottom, self.top - outer.bottom),
            slice(self.left - outer.left, self.right - outer.left),
        )
