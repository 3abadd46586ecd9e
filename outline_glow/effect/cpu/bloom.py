"""A bloom's blurs. Pictures are (channels, height, width)."""

import itertools
import math

import numpy as np

from ..arrays import Array
from ..looks.bloom import Level
from ..rect import Rect

# Resampling is a product with a band matrix, in blocks of this many rows that skip its zeros.
BLOCK = 32


def bloom(lines: Array, rect: Rect, levels: list[Level]) -> Array:
    """The light on the finest grid, from the lines' own within `rect`."""
    pictures = [lines]
    for finer, coarser in itertools.pairwise([Level((1, 1), rect, 0), *levels]):
        pictures.append(resample(pictures[-1], finer, coarser))
    light = pictures.pop() * levels[-1].gain
    for coarser, finer in itertools.pairwise(levels[::-1]):
        light = resample(light, coarser, finer) + pictures.pop() * finer.gain
    return light


def resample(picture: Array, old: Level, new: Level, shift: tuple[float, float] = (0, 0)) -> Array:
    """`shift` moves the picture, in pixels."""
    for axis in (1, 0):
        centres = (np.arange(new.rect[axis], new.rect[axis + 2]) + 0.5) * new.cell[axis]
        points = (centres - shift[axis]) / old.cell[axis] - old.rect[axis] - 0.5
        picture = _along(picture, axis, points, max(new.cell[axis] / old.cell[axis], 1))
    return picture


def _along(picture: Array, axis: int, points: Array, stretch: float) -> Array:
    channels, height, width = picture.shape
    shape = (channels, len(points), width) if axis else (channels, height, len(points))
    result = np.empty(shape, np.float32)
    first = np.ceil(points[::BLOCK] - 2 * stretch).astype(np.intp).clip(0)
    step = (points[-1] - points[0]) / max(len(points) - 1, 1)
    span = math.ceil(BLOCK * step + 4 * stretch) + 1
    offsets = first.repeat(BLOCK)[: len(points), None] + np.arange(span) - points[:, None]
    rest = (2 - np.abs(offsets.astype(np.float32)) / np.float32(stretch)).clip(0)
    inner = (rest - 1).clip(0)
    weights = (rest * rest * rest - 4 * inner * inner * inner) / np.float32(6 * stretch)
    for index, start in enumerate(first.tolist()):
        made, read = slice(index * BLOCK, (index + 1) * BLOCK), slice(start, start + span)
        if axis:
            rows = picture[:, read]
            np.matmul(weights[made, : rows.shape[1]], rows, out=result[:, made])
        else:
            columns = picture[..., read]
            result[..., made] = columns @ weights[made, : columns.shape[2]].T
    return result
