"""The edges in a picture, as closed loops of points."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array

# A cell's corners, counter-clockwise. Side i runs from corner i to the next.
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
BEYOND_SIDE = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])


class Loops(NamedTuple):
    """One loop after another, each with the shape on its right."""

    points: Array  # (n, 2), in pixels from the picture's corner
    loop: Array  # the number of each point's loop
    starts: Array  # the first point of each loop

    def neighbours(self, step: int) -> Array:
        """For each point, the one this many places further round."""
        first = self.starts[self.loop]
        counts = np.diff(self.starts, append=len(self.loop))[self.loop]
        return first + (np.arange(len(first)) - first + step) % counts

    def sums(self, values: Array) -> Array:
        """For each point, the sum over its loop."""
        return np.add.reduceat(values, self.starts)[self.loop]


def trace(coverage: Array) -> Loops:
    """Where the coverage passes one half, by marching squares."""
    values = np.pad(coverage, 1) - np.float32(0.5)
    inside, width = values > 0, values.shape[1]
    is_cut = np.zeros(inside.shape, bool)
    is_cut[:-1, :-1] = (inside[:-1, :-1] != inside[1:, 1:]) | (inside[1:, :-1] != inside[:-1, 1:])
    is_cut[:-1, :-1] |= inside[:-1, :-1] != inside[1:, :-1]
    cells = np.flatnonzero(is_cut)
    corners = values.take(cells[:, None] + CORNERS @ (1, width))
    following = np.roll(corners, -1, axis=1)
    # A point is where a loop enters a cell.
    row, side = np.nonzero((corners <= 0) & (following > 0))
    is_exit = (corners > 0) & (following <= 0)
    # Taking the last exit joins pixels that touch at a corner, so a thin line stays whole.
    leaves = (side - 1) % 4
    for _ in range(2):
        leaves = (leaves - ~is_exit[row, leaves]) % 4
    entered = (cells[row] + (BEYOND_SIDE @ (1, width))[leaves]) * 4 + (leaves + 2) % 4
    order, starts = _follow(np.searchsorted(cells[row] * 4 + side, entered).tolist())

    row, side = row[order], side[order]
    share = corners[row, side] / (corners[row, side] - following[row, side])
    points = CORNERS[side] + (CORNERS[(side + 1) % 4] - CORNERS[side]) * share[:, None]
    points += np.column_stack(np.divmod(cells[row], width)[::-1]) - 0.5
    loop = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(order)))
    return Loops(points, loop, starts)


def _follow(successors: list[int]) -> tuple[Array, Array]:
    order: list[int] = []
    starts = []
    for point, successor in enumerate(successors):
        if successor >= 0:
            starts.append(len(order))
            while successors[point] >= 0:
                order.append(point)
                successors[point], point = -1, successors[point]
    return np.array(order, np.intp), np.array(starts, np.intp)
