"""What the overlay must hold for its colours to look right in a render and in the viewport."""

from dataclasses import dataclass, replace
from functools import lru_cache

import bpy
import numpy as np

from ...effect.arrays import Array
from ...effect.shot import RAMP_ALPHAS, Paint, plain_paint
from .table import Table
from .view_transform import Grade, Transform, read_grade, srgb_decode, srgb_encode, table

# Blender blends what a draw handler outputs with the displayed picture raised to this power.
OVERLAY_GAMMA = 2.2
# It keeps that output in 8 bits, and this is the first step above black. Left to itself it rounds
# even 4/255 down to black.
DARKEST_SHOWN = 6.4 / 255
REMEMBERED_COLORS = 30_000


class Matcher:
    """For swatches, the transform's inputs that display as they would under Standard.

    Exposure and the like come before the transform, so animating them reuses these results.
    """

    def __init__(self, transform: Transform, gamma: float) -> None:
        self.table = table(transform)
        self.standard = _standard(transform)
        self.gamma = gamma
        self.known: dict[bytes, Array] = {}

    def ramps(self, colors: Array) -> Array:
        names = [color.tobytes() for color in colors]
        known = self.known if len(self.known) < REMEMBERED_COLORS else {}
        if new := {name: row for row, name in enumerate(names) if name not in known}:
            known.update(zip(new, self._solve(colors[list(new.values())]), strict=True))
        self.known = known
        return np.array([known[name] for name in names])

    def _solve(self, colors: Array) -> Array:
        wanted = self.standard.look_up(colors) if self.standard else srgb_encode(colors)
        full = self.table.nearest(wanted**self.gamma)
        # White is about 16 under AgX, and a sliver of that already displays as white, which would
        # make edges jagged. So each alpha gets the colour that displays as that share of the line.
        reached = srgb_decode(self.table.look_up(full) ** (1 / self.gamma))
        shares = srgb_encode(plain_paint(reached, False)[:, :-1]) ** self.gamma
        partial = self.table.nearest(shares.reshape(-1, 3)).reshape(shares.shape)
        return np.concatenate([partial, full[:, None]], axis=1, dtype=np.float32)


def _standard(transform: Transform) -> Table | None:
    """The table of Standard on the same display. None stands for plain sRGB."""
    standard = replace(transform, view="Standard", look="None")
    try:
        return None if standard.is_srgb else table(standard)
    except TypeError:  # A studio's own OpenColorIO configuration may have no such view.
        return None


@lru_cache(maxsize=4)
def _matcher(transform: Transform, gamma: float) -> Matcher | None:
    return None if transform.is_standard and gamma == 1 else Matcher(transform, gamma)


@dataclass(frozen=True)
class RenderPaint:
    grade: Grade
    # Blender divides by alpha before the transform, so any ramp but a straight one has a fringe.
    keeps_alpha: bool

    def __call__(self, colors: Array, match_swatch: bool) -> Array:
        if not match_swatch:
            return plain_paint(colors, False)
        colors = np.nan_to_num(colors)
        # A swatch brighter than white is matched at white's level and keeps its strength.
        strengths = np.maximum(colors.max(axis=1, keepdims=True), 1)
        swatches = np.maximum(colors / strengths, 0)
        matcher = _matcher(self.grade.transform, self.grade.gamma)
        ramps = matcher.ramps(swatches) if matcher else plain_paint(swatches, False)
        ramps = self.grade.from_transform(ramps * strengths[:, None])
        if self.keeps_alpha:
            return plain_paint(ramps[:, -1], False)
        return _clear_at_zero(ramps)


@dataclass(frozen=True)
class ViewportPaint:
    render: RenderPaint

    def __call__(self, colors: Array, match_swatch: bool) -> Array:
        shown = self.render.grade.shown(self.render(colors, match_swatch))
        lifted = np.where(shown > 3.5 / 255, np.maximum(shown, DARKEST_SHOWN), shown)
        ramps = lifted**OVERLAY_GAMMA
        if self.render.keeps_alpha:
            return plain_paint(ramps[:, -1], False)
        return _clear_at_zero(ramps)


def _clear_at_zero(ramps: Array) -> Array:
    """Curves can move black. The picture behind the overlay already holds its share of that."""
    return ramps - ramps[:, :1] * (1 - RAMP_ALPHAS[:, None])


def render_paint(scene: bpy.types.Scene) -> RenderPaint:
    """Holds plain values only. Pass the evaluated scene to follow an animated exposure."""
    render = scene.render
    keeps_alpha = render.film_transparent and render.image_settings.color_mode == "RGBA"
    return RenderPaint(read_grade(scene), keeps_alpha)


def viewport_paint(scene: bpy.types.Scene) -> Paint:
    """What a draw handler must output to show the render's colours. For the main thread."""
    return ViewportPaint(render_paint(scene))


def prepare(scene: bpy.types.Scene) -> None:
    """Measure the view transform now, on the main thread, so that a render need not."""
    grade = read_grade(scene)
    _matcher(grade.transform, grade.gamma)
