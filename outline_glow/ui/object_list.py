"""The searchable list of objects, with a tick box each.

It lists `bpy.data.objects`, which Blender keeps sorted by name. A redraw must stay quick with many
thousands of them, so the rows are kept until an object changes. Even then, as during a drag,
each filter is cached, mostly under a key that Blender fills in bulk.
"""

from collections.abc import Hashable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, IntProperty
from bpy.types import Context, Depsgraph, Object, Scene, UILayout, UIList, WindowManager

from ..data.groups import member_uids
from ..data.objects import Hierarchy
from ..effect.arrays import Array
from ..host.attributes import uids
from .group_list import notice_selection

_hierarchies: dict[Hashable, Hierarchy] = {}  # the last result of `_hierarchy`


def _hierarchy(all_uids: bytes, scene: Scene) -> Hierarchy:
    key = all_uids, scene.session_uid
    if key not in _hierarchies:
        _hierarchies.clear()
        _hierarchies[key] = Hierarchy(scene.objects)
    return _hierarchies[key]


@lru_cache(maxsize=1)
def _showing(all_uids: bytes, hierarchy: Hierarchy) -> Array:
    return np.isin(np.frombuffer(all_uids, np.int32), list(hierarchy.showing))


@lru_cache(maxsize=1)
def _usable(all_uids: bytes, _view_layer_key: Hashable) -> Array:
    """Which objects are in a collection that is on in viewports or renders. Bone shapes are not."""
    held, pending = [], [bpy.context.view_layer.layer_collection]
    while pending:
        layer = pending.pop()
        if not (layer.collection.hide_viewport and layer.collection.hide_render):
            pending += layer.children
            if not layer.exclude:
                held.append(uids(layer.collection.objects))
    return np.isin(np.frombuffer(all_uids, np.int32), np.concatenate(held))


@lru_cache(maxsize=1)
def _in_layer(all_uids: bytes, layer_uids: bytes) -> Array:
    return np.isin(np.frombuffer(all_uids, np.int32), np.frombuffer(layer_uids, np.int32))


@lru_cache(maxsize=1)
def _ticked(all_uids: bytes, members: frozenset[int]) -> Array:
    return np.isin(np.frombuffer(all_uids, np.int32), list(members))


@lru_cache(maxsize=1)
def _matching(names: tuple[str, ...], search: str) -> Array:
    pattern = f"*{search.lower()}*".replace("[", "[[]")
    return np.array([fnmatchcase(name.lower(), pattern) for name in names], bool)


def listed(context: Context, members: frozenset[int], search: str, only_ticked: bool) -> Array:
    """Which of `bpy.data.objects` have a row."""
    objects = bpy.data.objects
    all_uids = uids(objects).tobytes()
    shown, hierarchy = _ticked(all_uids, members), _hierarchy(all_uids, context.scene)
    if not only_ticked:
        usable = _usable(all_uids, (context.scene.session_uid, context.view_layer.name))
        shown = shown | (usable & _showing(all_uids, hierarchy))
    shown = shown & _in_layer(all_uids, uids(context.view_layer.objects).tobytes())
    return shown & _matching(tuple(objects.keys()), search) if search else shown


_flags: dict[Hashable, list[int]] = {}  # the last result of `filter_items`


def forget_rows(_scene: Scene, depsgraph: Depsgraph) -> None:
    if depsgraph.id_type_updated("OBJECT") or depsgraph.id_type_updated("COLLECTION"):
        _flags.clear()
    if depsgraph.id_type_updated("COLLECTION") or depsgraph.id_type_updated("SCENE"):
        _usable.cache_clear()
    if depsgraph.id_type_updated("COLLECTION") or any(
        _is_outdated(depsgraph, hierarchy) for hierarchy in list(_hierarchies.values())
    ):
        _hierarchies.clear()


def _is_outdated(depsgraph: Depsgraph, hierarchy: Hierarchy) -> bool:
    """Parents cannot be read in bulk, so only the objects that changed are compared."""
    objects = (update.id.original for update in depsgraph.updates if isinstance(update.id, Object))
    return not all(map(hierarchy.agrees_with, objects))


class OUTLINE_GLOW_UL_objects(UIList):
    only_ticked: BoolProperty(name="Only Ticked", description="List only the ticked objects")

    # Read once a redraw, by `filter_items`, rather than once a row.
    members: frozenset[int] = frozenset()
    hierarchy = Hierarchy(())

    def filter_items(self, context: Context, _data: Any, _name: str) -> tuple[list[int], list[int]]:
        self.use_filter_show = True
        members = type(self).members = member_uids(context.view_layer.outline_glow.active)
        filters = members, self.filter_name, self.only_ticked
        key = context.scene.session_uid, context.view_layer.name, len(bpy.data.objects), filters
        if key not in _flags:
            _flags.clear()
            _flags[key] = (listed(context, *filters) * self.bitflag_filter_item).tolist()
            (type(self).hierarchy,) = _hierarchies.values()
        return _flags[key], []

    def draw_filter(self, _context: Context, layout: UILayout) -> None:
        row = layout.row(align=True)
        row.prop(self, "filter_name", text="", icon="VIEWZOOM")
        row.prop(self, "only_ticked", text="", icon="CHECKBOX_HLT")

    def draw_item(
        self,
        _context: Context,
        layout: UILayout,
        _data: Any,
        obj: Object,
        icon: int,
        _active_data: Any,
        _active_name: str,
    ) -> None:
        row = layout.row(align=True)
        is_ticked = self.hierarchy.stands_for(obj.session_uid) <= self.members
        box: Any = "CHECKBOX_HLT" if is_ticked else "CHECKBOX_DEHLT"
        tick = row.operator("outline_glow.tick_object", text="", icon=box, emboss=False)
        tick.session_uid = obj.session_uid
        row.label(
            text=obj.name, translate=False, icon_value=row.icon(obj.data) if obj.data else icon
        )

    @classmethod
    def register(cls) -> None:
        WindowManager.outline_glow_object_index = IntProperty(
            name="Object",
            description="Click a name to select the object",
            get=_active_row,
            set=_select_row,
        )

    @classmethod
    def unregister(cls) -> None:
        del WindowManager.outline_glow_object_index


def _active_row(_manager: WindowManager) -> int:
    active = bpy.context.view_layer.objects.active
    return bpy.data.objects.find(active.name) if active else -1


def _select_row(_manager: WindowManager, index: int) -> None:
    objects, chosen = bpy.context.view_layer.objects, bpy.data.objects[index]
    if bpy.context.mode == "OBJECT" and chosen in objects.values():
        for obj in list(objects.selected):
            obj.select_set(False)
        chosen.select_set(True)
        objects.active = chosen
        notice_selection(bpy.context.view_layer)  # The list stays on the group being ticked.


def draw(layout: UILayout, context: Context) -> None:
    manager = context.window_manager
    layout.template_list(
        "OUTLINE_GLOW_UL_objects",
        "",
        bpy.data,
        "objects",
        manager,
        "outline_glow_object_index",
        rows=3,
        maxrows=3,
    )


register, unregister = bpy.utils.register_classes_factory((OUTLINE_GLOW_UL_objects,))
