"""What the overlay must hold for its colours to look right in a render and in the viewport.

The effect draws as if the view transform were Standard, so that all its mixing is that of a
display. What is no brighter than its alpha is paint, and is then taken back through the scene's
transform. The rest is light, and is scene-linear as it is.
"""

from dataclasses import dataclass, field
from functools import cached_property

import bpy
import numpy as np

from ...effect.arrays import Array
from ...host import main_thread
from . import exact, measuring
from .inverse import Inverse, inverse
from .view_transform import Grade, read_grade

# Blender blends what a draw handler outputs with the displayed picture raised to this power.
OVERLAY_GAMMA = 2.2
# It keeps that output in 8 bits, and this is the first step above black. Left to itself it rounds
# even 4/255 down to black.
DARKEST_SHOWN = 6.4 / 255


@dataclass(frozen=True)
class RenderPaint:
    grade: Grade
    # Blender divides by alpha before the transform, so a colour must be the same at every alpha.
    keeps_alpha: bool
    inverse: Inverse = field(compare=False, repr=False)
    is_needed: bool = True  # if not, the overlay holds the picked values and mixes as light does

    def __call__(self, colors: Array, match_swatch: bool) -> Array:
        """The colours to draw with: those that will be seen, so that edges fade evenly."""
        colors = np.nan_to_num(colors)
        if not self.is_needed:
            return colors
        if not match_swatch:
            return self.inverse.under_standard(self.shown(colors))
        # A swatch brighter than white is matched at white's level and keeps its strength.
        strengths = np.maximum(colors.max(axis=1, keepdims=True), 1)
        swatches = np.maximum(colors / strengths, 0)
        if not self.inverse.is_standard:
            swatches = self.inverse.under_standard(self.shown(self._scene_linear(swatches)))
        return swatches * strengths

    def finish(self, overlay: Array) -> None:
        """Make a drawn overlay scene-linear, in place. Over black it then displays as drawn."""
        if not self.is_needed:
            return
        # Channel by channel, since numpy is slow along an axis of four.
        channels, is_covered = np.moveaxis(overlay, -1, 0), overlay[..., 3] > 0
        planes = np.stack([channel[is_covered] for channel in channels])
        colors, alphas = planes[:3].T, planes[3:].T
        paint = np.minimum(np.maximum(colors, 0), np.minimum(alphas, 1))
        colors -= paint
        if self.keeps_alpha:
            colors += self._scene_linear(paint / alphas) * alphas
        else:
            colors += self._scene_linear(paint)
            if self.grade.curves:  # They can move black. The picture holds its share of that.
                colors -= self._scene_linear(np.zeros((1, 3))) * (1 - alphas)
        for channel, plane in zip(channels[:3], planes, strict=False):
            channel[is_covered] = plane

    def shown(self, colors: Array) -> Array:
        """What the display shows for colours (n, 3) of the composite, from 0 to 1."""
        return self.inverse.shown(self.grade.to_transform(colors))

    def _scene_linear(self, colors: Array) -> Array:
        colors = self.grade.from_transform(self.inverse.inputs(colors))
        return colors if self.grade.transform.may_be_negative else np.maximum(colors, 0)


@dataclass(frozen=True)
class ViewportPaint:
    """What a draw handler must output to show the render's colours."""

    render: RenderPaint
    answers: int  # so that colours are asked for again once more of them have been measured

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, since each redraw looks up each group's palette by it."""
        return hash((self.render, self.answers))

    def __call__(self, colors: Array, match_swatch: bool) -> Array:
        shown = self.shown(colors, match_swatch)
        lifted = np.where(shown > 3.5 / 255, np.maximum(shown, DARKEST_SHOWN), shown)
        return lifted**OVERLAY_GAMMA

    def shown(self, colors: Array, match_swatch: bool) -> Array:
        """What solid lines of these colours display as in a render, from 0 to 1."""
        render, grade = self.render, self.render.grade
        if match_swatch:
            solid = np.c_[render(colors, True), np.ones(len(colors))].astype(np.float32)
            render.finish(solid)
            colors = solid[:, :3]
        colors = np.nan_to_num(colors)
        shown = render.shown(colors)
        # For the most saturated colours a transform bends too sharply for its table.
        beyond = colors.min(axis=1) < 0.01 * colors.max(axis=1)
        if beyond.any() and not grade.transform.is_standard:
            measured = measuring.ask(grade.transform, grade.to_transform(colors[beyond]))
            if measured is not None:
                shown[beyond] = measured ** (1 / grade.gamma)
        return shown

    def light(self, colors: Array) -> Array:
        """What to add to the screen for light (n, 3) that is added to a render."""
        if self.render.grade.is_plain:
            return colors
        return np.maximum(self.render.shown(colors) ** OVERLAY_GAMMA - self._black, 0)

    @cached_property
    def _black(self) -> Array:
        return self.render.shown(np.zeros((1, 3))) ** OVERLAY_GAMMA


def keeps_alpha(scene: bpy.types.Scene) -> bool:
    return scene.render.film_transparent and scene.render.image_settings.color_mode == "RGBA"


def prepare(grade: Grade) -> None:
    """Measure its view transform, on the main thread."""
    measuring.measure(grade.transform)


def render_paint(grade: Grade, keeps_alpha: bool = False, is_matched: bool = True) -> RenderPaint:
    """`is_matched` is whether any of the styles that will be drawn has Match Swatch."""
    if not measuring.is_measured(grade.transform):  # A render's handler has changed it.
        main_thread.run(lambda: prepare(grade))
    is_needed = is_matched and not grade.is_plain
    return RenderPaint(grade, keeps_alpha, inverse(grade.transform, grade.gamma), is_needed)


def viewport_paint(scene: bpy.types.Scene) -> ViewportPaint:
    """For code that draws. It is that of Standard until the scene's transform has been measured."""
    grade = read_grade(scene)
    if exact.is_possible(scene):
        grade = Grade(grade.transform.standard)
    if measuring.ask(grade.transform) is None:
        grade = Grade(measuring.SRGB)
    return ViewportPaint(render_paint(grade), measuring.answer_count())
