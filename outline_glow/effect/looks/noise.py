"""A tile of smooth random arrows, and the points that it is pinned to."""

from functools import cache

import numpy as np

from ..arrays import Array
from .objects import Objects

NOISE_SIDE = 256
TEXELS_PER_BUMP = 10.0
# The tile is read twice: the second time this much finer, weaker and faster.
FINE_SCALE, FINE_SHARE, FINE_SPEED = 2.37, 0.3, 1.618
MAX_ANCHORS = 64


@cache
def noise_tile() -> Array:
    """Two arrows a texel. Any `a * cos + b * sin` of them is shorter than 1."""
    # Unlike numpy's newer generators, this one is promised never to change.
    white = np.random.RandomState(7).standard_normal((4, NOISE_SIDE, NOISE_SIDE))
    waves = np.fft.fftfreq(NOISE_SIDE) * 2 * TEXELS_PER_BUMP
    band = np.exp(-(((np.hypot(waves, waves[:, None]) - 0.8) / 0.4) ** 2))
    arrows = np.fft.ifft2(np.fft.fft2(white) * band).real
    arrows /= arrows.std()
    arrows /= np.sqrt(0.5 + (arrows**2).sum(axis=0))
    return np.ascontiguousarray(arrows.transpose(1, 2, 0), np.float32)


def noise_anchors(objects: Objects, reach: float) -> Array:
    """(n, 2, 4): a box, and the point that the noise in it is pinned to; the first is the default.

    Objects whose lines may meet share the largest one's centre, so that no line tears.
    """
    order = np.argsort(-objects.sizes[:, :2].sum(axis=1), kind="stable")[:MAX_ANCHORS]
    low, high = objects.low[order, :2] - reach, objects.high[order, :2] + reach
    meet = (low[:, None] < high).all(axis=2)
    joined = np.array(meet & meet.T, np.float32)
    for _ in range((len(order) - 1).bit_length()):
        joined = np.minimum(joined @ joined, 1)
    leader = joined.argmax(axis=1)
    anchors = np.hstack([low, high, (low + high)[leader] / 2, 0 * low]).reshape(-1, 2, 4)
    return anchors[(leader > 0) | (np.arange(len(order)) == 0)].astype(np.float32)
