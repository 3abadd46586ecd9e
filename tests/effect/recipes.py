"""The classic recipes, tap by tap as they are defined, sharing nothing with the add-on."""

import numpy as np


def taps(image, x, y):
    """Bilinear between texel centres, clamped at the edge, on the grid of `x` by `y`."""
    height, width = image.shape
    x, y = np.clip(x - 0.5, 0, width - 1), np.clip(y - 0.5, 0, height - 1)
    x0, y0 = x.astype(int), y.astype(int)
    fx, fy = (x - x0).astype(np.float32), (y - y0).astype(np.float32)[:, None]
    rows = image[y0]
    if fy.any():
        rows = rows * (1 - fy) + image[np.minimum(y0 + 1, height - 1)] * fy
    result = rows.take(x0, axis=1)
    if fx.any():
        result = result * (1 - fx) + rows.take(np.minimum(x0 + 1, width - 1), axis=1) * fx
    return result


def centres(count):
    return np.arange(count) + 0.5


def resample(image, width, height):
    old_height, old_width = image.shape
    return taps(image, centres(width) * old_width / width, centres(height) * old_height / height)


def blur(mask, sample=0.25, spread=0.5, iterations=2):
    height, width = mask.shape
    image = resample(mask, int(width * sample), int(height * sample))
    x, y = centres(image.shape[1]), centres(image.shape[0])
    for i in range(iterations):
        o = spread * i + 0.5
        image = (image + sum(taps(image, x + a, y + b) for a in (-o, o) for b in (-o, o))) / 5
    return np.clip(resample(image, width, height) - mask, 0, 1)


def box(mask, spacing=4, iterations=3):
    x, y = centres(mask.shape[1]), centres(mask.shape[0])
    found = np.zeros_like(mask)
    for row in range(-iterations, iterations + 1):
        for column in range(-iterations, iterations + 1):
            np.maximum(found, taps(mask, x + column * spacing, y + row * spacing), out=found)
    return found * (1 - mask)
