"""Finds the occluders that can hide nothing, and the subjects' triangles that nothing can hide."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..geometry import RenderedMask
from ..group_draw import GroupDraw
from ..tuning import COPLANAR
from ..view import View
from .cells import Boxes, Cells
from .triangles import Triangles

FINEST_POOL = 3  # the smallest cells in which occluders are pooled are 2**3 pixels a side

# An outline looks at the occluders this many pixels beyond where it or its subject is.
LOOK_AROUND = 5


class Reach:
    """How near an occluder must be to hide any of a group's subjects, or of their outline."""

    def __init__(
        self, group: GroupDraw, batches: Sequence[Triangles], rendered_masks: Sequence[RenderedMask]
    ) -> None:
        self._group, self._batches = group, batches
        self._rendered_masks = np.array(
            [rendered.bounds for rendered in rendered_masks if rendered.bounds]
        ).reshape(-1, 6)
        farthest = min(
            [1.0, *(batch.values[0].min() for batch in batches), *self._rendered_masks[:, 5]]
        )
        pixel = float(group.view.pixel_depth(np.array(max(farthest, 0))))
        # With a little to spare, since slopes are read from the neighbouring pixels.
        self.subject_limit = farthest - (COPLANAR + LOOK_AROUND) * pixel
        self.outline_limit = farthest + (group.clearances[0] - LOOK_AROUND) * pixel
        self.margin = group.metrics.reach + LOOK_AROUND

    @cached_property
    def _covered(self) -> Cells:
        region = self._group.region
        rendered_masks = (self._rendered_masks[:, :4] - region[:2] * 2).T
        boxes = [*(batch.boxes for batch in self._batches), rendered_masks]
        return Cells.of_boxes((region.height, region.width), boxes)

    def may_hide(self, boxes: Boxes, nearness: Array) -> Array:
        is_before_outline = (nearness > self.outline_limit) & self._group.tests_depth
        margins = np.where(is_before_outline, self.margin, LOOK_AROUND)
        return (nearness > self.subject_limit) & self._covered.touch(boxes, margins)


def unobstructed(
    view: View, others: Array | None, edges: tuple[Array, Array] | None
) -> Callable[[Triangles], Array]:
    """A test for triangles that are nearer than the far plane and than every occluder near them.

    `others` is the occluders' depth buffer; their `edges` add what is too thin to be in it.
    """
    if others is None or edges is None:
        return lambda triangles: triangles.values[0].min(axis=0) >= view.far_nearness
    cell = 2**FINEST_POOL
    whole = len(others) // cell * cell
    rows = [others[:whole].reshape(-1, cell, others.shape[1]).max(axis=1), others[whole:]]
    rows[1] = rows[1].max(axis=0, keepdims=True, initial=0)
    pool = np.maximum.reduceat(np.vstack(rows), range(0, others.shape[1], cell), axis=1)
    index, nearness = edges
    row = index // others.shape[1]
    column = index - row * others.shape[1]
    np.maximum.at(pool.ravel(), row // cell * pool.shape[1] + column // cell, nearness)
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
        left, right = (x.clip(0, width - 1).astype(np.intp) for x in triangles.boxes[::2])
        bottom, top = (y.clip(0, height - 1).astype(np.intp) for y in triangles.boxes[1::2])
        # Two pixels to spare, since the occluders were sampled at one point of each.
        radius = np.maximum(right - left, top - bottom) // 2 + 2
        level = (np.frexp(radius.astype(np.float32))[1] - FINEST_POOL).clip(0, len(levels) - 1)
        x, y = ((a + b) >> (level + FINEST_POOL + 1) for a, b in ((left, right), (bottom, top)))
        return triangles.values[0].min(axis=0) >= table[starts[level] + y * strides[level] + x]

    return test
