"""Finds the triangles that nothing can hide, which spares them the depth buffer."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Array
from ..view import View
from .triangles import Triangles

FINEST_POOL = 3  # the smallest cells in which occluders are pooled are 2**3 pixels a side


def unobstructed(
    view: View, others: Array | None, edges: Sequence[tuple[Array, Array]]
) -> Callable[[Triangles], Array]:
    """A test for triangles that are nearer than the far plane and than every occluder near them.

    `others` is the occluders' depth buffer; their `edges` add what is too thin to be in it.
    """
    if others is None:
        return lambda triangles: triangles.values[0].min(axis=0) >= view.far_nearness
    cell = 2**FINEST_POOL
    rows = np.maximum.reduceat(others, range(0, len(others), cell), axis=0)
    pool = np.maximum.reduceat(rows, range(0, others.shape[1], cell), axis=1)
    for index, nearness in edges:
        np.maximum.at(
            pool, tuple(axis // cell for axis in np.divmod(index, others.shape[1])), nearness
        )
    # Level n has cells of 2**n pixels, each with the highest nearness in it and its 8 neighbours.
    levels = []
    while True:
        padded = np.pad(pool, 1)
        around = np.maximum.reduce([padded[i:][: len(pool)] for i in range(3)])
        levels.append(np.maximum.reduce([around[:, i:][:, : pool.shape[1]] for i in range(3)]))
        if pool.size == 1:
            break
        for axis in (0, 1):
            pool = np.maximum.reduceat(pool, range(0, pool.shape[axis], 2), axis=axis)
    table = np.maximum(np.concatenate([level.ravel() for level in levels]), view.far_nearness)
    starts = np.cumsum([0] + [level.size for level in levels])
    strides = np.array([level.shape[1] for level in levels])

    def test(triangles: Triangles) -> Array:
        height, width = others.shape
        left, right = (x.clip(0, width - 1).astype(np.intp) for x in triangles.x_range)
        bottom, top = (y.clip(0, height - 1).astype(np.intp) for y in triangles.y[::2])
        # Two pixels to spare, since the occluders were sampled at one point of each.
        radius = np.maximum(right - left, top - bottom) // 2 + 2
        level = (np.frexp(radius.astype(np.float32))[1] - FINEST_POOL).clip(0, len(levels) - 1)
        x, y = ((a + b) >> (level + FINEST_POOL + 1) for a, b in ((left, right), (bottom, top)))
        return triangles.values[0].min(axis=0) >= table[starts[level] + y * strides[level] + x]

    return test
