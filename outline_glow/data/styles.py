"""Gives each group a style, and lets groups share the look of one."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bpy.types import Scene, ViewLayer

from ..effect.limits import OutlineError
from . import keyframes, versioning
from .curves import is_animated
from .groups import (
    find_own_style,
    find_style,
    is_editable,
    saved_groups,
    scene_groups,
    scene_of,
    style_chain,
)
from .style_properties import SHARED_NAMES, STYLE_NAMES, StyleSettings

if TYPE_CHECKING:
    from .properties import GroupSettings


def give_styles(groups: Iterable["GroupSettings"]) -> None:
    """Give each group a new style: a copy of the one that it points at, if any.

    Where one of the groups followed another of them, it still does.
    """
    old_indices = {group: group.style_index for group in groups}
    new_indices = {old: _give_style(group) for group, old in old_indices.items()}
    for group in old_indices:
        style = scene_of(group).outline_glow.styles[group.style_index]
        if style.leader >= 0:
            style.leader = new_indices.get(style.leader, style.leader)


def _give_style(group: "GroupSettings") -> int:
    scene = scene_of(group)
    if versioning.is_newer(scene):
        raise OutlineError(versioning.NEWER_MESSAGE)
    versioning.migrate_scenes()
    settings = scene.outline_glow
    settings.format_version = versioning.FORMAT
    had_style = find_own_style(scene, group) is not None
    style = settings.styles.add()
    # An action shared with another scene can already hold curves for this index.
    while is_animated(style):
        style = settings.styles.add()
    if had_style:
        source = settings.styles[group.style_index]
        _copy_settings(source, style, STYLE_NAMES)
        style.leader = source.leader
    group.style_index = len(settings.styles) - 1
    name_style(group)
    return group.style_index


def _copy_settings(source: StyleSettings, target: StyleSettings, names: tuple[str, ...]) -> None:
    if source != target:
        keyframes.replace_animation(source, target, names)
        for name in names:
            setattr(target, name, getattr(source, name))


def name_style(group: "GroupSettings") -> None:
    """Animation editors label channels with this name. Only a released style has none."""
    if style := find_own_style(scene_of(group), group):
        style.name = group.name or "Outline"


def separate_styles(scene: Scene) -> bool:
    """A copied view layer points at the styles of its source. The earlier layer keeps them."""
    used: set[int] = set()
    changed = False
    for view_layer in scene.view_layers:
        without = []
        for group in saved_groups(view_layer):
            if group.style_index in used or find_own_style(scene, group) is None:
                without.append(group)
            used.add(group.style_index)
        give_styles(without)
        changed |= bool(without)
    return changed


def own_style(group: "GroupSettings") -> StyleSettings:
    """The group's own style, made ready to write: created, migrated and unshared as needed."""
    scene = scene_of(group)
    versioning.migrate_scenes()
    if find_own_style(scene, group) is None:
        give_styles([group])
    if len(scene.view_layers) > 1 and is_editable(scene):
        separate_styles(scene)
    return scene.outline_glow.styles[group.style_index]


def release_unused_styles(scene: Scene) -> None:
    """Remove their animation. Their values stay, for any driver that reads them."""
    for view_layer in scene.view_layers:
        replace_absent_leaders(view_layer)
    used = {group.style_index for group in scene_groups(scene)}
    for index, style in enumerate(scene.outline_glow.styles):
        if style.name and index not in used:
            keyframes.remove_animation(style)
            style.name = ""


def follow(group: "GroupSettings", leader: "GroupSettings | None") -> None:
    """With None the group stops following, and keeps the look that it had."""
    own_style(leader or group)
    if leader is None:
        copy_look(group, group)
    elif can_follow(group, leader):
        style = own_style(group)
        keyframes.remove_animation(style, SHARED_NAMES)  # It would have no effect.
        style.leader = leader.style_index


def can_follow(group: "GroupSettings", leader: "GroupSettings") -> bool:
    """Whether following that leader would make no circle."""
    return group.style_index not in style_chain(scene_of(group), leader.style_index)


def copy_look(source: "GroupSettings", target: "GroupSettings") -> None:
    """Copy the look with its keyframes and drivers. The target no longer follows any group."""
    scene = scene_of(source)
    look, style = find_style(scene, source), find_own_style(scene, target)
    if look and style:
        _copy_settings(look, style, SHARED_NAMES)
        style.leader = -1


def replace_absent_leaders(view_layer: ViewLayer) -> None:
    """The first follower of a group that is not in the layer takes over its look and its place."""
    scene, groups = scene_of(view_layer), saved_groups(view_layer)
    present = {group.style_index for group in groups}
    heirs: dict[int, int] = {}
    for group in groups:
        chain = style_chain(scene, group.style_index)
        if len(chain) > 1 and chain[1] not in present:
            leader = next((index for index in chain[1:] if index in present), heirs.get(chain[-1]))
            if leader is None:
                heirs[chain[-1]] = group.style_index
                copy_look(group, group)
            else:
                scene.outline_glow.styles[group.style_index].leader = leader
