"""The keyframes and drivers of a style."""

from collections.abc import Iterable, Iterator
from typing import Any

from bpy.types import ID, AnimData, FCurve, NlaStrip

from .. import compat
from .style_properties import StyleSettings


def all_curves(block: ID) -> list[FCurve]:
    """Of its action, its NLA strips and its drivers."""
    curve_sets = [*map(compat.action_curves, _action_users(block)), _drivers(block)]
    return [curve for curves in curve_sets for curve in curves]


def is_animated(style: StyleSettings) -> bool:
    return bool(_curves_of(style, all_curves(style.id_data)))


def can_key(style: StyleSettings, name: str) -> bool:
    """Whether new keyframes would be accepted, and have an effect."""
    animation = style.id_data.animation_data
    if animation is None:
        return True
    if _curves_of(style, animation.drivers, name):
        return False
    is_linked = animation.action and not animation.action.is_editable
    curves = _curves_of(style, compat.action_curves(animation), name)
    return not (is_linked or any(curve.lock for curve in curves))


def scale(style: StyleSettings, name: str, factor: float) -> None:
    """Multiply a value and its keyframes."""
    setattr(style, name, getattr(style, name) * factor)
    for curve in _keyed_curves(style, name):
        for key in curve.keyframe_points:
            for point in (key.co, key.handle_left, key.handle_right):
                point.y *= factor
        curve.update()


def copy_animation(source: StyleSettings, target: StyleSettings) -> None:
    """Both styles belong to one scene."""
    scene = source.id_data

    def retargeted(path: str) -> str:
        is_own = path.startswith(_prefix(source))
        return _prefix(target) + path.removeprefix(_prefix(source)) if is_own else path

    for user in _action_users(scene):
        curves = compat.action_curves(user)
        for curve in _curves_of(source, curves) if user.action.is_editable else ():
            path = retargeted(curve.data_path)
            # Several strips can play one action.
            if not curves.find(path, index=curve.array_index):
                _copy_curve(curve, curves.new(path, index=curve.array_index))
    for curve in _curves_of(source, _drivers(scene)):
        copy = scene.animation_data.drivers.from_existing(src_driver=curve)
        copy.data_path = retargeted(curve.data_path)
        for variable in copy.driver.variables:
            for read in variable.targets:
                if read.id == scene:
                    read.data_path = retargeted(read.data_path)


def remove_animation(style: StyleSettings) -> None:
    """An action that another scene plays too keeps its curves."""
    scene = style.id_data
    users = list(_action_users(scene))
    for user in users:
        action, curves = user.action, compat.action_curves(user)
        own_uses = sum(other.action == action for other in users) + action.use_fake_user
        if action.is_editable and action.users <= own_uses:
            for curve in _curves_of(style, curves):
                curves.remove(curve)
    for curve in _curves_of(style, _drivers(scene)):
        scene.animation_data.drivers.remove(curve)


def key_fade(style: StyleSettings, start: int, frames: int, fade_in: bool) -> None:
    """Keyframe the opacity from `start` on, in place of any keys on those frames."""
    scene, path = style.id_data, style.path_from_id("opacity")
    curves = compat.action_curves(scene.animation_data) if scene.animation_data else ()
    curve = curves.find(path) if curves else None
    keyed = [key.co.y for key in curve.keyframe_points] if curve else []
    full = max([style.opacity, *keyed]) or 1.0
    first, last = (0.0, full) if fade_in else (style.opacity or full, 0.0)
    for frame, value in ((start + frames, last), (start, first)):
        style.opacity = value
        style.keyframe_insert("opacity", frame=frame)
    curve = compat.action_curves(scene.animation_data).find(path)
    action_time = scene.animation_data.nla_tweak_strip_time_to_scene
    begin, end = (action_time(frame, invert=True) for frame in (start, start + frames))
    for key in reversed(curve.keyframe_points):
        if abs(key.co.x - begin) < 0.01:
            key.interpolation = "BEZIER"  # The user's default may be Constant.
        elif begin < key.co.x < end - 0.01:
            curve.keyframe_points.remove(key)


def _prefix(style: StyleSettings) -> str:
    return style.path_from_id() + "."


def _curves_of(style: StyleSettings, curves: Iterable[FCurve], name: str = "") -> list[FCurve]:
    prefix = _prefix(style) + name
    return [curve for curve in curves if curve.data_path.startswith(prefix)]


def _keyed_curves(style: StyleSettings, name: str = "") -> set[FCurve]:
    curve_sets = map(compat.action_curves, _action_users(style.id_data))
    return {curve for curves in curve_sets for curve in _curves_of(style, curves, name)}


def _drivers(block: ID) -> Iterable[FCurve]:
    return block.animation_data.drivers if block.animation_data else ()


def _action_users(block: ID) -> Iterator[AnimData | NlaStrip]:
    animation = block.animation_data
    if animation is None:
        return
    if animation.action:
        yield animation
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    while strips:
        strip = strips.pop()
        strips.extend(strip.strips)
        if strip.action:
            yield strip


def _copy_curve(source: FCurve, target: FCurve) -> None:
    for name in ("extrapolation", "auto_smoothing", "mute", "color_mode"):
        setattr(target, name, getattr(source, name))
    target.keyframe_points.add(len(source.keyframe_points))
    for key, copy in zip(source.keyframe_points, target.keyframe_points, strict=True):
        _copy_values(key, copy)
    for modifier in source.modifiers:
        added = target.modifiers.new(modifier.type)
        _copy_values(modifier, added)
        for point in getattr(modifier, "control_points", ()):
            _copy_values(point, added.control_points.add(point.frame))
    target.update()


def _copy_values(source: Any, target: Any) -> None:
    # `co_ui` would drag the handles along, and arrays go last because others set their length.
    properties = [p for p in source.bl_rna.properties if not p.is_readonly]
    for prop in sorted(properties, key=lambda p: getattr(p, "is_array", False)):
        if prop.identifier != "co_ui":
            setattr(target, prop.identifier, getattr(source, prop.identifier))
