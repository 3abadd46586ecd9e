"""Finds the groups that a file stores, with their styles and objects. Only reads."""

from collections.abc import Sequence
from dataclasses import fields
from functools import lru_cache
from typing import TYPE_CHECKING, cast

import numpy as np
from bpy.types import Collection, Scene, ViewLayer, bpy_struct

from ..effect.limits import MAX_GROUPS
from ..effect.style import Style
from ..host.attributes import uids
from . import versioning

if TYPE_CHECKING:
    from .properties import GroupSettings
    from .style_properties import StyleSettings


COLOR_NAMES = [field.name for field in fields(Style) if isinstance(field.default, tuple)]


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


def find_style(scene: Scene, group: "GroupSettings") -> "StyleSettings | None":
    styles = scene.outline_glow.styles
    return styles[group.style_index] if 0 <= group.style_index < len(styles) else None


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
