"""Points on a camera's lens, and the view from each."""

import math
from dataclasses import replace

import numpy as np

from ...effect.arrays import Array
from ...effect.view import View
from ...scene.camera import Aperture

POINTS = 900
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
# Shares no factor with POINTS, so that any run of the points is spread over the whole lens.
SHUFFLE = 373


def lens_points(aperture: Aperture) -> Array:
    """(n, 2) evenly over the aperture, from a sunflower spiral."""
    index = np.arange(POINTS) * SHUFFLE % POINTS
    radius, angle = np.sqrt((index + 0.5) / POINTS), index * GOLDEN_ANGLE
    if aperture.blades >= 3:
        half = math.pi / aperture.blades
        # Equal steps along a polygon's side enclose equal areas.
        along = (angle + half) % (2 * half) - half
        turn = np.arctan(along / half * math.tan(half))
        radius, angle = radius * math.cos(half) / np.cos(turn), angle - along + turn
    angle += aperture.rotation
    points = np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None] * aperture.radii
    # An off-centre mean would shift the line off its object.
    return points - points.mean(axis=0)


def divide(points: Array, count: int) -> list[Array]:
    """Compact patches of the lens, with about as many points each."""
    if count == 1:
        return [points]
    order = np.argsort(points[:, points.std(axis=0).argmax()])
    is_low = np.argsort(order) < len(points) * (count // 2) // count
    return divide(points[is_low], count // 2) + divide(points[~is_low], count - count // 2)


def through_lens(view: View, point: Array, focus: float) -> View:
    """The view from one point of the lens: a shear that leaves the plane of focus in place."""
    shear = np.eye(4)
    shear[:2, 2], shear[:2, 3] = -point / focus, -point
    return replace(view, world_to_camera=shear @ view.world_to_camera)


def defocus(view: View, aperture: Aperture, depths: Array) -> Array:
    """How many pixels things move as the eye goes to the lens's rim; negative before the focus."""
    slope, constant = view.pixels_per_unit
    pixels = (depths / aperture.focus - 1) * (slope * view.nearness(depths) + constant)
    return pixels * max(aperture.radii)
