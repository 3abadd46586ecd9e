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
        flow = self.flow
        for blur, shares in zip(self.blur.T, self.shares, strict=True):
            path, spread = blur[:-1].reshape(-1, 2), lens * blur[-1]
            length = float(np.hypot(*np.diff(path, axis=0).T).sum())
            radius = 2 * float(spread.std(axis=0).min())
            taps = (length + 2 * radius + 1) * (2 * radius + 2)
            scale = max(int(radius / DISC_TEXELS), math.ceil(math.sqrt(taps / MAX_TAPS)))
            if radius:
                # The texels' own filtering does part of the blurring.
                spread = spread * math.sqrt(max(1 - 2 * (scale**2 - 1) / radius**2, 0))
            count = math.ceil(4 * length / scale) + 1
            count = len(lens) * min(count, MAX_LENS_ROUNDS) if len(lens) > 1 else count
            times = shutter.times(span[0] + (np.arange(count) + 0.5) / count * (span[1] - span[0]))
            moves = np.array([np.interp(times, flow.knots, way) for way in path.T])
            moves += np.tile(spread.T, count // len(lens))
            kernel, shift = _binned(moves / scale)
            grid = shares[flow.nearest] if len(self.shares) > 1 else shares[None, :1]
            yield Smear(weight, kernel, shift, scale, grid, flow.origin, flow.cell)


def _shares(squares: Array, slack: Array) -> Array:
    """Between two kinds a place goes partly to each, so that no seam shows."""
    least = squares.min(axis=0)
    shares = (1 - (squares - least) / np.maximum(slack, least)).clip(0)
    shares = shares[shares.any(axis=1)]
    return shares / shares.sum(axis=0)


def _overdraw(shares: Array, flow: Flow) -> float:
    places = np.array(np.divmod(flow.places, flow.shape[1]))
    areas = [(np.ptp(places[:, row > 0], axis=1) + 1).prod() for row in shares]
    return float(sum(areas) / math.prod(flow.shape))


def _binned(moves: Array) -> tuple[Array, tuple[int, int]]:
    """A kernel that makes each of the (2, n) moves equally often, and its first entry's move."""
    moves = np.round(moves * 256) / 256
    low = np.floor(moves.min(axis=1)).astype(int)
    width, height = np.ceil(moves.max(axis=1)).astype(int) - low + 1
    (x, y), (right, up) = np.divmod(moves - low[:, None], 1)
    first, size = (y * (width + 1) + x).astype(np.intp), (width + 1) * (height + 1)
    kernel = np.zeros(size)
    for row, share in ((first, 1 - up), (first + width + 1, up)):
        kernel += np.bincount(row, share * (1 - right), size)
        kernel += np.bincount(row + 1, share * right, size)
    kernel = kernel.reshape(height + 1, width + 1)[:-1, :-1] / len(first)
    return kernel.astype(np.float32), (int(low[0]), int(low[1]))
