"""The Outline tab of the sidebar: groups and their objects."""

import textwrap
from typing import Any

import bpy
from bpy.app.translations import pgettext_iface
from bpy.types import Context, Panel, UILayout, UIList

from ..data import color_link, upkeep, versioning
from ..data.groups import find_style, saved_groups
from ..data.properties import GroupSettings
from . import object_list


class SidebarPanel:
    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"
    bl_category = "Outline"


class GroupPanel(SidebarPanel):
    """A sub-panel about the active group."""

    bl_parent_id = "OUTLINE_GLOW_PT_main"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(saved_groups(context.view_layer))


class OUTLINE_GLOW_UL_groups(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        settings: Any,
        group: GroupSettings,
        _icon: int,
        _active_data: Any,
        _active_name: str,
    ) -> None:
        style = find_style(context.scene, group)
        if style is None:
            return
        row = layout.row(align=True)
        swatch = row.row()
        swatch.ui_units_x = 1
        color_link.notice(style)
        swatch.prop(style, "color", text="")
        row.separator()
        name = row.row()
        name.active = style.enabled and (group.solo or not any(g.solo for g in settings.groups))
        name.prop(group, "name", text="", emboss=False)
        row.prop(group, "solo", text="", emboss=False, icon="SOLO_ON" if group.solo else "SOLO_OFF")
        eye: Any = "HIDE_OFF" if style.enabled else "HIDE_ON"
        row.prop(style, "enabled", text="", emboss=False, icon=eye)


def _add_operator(context: Context) -> str:
    has_selection = any(context.view_layer.objects.selected)
    return "outline_glow.group_from_selected" if has_selection else "outline_glow.group_add"


class OUTLINE_GLOW_PT_main(SidebarPanel, Panel):
    bl_label = "Outline Glow"

    def draw(self, context: Context) -> None:
        layout = self.layout
        if versioning.is_newer(context.scene):
            draw_message(layout, context, pgettext_iface(versioning.NEWER_MESSAGE))
        elif saved_groups(context.view_layer):
            upkeep.notice(context.view_layer)
            self.draw_groups(context)
            self.draw_shot(context)
        else:
            layout.scale_y = 2
            layout.operator(_add_operator(context), text="Outline Selected", icon="ADD")

    def draw_shot(self, context: Context) -> None:
        """Where and when the active group shows. Up here, it is on screen in a small window."""
        style = find_style(context.scene, context.view_layer.outline_glow.active)
        if style is None:
            return
        column = self.layout.column()
        column.use_property_split = True
        column.prop(style, "occlusion")
        column.prop(context.scene.outline_glow, "fade_frames")
        fades = column.row(align=True)
        fades.operator("outline_glow.fade_in", text="Fade In Here")
        fades.operator("outline_glow.fade_out", text="Fade Out Here")

    def draw_groups(self, context: Context) -> None:
        settings = context.view_layer.outline_glow
        row = self.layout.row()
        can_move = len(settings.groups) > 1
        rows = 5 if can_move else 3
        row.template_list(
            "OUTLINE_GLOW_UL_groups", "", settings, "groups", settings, "active_index", rows=rows
        )
        column = row.column(align=True)
        column.operator(_add_operator(context), text="", icon="ADD")
        column.operator("outline_glow.group_remove", text="", icon="REMOVE")
        column.separator()
        column.menu("OUTLINE_GLOW_MT_group", text="", icon="DOWNARROW_HLT")
        if can_move:
            column.separator()
            column.operator("outline_glow.group_move", text="", icon="TRIA_UP").direction = "UP"
            column.operator("outline_glow.group_move", text="", icon="TRIA_DOWN").direction = "DOWN"


class OUTLINE_GLOW_PT_objects(GroupPanel, Panel):
    bl_label = "Objects"
    bl_order = 0

    def draw(self, context: Context) -> None:
        layout = self.layout
        object_list.draw(layout, context)
        row = layout.row()
        ticks = row.row(align=True)
        ticks.operator("outline_glow.tick", text="Tick")
        ticks.operator("outline_glow.tick", text="Untick").state = False
        row.operator("outline_glow.group_select", text="", icon="RESTRICT_SELECT_OFF")
        layout.use_property_split = True
        layout.use_property_decorate = False
        layout.prop(context.view_layer.outline_glow.active, "collection")


def draw_message(layout: UILayout, context: Context, text: str, icon: Any = "ERROR") -> None:
    """Labels do not wrap, so a sentence is cut to the region's width."""
    letters = int(context.region.width / context.preferences.system.ui_scale - 80) // 6
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(letters // (2 - text.isascii()), 8))):
        column.label(text=line, translate=False, icon="BLANK1" if number else icon)


register, unregister = bpy.utils.register_classes_factory(
    (OUTLINE_GLOW_UL_groups, OUTLINE_GLOW_PT_main, OUTLINE_GLOW_PT_objects)
)
