"""Images that cut surfaces out, as the effect's stencils."""

from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Stencil
from ..color.view_transform import srgb_decode
from .values import LEVELS, LUMINANCE, Cutout, Sampler
from .visibility import FAINTEST

CHANNELS = {"Red": 0, "Green": 1, "Blue": 2}
PROBED_TRIANGLES = 200
PROBES = np.array([(1, 1, 1), (4, 1, 1), (1, 4, 1), (1, 1, 4)]) / np.array([[3], [6], [6], [6]])


class Cut(NamedTuple):
    """What an image leaves of a surface: all that is at least half as opaque as it gets."""

    stencil: Stencil | None = None  # None if that is everything, or the image is missing
    alpha: float = 1.0  # as a share of what the material's nodes could give at most
    texels: Array | None = None
    cutout: Cutout | None = None

    def on(self, uvs: Array, triangles: Array) -> "Cut":
        """For these triangles. If all of them are faint, they stay, with that alpha.

        Panes of glass often share an image with opaque parts, and would be cut away whole.
        """
        if self.texels is None or not self.stencil:
            return self
        corners = uvs[triangles[:: len(triangles) // PROBED_TRIANGLES + 1]]
        tiles, probes = np.divmod(np.nan_to_num(PROBES @ corners).reshape(-1, 2), 1)
        if self.stencil.extension != "REPEAT" and tiles.any():
            return self
        size = self.texels.shape[::-1]
        columns, rows = ((probes * size).astype(int) % size).T
        shares = np.interp(self.texels[rows, columns], LEVELS, self.cutout.table)
        if shares.max() > self.alpha / 2:
            return self
        if shares.min() > FAINTEST:
            return Cut(alpha=float(shares.max()))
        return self._on_tile(uvs) if self.stencil.is_crisp else self

    def _on_tile(self, uvs: Array) -> "Cut":
        """A sprite that is faint or clear throughout goes by its own part of an atlas."""
        if not ((uvs >= 0) & (uvs < 1)).all():
            return self
        places = (uvs * self.texels.shape[::-1]).astype(int)
        (left, bottom), (right, top) = places.min(axis=0), places.max(axis=0) + 1
        tile, table = self.texels[bottom:top, left:right], self.cutout.table
        peak = float(np.interp(LEVELS.clip(tile.min(), tile.max()), LEVELS, table).max())
        if not FAINTEST < peak <= self.alpha / 2:
            return self
        return Cut(make_stencil(self.texels, table / peak, self.cutout.sampler), peak)


class Stencils:
    """Keeps texels from frame to frame, as reading an image's pixels is slow."""

    def __init__(self, store: dict[Any, Any]) -> None:
        self._store = store  # by keys that start with the image's `session_uid`

    def clear(self) -> None:
        self._store.clear()

    def holds(self, image_uid: int) -> bool:
        return any(key[0] == image_uid for key in self._store)

    def get(self, cutout: Cutout) -> Cut:
        sampler = cutout.sampler
        key = (sampler.image.session_uid, sampler.channel)
        if key not in self._store:
            texels = read_texels(sampler)
            levels = (texels.min(), texels.max()) if texels is not None else (0, 1)
            # An animated threshold asks for another stencil on every frame.
            self._store[key] = lru_cache(maxsize=8)(partial(make_cut, texels, levels))
        return self._store[key](cutout)


def read_texels(sampler: Sampler) -> Array | None:
    image: Any = sampler.image
    width, height = image.size
    if width * height == 0:
        return None
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.reshape(-1))

    def linear(index: int) -> Array:
        values = pixels[..., min(index, image.channels - 1)]
        if image.is_float or image.colorspace_settings.name != "sRGB":
            return values
        return srgb_decode(values)

    if sampler.channel == "Alpha":
        texels = pixels[..., 3] if image.channels == 4 else np.ones((height, width))
    elif sampler.channel == "Color":
        texels = np.asarray(sum(share * linear(index) for index, share in enumerate(LUMINANCE)))
    else:
        texels = linear(CHANNELS[sampler.channel])
    return np.ascontiguousarray(texels, np.float32)


def make_cut(texels: Array | None, levels: tuple[float, float], cutout: Cutout) -> Cut:
    """`levels` are those of the darkest and the brightest texel."""
    if texels is None:
        return Cut()
    sampler = cutout.sampler
    met = LEVELS.clip(0 if sampler.extension == "CLIP" else levels[0], levels[1])
    shares = np.interp(met, LEVELS, cutout.table)
    peak = float(shares.max())
    if shares.min() >= peak / 2:
        return Cut(alpha=peak)
    return Cut(make_stencil(texels, cutout.table / peak, sampler), peak, texels, cutout)


def make_stencil(texels: Array, table: Array, sampler: Sampler) -> Stencil:
    reading: tuple[Any, bool] = sampler.extension, sampler.interpolation == "Closest"
    is_there = table > 0.5
    steps = np.flatnonzero(np.diff(is_there))
    if len(steps) != 1:
        # A stencil reads 0 beyond a clipped image, which must mean what a black texel does.
        shift = float(table[0])
        shares = np.interp(texels, LEVELS, table - shift).astype(np.float32)
        return Stencil(shares, 0.5 - shift, *reading)
    # The engine interpolates before it compares, so a single threshold must stay a threshold.
    cutoff = float(LEVELS[steps[0] : steps[0] + 2].mean())
    if is_there[-1]:
        return Stencil(texels, cutoff, *reading)
    return Stencil(-texels, -cutoff, *reading)
