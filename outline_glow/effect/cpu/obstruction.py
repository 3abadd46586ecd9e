"""Finds the occluders that can hide nothing."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..geometry import RenderedMask
from ..group_draw import GroupDraw
from ..tuning import COPLANAR
from .cells import Cells, pixel_boxes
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
        self.margin = math.ceil(group.metrics.reach) + LOOK_AROUND

    @cached_property
    def _covered(self) -> Cells:
        region = self._group.region
        rendered_masks = pixel_boxes((self._rendered_masks[:, :4] - region[:2] * 2).T, region)
        boxes = [*(batch.boxes for batch in self._batches), rendered_masks]
        return Cells.of_boxes((region.height, region.width), boxes)

    def may_hide(self, boxes: Array, nearness: Array) -> Array:
        margins = (nearness > self.outline_limit) * np.int32(self.margin - LOOK_AROUND)
        margins += LOOK_AROUND
        return (nearness > self.subject_limit) & self._covered.touch(boxes, margins)
