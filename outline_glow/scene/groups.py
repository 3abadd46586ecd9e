"""A view layer's groups as plain values. Everything here only reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, cast

import numpy as np
from bpy.types import Collection, Scene, ViewLayer, bpy_struct

from ..effect.limits import MAX_GROUPS
from ..effect.style import Style
from ..host.attributes import uids
from . import versioning

if TYPE_CHECKING:
    from ..ui.properties import GroupSettings
    from ..ui.style_properties import StyleSettings

COLOR_NAMES = [field.name for field in fields(Style) if isinstance(field.default, tuple)]
_SCALAR_NAMES = [field.name for field in fields(Style) if field.name not in COLOR_NAMES]


@dataclass(frozen=True)
class Group:
    key: int  # unique in the scene, and the same for as long as the group lives
    name: str
    style: Style
    mask: Literal["AUTO", "GEOMETRY", "RENDERED"]
    members: frozenset[int]  # the `session_uid` of each original object


def scene_of(part: bpy_struct) -> Scene:
    """The scene that a view layer, group or style is stored in."""
    return cast(Scene, part.id_data)


def has_groups(scene: Scene) -> bool:
    return any(saved_groups(layer) for layer in scene.original.view_layers)


def saved_groups(view_layer: ViewLayer) -> Sequence["GroupSettings"]:
    """The layer's groups as they are stored; none in a format that we cannot read."""
    is_readable = 0 < versioning.saved_format(scene_of(view_layer)) <= versioning.FORMAT
    if is_readable and view_layer.is_property_set("outline_glow", ghost=False):
        return view_layer.outline_glow.groups
    return ()


def read_groups(scene: Scene, view_layer: ViewLayer) -> list[Group]:
    """The groups that draw something. Pass the evaluated scene to get animated values."""
    saved = saved_groups(scene.original.view_layers[view_layer.name])
    groups = []
    for group in [group for group in saved if group.solo] or saved:
        settings = find_style(scene, group)
        if settings and settings.enabled and (members := member_uids(group)):
            style = read_style(settings, scene)
            groups.append(Group(group.style_index, group.name, style, settings.mask, members))
    return groups


def find_style(scene: Scene, group: "GroupSettings") -> "StyleSettings | None":
    styles = scene.outline_glow.styles
    return styles[group.style_index] if 0 <= group.style_index < len(styles) else None


def read_style(settings: "StyleSettings", scene: Scene) -> Style:
    values = {name: getattr(settings, name) for name in _SCALAR_NAMES}
    values.update((name, getattr(settings, name)[:]) for name in COLOR_NAMES)
    if settings.pulse_depth:
        seconds = (scene.frame_float - 1) * scene.render.fps_base / scene.render.fps
        dip = math.sin(math.pi * settings.pulse_speed * seconds) ** 2
        values["opacity"] *= 1 - settings.pulse_depth * dip
    return Style(**values)


def member_uids(group: "GroupSettings") -> frozenset[int]:
    # Blender has no dependable signal for changes to a collection outside the scene, so the
    # contents themselves are the cache's key.
    return _members(*map(_packed_uids, (group.collection, group.included, group.excluded)))


def _packed_uids(collection: Collection | None) -> bytes:
    if collection is None:
        return b""
    # Blender takes quadratic time to rebuild `all_objects` after each change.
    return uids(collection.all_objects if collection.children else collection.objects).tobytes()


@lru_cache(maxsize=2 * MAX_GROUPS)
def _members(collection: bytes, included: bytes, excluded: bytes) -> frozenset[int]:
    ticked = frozenset(np.frombuffer(collection + included, np.int32).tolist())
    return ticked.difference(np.frombuffer(excluded, np.int32).tolist())
