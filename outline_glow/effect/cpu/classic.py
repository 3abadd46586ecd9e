"""The `BLUR` and `BOX` recipes."""

import math

import numpy as np

from ..arrays import Array
from ..group_draw import GroupDraw


def classic_strength(group: GroupDraw, shape: Array) -> Array:
    """How strongly the recipe colours each pixel of the group's target."""
    own = shape[group.target.within(group.region)]
    if group.style.method == "BOX":
        return _box(group, shape)[group.target.within(group.region)] * (1 - own)
    strength = _blur(group, shape)
    strength -= own
    return np.maximum(strength, 0, out=strength)


def _blur(group: GroupDraw, image: Array) -> Array:
    texels, size, origin = group.blur_texels, group.metrics.blur_texel, group.view.frame
    for side, axis in ((1, 0), (0, 1)):
        centres = (np.arange(texels[side], texels[side + 2]) + 0.5) * size[side] + origin[side]
        image = _resample(image, centres - group.region[side], axis)
    for offset in group.metrics.blur_offsets:
        rows = _shifted(image, offset, 0) + _shifted(image, -offset, 0)
        diagonals = _shifted(rows, offset, 1) + _shifted(rows, -offset, 1)
        image = (image + diagonals) / 5
    for side, axis in ((0, 1), (1, 0)):
        pixels = np.arange(group.target[side], group.target[side + 2]) + 0.5
        image = _resample(image, (pixels - origin[side]) / size[side] - texels[side], axis)
    return image


def _box(group: GroupDraw, image: Array) -> Array:
    taps, step = group.style.box_iterations, group.metrics.box_step
    for axis in (1, 0):
        source, image = image, image.copy()
        for tap in range(1, taps + 1):
            for offset in (tap * step, -tap * step):
                np.maximum(image, _shifted(source, offset, axis), out=image)
    return image


def _shifted(image: Array, offset: float, axis: int) -> Array:
    def by(whole: int) -> Array:
        return image.take(np.arange(image.shape[axis]) + whole, axis=axis, mode="clip")

    whole = math.floor(offset)
    low = by(whole)
    return low if whole == offset else low + (by(whole + 1) - low) * np.float32(offset - whole)


def _resample(image: Array, positions: Array, axis: int) -> Array:
    """Linear between texel centres, clamped at the ends."""
    whole = np.floor(positions - 0.5)
    fraction = (positions - 0.5 - whole).astype(np.float32)
    low, high = (image.take(whole.astype(np.intp) + i, axis=axis, mode="clip") for i in (0, 1))
    high -= low
    high *= fraction if axis else fraction[:, None]
    high += low
    return high
