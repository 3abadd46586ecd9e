"""Adds, copies and removes groups."""

from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING

from bpy.app.translations import pgettext_rpt
from bpy.types import Object, ViewLayer

from ..effect.limits import MAX_GROUPS, OutlineError
from . import styles, ticks
from .groups import saved_groups, scene_of
from .objects import stem

if TYPE_CHECKING:
    from .properties import GroupSettings


def check_room(view_layer: ViewLayer, more: int = 1) -> None:
    if len(saved_groups(view_layer)) + more > MAX_GROUPS:
        message = pgettext_rpt("A view layer can have at most {} outline groups")
        raise OutlineError(message.format(MAX_GROUPS))


def add_group(view_layer: ViewLayer, name: str = "Outline") -> "GroupSettings":
    """A new last group, which becomes the active one."""
    group = _append(view_layer, name)
    styles.give_styles([group])
    ticks.give_collection(group, "collection")
    return group


def copy_groups(sources: Sequence["GroupSettings"], view_layer: ViewLayer) -> None:
    """New last groups with the same objects, look and animation, in the same scene."""
    check_room(view_layer, len(sources))
    # Adding to a list moves its items in memory, so the sources must be read first.
    copied = [(source.name, source.copied_values) for source in sources]
    for name, values in copied:
        group = _append(view_layer, name)
        for field, value in values.items():
            setattr(group, field, value)
    copies = view_layer.outline_glow.groups[-len(copied) :]
    styles.give_styles(copies)
    styles.replace_absent_leaders(view_layer)
    for group in copies:
        for field in ticks.COLLECTION_FIELDS:
            ticks.unshare(group, field)


def split_group(view_layer: ViewLayer, index: int, objects: list[Object]) -> "GroupSettings":
    """Move the objects to a new last group, which follows this one and starts with its timing."""
    groups = view_layer.outline_glow.groups
    copy_groups([groups[index]], view_layer)
    source, group = groups[index], groups[-1]
    group.collection = None
    group.name = _free_name(view_layer, objects[0].name)
    ticks.remove_unused_collections()
    ticks.set_ticked(group, objects, True)
    ticks.set_ticked(source, objects, False)
    styles.follow(group, source)
    return group


def remove_group(view_layer: ViewLayer, index: int) -> None:
    settings = view_layer.outline_glow
    settings.groups.remove(index)
    settings.active_index = min(settings.active_index, len(settings.groups) - 1)
    styles.release_unused_styles(scene_of(view_layer))
    ticks.remove_unused_collections()


def _free_name(view_layer: ViewLayer, name: str) -> str:
    numbered = (f"{stem(name)}.{number:03}" if number else name for number in count())
    return next(name for name in numbered if name not in view_layer.outline_glow.groups)


def _append(view_layer: ViewLayer, name: str) -> "GroupSettings":
    check_room(view_layer)
    settings, name = view_layer.outline_glow, _free_name(view_layer, name)
    group = settings.groups.add()
    group.name = name
    settings.active_index = len(settings.groups) - 1
    return group
