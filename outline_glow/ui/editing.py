"""Changes to groups, shared by the operators and the upkeep."""

from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING

import bpy
from bpy.types import Collection, Object, ViewLayer

from ..effect.limits import MAX_GROUPS, OutlineError
from ..scene import versioning
from ..scene.groups import member_uids
from .style_properties import StyleSettings

if TYPE_CHECKING:
    from .properties import GroupSettings

OWN_MARK = "outline_glow"


def add_group(view_layer: ViewLayer, name: str = "Outline") -> "GroupSettings":
    settings = view_layer.outline_glow
    if len(settings.groups) >= MAX_GROUPS:
        raise OutlineError(f"A view layer can have at most {MAX_GROUPS} outline groups")
    numbered = (f"{name}.{number:03}" if number else name for number in count())
    free_name = next(name for name in numbered if name not in settings.groups)
    group = settings.groups.add()
    give_style(group)
    group.name = free_name
    group.collection = new_collection(free_name)
    settings.active_index = len(settings.groups) - 1
    return group


def remove_group(view_layer: ViewLayer, index: int) -> None:
    settings = view_layer.outline_glow
    settings.groups.remove(index)
    settings.active_index = min(settings.active_index, len(settings.groups) - 1)


def give_style(group: "GroupSettings") -> StyleSettings:
    settings = group.id_data.outline_glow
    settings.format_version = versioning.FORMAT
    group.style_index = len(settings.styles)
    style = settings.styles.add()
    style.name = group.name
    return style


def new_collection(name: str) -> Collection:
    collection = bpy.data.collections.new(name)
    collection[OWN_MARK] = True
    return collection


def set_ticked(group: "GroupSettings", objects: Iterable[Object], state: bool) -> None:
    members = member_uids(group)
    for obj in objects:
        if (obj.session_uid in members) != state:
            (group.collection.objects.link if state else group.collection.objects.unlink)(obj)
