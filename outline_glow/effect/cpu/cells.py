"""Tells quickly which of many boxes touch a part of the region."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Array

CELL_BITS = 2

Boxes = Sequence[Array]  # left, bottom, right and top, in pixels from the region's corner


class Cells:
    """Marked squares of a few pixels, in a table of sums."""

    def __init__(self, shape: tuple[int, ...], marks: Array) -> None:
        self._shape = shape
        self._sums = np.pad(marks, (1, 0)).cumsum(axis=0, dtype=np.int32).cumsum(1, np.int32)

    @classmethod
    def of_pixels(cls, shape: tuple[int, ...], index: Array) -> "Cells":
        rows = index // shape[1]
        marks = np.zeros(_table_shape(shape), bool)
        marks[rows >> CELL_BITS, (index - rows * shape[1]) >> CELL_BITS] = True
        return cls(shape, marks)

    @classmethod
    def of_image(cls, marks: Array) -> "Cells":
        side, (rows, columns) = 1 << CELL_BITS, _table_shape(marks.shape)
        padded = np.zeros((rows * side, columns * side), bool)
        padded[: len(marks), : marks.shape[1]] = marks
        return cls(marks.shape, (padded.view(np.uint32) != 0).reshape(rows, side, -1).any(axis=1))

    @classmethod
    def of_boxes(cls, shape: tuple[int, ...], batches: Iterable[Boxes]) -> "Cells":
        rows, columns = np.add(_table_shape(shape), 1)
        changes = np.zeros(rows * columns, np.intp)
        for boxes in batches:
            for corner, sign in zip(_corners(shape, boxes), (1, -1, -1, 1), strict=True):
                changes += sign * np.bincount(corner, minlength=len(changes))
        return cls(shape, changes.reshape(rows, columns).cumsum(0).cumsum(1)[:-1, :-1] > 0)

    def touch(self, boxes: Boxes, margin: float | Array = 0) -> Array:
        a, b, c, d = map(self._sums.take, _corners(self._shape, boxes, margin))
        return a + d > b + c


def _table_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    return (shape[0] - 1 >> CELL_BITS) + 1, (shape[1] - 1 >> CELL_BITS) + 1


def _corners(shape: tuple[int, ...], boxes: Boxes, margin: float | Array = 0) -> list[Array]:
    """Flat indices into a table with one more row and column. Boxes are clamped to the region."""
    left, bottom, right, top = (
        np.fmin(np.fmax(side + grown, 0), limit - 1).astype(np.intp) >> CELL_BITS
        for side, limit, grown in zip(
            boxes, shape[::-1] * 2, (-margin, -margin, margin, margin), strict=True
        )
    )
    stride = _table_shape(shape)[1] + 1
    return [y + x for y in (bottom * stride, (top + 1) * stride) for x in (left, right + 1)]
