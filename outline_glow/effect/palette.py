"""A style's colours as ramps from coverage to premultiplied RGBA."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from .arrays import Array
from .shot import RAMP_ALPHAS, Paint
from .style import Style

LINE, GLOW, FILL = range(3)
PLAIN_ROW, HIDDEN_ROW, FIRST_OBJECT_ROW = range(3)


@dataclass(frozen=True, eq=False)
class Palette:
    ramps: Array  # (rows, 3 inks, len(RAMP_ALPHAS), 4) float32
    object_rows: Array | None  # the row for each object id

    @cached_property
    def is_linear(self) -> list[bool]:
        """For each ink, whether its plain ramp is just the colour times the coverage."""
        ramps = self.ramps[PLAIN_ROW]
        return [np.allclose(ramp, ramp[-1] * RAMP_ALPHAS[:, None], rtol=1e-5) for ramp in ramps]

    @cached_property
    def coverages(self) -> "Palette":
        """A palette that draws each ink's coverage into a channel of its own, for `paint`."""
        ramps = self.ramps.copy()
        ramps[..., :3] = np.eye(3)[:, None] * RAMP_ALPHAS[:, None]
        return Palette(ramps, None)

    def paint(self, coverages: Array) -> Array:
        """RGB for what `coverages` drew, in the plain row's colours."""
        colors = np.zeros_like(coverages)
        for ink, ramp in enumerate(self.ramps[PLAIN_ROW]):
            for channel in range(3 if ramp.any() else 0):
                colors[..., channel] += np.interp(
                    coverages[..., ink], RAMP_ALPHAS, ramp[:, channel]
                )
        return colors


def make_palette(style: Style, paint: Paint, object_colors: Array | None) -> Palette:
    by_object = style.use_object_color and style.occlusion != "HIDDEN" and object_colors is not None
    # As bytes, the colours can be part of the cache's key.
    colors = np.asarray(object_colors, np.float32).tobytes() if by_object else b""
    return _cached_palette(style, paint, colors)


@lru_cache(maxsize=160)
def _cached_palette(style: Style, paint: Paint, object_colors: bytes) -> Palette:
    colors = np.frombuffer(object_colors, np.float32).reshape(-1, 3)
    distinct, object_rows = np.unique(colors, axis=0, return_inverse=True)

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
    inks[:, GLOW, :3] *= max(intensity, 1)
    inks[:, GLOW, 3] *= min(intensity, 1)
    inks[..., 3] = np.clip(inks[..., 3] * style.opacity, 0, 1)

    matched = (style.match_swatch, style.match_swatch and style.method == "BOX", style.match_swatch)
    ramps = np.stack([_ramps(inks[:, i], paint, matched[i]) for i in range(3)], axis=1)
    if is_light:
        # Light's alpha only serves transparent film, where it must keep up with the brightness.
        ramps[:, GLOW, :, 3] = np.minimum(ramps[:, GLOW, :, 3] * max(intensity, 1), 1)
    return Palette(ramps, object_rows.ravel() + FIRST_OBJECT_ROW if len(colors) else None)


def _ramps(inks: Array, paint: Paint, match_swatch: bool) -> Array:
    """Each ink's ramp, stretched so that full coverage gives the ink's own alpha."""
    alphas = inks[:, 3:] * RAMP_ALPHAS
    ramps = np.zeros((*alphas.shape, 4), np.float32)
    if alphas.any():
        painted = paint(inks[:, :3], match_swatch)
        position = alphas * (len(RAMP_ALPHAS) - 1)
        knot = np.minimum(position.astype(np.intp), len(RAMP_ALPHAS) - 2)
        rows = np.arange(len(inks))[:, None]
        low, high = painted[rows, knot], painted[rows, knot + 1]
        ramps[..., :3] = low + (high - low) * (position - knot)[..., None]
        ramps[..., 3] = alphas
    return ramps
