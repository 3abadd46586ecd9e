"""Tells quickly what lies in each of many boxes of pixels."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Array, rows_and_columns
from ..rect import Rect

CELL_BITS = 2


def pixel_boxes(sides: Sequence[Array] | Array, region: Rect) -> Array:
    """(4, n): the region's columns and rows closest to the left, bottom, right and top sides."""
    boxes = np.empty((4, len(sides[0])), np.int32)
    for row, side, limit in zip(boxes, sides, region.size * 2, strict=True):
        row[:] = side.clip(0, limit - 1)
    return np.maximum(boxes, 0, out=boxes)  # NaN


class Cells:
    """Marked squares of a few pixels, in a table of sums."""

    def __init__(self, marks: Array) -> None:
        self._shape = marks.shape
        self._sums = np.zeros(np.add(marks.shape, 1), np.int32)
        self._sums[1:, 1:] = marks
        for axis in (1, 0):
            np.cumsum(self._sums, axis, out=self._sums)

    @classmethod
    def of_image(cls, marks: Array) -> "Cells":
        side, (rows, columns) = 1 << CELL_BITS, _table_shape(marks.shape)
        padded = np.zeros((rows * side, columns * side), bool)
        padded[: len(marks), : marks.shape[1]] = marks
        return cls((padded.view(np.uint32) != 0).reshape(rows, side, -1).any(axis=1))

    @classmethod
    def of_boxes(cls, shape: tuple[int, ...], batches: Iterable[Array]) -> "Cells":
        rows, columns = table = _table_shape(shape)
        changes = np.zeros((rows + 1) * (columns + 1), np.intp)
        for boxes in batches:
            for corner, sign in zip(_corners(table, boxes), (1, -1, -1, 1), strict=True):
                np.add.at(changes, corner, sign)
        return cls(changes.reshape(rows + 1, -1).cumsum(0).cumsum(1)[:-1, :-1] > 0)

    def touch(self, boxes: Sequence[Array] | Array, margin: int | Array = 0) -> Array:
        a, b, c, d = map(self._sums.take, _corners(self._shape, boxes, margin))
        return a + d > b + c


def _table_shape(shape: tuple[int, ...], bits: int = CELL_BITS) -> tuple[int, int]:
    return (shape[0] - 1 >> bits) + 1, (shape[1] - 1 >> bits) + 1


def _corners(
    table: tuple[int, ...], boxes: Sequence[Array] | Array, margin: int | Array = 0
) -> list[Array]:
    """Flat indices into a table with one more row and column."""
    left, bottom = (np.maximum(side - margin, 0) >> CELL_BITS for side in boxes[:2])
    right, top = (
        np.minimum(np.right_shift(side + margin, CELL_BITS) + 1, limit)
        for side, limit in zip(boxes[2:], table[::-1], strict=True)
    )
    return [y + x for y in (bottom * (table[1] + 1), top * (table[1] + 1)) for x in (left, right)]


class Peaks:
    """The highest value in each box, or in a box a little larger.

    Level n has cells of 2**n pixels, and holds the highest value in each two by two of them.
    """

    def __init__(
        self, shape: tuple[int, ...], index: Array, values: Array, image: Array | None = None
    ) -> None:
        """Of some pixels' values, and of a whole image if there is one."""
        cells = np.full(_table_shape(shape, 1), -np.inf, np.float32)
        if image is not None:
            cells = np.ascontiguousarray(_pairs(_pairs(image, 2).T, 2).T)
        row, column = rows_and_columns(index, shape[1])
        np.maximum.at(cells.ravel(), (row >> 1) * cells.shape[1] + (column >> 1), values)
        levels = [_pairs(_pairs(cells, 1).T, 1).T]
        while max(levels[-1].shape) > 4:
            levels.append(_pairs(_pairs(np.ascontiguousarray(levels[-1][::2, ::2]), 1).T, 1).T)
        self._table = np.concatenate([level.ravel() for level in levels])
        # For each length of a box's longer side, the first level at which it spans four cells.
        chosen = np.searchsorted(6 << np.arange(len(levels) - 1), np.arange(max(shape)))
        starts = np.cumsum([0, *(level.size for level in levels[:-1])])
        layouts = np.arange(len(levels)) + 1, starts, [level.shape[1] for level in levels]
        self._layouts = np.array(layouts, np.int32).take(chosen, axis=1)

    def within(self, boxes: Array) -> Array:
        side = np.maximum(boxes[2] - boxes[0], boxes[3] - boxes[1])
        bits, start, stride = self._layouts.take(side, axis=1)
        cells = boxes >> bits
        np.maximum(cells[2:] - 1, cells[:2], out=cells[2:])
        rows = cells[1::2] * stride + start
        return self._table.take(rows[:, None] + cells[::2]).max(axis=(0, 1))


def _pairs(image: Array, step: int) -> Array:
    """The higher of every `step`th row and the row after it."""
    result, following = image[::step].copy("K"), image[1::step]
    np.maximum(result[: len(following)], following, out=result[: len(following)])
    return result
