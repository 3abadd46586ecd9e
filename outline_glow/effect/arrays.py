"""Array type and the index arithmetic that the numpy passes share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

# From a pixel to its neighbours on the left, below, on the right and above; each (4, 1).
SIDE_X, SIDE_Y = np.array([[-1, 0, 1, 0], [0, -1, 0, 1]], np.int32)[..., None]


def expand(first: Array | int, counts: Array) -> tuple[Array, Array]:
    """The ranges `first[i] : first[i] + counts[i]`, one after another, and before them each `i`."""
    ends = np.cumsum(counts)
    # For short ranges of uneven lengths, this is several times faster than `np.repeat`.
    owners = np.bincount(ends)[:-1]
    np.cumsum(owners, out=owners)
    values = (first - (ends - counts)).take(owners)
    values += np.arange(len(values))
    return owners, values


def chunks(costs: Array, budget: int) -> Iterator[slice]:
    """Consecutive slices that cost about `budget` each, so temporaries stay in the CPU's cache."""
    if len(costs) == 0:
        return
    totals = np.cumsum(costs)
    cuts = np.searchsorted(totals, np.arange(budget, totals[-1], budget), side="right")
    edges = sorted({0, *cuts.tolist(), len(costs)})
    yield from map(slice, edges, edges[1:])


def differs_from_neighbour(image: Array) -> Array:
    """Pixels that differ from one of their four neighbours."""
    found = np.zeros(image.shape, bool)
    across, up = image[:, 1:] != image[:, :-1], image[1:] != image[:-1]
    found[:, 1:] = across
    found[:, :-1] |= across
    found[1:] |= up
    found[:-1] |= up
    return found


def scrambled(words: Array) -> Array:
    """A hash of 64-bit values."""
    words = words.view(np.uint64)
    for _ in range(2):
        words = words * np.uint64(0x9E3779B97F4A7C15)
        words ^= words >> np.uint64(32)
    return words


def gentler(before: Array, after: Array) -> Array:
    """The lesser of two slopes, and none on a ridge, so that a step is not taken for a slope."""
    return np.maximum(np.minimum(before, after), np.minimum(np.maximum(before, after), 0))


def smoothstep(share: Array) -> Array:
    share = share.clip(0, 1)
    return share * share * (3 - 2 * share)


def flat_index(shape: tuple[int, ...], row: Array, column: Array) -> Array:
    """Clamped, so that the image's border is never an edge."""
    return row.clip(0, shape[0] - 1) * shape[1] + column.clip(0, shape[1] - 1)


def rows_and_columns(index: Array, width: int) -> tuple[Array, Array]:
    """Of flat indices. `np.divmod` takes several times as long."""
    index = index.astype(np.int32)
    row = index // width
    return row, index - row * width
