"""The occluders, as far as they can hide anything."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Array, rows_and_columns
from ..geometry import RenderedMask
from ..group_draw import GroupDraw
from ..samples import SAMPLE_OFFSETS, SAMPLES_PER_ROUND
from ..tuning import COPLANAR
from .cells import Cells, pixel_boxes
from .shapes import Shapes
from .triangles import Triangles

# An outline looks at the occluders this many pixels beyond where it or its subject is.
LOOK_AROUND = 5
FROM_FIRST = (SAMPLE_OFFSETS[:SAMPLES_PER_ROUND] - SAMPLE_OFFSETS[0]).astype(np.float32)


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
    """Their nearness at four samples of each pixel. Off their edges, only the first is drawn."""

    def __init__(self, first: Array, index: Array, samples: Array) -> None:
        """`samples` are those of the pixels in `index`."""
        self.first, self.highest = first, first.copy()
        self._slots = np.zeros(first.size, np.int32)
        self._slots[index] = np.arange(1, len(index) + 1)
        self._samples = np.pad(samples, ((0, 0), (1, 0)))
        self._samples[0, 1:] = first.take(index)
        self.highest.ravel()[index] = self._samples[:, 1:].max(axis=0)

    def at(self, index: Array, slope: Array) -> Array:
        """(4, n), given the (2, n) slopes there."""
        slots = self._slots.take(index)
        on_plane = (
            self.first.take(index) + FROM_FIRST[:, :1] * slope[0] + FROM_FIRST[:, 1:] * slope[1]
        )
        return self._samples.take(slots, axis=1) + on_plane * (slots == 0)
