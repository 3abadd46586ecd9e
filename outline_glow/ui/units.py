"""Switches a style's units and converts its sizes, so that 3 pixels do not become 3 metres."""

from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Scene

from ..effect.limits import OutlineError
from ..scene.camera import render_view
from ..scene.groups import member_uids, scene_of
from . import animation

if TYPE_CHECKING:
    from .properties import GroupSettings

SIZES = ("width", "gap", "glow_radius", "inner_glow_radius")

# With no camera, or nothing ticked in front of it.
ASSUMED_UNITS_PER_FRAME = 5.0


def convert(group: "GroupSettings", units: str) -> None:
    scene, style = scene_of(group), group.style
    height = scene.render.resolution_y
    world = _pixels_per_scene_unit(scene, member_uids(group)) or height / ASSUMED_UNITS_PER_FRAME
    pixels = {"PIXELS": 1.0, "RELATIVE": height / 100, "WORLD": world}
    for name in SIZES:
        animation.scale(style, name, pixels[style.units] / pixels[units])
    style.units = units


def _pixels_per_scene_unit(scene: Scene, members: frozenset[int]) -> float | None:
    """At 100% resolution, at the middle one of the objects in front of the camera."""
    try:
        view = render_view(scene)
    except OutlineError:
        return None
    objects = (obj for obj in bpy.data.objects if obj.session_uid in members)
    places = [obj.matrix_world.translation.to_4d()[:] for obj in objects]
    depths = -np.reshape(places, (-1, 4)) @ view.world_to_camera[2]
    if not (depths > 0).any():
        return None
    slope, constant = view.pixels_per_unit
    nearness = view.nearness(np.median(depths[depths > 0]))
    return float(slope * nearness + constant) / view.pixel_scale
