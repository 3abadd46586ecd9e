"""Outlines for a mask that is just an array."""

from dataclasses import replace

import numpy as np
import numpy.typing as npt

from .arrays import Array
from .cpu.device import Accumulator
from .cpu.mask import Mask
from .geometry import RenderedMask
from .group_draw import GroupDraw
from .layout import cut_groups, place_groups
from .limits import OutlineError
from .shot import Shot
from .style import Style
from .view import View


def outline_mask(mask: npt.ArrayLike, style: Style | None = None) -> Array:
    """The outline and glow around a mask, as premultiplied RGBA: (height, width, 4) float32.

    `mask` is a 2-D array of booleans, or of coverage from 0 to 1. Added light has no alpha.
    """
    coverage = np.asarray(mask, np.float32)
    if coverage.ndim != 2 or coverage.size == 0:
        raise OutlineError(f"The mask must be a 2-D array of pixels, not of shape {coverage.shape}")
    if not (coverage.min() >= 0 and coverage.max() <= 1):
        raise OutlineError("The mask must hold values from 0 to 1; divide an 8-bit mask by 255")
    height, width = coverage.shape
    view = View((width, height), np.eye(4), np.diag([1.0, 1.0, -1.0, 1.0]))
    style, canvas = style or Style(), Accumulator(view.rect)
    if style.units == "WORLD":
        raise OutlineError("A mask has no depth, so its units must be PIXELS or RELATIVE")
    # With no depth, any array of the right shape serves as nearness.
    rendered = RenderedMask(
        coverage, nearness=coverage, ids=np.ones(coverage.shape, np.uint8), groups=frozenset({0})
    )
    shot = Shot(view, {0: replace(style, separate=False)}, rendered_masks=[rendered])

    def mask_of(group: GroupDraw) -> Mask:
        cover = np.ascontiguousarray(coverage[group.region.within(view.rect)])
        return Mask(cover, cover, nearness=cover)

    for group in cut_groups(place_groups(shot), view.rect):
        # Nothing is known beyond the frame, so its edge must not count as the shape's edge.
        canvas.draw(replace(group, region=group.region.overlap(view.rect)), mask_of)
    return canvas.tile.overlay
