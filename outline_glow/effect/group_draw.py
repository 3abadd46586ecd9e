"""One group on one piece of a picture. Both devices draw from this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor
from typing import TYPE_CHECKING

import numpy as np

from .arrays import Array
from .geometry import Part, Shape
from .metrics import Metrics
from .palette import Palette
from .rect import Rect
from .style import Style
from .tuning import CLEARANCE_PER_GLOW, CLEARANCE_PER_LINE, CLEARANCE_PER_SIZE
from .view import View

if TYPE_CHECKING:
    from .layout import Placement


# It never changes. A frozen one takes four times as long to make, for each group and redraw.
@dataclass(eq=False)
class GroupDraw:
    placement: Placement  # the same group on the whole frame
    key: int  # of `Shot.styles`
    view: View
    metrics: Metrics
    palette: Palette
    subjects: Sequence[Shape]
    occluders: Sequence[Shape]
    target: Rect  # the pixels to draw
    region: Rect  # the pixels that the mask covers: `target` and all that can reach into it
    extent: Rect  # all that the group draws, unclipped
    silhouette: Rect  # no subject lies outside it
    nearest: float  # no subject has a higher nearness
    is_ordered: bool = False  # other groups draw on the same pixels
    keeps_distance: bool = False  # store `field_ceiling` minus the field as the light's alpha

    @property
    def style(self) -> Style:
        return self.metrics.style

    @property
    def tests_depth(self) -> bool:
        return self.style.occlusion == "DEPTH" and bool(self.occluders)

    @property
    def separates(self) -> bool:
        return self.style.separate and not self.metrics.is_classic

    @property
    def shows_hidden_color(self) -> bool:
        return self.style.occlusion == "XRAY" and bool(self.occluders)

    @property
    def varies_color(self) -> bool:
        return self.shows_hidden_color or self.palette.object_rows is not None

    @property
    def needs_ids(self) -> bool:
        return self.separates or self.is_ordered or self.palette.object_rows is not None

    @property
    def is_uniform(self) -> bool:
        """Only the distance to a seed matters, not which seed it is."""
        return not (
            self.tests_depth or self.varies_color or self.needs_ids or self.metrics.is_world
        )

    @property
    def is_additive(self) -> bool:
        style = self.style
        return style.method == "BLUR" or (style.method == "DISTANCE" and style.blend == "ADD")

    @property
    def has_fill(self) -> bool:
        return self.style.fill_color[3] > 0 and not self.metrics.is_classic

    @property
    def has_inner_lines(self) -> bool:
        return self.style.has_inner_lines

    @property
    def clearances(self) -> tuple[float, float]:
        """`Metrics.clearances`, but less for a small subject: grass that stands the subject's own
        size before it is well in front, however few pixels that is."""
        (line, glow), most = self.metrics.crossed, self.metrics.clearances
        cap = max(CLEARANCE_PER_SIZE * max(self.silhouette.size), CLEARANCE_PER_LINE * line)
        return min(most[0], cap), min(most[1], max(cap, CLEARANCE_PER_GLOW * glow))

    @property
    def shape_weights(self) -> tuple[float, float]:
        """The outlined shape is `a * cover + b * visible`."""
        return {"XRAY": (1.0, 0.0), "HIDDEN": (1.0, -1.0)}.get(self.style.occlusion, (0.0, 1.0))

    @cached_property
    def object_sizes(self) -> Array:
        """A size for each id that `separate` may meet; the last entry stands for all higher ids."""
        pairs = [s.object_sizes for s in self.subjects if isinstance(s, Part) and self.separates]
        table = np.zeros(
            max((int(ids.max(initial=0)) for ids, _ in pairs), default=0) + 2, np.float32
        )
        for ids, sizes in pairs:
            table[ids] = np.fmax(table[ids], sizes)
        return table

    @property
    def nodes(self) -> Rect:
        """The coarse field's nodes. Node (i, j) is at frame pixel (i, j) times `node_step`."""
        (left, bottom, right, top), (x, y) = self.target, self.metrics.node_step
        return Rect(
            floor(left / x - 5), floor(bottom / y - 5), floor(right / x + 5), floor(top / y + 5)
        )

    @cached_property
    def blur_texels(self) -> Rect:
        """The texels of `BLUR`'s small picture that lie in `region`."""
        origin, size = self.view.frame[:2] * 2, self.metrics.blur_texel * 2
        left, bottom, right, top = ((self.region[i] - origin[i]) / size[i] for i in range(4))
        slack = 1e-6
        low = (floor(left + slack), floor(bottom + slack))
        return Rect(*low, ceil(right - slack), ceil(top - slack))
