"""The one measure of whether a line fits, and the shapes that it is measured against.

A drawn line is its coverage of each pixel, from 0 to 1. What is expected is "fine": booleans,
`FINE` to a pixel's side.
"""

import numpy as np

WIDTH = 4
RIM = 1.0  # The line covers the object's anti-aliased edge.
FINE = 3
LOOSEST = 0.8  # A line that is two pixels too thin has an error of 1.


def coarse(samples):
    height, width = samples.shape
    return samples.reshape(height // FINE, FINE, width // FINE, FINE).mean(axis=(1, 3))


def fine(pixels):
    """For a shape that is known only by whole pixels, as in a screenshot."""
    return pixels.repeat(FINE, axis=0).repeat(FINE, axis=1)


def distance(inside, aspect=(1, 1)):
    """In pixels, from each fine sample outside the shape to its edge."""
    from scipy import ndimage  # A window's Blender has no SciPy, and imports this module.

    return (ndimage.distance_transform_edt(~inside, aspect[::-1]) - 0.35 * np.mean(aspect)) / FINE


def filled(inside, width=WIDTH, aspect=(1, 1)):
    """The fine samples that the shape and a line around it cover."""
    return distance(inside, aspect) <= width


def ring(inside, width=WIDTH, aspect=(1, 1)):
    """The fine samples that a line around the shape covers."""
    return (distance(~inside) <= RIM) & filled(inside, width, aspect)


def assert_line(drawn, expected, within=0.2, crossings=False, where=True):
    """Edges may be off by `within` pixels on average, and none by one.

    `crossings` allows two pixels, for sharp notches and for where silhouettes meet.
    Only the pixels in `where` are judged.
    """
    assert within <= LOOSEST
    wanted = coarse(expected)
    assert drawn.shape == wanted.shape
    edge_length = (np.hypot(*np.gradient(wanted)) * where).sum()
    assert edge_length > 0, "no line is expected, so there is nothing to measure"
    error = np.abs(drawn - wanted) * where
    mean = error.sum() / edge_length
    assert mean < within, f"the edges are off by {mean:.2f} pixels on average"
    if crossings:
        error = np.lib.stride_tricks.sliding_window_view(error, (2, 2)).min(axis=(2, 3))
    row, column = np.unravel_index(error.argmax(), error.shape)
    assert error.max() < 0.85, f"coverage is off by {error.max():.2f} at row {row}, column {column}"


def strength(picture, channel):
    """How much of each pixel has the picture's purest red, green or blue. Values are sRGB."""
    linear = picture[..., :3].astype(float) ** 2.2
    excess = linear[..., channel] - linear[..., 1 if channel != 1 else 0]
    return excess.clip(0) / max(excess.max(), 1e-9)


def assert_line_on_screen(picture, width=WIDTH, shape=None, where=True):
    """A red line goes around what is blue, or around what it leaves uncovered of `shape`."""
    shape = strength(picture, 2) > 0.5 if shape is None else shape
    inside = coarse(filled(fine(shape), RIM + 1)) > 0
    drawn = np.maximum(strength(picture, 0), inside)
    expected = filled(fine(shape), width + RIM)
    assert_line(drawn, expected, within=0.6, crossings=True, where=where)
