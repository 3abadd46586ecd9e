"""Pixel rectangles. The origin is the frame's bottom left corner, as in Blender and OpenGL."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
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
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.top - self.bottom

    @property
    def area(self) -> int:
        return max(self.right - self.left, 0) * max(self.top - self.bottom, 0)

    @property
    def is_empty(self) -> bool:
        return self.right <= self.left or self.top <= self.bottom

    def fits(self, side: int) -> bool:
        return self.right - self.left <= side and self.top - self.bottom <= side

    def holds(self, other: Rect) -> bool:
        (a, b, c, d), (e, f, g, h) = self, other
        return a <= e and b <= f and g <= c and h <= d

    def grown(self, margin: int) -> Rect:
        return Rect(self[0] - margin, self[1] - margin, self[2] + margin, self[3] + margin)

    def moved(self, x: int, y: int) -> Rect:
        return Rect(self[0] + x, self[1] + y, self[2] + x, self[3] + y)

    def overlap(self, other: Rect) -> Rect:
        # Spelt out, since a redraw does this hundreds of times.
        (a, b, c, d), (e, f, g, h) = self, other
        return Rect(a if a > e else e, b if b > f else f, c if c < g else g, d if d < h else h)

    def union(self, other: Rect) -> Rect:
        (a, b, c, d), (e, f, g, h) = self, other
        return Rect(a if a < e else e, b if b < f else f, c if c > g else g, d if d > h else h)

    def split(self, side: int) -> list[Rect]:
        """The fewest equal tiles of at most this side."""
        if self.fits(side) and not self.is_empty:
            return [self]

        def spans(start: int, length: int) -> Iterator[tuple[int, int]]:
            count = -(-length // side)
            return itertools.pairwise(start + length * i // count for i in range(count + 1))

        return [
            Rect(left, bottom, right, top)
            for bottom, top in spans(self.bottom, self.height)
            for left, right in spans(self.left, self.width)
        ]

    def halves(self) -> tuple[Rect, Rect]:
        """Cut across its longer side."""
        x, y = (self.left + self.right) // 2, (self.bottom + self.top) // 2
        if self.width > self.height:
            return self._replace(right=x), self._replace(left=x)
        return self._replace(top=y), self._replace(bottom=y)

    def middle(self, held: Rect) -> Rect:
        """The least of it that has the same centre, holds `held` and is two pixels a side."""
        x, y = (
            max(min(held[i] - self[i], self[i + 2] - held[i + 2], self.size[i] // 2 - 1), 0)
            for i in (0, 1)
        )
        return Rect(self.left + x, self.bottom + y, self.right - x, self.top - y)

    def within(self, outer: Rect) -> tuple[slice, slice]:
        """The index of this rectangle in an array that holds `outer`."""
        return (
            slice(self.bottom - outer.bottom, self.top - outer.bottom),
            slice(self.left - outer.left, self.right - outer.left),
        )


NO_RECT = Rect(0, 0, 0, 0)
EVERYWHERE = Rect(-1 << 30, -1 << 30, 1 << 30, 1 << 30)
_NOWHERE = Rect(*EVERYWHERE[2:], *EVERYWHERE[:2])


def around(rects: Iterable[Rect]) -> Rect:
    """The smallest rectangle that holds those that are not empty."""
    return reduce(Rect.union, (rect for rect in rects if not rect.is_empty), _NOWHERE)


def spanning(rects: Sequence[Rect]) -> Rect:
    """The same for at least one, of which none is empty."""
    if len(rects) == 1:
        return rects[0]
    left, bottom, right, top = zip(*rects, strict=True)
    return Rect(min(left), min(bottom), max(right), max(top))
