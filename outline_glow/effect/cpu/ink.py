"""Coloured pixels, and the ways in which they combine."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..group_draw import GroupDraw
from ..palette import GLOW, HIDDEN_ROW, PLAIN_ROW

# Rows of `Ink.values`, after red, green and blue.
ALPHA, LIGHT_ALPHA, NEARNESS, OBJECT = range(3, 7)
COLOR = slice(0, 5)


@dataclass(frozen=True)
class Ink:
    pixels: Array  # flat indices into a strip, each at most once
    # (5, n): premultiplied RGBA, and the alpha with added light. An ordered group has two more
    # rows, for the nearness and id of the object that the pixel belongs to.
    values: Array

    def where(self, chosen: Array) -> Ink:
        return Ink(self.pixels[chosen], self.values.compress(chosen, axis=1))


def palette_rows(group: GroupDraw, ids: Array, is_visible: Array) -> Array:
    by_id = group.palette.object_rows
    rows = np.full(len(ids), PLAIN_ROW) if by_id is None else by_id.take(ids, mode="clip")
    return np.where(is_visible, rows, HIDDEN_ROW) if group.shows_hidden_color else rows


def tint(group: GroupDraw, ink: int, coverage: Array, rows: Array | None = None) -> Array:
    """`Ink.values` for an ink at this coverage; `rows` picks each pixel's row of the palette."""
    colors = group.palette.colors[:, ink].T
    color = colors[:, PLAIN_ROW, None] if rows is None else colors.take(rows, axis=1)
    return inked(group, ink, color, coverage)


def inked(group: GroupDraw, ink: int, color: Array, coverage: Array) -> Array:
    values = np.empty((7 if group.is_ordered else 5, len(coverage)), np.float32)
    np.multiply(color, coverage, out=values[:4])
    np.minimum(values[ALPHA], 1, out=values[ALPHA])
    values[LIGHT_ALPHA] = values[ALPHA]
    values[NEARNESS:] = 0
    if ink == GLOW and group.is_additive:
        values[ALPHA] = 0
    return values


def over(top: Array, bottom: Array) -> Array:
    values = top.copy()
    values[:LIGHT_ALPHA] += bottom[:LIGHT_ALPHA] * (1 - top[ALPHA])
    below = bottom[LIGHT_ALPHA] * (1 - top[LIGHT_ALPHA])
    values[LIGHT_ALPHA] += below
    values[NEARNESS:] = np.where(below > top[LIGHT_ALPHA], bottom[NEARNESS:], top[NEARNESS:])
    return values


def stronger(first: Array, second: Array) -> Array:
    return np.where(second[LIGHT_ALPHA] > first[LIGHT_ALPHA], second, first)


def topped_up(top: Array, bottom: Array) -> Array:
    """All of `top`, and of `bottom` only what it covers beyond that."""
    rest = bottom.copy()
    rest[COLOR] *= np.maximum(1 - top[LIGHT_ALPHA] / np.maximum(bottom[LIGHT_ALPHA], 1e-6), 0)
    return beside(top, rest)


def beside(first: Array, second: Array) -> Array:
    """Two inks that cover different parts of the pixel."""
    values = first + second
    values[NEARNESS:] = np.where(
        second[LIGHT_ALPHA] > first[LIGHT_ALPHA], second[NEARNESS:], first[NEARNESS:]
    )
    return values
