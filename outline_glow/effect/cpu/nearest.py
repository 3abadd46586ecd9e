"""The nearest seed for each point of a grid, exactly, at a cost that follows the band around them.

Along one row of the grid, the squared distance to a seed is a parabola, and the nearest seeds are
the parabolas' lower envelope. All rows are solved at once by dropping, again and again, each
parabola that its two neighbours beat at every column.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, chunks, expand

CANDIDATES_AT_ONCE = 50_000


class Grid(NamedTuple):
    """Points at `origin + (column, row) * step`, in the seeds' coordinates."""

    origin: tuple[float, float]
    step: tuple[float, float]
    width: int
    height: int


def nearest(
    grid: Grid, x: Array, y: Array, reach: float, handicap: Array, keys: Array | None = None
) -> tuple[Array, Array]:
    """Flat indices of the grid points within reach of a seed, and the seed nearest to each.

    `handicap` is added to a seed's squared distance. Seeds with different `keys` do not compete,
    so a point then comes up once for each key.
    """
    order = np.argsort(x) if keys is None else np.lexsort((x, keys))
    # In columns of the grid. No two x are left equal, so that all parabolas cross.
    scale = 1 / grid.step[0]
    x = (x[order].astype(np.float64) - grid.origin[0]) * scale + np.linspace(0, 1e-4, len(x))
    y = (y[order].astype(np.float64) - grid.origin[1]) * scale
    row_step = grid.step[1] * scale
    room = (reach**2 - handicap[order].astype(np.float64)) * scale**2
    teams = None if keys is None else keys[order].astype(np.int64)

    half = np.sqrt(np.maximum(room, 0))
    first = np.ceil((y - half) / row_step).clip(0, grid.height).astype(np.intp)
    stop = np.ceil((y + half) / row_step).clip(0, grid.height).astype(np.intp)
    starts, stops = (np.bincount(edge, minlength=grid.height + 1) for edge in (first, stop))
    points, winners = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)]
    for rows in chunks(np.cumsum(starts - stops)[:-1], CANDIDATES_AT_ONCE):
        near = np.flatnonzero((first < rows.stop) & (stop > rows.start))
        low = np.maximum(first[near], rows.start)
        counts = np.minimum(stop[near], rows.stop) - low
        row = expand(low, counts)
        # For 16-bit keys, the stable sort is a radix sort.
        by_row = np.argsort(row.astype(np.uint16), kind="stable")
        seed, row = np.repeat(near, counts)[by_row], row[by_row]
        slack = room[seed] - (row * row_step - y[seed]) ** 2
        lane = row if teams is None else row + teams[seed] * grid.height
        won, start, count = _envelope(lane, x[seed], np.maximum(slack, 0), grid.width)
        points.append(expand(row[won] * grid.width + start, count))
        winners.append(np.repeat(order[seed[won]], count))
    return np.concatenate(points), np.concatenate(winners)


def _envelope(lane: Array, x: Array, slack: Array, width: int) -> tuple[Array, Array, Array]:
    """Which of the parabolas `(column - x)**2 - slack` are lowest and below 0, and where."""
    half = np.sqrt(slack)
    low, high = np.ceil(x - half).clip(0, width), np.ceil(x + half).clip(0, width)
    lift = (x * x - slack) / 2
    index = np.arange(len(x))
    stride = 1
    while True:
        # Any rival narrows a parabola's columns for good, so far rivals can speed up a long chain.
        crossing = np.ceil((lift[stride:] - lift[:-stride]) / (x[stride:] - x[:-stride] + 1e-30))
        rivals = lane[stride:] == lane[:-stride]
        np.maximum(low[stride:], np.where(rivals, crossing, 0), out=low[stride:])
        np.minimum(high[:-stride], np.where(rivals, crossing, width), out=high[:-stride])
        alive = np.flatnonzero(low < high)
        dropped = len(index) - len(alive)
        if not dropped and stride == 1:
            return index, low.astype(np.intp), (high - low).astype(np.intp)
        index, lane, x, lift, low, high = (a[alive] for a in (index, lane, x, lift, low, high))
        is_slow = 0 < dropped < len(alive) // 16
        stride = min(stride * 4, len(alive)) if is_slow else 1
