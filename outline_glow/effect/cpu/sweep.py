"""The nearest seed for every pixel where seeds are crowded, at a cost that follows the area.

Each pixel takes the best seed of its column, and then the best of those in its row. That can miss
a seed well to the side, so it is done rows first as well. Both can miss one a few pixels along a
diagonal, so those are tried directly. What is still missed is hardly nearer than what is found.
"""

import math
from functools import reduce

import numpy as np

from ..arrays import Array
from ..group_draw import GroupDraw
from ..rect import Rect
from ..tuning import ASIDE_X, ASIDE_Y, SEED_OFFSET
from .seeds import Seeds

# Beyond this reach, or with more pixels for each seed, `nearest` is faster.
MAX_REACH = 16
MAX_PIXELS_A_SEED = 30
DIAGONAL_STEPS = 3
NO_SEED = 2**30


def is_crowded(group: GroupDraw, seeds: Seeds, window: Rect) -> bool:
    if group.metrics.line_reach > MAX_REACH or group.view.pixel_aspect != (1, 1):
        return False
    count = int(np.count_nonzero((seeds.row >= window.bottom) & (seeds.row < window.top)))
    return count * MAX_PIXELS_A_SEED > window.width * window.height


def sweep(
    seeds: Seeds, window: Rect, handicap: Array, reaches: tuple[float, float], is_inside: Array
) -> tuple[Array, Array]:
    """As `nearest`, for a window of the region. The second reach is for the pixels inside."""
    reach = max(reaches)
    steps = math.floor(reach + SEED_OFFSET)
    area, row, column = window.grown(steps), seeds.row, seeds.column
    is_near = (
        (row >= area.bottom) & (row < area.top) & (column >= area.left) & (column < area.right)
    )
    near = np.flatnonzero(is_near & (handicap < reach**2))
    row, column = row.take(near), column.take(near)
    x = seeds.x.take(near) - column.astype(np.float32) - (0.5 + ASIDE_X)
    y = seeds.y.take(near) - row.astype(np.float32) - (0.5 + ASIDE_Y)
    # One integer holds a cost and, below it, whose that is, so the lowest tells the winner too.
    id_bits = len(near).bit_length()
    unit, ids = (NO_SEED >> id_bits) // (3 * (steps + 1) ** 2), (1 << id_bits) - 1
    table = np.zeros((3, len(near) + 1), np.int32)
    table[:, :-1] = np.rint(np.array([x * x + y * y + handicap.take(near), 2 * x, 2 * y]) * unit)
    table <<= id_bits
    costs, *slopes = table
    squares = [step * step * unit << id_bits for step in range(1, steps + 1)]
    keys = np.full(area.height * area.width + 2 * steps, NO_SEED | len(near), np.int32)
    pixels = ((row - area.bottom) * area.width + (column - area.left + steps)).astype(np.intp)
    keys[pixels] = costs[:-1] | np.arange(len(near), dtype=np.int32)
    strides, own = (1, area.width), np.zeros((2, len(keys)), np.int32)
    own[0][pixels], own[1][pixels] = table[1:, :-1]
    found = []
    for first, second in ((0, 1), (1, 0)):
        best = _lowest(keys, own[first], strides[first], squares)
        found.append(_lowest(best, slopes[second].take(best & ids), strides[second], squares))
    diagonals = [2 * square for square in squares[:DIAGONAL_STEPS]]
    for stride, both in ((area.width + 1, own[1] + own[0]), (area.width - 1, own[1] - own[0])):
        spare = (len(keys) - len(found[0])) // 2 - stride * len(diagonals)
        some = slice(spare, len(keys) - spare)
        found.append(_lowest(keys[some], both[some], stride, diagonals))
    best = reduce(np.minimum, found).reshape(-1, area.width)[:, steps:-steps].ravel()
    outer, inner = (int(each**2 * unit) << id_bits for each in reaches)
    points = np.flatnonzero((best < outer) & ~is_inside | (best < inner) & is_inside)
    return points, near.take(best.take(points) & ids)


def _lowest(keys: Array, slopes: Array, stride: int, squares: list[int]) -> Array:
    """For all but the ends of `keys`, the lowest that a seed some strides away costs there."""
    margin = len(squares) * stride
    count = len(keys) - 2 * margin
    best, before, after = keys[margin:-margin].copy(), keys - slopes, keys + slopes
    rivals = np.empty_like(best)
    for step, square in enumerate(squares, start=1):
        if step > 1:
            before -= slopes
            after += slopes
        shift = step * stride
        np.minimum(before[margin - shift :][:count], after[margin + shift :][:count], out=rivals)
        rivals += square
        np.minimum(best, rivals, out=best)
    return best
