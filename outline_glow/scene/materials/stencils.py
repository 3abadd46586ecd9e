"""Images that cut surfaces out, as the effect's stencils."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Stencil
from ..color.view_transform import srgb_decode
from .values import LEVELS, LUMINANCE, Cutout, Sampler

CHANNELS = {"Red": 0, "Green": 1, "Blue": 2}
# Repeating the texels of a small "Closest" image makes bilinear sampling give its square corners.
CRISP_SIDE = 1024


class Stencils:
    """Keeps texels from frame to frame, as reading an image's pixels is slow."""

    def __init__(self, store: dict[Any, Any]) -> None:
        self._store = store  # by keys that start with the image's `session_uid`

    def clear(self) -> None:
        self._store.clear()

    def holds(self, image_uid: int) -> bool:
        return any(key[0] == image_uid for key in self._store)

    def get(self, cutout: Cutout) -> Stencil | None:
        """None if the image is missing."""
        sampler = cutout.sampler
        key = (sampler.image.session_uid, sampler.channel, sampler.interpolation)
        if key not in self._store:
            # An animated threshold asks for another stencil on every frame.
            self._store[key] = lru_cache(maxsize=8)(partial(make_stencil, read_texels(sampler)))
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
    if sampler.interpolation == "Closest":
        repeats = max(1, CRISP_SIDE // max(width, height))
        texels = texels.repeat(repeats, axis=0).repeat(repeats, axis=1)
    return np.ascontiguousarray(texels, np.float32)


def make_stencil(texels: Array | None, cutout: Cutout) -> Stencil | None:
    if texels is None:
        return None
    extension: Any = cutout.sampler.extension
    is_there = cutout.table > 0.5
    steps = np.flatnonzero(np.diff(is_there))
    if len(steps) != 1:
        # A stencil reads 0 beyond a clipped image, which must mean what a black texel does.
        shift = float(cutout.table[0])
        shares = np.interp(texels, LEVELS, cutout.table - shift).astype(np.float32)
        return Stencil(shares, 0.5 - shift, extension)
    # The engine interpolates before it compares, so a single threshold must stay a threshold.
    cutoff = float(LEVELS[steps[0] : steps[0] + 2].mean())
    if is_there[-1]:
        return Stencil(texels, cutoff, extension)
    return Stencil(-texels, -cutoff, extension)
