"""A bloom's blurs. Pictures are (channels, height, width)."""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..looks.bloom import Level
from ..rect import Rect

# Resampling is a product with a band matrix, in blocks of this many rows that skip its zeros.
BLOCK = 32
ROWS_AT_ONCE = 8  # of the finished light, to stay in the CPU's cache


def bloom(lines: Array, rect: Rect, levels: list[Level]) -> Array:
    """The light on the finest grid, from the lines' own within `rect`."""
    pictures = [lines]
    for finer, coarser in itertools.pairwise([Level((1, 1), rect, 0), *levels]):
        pictures.append(resample(pictures[-1], finer, coarser))
    light = pictures.pop() * levels[-1].gain
    for coarser, finer in itertools.pairwise(levels[::-1]):
        light, own = resample(light, coarser, finer), pictures.pop()
        own *= finer.gain
        light += own
    return light


def resample(picture: Array, old: Level, new: Level) -> Array:
    return _along_x(_along_y(picture, old, new), old, new)


def enlarged(
    light: Array, colors: Array, level: Level, rect: Rect, shift: Array
) -> Iterator[tuple[slice, Array]]:
    """The light as RGBA pixels, a few rows at a time. Each channel has a colour."""
    pixels = Level((1, 1), rect, 0)
    for made, read, weights in _blocks(level, pixels, 1, shift[1], 4 * BLOCK):
        rows = _along_x(light[:, read], level, pixels, shift[0])
        rgba = np.dot(rows.reshape(len(rows), -1).T, colors).reshape(-1, 4 * rect.width)
        for first in range(0, len(weights), ROWS_AT_ONCE):
            some = weights[first : first + ROWS_AT_ONCE]
            used = np.flatnonzero(some.any(axis=0))
            span = slice(used[0], used[-1] + 1)
            start = made.start + first
            yield (
                slice(start, start + len(some)),
                (some[:, span] @ rgba[span]).reshape(len(some), -1, 4),
            )


def _along_y(picture: Array, old: Level, new: Level) -> Array:
    result = np.empty((len(picture), new.rect.height, picture.shape[2]), np.float32)
    for made, read, weights in _blocks(old, new, 1):
        np.matmul(weights, picture[:, read], out=result[:, made])
    return result


def _along_x(picture: Array, old: Level, new: Level, shift: float = 0) -> Array:
    result = np.empty((*picture.shape[:2], new.rect.width), np.float32)
    for made, read, weights in _blocks(old, new, 0, shift):
        np.matmul(picture[..., read], weights.T, out=result[..., made])
    return result


@lru_cache(maxsize=1)
def _blocks(
    old: Level, new: Level, axis: int, shift: float = 0, block: int = BLOCK
) -> list[tuple[slice, slice, Array]]:
    """Texels to make, those that they are made from, and the weights. `shift` is in pixels."""
    step = new.cell[axis] / old.cell[axis]
    points = (np.arange(new.rect[axis], new.rect[axis + 2]) + 0.5) * step
    points -= shift / old.cell[axis] + old.rect[axis] + 0.5
    stretch, count = max(step, 1), old.rect.size[axis]
    firsts = np.ceil(points[::block] - 2 * stretch).astype(np.intp).clip(0, count)
    span = math.ceil(block * step + 4 * stretch) + 1
    starts = (firsts.repeat(block)[: len(points)] - points).astype(np.float32)
    offsets = (starts[:, None] + np.arange(span, dtype=np.float32)) / np.float32(stretch)
    rest = (2 - np.abs(offsets)).clip(0)
    inner = (rest - 1).clip(0)
    weights = (rest * rest * rest - 4 * inner * inner * inner) / np.float32(6 * stretch)
    return [
        (
            slice(made, made + block),
            slice(first, first + span),
            weights[made : made + block, : count - first],
        )
        for made, first in zip(range(0, len(points), block), firsts.tolist(), strict=True)
    ]
