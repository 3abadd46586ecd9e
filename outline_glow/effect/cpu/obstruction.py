"""The occluders, as far as they can hide anything."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Array, rows_and_columns
from ..geometry import RenderedMask
from ..group_draw import GroupDraw
from ..samples import SAMPLES_PER_ROUND
from ..tuning import COPLANAR
from .cells import Cells, pixel_boxes
from .raster import Pixels
from .shapes import Shapes
from .triangles import Triangles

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
            [1.0, *(float(batch.farthest.min()) for batch in batches), *self._rendered_masks[:, 5]]
        )
        pixel = float(group.view.pixel_depth(np.array(max(farthest, 0))))
        # With a little to spare, since slopes are read from the neighbouring pixels.
        self.subject_limit = farthest - (COPLANAR + LOOK_AROUND) * pixel
        clearance = group.clearances[0] - LOOK_AROUND
        self.outline_limit = float(farthest + clearance * pixel) if group.tests_depth else math.inf
        self.margin = max(math.ceil(group.metrics.reach), LOOK_AROUND)

    @cached_property
    def _covered(self) -> Cells:
        region = self._group.region
        rendered_masks = pixel_boxes((self._rendered_masks[:, :4] - region[:2] * 2).T, region)
        boxes = [*(batch.boxes for batch in self._batches), rendered_masks]
        return Cells.of_boxes((region.height, region.width), boxes)

    def may_hide(self, boxes: Array, nearness: Array) -> Array:
        margins = (nearness > self.outline_limit) * np.int32(self.margin) + LOOK_AROUND
        return (nearness > self.subject_limit) & self._covered.touch(boxes, margins)

    def marks(self, occluders: Shapes, own: Array, hideable: Array, outlined: Array) -> Array:
        """The occluders' edges that show before a subject, or well before its outline."""
        marks = np.zeros(own.shape, bool)
        if not occluders:
            return marks
        index, nearness = occluders.unhidden(occluders.edges)
        is_on_subject = hideable.take(index) & (nearness > own.take(index))
        kept = np.flatnonzero(is_on_subject | (nearness > self.outline_limit))
        index, is_marked = index.take(kept), is_on_subject.take(kept)
        if not is_marked.all():
            row, column = rows_and_columns(index, own.shape[1])
            is_marked |= Cells.of_image(outlined).touch([column, row] * 2, self.margin)
        marks.ravel()[index.compress(is_marked)] = True
        occluders.mark_rendered_masks(marks)
        return marks


class OccluderDepths:
    """Their nearness at four samples of each pixel. These differ only along edges."""

    def __init__(self, first: Array, pixels: Pixels, samples: Array, is_uneven: Array) -> None:
        self.first, self._pixels = first, pixels
        # From the first sample. Column 0 stands for all the pixels that were not sampled again.
        self._changes = np.zeros((SAMPLES_PER_ROUND, len(pixels.index) + 1), np.float32)
        changes = samples[1:SAMPLES_PER_ROUND] - first.take(pixels.index)
        self._changes[1:, 1:] = changes * is_uneven
        self.highest = first.copy()
        self.highest.ravel()[pixels.index] += self._changes.max(axis=0)[1:]

    def at(self, index: Array) -> Array:
        """(4, n)"""
        before, after = (self._pixels.count_before.take(index + step) for step in (0, 1))
        return self.first.take(index) + self._changes.take(after * (after - before), axis=1)
