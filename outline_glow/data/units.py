"""Switches a style's units and converts its sizes, so that 3 pixels do not become 3 metres."""

from statistics import median
from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import Scene

from . import keyframes
from .groups import find_style, member_uids, scene_groups, scene_of

if TYPE_CHECKING:
    from .style_properties import StyleSettings

# The settings that are measured in the style's units.
SIZES = (
    "width", "gap", "glow_radius", "inner_glow_radius", "inner_width", "glow_offset",
    "dash_length", "dash_gap", "noise_amount", "noise_scale", "pattern_size",
)  # fmt: skip

# Sizes with a default in pixels that files and presets of format 1 do not have.
LATER_SIZES = ("dash_gap", "noise_scale", "pattern_size")

# With no camera, or nothing ticked in front of it.
ASSUMED_UNITS_PER_FRAME = 5.0


def convert(style: "StyleSettings", units: str) -> None:
    if units != style.units:
        factor = pixels_per_unit(style) / pixels_per_unit(style, units)
        for name in SIZES:
            keyframes.multiply(style, name, factor)
            keyframes.scale_curves(style, name, factor)
        style.units = units


def convert_unset(style: "StyleSettings") -> None:
    if style.units != "PIXELS":
        for name in LATER_SIZES:
            if not style.is_property_set(name):
                keyframes.multiply(style, name, 1 / pixels_per_unit(style))


def convert_animation(style: "StyleSettings", old_units: str) -> None:
    """For when the units and the values have been replaced, but not the curves."""
    if old_units != style.units:
        factor = pixels_per_unit(style, old_units) / pixels_per_unit(style)
        for name in SIZES:
            keyframes.scale_curves(style, name, factor)


def pixels_per_unit(style: "StyleSettings", units: str = "") -> float:
    """The size of one of `units`, by default the style's, at its groups' objects."""
    scene = scene_of(style)
    height = scene.render.resolution_y
    if (units := units or style.units) != "WORLD":
        return height / 100 if units == "RELATIVE" else 1.0
    users = (group for group in scene_groups(scene) if find_style(scene, group) == style)
    members = frozenset[int]().union(*map(member_uids, users))
    return _pixels_per_scene_unit(scene, members) or height / ASSUMED_UNITS_PER_FRAME


def _pixels_per_scene_unit(scene: Scene, members: frozenset[int]) -> float | None:
    """At 100% resolution, at the middle one of the objects in front of the camera."""
    camera: Any = scene.camera
    render = scene.render
    if camera is None or camera.type != "CAMERA":
        return None
    to_camera = camera.matrix_world.normalized().inverted_safe()
    objects = (obj for obj in bpy.data.objects if obj.session_uid in members)
    depths = [-(to_camera @ obj.matrix_world.translation).z for obj in objects]
    if not (depths := [depth for depth in depths if depth > 0]):
        return None
    top, bottom, *_ = camera.data.view_frame(scene=scene)
    height = top.y - bottom.y
    if camera.data.type != "ORTHO":
        height *= median(depths) / -top.z
    return render.resolution_y * max(render.pixel_aspect_y / render.pixel_aspect_x, 1) / height
