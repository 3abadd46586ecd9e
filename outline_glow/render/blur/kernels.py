"""Sorts a picture's places into a few kinds that blur alike, and makes a kernel for each."""

import math
from collections.abc import Iterator

import numpy as np

from ...effect.arrays import Array
from ...effect.smear import Smear
from .flow import Flow
from .shutter import Shutter

MAX_KINDS = 32
# Together, the rectangles around the kinds may cover the picture this many times.
MAX_OVERDRAW = 8
# Places blur alike when they differ by this many pixels, plus this share of their blur.
ALIKE_PIXELS = 0.3
ALIKE_SHARE = 0.06
# A disc of defocus keeps at least this radius in texels.
DISC_TEXELS = 6
MAX_TAPS = 1200
MAX_LENS_ROUNDS = 5
SUBTEXELS = 256  # Moves are rounded to these, so that rounding errors do not widen a kernel.


class Kinds:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        points = flow.blur * flow.units
        slack = (ALIKE_PIXELS + ALIKE_SHARE * flow.sizes) ** 2

        def squares_from(centre: Array) -> Array:
            return ((points - centre[:, None]) ** 2).sum(axis=0)

        rows = [least := squares_from(points[:, flow.is_edge].mean(axis=1))]
        while len(rows) < MAX_KINDS and (misfit := least / slack).max() > 1:
            rows.append(squares_from(points[:, misfit.argmax()]))
            least = np.minimum(least, rows[-1])
        while _overdraw(shares := _shares(np.array(rows), slack), flow) > MAX_OVERDRAW:
            del rows[len(rows) * 2 // 3 :]
        self.shares = shares.astype(np.float32)  # (kinds, cells)
        weights = shares * np.where(flow.is_edge, 1, 0.01)
        self.blur = flow.blur @ weights.T / weights.sum(axis=1)  # a column for each kind
        # (2, cells) as `Flow.squares`: what the cells lose by taking their kinds' blur.
        kind, cell = np.nonzero(shares)
        squares = flow.squares(self.blur[:, kind] - flow.blur[:, cell]) * shares[kind, cell]
        self.error = np.array([np.bincount(cell, row) for row in squares])

    def smears(
        self, shutter: Shutter, span: tuple[float, float], lens: Array, weight: float | Array
    ) -> Iterator[Smear]:
        """`span` is shares of the exposure. `lens` is (n, 2) moves for one pixel of defocus."""
        flow, paths = self.flow, self.blur[:-1].T.reshape(len(self.shares), -1, 2)
        lengths = np.linalg.norm(np.diff(paths, axis=1), axis=2).sum(axis=1).tolist()
        grids = self.shares.take(flow.nearest, 1) if len(paths) > 1 else self.shares[:, None, :1]
        lens_radius = 2 * float(lens.std(axis=0).min())
        for path, length, defocus, grid in zip(paths, lengths, self.blur[-1], grids, strict=True):
            spread, radius = lens.T * defocus, lens_radius * abs(float(defocus))
            taps = (length + 2 * radius + 1) * (2 * radius + 2)
            scale = max(int(radius / DISC_TEXELS), math.ceil(math.sqrt(taps / MAX_TAPS)))
            if radius:
                # The texels' own filtering does part of the blurring.
                spread = spread * math.sqrt(max(1 - 2 * (scale**2 - 1) / radius**2, 0))
            count = math.ceil(4 * length / scale) + 1
            count = len(lens) * min(count, MAX_LENS_ROUNDS) if len(lens) > 1 else count
            times = shutter.times(span[0] + (np.arange(count) + 0.5) / count * (span[1] - span[0]))
            moves = np.array([np.interp(times, flow.knots, way) for way in path.T])
            moves += spread if len(lens) == 1 else np.tile(spread, count // len(lens))
            kernel, shift = _binned(moves / scale)
            yield Smear(weight, kernel, shift, scale, grid, flow.origin, flow.cell)


def _shares(squares: Array, slack: Array) -> Array:
    """Between two kinds a place goes partly to each, so that no seam shows."""
    least = squares.min(axis=0)
    shares = (1 - (squares - least) / np.maximum(slack, least)).clip(0)
    shares = shares[shares.any(axis=1)]
    return shares / shares.sum(axis=0)


def _overdraw(shares: Array, flow: Flow) -> float:
    kind, cell = np.nonzero(shares)
    places, starts = (
        np.divmod(flow.places[cell], flow.shape[1]),
        np.diff(kind, prepend=-1).nonzero()[0],
    )
    sides = np.maximum.reduceat(places, starts, 1) - np.minimum.reduceat(places, starts, 1) + 1
    return float(sides.prod(axis=0).sum() / math.prod(flow.shape))


def _binned(moves: Array) -> tuple[Array, tuple[int, int]]:
    """A kernel that makes each of the (2, n) moves equally often, and its first entry's move."""
    steps = np.rint(moves * SUBTEXELS).astype(np.intp)
    (left, bottom), (right, top) = steps.min(axis=1).tolist(), steps.max(axis=1).tolist()
    left, bottom = left // SUBTEXELS, bottom // SUBTEXELS
    width, height = -(-right // SUBTEXELS) - left + 1, -(-top // SUBTEXELS) - bottom + 1
    (x, y), (across, up) = np.divmod(steps, SUBTEXELS)
    corners = (y - bottom) * (width + 1) + (x - left) + [[0], [1], [width + 1], [width + 2]]
    weights = np.array([SUBTEXELS - up, up])[:, None] * [SUBTEXELS - across, across]
    sums = np.bincount(corners.ravel(), weights.ravel(), (width + 1) * (height + 1))
    kernel = sums.reshape(height + 1, width + 1)[:-1, :-1] / (len(x) * SUBTEXELS**2)
    return kernel.astype(np.float32), (left, bottom)
