"""One group's colours: line, glow and fill, from its mask and seeds."""

from collections.abc import Callable, Iterator

import numpy as np

from ..arrays import Array
from ..group_draw import GroupDraw
from ..palette import FILL, GLOW, LINE
from .classic import classic_strength
from .ink import LIGHT_ALPHA, NEARNESS, Ink, over, palette_rows, stronger, tint, topped_up
from .mask import Mask
from .seeds import find_seeds
from .strip import Strip, strips
from .stroke import Stroke, falloff


def shade(group: GroupDraw, mask: Mask) -> Iterator[tuple[Strip, list[Ink]]]:
    """The target strip by strip, each with inks that share no pixel."""
    metrics = group.metrics
    classic = classic_strength(group, mask.shape(group)) if metrics.is_classic else None
    if classic is not None and group.is_uniform:
        for strip in strips(group, mask):
            pixels = np.flatnonzero(classic[strip.rows] > 0)
            yield strip, [Ink(pixels, tint(group, GLOW, classic[strip.rows].take(pixels)))]
        return

    seeds = find_seeds(group, mask)
    stroke = Stroke(group, mask, seeds)
    overlaps = (
        Stroke(group, mask, seeds.take(np.flatnonzero(seeds.is_overlap)))
        if group.separates
        else None
    )
    for strip in strips(group, mask):
        strength = None if classic is None else classic[strip.rows].ravel()
        inks = stroke.draw(strip, strength)
        if overlaps:
            inks = _combine(strip, inks, overlaps.draw_on_objects(strip), stronger)
        if mask.inner_lines is not None:
            coverage = strip.of(mask.inner_lines) * strip.interior
            pixels = np.flatnonzero(coverage)
            lines = _tint_surface(group, mask, strip, LINE, pixels, coverage[pixels])
            inks = _combine(strip, inks, Ink(pixels, lines), lambda old, new: topped_up(new, old))
        if group.has_fill or metrics.glows[1]:
            inks = _combine(strip, inks, _draw_interior(group, mask, stroke, strip), over)
        if group.keeps_distance:
            closeness = metrics.field_ceiling - stroke.field.smooth_squares(strip.rows)
            for ink in inks:
                ink.values[LIGHT_ALPHA] = closeness[ink.pixels]
        yield strip, inks


def _draw_interior(group: GroupDraw, mask: Mask, stroke: Stroke, strip: Strip) -> Ink:
    """Fill and inner glow."""
    radius, shown = group.metrics.glows[1], strip.interior > 0
    if radius:
        squares, fade = stroke.field.smooth_squares(strip.rows), group.metrics.fade(0, radius)
        shown &= group.has_fill | (squares < fade[0] ** 2)
    pixels = np.flatnonzero(shown)
    coverage = strip.interior[pixels]
    values = _tint_surface(group, mask, strip, FILL, pixels, coverage)
    if radius:
        strength = falloff(group, squares[pixels], fade) * coverage
        values = over(_tint_surface(group, mask, strip, GLOW, pixels, strength), values)
    return Ink(pixels, values)


def _tint_surface(
    group: GroupDraw, mask: Mask, strip: Strip, ink: int, pixels: Array, coverage: Array
) -> Array:
    """`Ink.values` in the colours of the subject that each pixel shows."""
    ids = np.zeros(len(pixels), np.int32) if mask.ids is None else strip.of(mask.ids)[pixels]
    rows = None
    if group.varies_color:
        is_visible = strip.of(mask.visible)[pixels] * 2 >= strip.of(mask.cover)[pixels]
        rows = palette_rows(group, ids, is_visible)
    values = tint(group, ink, coverage, rows)
    if group.is_ordered:
        values[NEARNESS:] = strip.of(mask.nearness)[pixels], ids
    return values


def _combine(
    strip: Strip, inks: list[Ink], new: Ink, mix: Callable[[Array, Array], Array]
) -> list[Ink]:
    slots = np.full(len(strip.interior), -1, np.int32)
    slots[new.pixels] = np.arange(len(new.pixels))
    alone = np.ones(len(new.pixels), bool)
    for ink in inks:
        shared = np.flatnonzero(slots[ink.pixels] >= 0)
        partner = slots[ink.pixels[shared]]
        ink.values[:, shared] = mix(ink.values.take(shared, 1), new.values.take(partner, 1))
        alone[partner] = False
    return [*inks, new.where(alone)]
