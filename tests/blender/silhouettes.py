"""Compares the shape that is outlined with the render engine's own alpha."""

import bpy
import numpy as np
from scipy import ndimage

from . import kit

WIDTH = 4
RED = (1, 0, 0, 1)


def top_camera():
    """It sees about 5 by 4 units, at 30 pixels a unit."""
    kit.camera((0, 0, 10), lens=65).rotation_euler = (0, 0, 0)


def engine_shape():
    """Where the scene, which must have no groups yet, is opaque."""
    bpy.context.scene.render.film_transparent = True
    return kit.render()[..., 3] > 0.5


def outline(*objects, **style):
    """Tick the objects, with a red line and a red fill."""
    looks = {"color": RED, "fill_color": RED, "width": WIDTH, "glow_radius": 0}
    return kit.group(*objects, **looks | {"mask": "GEOMETRY"} | style)


def painted():
    """Where a render is pure red."""
    red, green, blue, _ = np.moveaxis(kit.render(), 2, 0)
    return red - np.maximum(green, blue) > 0.5


def assert_fits(red, shape, slack=1.5):
    """The line's outer edge is `WIDTH` from the shape, holes included."""
    distance = ndimage.distance_transform_edt(~shape) - 0.5
    assert shape.sum() > 50
    assert (distance > WIDTH + slack).sum() > 50
    solid = ndimage.binary_closing(red) | red  # pinholes are the effect's tests' to judge
    assert solid[distance < WIDTH - slack].all(), "part of the shape has no line"
    assert not red[distance > WIDTH + slack].any(), "there is a line away from the shape"
