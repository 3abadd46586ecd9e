"""Menus, and our entries in Blender's. F3 finds what is in the Object menu."""

import bpy
from bpy.types import Context, Menu, UILayout

from ..data.groups import saved_groups


def _draw_ticks(layout: UILayout, context: Context) -> None:
    # The first group is named after the selection too.
    tick = "tick" if saved_groups(context.view_layer) else "group_from_selected"
    layout.operator(f"outline_glow.{tick}", text="Tick for Outline", icon="CHECKBOX_HLT")
    untick = layout.operator("outline_glow.tick", text="Untick for Outline", icon="CHECKBOX_DEHLT")
    untick.state = False
    layout.operator("outline_glow.group_from_selected", icon="ADD")


class OUTLINE_GLOW_MT_object(Menu):
    bl_label = "Outline Glow"

    def draw(self, context: Context) -> None:
        layout = self.layout
        _draw_ticks(layout, context)
        layout.operator("outline_glow.group_select", icon="RESTRICT_SELECT_OFF")
        layout.separator()
        layout.operator("outline_glow.fade_in")
        layout.operator("outline_glow.fade_out")
        layout.operator("outline_glow.draw_on")
        layout.operator("outline_glow.groups_from_each")


class OUTLINE_GLOW_MT_group(Menu):
    bl_label = "Outline Group Specials"
    bl_description = "More things to do with groups"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator("outline_glow.group_from_selected", icon="ADD")
        layout.operator("outline_glow.group_duplicate", icon="DUPLICATE")
        layout.operator("outline_glow.groups_from_each", icon="SORTTIME")
        layout.separator()
        layout.operator("outline_glow.look_copy", icon="COPYDOWN")
        link = layout.operator(
            "outline_glow.look_copy", text="Make All Groups Follow This One", icon="LINKED"
        )
        link.link = True
        layout.separator()
        row = layout.row()
        row.enabled = len(context.scene.view_layers) > 1
        row.menu("OUTLINE_GLOW_MT_copy", icon="RENDERLAYERS")


class OUTLINE_GLOW_MT_copy(Menu):
    bl_label = "Copy Groups to View Layer"
    bl_description = "Add copies of this view layer's groups to another view layer"

    def draw(self, context: Context) -> None:
        for layer in context.scene.view_layers:
            if layer != context.view_layer:
                copy = self.layout.operator(
                    "outline_glow.groups_copy", text=layer.name, translate=False
                )
                copy.view_layer = layer.name


def _draw_submenu(menu: Menu, _context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu("OUTLINE_GLOW_MT_object")


_HOSTS = (
    "VIEW3D_MT_object",
    "VIEW3D_MT_object_context_menu",
    "OUTLINER_MT_object",
    "OUTLINER_MT_collection",
)

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (OUTLINE_GLOW_MT_object, OUTLINE_GLOW_MT_group, OUTLINE_GLOW_MT_copy)
)


def register() -> None:
    _register_classes()
    for host in _HOSTS:
        getattr(bpy.types, host).append(_draw_submenu)


def unregister() -> None:
    for host in _HOSTS:
        getattr(bpy.types, host).remove(_draw_submenu)
    _unregister_classes()
