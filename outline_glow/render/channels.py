"""The pictures that an outline is delivered as, and which of them a view layer needs."""

from collections.abc import Iterable
from enum import StrEnum

import numpy as np

from ..data import groups
from ..data.curves import Keyed, is_animated
from ..data.style_properties import StyleSettings
from ..effect.arrays import Array
from ..effect.frame import Tile
from .compositor.analysis import LayerRef


class Channel(StrEnum):
    OVERLAY = "Overlay"
    # Black, with the alpha that added light lacks. It goes *under* the picture, so it fills in
    # the alpha of transparent film and changes no colour.
    BACKING = "Backing"
    MASK = "Mask"
    MIDDLE = "Middle"  # the overlay, less a clear margin. The compositor centres a smaller picture.
    PACKED = "Packed"  # the overlay's drawn pixels: see `packing`
    SOURCES = "Sources"  # for each of those, its place in the frame
    PLACES = "Places"  # for each pixel of the middle, its place among those
    STANDALONE = "Standalone"  # the overlay with the alpha of its added light, for export


PACKED_CHANNELS = (Channel.PACKED, Channel.SOURCES, Channel.PLACES)
COLOR_CHANNELS = {Channel.OVERLAY, Channel.MIDDLE}


def pixels_of(tile: Tile, channel: Channel) -> Array:
    """(height, width, 4), or (height, width, 1) for the mask."""
    if channel in COLOR_CHANNELS:
        return tile.overlay
    if channel == Channel.MASK:
        return tile.mask[..., None]
    if channel == Channel.STANDALONE:
        return np.dstack([tile.overlay[..., :3], tile.alpha])
    backing = np.zeros_like(tile.overlay)
    covered = tile.overlay[..., 3]
    backing[..., 3] = ((tile.alpha - covered) / np.maximum(1 - covered, 1e-6)).clip(0, 1)
    return backing


def has_outline(source: LayerRef) -> bool:
    layers = source.scene.view_layers
    return source.layer in layers and bool(groups.saved_groups(layers[source.layer]))


def styles_of(source: LayerRef) -> list[StyleSettings]:
    """Name an evaluated scene to get animated values."""
    saved = groups.saved_groups(source.scene.original.view_layers[source.layer])
    return [style for group in saved if (style := groups.find_style(source.scene, group))]


def may_match(source: LayerRef) -> bool:
    """Whether a style has Match Swatch on any frame."""
    keyed = Keyed()
    return any(keyed.may_differ(style, "match_swatch", False) for style in styles_of(source))


def channels_for(
    source: LayerRef, by_hand: Iterable[LayerRef], may_shrink: bool = False, is_mixed: bool = False
) -> list[Channel]:
    """The fewest that serve, since each costs the compositor a picture.

    With `may_shrink`, the compositor can take the outline from a smaller picture than the frame.
    """
    adds_light = any(map(_may_add_light, styles_of(source)))
    channels = [Channel.OVERLAY] if source in by_hand or not may_shrink else []
    if may_shrink and is_mixed:
        channels += PACKED_CHANNELS
    channels = channels or [Channel.MIDDLE]
    if adds_light and source.scene.render.film_transparent:
        channels.append(Channel.BACKING)
    if source in by_hand:
        channels.append(Channel.MASK)
    return channels


def _may_add_light(style: StyleSettings) -> bool:
    return style.blend == "ADD" or style.method == "BLUR" or is_animated(style)
