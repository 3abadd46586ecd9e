"""Operators that tick objects and manage groups."""

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Operator

from ..scene import changes
from . import editing


class OUTLINE_GLOW_OT_tick(Operator):
    bl_idname = "outline_glow.tick"
    bl_label = "Tick Selected"
    bl_options = {"REGISTER", "UNDO"}

    state: BoolProperty(default=True, options={"SKIP_SAVE"})

    def execute(self, context: Context) -> set[str]:
        group = context.view_layer.outline_glow.active or editing.add_group(context.view_layer)
        editing.set_ticked(group, context.selected_objects, self.state)
        changes.notify()
        return {"FINISHED"}


class OUTLINE_GLOW_OT_group_add(Operator):
    bl_idname = "outline_glow.group_add"
    bl_label = "Add Outline Group"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: Context) -> set[str]:
        editing.add_group(context.view_layer)
        changes.notify()
        return {"FINISHED"}


class OUTLINE_GLOW_OT_group_remove(Operator):
    bl_idname = "outline_glow.group_remove"
    bl_label = "Remove Outline Group"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: Context) -> set[str]:
        editing.remove_group(context.view_layer, context.view_layer.outline_glow.active_index)
        changes.notify()
        return {"FINISHED"}


register, unregister = bpy.utils.register_classes_factory(
    (OUTLINE_GLOW_OT_tick, OUTLINE_GLOW_OT_group_add, OUTLINE_GLOW_OT_group_remove)
)
