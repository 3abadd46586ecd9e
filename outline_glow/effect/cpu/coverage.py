"""Which of a pixel's samples are covered, as the bits of a 16-bit word."""

import numpy as np

from ..arrays import Array
from ..samples import SAMPLE_OFFSETS

SAMPLES = len(SAMPLE_OFFSETS)
ALL_SAMPLES = np.uint16(2**SAMPLES - 1)
# Takes a plane's slopes and its value at a pixel's corner to its values at the samples.
AT_SAMPLES = np.column_stack([SAMPLE_OFFSETS, np.ones(SAMPLES)]).astype(np.float32)
BITS = np.arange(SAMPLES, dtype=np.uint16)[:, None]


def packed(samples: Array) -> Array:
    """Words from (16, n) booleans."""
    return (samples << BITS).sum(axis=0, dtype=np.uint16)


def shares(words: Array) -> Array:
    """The part of each pixel that is covered."""
    is_full = words == ALL_SAMPLES
    result, partial = is_full.astype(np.float32), np.flatnonzero((words != 0) ^ is_full)
    words = words.take(partial)
    counts = words - (words >> 1 & 0x5555)
    counts = (counts & 0x3333) + (counts >> 2 & 0x3333)
    counts += counts >> 4
    counts &= 0x0F0F
    counts *= 0x0101
    counts >>= 8
    result.ravel()[partial] = counts * np.float32(1 / SAMPLES)
    return result


def moments(words: Array) -> Array:
    """(2, n): those of the covered samples about the pixel's centre."""
    return ((AT_SAMPLES.T[:2] - 0.5) / SAMPLES) @ (words >> BITS & 1).astype(np.float32)
