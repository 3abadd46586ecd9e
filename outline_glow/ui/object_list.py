"""The searchable list of objects, with a tick box each.

It lists `bpy.data.objects`, which Blender keeps sorted by name. A redraw must stay quick with many
thousands of them, so the rows are kept until an object changes. Even then, as during a drag,
each filter is cached under a key that Blender fills in bulk.
"""

from collections.abc import Hashable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.props import BoolProperty, IntProperty
from bpy.types import Context, Depsgraph, Object, Scene, UILayout, UIList, WindowManager

from ..effect.arrays import Array
from ..scene.groups import member_uids, uids

_WITHOUT_SURFACE = {"EMPTY", "CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER", "ARMATURE", "LATTICE"}


def can_show(obj: Object) -> bool:
    return obj.type not in _WITHOUT_SURFACE or obj.instance_type == "COLLECTION"


@lru_cache(maxsize=1)
def _surfaces(_all_uids: bytes, _instancers: bytes) -> Array:
    return np.array([can_show(obj) for obj in bpy.data.objects], bool)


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
    shown = _ticked(all_uids, members)
    if not only_ticked:
        instancers = np.empty(len(shown), bool)
        objects.foreach_get("is_instancer", instancers)
        shown = shown | _surfaces(all_uids, instancers.tobytes())
    shown = shown & _in_layer(all_uids, uids(context.view_layer.objects).tobytes())
    return shown & _matching(tuple(objects.keys()), search) if search else shown


_flags: dict[Hashable, list[int]] = {}  # the last result of `filter_items`


@persistent
def _forget_rows(_scene: Scene, depsgraph: Depsgraph) -> None:
    if depsgraph.id_type_updated("OBJECT") or depsgraph.id_type_updated("COLLECTION"):
        _flags.clear()


class OUTLINE_GLOW_UL_objects(UIList):
    only_ticked: BoolProperty(name="Only Ticked", description="List only the ticked objects")

    # Read once a redraw, by `filter_items`, rather than once a row.
    members: frozenset[int] = frozenset()

    def filter_items(self, context: Context, _data: Any, _name: str) -> tuple[list[int], list[int]]:
        self.use_filter_show = True
        members = type(self).members = member_uids(context.view_layer.outline_glow.active)
        filters = members, self.filter_name, self.only_ticked
        key = context.scene.session_uid, context.view_layer.name, len(bpy.data.objects), filters
        if key not in _flags:
            _flags.clear()
            _flags[key] = (listed(context, *filters) * self.bitflag_filter_item).tolist()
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
        box: Any = "CHECKBOX_HLT" if obj.session_uid in self.members else "CHECKBOX_DEHLT"
        tick = row.operator("outline_glow.tick_object", text="", icon=box, emboss=False)
        tick.session_uid = obj.session_uid
        row.label(
            text=obj.name, translate=False, icon_value=row.icon(obj.data) if obj.data else icon
        )

    @classmethod
    def register(cls) -> None:
        bpy.app.handlers.depsgraph_update_post.append(_forget_rows)
        WindowManager.outline_glow_object_index = IntProperty(
            name="Object",
            description="Click a name to select the object",
            get=_active_row,
            set=_select_row,
        )

    @classmethod
    def unregister(cls) -> None:
        del WindowManager.outline_glow_object_index
        bpy.app.handlers.depsgraph_update_post.remove(_forget_rows)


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


def draw(layout: UILayout, context: Context) -> None:
    manager = context.window_manager
    layout.template_list(
        "OUTLINE_GLOW_UL_objects",
        "",
        bpy.data,
        "objects",
        manager,
        "outline_glow_object_index",
        rows=5,
    )


register, unregister = bpy.utils.register_classes_factory((OUTLINE_GLOW_UL_objects,))
