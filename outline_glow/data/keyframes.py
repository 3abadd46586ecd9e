"""Changes to the keyframes and drivers of a style."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any

from bpy.types import ID, Action, AnimData, FCurve, Keyframe, NlaStrip

from ..host import compat
from .curves import action_users, all_curves, curves_of, drivers_of, path_prefix
from .style_properties import STYLE_NAMES, StyleSettings

SAME_FRAME = 0.01  # Blender takes keys this close for one.
# The settings of curve modifiers that are in the curve's own units.
MODIFIER_VALUES = (
    "coefficients", "strength", "amplitude", "value_offset", "reference_value",
    "default_min", "default_max", "min_y", "max_y", "min", "max",
)  # fmt: skip


def can_key(style: StyleSettings, name: str) -> bool:
    """Whether new keyframes would be accepted, and have an effect."""
    animation = style.id_data.animation_data
    if animation is None:
        return True
    if curves_of(style, animation.drivers, name):
        return False
    is_linked = animation.action and not animation.action.is_editable
    curves = curves_of(style, compat.action_curves(animation), name)
    return not (is_linked or any(curve.lock for curve in curves))


def scale_curves(style: StyleSettings, name: str, factor: float) -> None:
    """Multiply what a setting's keyframes and drivers give, on every frame."""
    own_actions(style, [name])
    drivers = _named(style, drivers_of(style.id_data), [name])
    for curve in drivers:
        if not (curve.keyframe_points or curve.modifiers):
            curve.modifiers.new("GENERATOR")  # y = x, which leaves the expression as it is
    for curve in set(_named(style, all_curves(style.id_data), [name])):
        for key in curve.keyframe_points:
            for point in (key.co, key.handle_left, key.handle_right):
                point.y *= factor
            key.amplitude *= factor
        for modifier in curve.modifiers:
            _scale_modifier(modifier, factor)
        curve.update()


def _scale_modifier(modifier: Any, factor: float) -> None:
    if getattr(modifier, "blend_type", "") == "MULTIPLY":
        return
    if getattr(modifier, "mode", "") == "POLYNOMIAL_FACTORISED":
        modifier.coefficients[:2] = [value * factor for value in modifier.coefficients[:2]]
        return
    for owner in (modifier, *getattr(modifier, "control_points", ())):
        # Blender keeps a minimum below its maximum, so the one that moves away goes first.
        for name in MODIFIER_VALUES[:: 1 if factor < 1 else -1]:
            if hasattr(owner, name):
                multiply(owner, name, factor)


def multiply(owner: Any, name: str, factor: float) -> None:
    value = getattr(owner, name)
    setattr(
        owner, name, value * factor if isinstance(value, float) else [v * factor for v in value]
    )


def own_actions(style: StyleSettings, names: Collection[str]) -> None:
    """Call before changing these settings' keys, so that no other scene's outlines change too."""
    for user in action_users(style.id_data):
        if _named(style, compat.action_curves(user), names):
            _own_action(style.id_data, user.action)


def _own_action(scene: ID, action: Action) -> None:
    users = list(action_users(scene))
    if not _is_own(action, users):
        copy = action.copy()
        copy.use_fake_user = False
        for user in users:
            if user.action == action:
                user.action = copy  # Blender keeps the slot of the same name.


def _is_own(action: Action, users: list[AnimData | NlaStrip]) -> bool:
    own_uses = sum(user.action == action for user in users) + action.use_fake_user
    return action.is_editable and action.users <= own_uses


def _named(style: StyleSettings, curves: Iterable[FCurve], names: Collection[str]) -> list[FCurve]:
    return [c for c in curves_of(style, curves) if c.data_path.rpartition(".")[2] in names]


