"""A style's colours as premultiplied RGBA."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .arrays import Array
from .limits import MAX_GROUPS
from .shot import Paint
from .style import Style

LINE, GLOW, FILL = range(3)
PLAIN_ROW, HIDDEN_ROW, FIRST_OBJECT_ROW = range(3)


@dataclass(frozen=True, eq=False)
class Palette:
    colors: Array  # (rows, 3 inks, 4) float32
    object_rows: Array | None  # the row for each object id


# In place of colours, each ink's coverage in the channel of its number, and what is hidden in this:
HIDDEN_CODE = 2
_PLAIN_CODES = np.array([(1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 0, 1e-6)], np.float32)
CODES = Palette(
    np.array([_PLAIN_CODES, _PLAIN_CODES + np.eye(4)[HIDDEN_CODE] * [[1], [1], [0]]], np.float32),
    None,
)
BLANK_GLOW_CODES = Palette(CODES.colors * np.array([[1], [0], [1]], np.float32), None)


@dataclass(frozen=True, eq=False)
class _ObjectColors:
    distinct: Array  # (n, 3)
    rows: Array | None  # as `Palette.object_rows`


_NO_OBJECT_COLORS = _ObjectColors(np.zeros((0, 3), np.float32), None)


def make_palette(
    style: Style, paint: Paint, object_colors: Array | None, opacity: float = 1
) -> Palette:
    """`opacity` fades it further."""
    colors = _NO_OBJECT_COLORS
    if style.use_object_color and style.occlusion != "HIDDEN" and object_colors is not None:
        colors = _sorted(np.asarray(object_colors, np.float32).tobytes())
    return _cached_palette(style, paint, colors, opacity * style.opacity)


@lru_cache(maxsize=4)
def _sorted(object_colors: bytes) -> _ObjectColors:
    """Kept apart from the palettes, since an animated style makes a new one on each frame."""
    colors = np.frombuffer(object_colors, np.float32).reshape(-1, 3)
    distinct, rows = np.unique(colors, axis=0, return_inverse=True)
    return _ObjectColors(distinct, rows.ravel() + FIRST_OBJECT_ROW if len(colors) else None)


@lru_cache(maxsize=2 * MAX_GROUPS)  # A gradient has a second palette.
def _cached_palette(
    style: Style, paint: Paint, object_colors: _ObjectColors, opacity: float
) -> Palette:
    straight, light_gain = _straight_inks(style, paint, object_colors)
    alphas = np.minimum(straight[..., 3:] * opacity, 1)
    inks = straight * alphas
    inks[..., 3:] = alphas
    if light_gain != 1:
        inks[:, GLOW, 3] *= light_gain
    return Palette(inks, object_colors.rows)


@lru_cache(maxsize=2 * MAX_GROUPS)
def _straight_inks(style: Style, paint: Paint, object_colors: _ObjectColors) -> tuple[Array, float]:
    """Not yet premultiplied; and what the glow's alpha must be multiplied by after that."""
    distinct = object_colors.distinct

    inks = np.empty((FIRST_OBJECT_ROW + len(distinct), 3, 4), np.float32)
    inks[:] = style.color, style.glow_color, style.fill_color
    inks[FIRST_OBJECT_ROW:, :, :3] = distinct[:, None]
    inks[HIDDEN_ROW, LINE] = style.hidden_color
    inks[HIDDEN_ROW, GLOW, :3] = style.hidden_color[:3]
    inks[HIDDEN_ROW, GLOW, 3] *= style.hidden_color[3]
    if style.occlusion == "HIDDEN":
        inks[PLAIN_ROW] = inks[HIDDEN_ROW]

    intensity, is_light = style.glow_intensity, style.blend == "ADD"
    if style.method != "DISTANCE":
        # The classic recipes paint `color` with the glow's ink.
        inks[:, GLOW] = inks[:, LINE]
        intensity, is_light = 1.0, False
    if style.method == "BLUR":
        inks[:, GLOW, 3] = 1
        intensity, is_light = style.blur_intensity, True
    # Colour management leaves light as it is.
    is_paint = inks[..., 3] > 0
    is_paint[:, GLOW] &= not is_light
    if is_paint.any():
        inks[is_paint, :3] = _painted(paint, inks[is_paint, :3].tobytes(), style.match_swatch)
    inks[:, GLOW, :3] *= max(intensity, 1)
    inks[:, GLOW, 3] *= min(intensity, 1)
    inks[..., 3] = np.maximum(inks[..., 3], 0)
    # Light's alpha only serves transparent film, where it must keep up with the brightness.
    return inks, max(intensity, 1) if is_light else 1


@lru_cache(maxsize=2 * MAX_GROUPS)
def _painted(paint: Paint, colors: bytes, match_swatch: bool) -> Array:
    """Kept, since an animated style makes a new palette of the same colours on each frame."""
    return paint(np.frombuffer(colors, np.float32).reshape(-1, 3), match_swatch)
