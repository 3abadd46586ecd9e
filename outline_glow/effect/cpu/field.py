"""The coarse field: nearest seeds on a grid, and their squared distances, smoothed.

A blur changes the squared distance from a straight edge only by a constant, so smoothing removes
the creases in concave corners and leaves the glow's width exact.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..arrays import Array, rows_and_columns
from ..group_draw import GroupDraw
from ..tuning import ASIDE_X, ASIDE_Y
from .nearest import Grid, nearest
from .seeds import Seeds


def units(group: GroupDraw, seeds: Seeds) -> Array:
    """Pixels in a style unit at each seed."""
    slope, constant = group.metrics.unit
    return np.minimum(seeds.nearness * slope + constant, group.metrics.max_unit).clip(1e-9)


def search(
    group: GroupDraw,
    seeds: Seeds,
    grid: Grid,
    reach: float,
    handicap: Array,
    keys: Array | None = None,
) -> tuple[Array, Array]:
    """`nearest`, for a grid in pixels."""
    x, y = group.view.pixel_aspect
    (left, bottom), (across, up) = grid.origin, grid.step
    grid = grid._replace(
        origin=((left + ASIDE_X) * x, (bottom + ASIDE_Y) * y), step=(across * x, up * y)
    )
    return nearest(grid, seeds.x * x, seeds.y * y, reach, handicap, keys)


def handicaps(group: GroupDraw, seeds: Seeds, weight: float, lift: float) -> Array:
    """A faint seed yields to others, and one with larger units wins as far as `weight` of them."""
    handicap = (seeds.faintness * lift) ** 2
    if group.metrics.is_world:
        handicap += (weight**2 * (group.metrics.max_unit**2 - units(group, seeds) ** 2)).clip(0)
    return handicap


class Field:
    def __init__(self, group: GroupDraw, seeds: Seeds) -> None:
        metrics, nodes, step = group.metrics, group.nodes, group.metrics.node_step
        left, bottom = (nodes[i] * step[i] - group.region[i] for i in (0, 1))
        grid = Grid((left, bottom), step, nodes.width, nodes.height)
        lift = metrics.lifts[1]
        handicap = handicaps(group, seeds, metrics.field_weight, lift)
        node, seed = search(group, seeds, grid, metrics.field_reach, handicap)
        self.seeds = np.full((nodes.height, nodes.width), -1, np.intp)
        self.seeds.ravel()[node] = seed

        row, column = rows_and_columns(node, nodes.width)
        x = (column * step[0] + left - seeds.x.take(seed)) * group.view.pixel_aspect[0]
        y = (row * step[1] + bottom - seeds.y.take(seed)) * group.view.pixel_aspect[1]
        distance = np.maximum(np.sqrt(x * x + y * y) - seeds.radius.take(seed), 0)
        squares = distance**2 + ((seeds.faintness * lift) ** 2).take(seed)
        squares /= (units(group, seeds) ** 2).take(seed)
        self._squares = np.full(self.seeds.shape, metrics.field_ceiling, np.float32)
        self._squares.ravel()[node] = np.minimum(squares, metrics.field_ceiling)
        # The target's pixel centres, in nodes.
        self._x, self._y = (
            (np.arange(group.target[i], group.target[i + 2]) + 0.5) / step[i] - nodes[i]
            for i in (0, 1)
        )

    def smooth_squares(self, rows: slice) -> Array:
        """The smoothed squared distance, in style units, at each pixel of these rows; flat."""
        return _spline(self._smooth_rows, self._y[rows] - 2).ravel()

    @cached_property
    def _smooth_rows(self) -> Array:
        image = self._squares * np.float32(1 / 256)
        for _ in range(4):
            image = image[1:] + image[:-1]
            image = image[:, 1:] + image[:, :-1]
        return np.ascontiguousarray(_spline(np.ascontiguousarray(image.T), self._x - 2).T)

    def around(self, row: Array, column: Array, size: int) -> Iterator[tuple[Array, Array]]:
        """For pixels of the target, the seeds of the 2x2 or 4x4 nodes around each, and weights."""
        node, width = self.node_below(row, column), self.seeds.shape[1]
        across, up = (
            [w.take(i) for w in _weights(p % 1, size)]
            for p, i in ((self._x, column), (self._y, row))
        )
        for dy, weight_y in enumerate(up, start=1 - size // 2):
            for dx, weight_x in enumerate(across, start=1 - size // 2):
                yield self.seeds.take(node + (dy * width + dx)), weight_x * weight_y

    def node_below(self, row: Array, column: Array) -> Array:
        """The flat index of the node below and to the left of each pixel of the target."""
        starts = self._y.astype(np.intp) * self.seeds.shape[1]
        return starts.take(row) + self._x.astype(np.intp).take(column)

    def spread(self, values: Array, combine: np.ufunc, missing: float) -> Array:
        """For each node, one value a seed combined over the 4x4 nodes that its pixels read."""
        image = np.pad(
            np.concatenate([values, [missing]], dtype=np.float32)[self.seeds], (1, 2), mode="edge"
        )
        for shift in (1, 2):
            image = combine(image[shift:], image[:-shift])
            image = combine(image[:, shift:], image[:, :-shift])
        return image.ravel()


def _weights(fraction: Array, size: int) -> list[Array]:
    """Linear for two nodes, a cubic B-spline for four."""
    f = fraction.astype(np.float32)
    g = 1 - f
    if size == 2:
        return [g, f]
    return [g**3 / 6, (4 - f * f * (6 - 3 * f)) / 6, (4 - g * g * (6 - 3 * g)) / 6, f**3 / 6]


def _spline(image: Array, positions: Array) -> Array:
    """Rows at `positions`, on a quadratic B-spline through the image's rows."""
    centre = np.floor(positions + 0.5).astype(np.intp)
    offset = (positions - centre).astype(np.float32)[:, None]
    result = image[centre]
    result *= 0.75 - offset**2
    for side in (-1, 1):
        term = image[centre + side]
        term *= (0.5 + side * offset) ** 2 / 2
        result += term
    return result
