"""The nearest seed for each point of a grid, exactly, at a cost that follows the band around them.

Along one row of the grid, the squared distance to a seed is a parabola. All rows are solved at
once: a few rounds drop each parabola that its two neighbours beat at every column, and the rest bid
for the columns that their neighbours leave them.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, chunks, expand

CANDIDATES_AT_ONCE = 40_000
RIVAL_STEPS = (1, 3)
# Another round pays if the last one ended this many claims to columns for each parabola.
WORTH_A_ROUND = 2


class Grid(NamedTuple):
    """Points at `origin + (column, row) * step`, in the seeds' coordinates."""

    origin: tuple[float, float]
    step: tuple[float, float]
    width: int
    height: int


class _Parabolas(NamedTuple):
    """`slack - (column - x)**2`, lane by lane in order of x. A lane is one key in one row."""

    seed: Array
    lane: Array
    x: Array
    slack: Array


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
    scale, row_step = 1 / grid.step[0], np.float32(grid.step[1] / grid.step[0])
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
        near = np.flatnonzero((first < rows.stop) & (stop > rows.start) & (stop > first))
        if not len(near):
            continue
        low = np.maximum(first.take(near), rows.start)
        seed, row = expand(low - rows.start, np.minimum(stop.take(near), rows.stop) - low)
        # For small integers, the stable sort is a radix sort.
        by_row = np.argsort(row.astype(np.min_scalar_type(rows.stop - rows.start)), kind="stable")
        seed = near.take(seed.take(by_row))
        row = np.repeat(np.arange(rows.start, rows.stop, dtype=np.float32), per_row[rows])
        slack = room.take(seed) - (row * row_step - y.take(seed)) ** 2
        lane = row if keys is None else row + keys.take(order.take(seed)) * float(grid.height)
        candidates = _Parabolas(seed, lane, x.take(seed), np.abs(slack))
        if len((claims := _claims(candidates, grid.width))[1]):
            point, seed = _settled(*claims, grid)
            points.append(point)
            winners.append(order.take(seed))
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


def _claims(parabolas: _Parabolas, width: int) -> tuple[_Parabolas, Array, Array]:
    """Those that may be highest somewhere, the first column where they may, and how many."""
    claimed = np.inf
    while True:
        _, lane, x, slack = parabolas
        half = np.sqrt(slack)
        low, high = np.ceil(x - half), np.ceil(x + half)
        crossing = (slack[:-1] - slack[1:]) / (x[1:] - x[:-1] + 1e-9)
        crossing = np.ceil((crossing + x[1:] + x[:-1]) / 2)
        # Parabolas of different lanes are no rivals; fmax and fmin pass over NaN.
        crossing[lane[1:] != lane[:-1]] = np.nan
        np.fmax(low[1:], crossing, out=low[1:])
        np.fmin(high[:-1], crossing, out=high[:-1])
        counts = high.clip(0, width, out=high) - low.clip(0, width, out=low)
        alive = np.flatnonzero(counts > 0)
        parabolas, counts = _Parabolas(*(v.take(alive) for v in parabolas)), counts.take(alive)
        before, claimed = claimed, counts.sum()
        if before - claimed <= len(alive) * WORTH_A_ROUND:
            return parabolas, low.take(alive).astype(np.intp), counts.astype(np.intp)


def _settled(parabolas: _Parabolas, low: Array, counts: Array, grid: Grid) -> tuple[Array, Array]:
    """The points that are claimed, and the seed with the highest parabola at each."""
    seed, lane, x, slack = parabolas
    # The claimed parts of the lanes are laid end to end.
    firsts = np.flatnonzero(np.append(True, lane[1:] != lane[:-1]))
    stops = np.maximum.reduceat(low + counts, firsts)
    ends = np.cumsum(stops - np.minimum.reduceat(low, firsts))
    shifts = np.repeat(ends - stops, np.diff(firsts, append=len(lane)))
    owner, column = expand(low, counts)
    heights = slack.take(owner) - (column.astype(np.float32) - x.take(owner)) ** 2
    # Positive floats are in the same order as their bits.
    bids = np.left_shift(heights.view(np.int32), 32, dtype=np.int64) | seed.take(owner)
    best = np.full(ends[-1], -1, np.int64)
    np.maximum.at(best, column + shifts.take(owner), bids)
    slots = np.flatnonzero(best >= 0)
    starts = lane.take(firsts).astype(np.intp) % grid.height * grid.width - (ends - stops)
    points = slots + np.repeat(starts, np.diff(np.searchsorted(slots, ends), prepend=0))
    return points, best.take(slots) & 0xFFFFFFFF