def replace_animation(source: StyleSettings, target: StyleSettings, names: Collection[str]) -> None:
    """Give these settings the source's curves in place of their own. Both are of one scene."""
    scene = source.id_data
    own_actions(source, names)
    own_actions(target, names)
    remove_animation(target, names)

    def retargeted(path: str) -> str:
        is_own = (
            path.startswith(path_prefix(source))
            and path.rpartition(".")[2].partition("[")[0] in names
        )
        return path_prefix(target) + path.removeprefix(path_prefix(source)) if is_own else path

    for user in action_users(scene):
        curves = compat.action_curves(user)
        for curve in _named(source, curves, names):
            path = retargeted(curve.data_path)
            # Several strips can play one action.
            if not curves.find(path, index=curve.array_index):
                _copy_curve(curve, curves.new(path, index=curve.array_index))
    for curve in _named(source, drivers_of(scene), names):
        copy = scene.animation_data.drivers.from_existing(src_driver=curve)
        copy.data_path = retargeted(curve.data_path)
        for variable in copy.driver.variables:
            for read in variable.targets:
                if read.id == scene:
                    read.data_path = retargeted(read.data_path)


def remove_animation(style: StyleSettings, names: Collection[str] = STYLE_NAMES) -> None:
    """An action that another scene plays too keeps its curves."""
    scene = style.id_data
    users = list(action_users(scene))
    for user in users:
        if _is_own(user.action, users):
            curves = compat.action_curves(user)
            for curve in _named(style, curves, names):
                curves.remove(curve)
    for curve in _named(style, drivers_of(scene), names):
        scene.animation_data.drivers.remove(curve)


def key_fade(style: StyleSettings, start: int, frames: int, fade_in: bool) -> int:
    """Keyframe the opacity in place of any keys on those frames, and return the first frame.

    A fade the other way that is under way at `start` is shortened to end there.
    """
    curve = _own_curve(style, "opacity")
    keyed = [key.co.y for key in curve.keyframe_points] if curve else []
    full = max([style.opacity, *keyed]) or 1.0
    first, last = (0.0, full) if fade_in else (style.opacity or full, 0.0)
    if curve and (opposite := _opposite_fade(curve, _action_time(style, start), fade_in)):
        since, until = opposite
        if not fade_in:
            first = until.co.y
        if fade_in or since.co.x < _action_time(style, start) - SAME_FRAME:
            curve.keyframe_points.remove(until)
        else:  # Shortened to nothing, the fade in would leave the outline on before it.
            animation = style.id_data.animation_data
            start = round(animation.nla_tweak_strip_time_to_scene(until.co.x))
    key_change(style, "opacity", (start, first), (start + frames, last))
    return start


def key_change(
    style: StyleSettings, name: str, first: tuple[int, float], last: tuple[int, float]
) -> None:
    """Keyframe two pairs of frame and value, in place of any keys between them."""
    _own_curve(style, name)
    for frame, value in (last, first):
        setattr(style, name, value)
        style.keyframe_insert(name, frame=frame)
    curve = _own_curve(style, name)
    begin, end = _action_time(style, first[0]), _action_time(style, last[0])
    for key in reversed(curve.keyframe_points):
        if abs(key.co.x - begin) < SAME_FRAME:
            key.interpolation = "BEZIER"  # The user's default may be Constant.
        elif begin < key.co.x < end - SAME_FRAME:
            curve.keyframe_points.remove(key)


def _own_curve(style: StyleSettings, name: str) -> Any:
    """The setting's curve, if any, in an action that no other scene shares."""
    animation = style.id_data.animation_data
    if not (animation and animation.action):
        return None
    _own_action(style.id_data, animation.action)
    curves = compat.action_curves(animation)
    return curves.find(style.path_from_id(name)) if curves else None


def _action_time(style: StyleSettings, frame: int) -> float:
    return style.id_data.animation_data.nla_tweak_strip_time_to_scene(frame, invert=True)


def _opposite_fade(curve: FCurve, time: float, fade_in: bool) -> tuple[Keyframe, Keyframe] | None:
    """The keys around that time, if the opacity goes the other way between them."""
    for since, until in pairwise(curve.keyframe_points):
        if since.co.x <= time + SAME_FRAME < until.co.x and since.interpolation != "CONSTANT":
            is_opposite = until.co.y < since.co.y if fade_in else until.co.y > since.co.y
            return (since, until) if is_opposite else None
    return None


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
