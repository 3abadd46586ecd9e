"""A view layer's groups as plain values. Everything here only reads."""

import math
from dataclasses import dataclass, fields, replace
from functools import cache, lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from bpy.types import Scene, ViewLayer

from ..data.color_link import drawn_color
from ..data.groups import (
    find_own_style,
    find_style,
    ignored_uids,
    is_timing,
    member_uids,
    saved_groups,
)
from ..effect.limits import MAX_GROUPS
from ..effect.style import VECTOR_NAMES, Style

if TYPE_CHECKING:
    from ..data.properties import GroupSettings
    from ..data.style_properties import StyleSettings

_SCALAR_NAMES = [
    field.name for field in fields(Style) if field.name not in {*VECTOR_NAMES, "opacity", "seconds"}
]
_TIMING_NAMES = [name for name in _SCALAR_NAMES if is_timing(name)]
_read_scalars, _read_timing = attrgetter(*_SCALAR_NAMES), attrgetter(*_TIMING_NAMES)


class FaceChoice(NamedTuple):
    """Which faces of its objects a group outlines. They must meet both conditions."""

    material: int | None  # a `session_uid`
    vertex_group: str


@dataclass(frozen=True)
class Group:
    key: int  # unique in the scene, and the same for as long as the group lives
    name: str
    style: Style
    mask: Literal["AUTO", "GEOMETRY", "RENDERED"]
    members: frozenset[int]  # the `session_uid` of each original object
    ignored: frozenset[int] = frozenset()  # the objects that never hide its outline
    faces: FaceChoice | None = None


def read_groups(scene: Scene, view_layer: ViewLayer) -> list[Group]:
    """The groups that draw something. Pass the evaluated scene to get animated values."""
    saved = saved_groups(scene.original.view_layers[view_layer.name])
    groups, seconds = [], (scene.frame_float - 1) * scene.render.fps_base / scene.render.fps
    read_look = cache(_read_look)  # Playback reads all groups on each frame, and many share a look.
    for group in [group for group in saved if group.solo] or saved:
        own, shared = find_own_style(scene, group), find_style(scene, group)
        if own and shared and own.enabled and (members := member_uids(group)):
            style = _kept_style(read_look(shared), _read_timing(own), group.use_xray)
            style = _style_now(style, own.opacity, shared, seconds)
            objects = members, ignored_uids(group), read_face_choice(group)
            groups.append(Group(group.style_index, group.name, style, shared.mask, *objects))
    return groups


def read_face_choice(group: "GroupSettings") -> FaceChoice | None:
    if not (group.material or group.vertex_group):
        return None
    return FaceChoice(group.material and group.material.session_uid, group.vertex_group)


def _read_look(settings: "StyleSettings") -> tuple[Any, ...]:
    return *_read_scalars(settings), *(drawn_color(settings, name) for name in VECTOR_NAMES)


@lru_cache(maxsize=2 * MAX_GROUPS)
def _kept_style(look: tuple[Any, ...], timing: tuple[Any, ...], use_xray: bool) -> Style:
    """Equal settings give the same object, of which much is already known."""
    values = dict(zip(_SCALAR_NAMES + VECTOR_NAMES, look, strict=True))
    values |= zip(_TIMING_NAMES, timing, strict=True)
    if use_xray:
        values["occlusion"] = "XRAY"
    return Style(**values)


def _style_now(style: Style, opacity: float, settings: "StyleSettings", seconds: float) -> Style:
    if settings.pulse_depth:
        opacity *= (
            1 - settings.pulse_depth * math.sin(math.pi * settings.pulse_speed * seconds) ** 2
        )
    # One that stands still stays equal from frame to frame, which spares the viewport a redraw.
    return (replace(style, seconds=seconds) if style.moves else style).faded(opacity)
