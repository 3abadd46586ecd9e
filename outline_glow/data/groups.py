"""Finds the groups that a file stores, with their styles and objects. Only reads."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from bpy.types import Collection, Scene, ViewLayer, bpy_struct

from ..effect.limits import MAX_GROUPS
from ..host.attributes import uids
from . import versioning

if TYPE_CHECKING:
    from .properties import GroupSettings
    from .style_properties import StyleSettings


def scene_of(part: bpy_struct) -> Scene:
    """The scene that a view layer, group or style is stored in."""
    return cast(Scene, part.id_data)


def has_groups(scene: Scene) -> bool:
    return any(saved_groups(layer) for layer in scene.original.view_layers)


def is_in_render(scene: Scene) -> bool:
    # Merely reading our settings would add them to the user's scene.
    has_settings = scene.is_property_set("outline_glow", ghost=False)
    return not has_settings or scene.outline_glow.use_in_render


def saved_groups(view_layer: ViewLayer) -> Sequence["GroupSettings"]:
    """The layer's groups as they are stored; none in a format that we cannot read."""
    is_readable = 0 < versioning.saved_format(scene_of(view_layer)) <= versioning.FORMAT
    if is_readable and view_layer.is_property_set("outline_glow", ghost=False):
        return view_layer.outline_glow.groups
    return ()


def scene_groups(scene: Scene) -> Iterator["GroupSettings"]:
    for view_layer in scene.view_layers:
        yield from saved_groups(view_layer)


def layer_of(group: "GroupSettings") -> ViewLayer:
    return next(layer for layer in scene_of(group).view_layers if group in saved_groups(layer)[:])


def is_editable(scene: Scene) -> bool:
    return not (scene.library or scene.override_library or versioning.is_newer(scene))


def is_timing(name: str) -> bool:
    """Whether a group keeps this style setting to itself when it follows another."""
    return name in {"enabled", "opacity"} or name.startswith("reveal_")


def find_own_style(scene: Scene, group: "GroupSettings") -> "StyleSettings | None":
    """The style that holds the group's timing. See `is_timing`."""
    styles = scene.outline_glow.styles
    return styles[group.style_index] if 0 <= group.style_index < len(styles) else None


def find_style(scene: Scene, group: "GroupSettings") -> "StyleSettings | None":
    """The style that holds the group's look: its own, or that of the group which it follows."""
    chain = style_chain(scene, group.style_index)
    return scene.outline_glow.styles[chain[-1]] if chain else None


def style_chain(scene: Scene, index: int) -> list[int]:
    """This style's index, then its leader's, and so on."""
    styles = scene.outline_glow.styles
    chain: list[int] = []
    while 0 <= index < len(styles) and index not in chain:
        chain.append(index)
        index = styles[index].leader
    return chain


def whole_style(scene: Scene, group: "GroupSettings") -> "StyleSettings | None":
    """The group's timing and its look as one style, wherever they are stored."""
    own = find_own_style(scene, group)
    if own is None or own.leader < 0:
        return own
    return cast("StyleSettings", _FollowingStyle(own, find_style(scene, group)))


class _FollowingStyle:
    """Passes each setting, and each of Blender's methods that names one, to the style with it."""

    _BY_NAME = frozenset({
        "keyframe_insert", "keyframe_delete", "driver_add", "driver_remove",
        "path_from_id", "path_resolve", "property_unset", "is_property_set",
    })  # fmt: skip

    def __init__(self, own: Any, shared: Any) -> None:
        vars(self).update(_own=own, _shared=shared)

    def _holder(self, name: str) -> Any:
        return self._own if is_timing(name) else self._shared

    def __getattr__(self, name: str) -> Any:
        if name not in self._BY_NAME:
            return getattr(self._holder(name), name)

        def method(*arguments: Any, **keywords: Any) -> Any:
            setting = arguments[0] if arguments else keywords.get("data_path", "")
            return getattr(self._holder(setting), name)(*arguments, **keywords)

        return method

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._holder(name), name, value)


def member_uids(group: "GroupSettings") -> frozenset[int]:
    # Blender has no dependable signal for changes to a collection outside the scene, so the
    # contents themselves are the cache's key.
    return _members(*map(_packed_uids, (group.collection, group.included, group.excluded)))


def ignored_uids(group: "GroupSettings") -> frozenset[int]:
    return _members(_packed_uids(group.ignored), b"", b"")


def _packed_uids(collection: Collection | None) -> bytes:
    if collection is None:
        return b""
    # Blender takes quadratic time to rebuild `all_objects` after each change.
    return uids(collection.all_objects if collection.children else collection.objects).tobytes()


@lru_cache(maxsize=2 * MAX_GROUPS)
def _members(collection: bytes, included: bytes, excluded: bytes) -> frozenset[int]:
    ticked = frozenset(np.frombuffer(collection + included, np.int32).tolist())
    return ticked.difference(np.frombuffer(excluded, np.int32).tolist())
