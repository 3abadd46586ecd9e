"""The nearest seed for each point of a grid, exactly, at a cost that follows the band around them.

Along one row of the grid, the squared distance to a seed is a parabola, and the nearest seeds are
the parabolas' lower envelope. All rows are solved at once by dropping, again and again, each
parabola that its two neighbours beat at every column.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, chunks, expand

CANDIDATES_AT_ONCE = 60_000
RIVAL_STEPS = (1, 3)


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
    top = grid.origin[1] + grid.height * grid.step[1]
    order = np.flatnonzero((y > grid.origin[1] - reach) & (y < top + reach))
    order = order[np.argsort(x[order]) if keys is None else np.lexsort((x[order], keys[order]))]
    # From here on, lengths are in columns of the grid.
    scale, row_step = 1 / grid.step[0], grid.step[1] / grid.step[0]
    x, y = (((v[order] - grid.origin[i]) * scale).astype(np.float32) for i, v in enumerate((x, y)))
    room = ((reach**2 - handicap[order]) * scale**2).astype(np.float32)

    half = np.sqrt(np.maximum(room, 0))
    lowest, highest = (y - half, y + half) if keys is not None else _rows_to_win(x, y, room, scale)
    first = np.ceil(lowest / row_step).clip(0, grid.height).astype(np.intp)
    stop = np.maximum(np.ceil(highest / row_step).clip(0, grid.height).astype(np.intp), first)
    starts, stops = (np.bincount(edge, minlength=grid.height + 1) for edge in (first, stop))
    per_row = np.cumsum(starts - stops)[:-1]
    points, winners = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)]
    for rows in chunks(per_row, CANDIDATES_AT_ONCE):
        near = np.flatnonzero((first < rows.stop) & (stop > rows.start))
        low = np.maximum(first[near], rows.start)
        counts = np.minimum(stop[near], rows.stop) - low
        # For small integers, the stable sort is a radix sort.
        small = np.min_scalar_type(rows.stop - rows.start)
        by_row = np.argsort(expand(low - rows.start, counts).astype(small), kind="stable")
        seed = np.repeat(near, counts)[by_row]
        row = np.repeat(np.arange(rows.start, rows.stop, dtype=np.float32), per_row[rows])
        slack = np.maximum(room[seed] - (row * row_step - y[seed]) ** 2, 0)
        lane = row if keys is None else row + keys[order][seed] * float(grid.height)
        won, start, count = _envelope(lane, x[seed], slack, grid.width)
        points.append(expand(row[won].astype(np.intp) * grid.width + start, count))
        winners.append(np.repeat(order[seed[won]], count))
    return np.concatenate(points), np.concatenate(winners)


def _rows_to_win(x: Array, y: Array, room: Array, pixel: float) -> tuple[Array, Array]:
    """Beyond these heights a seed is out of reach, or another in its column is always nearer."""
    order = np.argsort(np.floor(x / pixel).astype(np.float64) * 1e6 + y)
    x, y, room = x[order], y[order], room[order]
    half = np.sqrt(np.maximum(room, 0))
    limits = np.array([y - half, y + half])
    for step in RIVAL_STEPS:
        below, above = slice(None, -step), slice(step, None)
        rise, aside = y[above] - y[below], np.abs(x[above] - x[below])
        rise[rise < 0.1 * pixel] = np.nan
        middle, lead = (y[above] + y[below]) / 2, room[below] - room[above]
        doubt = aside * (2 * np.maximum(half[below], half[above]) + aside) + 0.01
        np.fmin(limits[1, below], middle + (lead + doubt) / (2 * rise), out=limits[1, below])
        np.fmax(limits[0, above], middle + (lead - doubt) / (2 * rise), out=limits[0, above])
    lowest, highest = np.empty_like(limits)
    lowest[order], highest[order] = limits
    return lowest, highest


def _envelope(lane: Array, x: Array, slack: Array, width: int) -> tuple[Array, Array, Array]:
    """Which of the parabolas `(column - x)**2 - slack` are lowest and below 0, and where."""
    index = np.arange(len(x))
    stride = 1
    while True:
        half = np.sqrt(slack)
        low, high = np.maximum(np.ceil(x - half), 0), np.minimum(np.ceil(x + half), width)
        apart = np.maximum(x[stride:] - x[:-stride], 1e-9)
        crossing = (slack[:-stride] - slack[stride:]) / apart
        crossing = np.ceil((crossing + x[stride:] + x[:-stride]) / 2)
        # Parabolas of different lanes are no rivals; fmax and fmin pass over NaN.
        crossing[lane[stride:] != lane[:-stride]] = np.nan
        np.fmax(low[stride:], crossing, out=low[stride:])
        np.fmin(high[:-stride], crossing, out=high[:-stride])
        alive = np.flatnonzero(low < high)
        dropped = len(index) - len(alive)
        if not dropped and stride == 1:
            return index, low.astype(np.intp), (high - low).astype(np.intp)
        index, lane, x, slack = index[alive], lane[alive], x[alive], slack[alive]
        # Where one parabola beats a long chain, rivals further apart get through it sooner.
        is_slow = 0 < dropped < len(alive) // 16
        stride = min(stride * 4, len(alive)) if is_slow else 1
