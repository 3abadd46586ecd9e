"""The Outline tab of the sidebar: groups and their objects."""

import bpy
from bpy.app.translations import pgettext_iface
from bpy.types import Context, Panel, UILayout

from ..data import upkeep, versioning
from ..data.groups import find_own_style, find_style, saved_groups
from ..data.properties import GroupSettings
from ..data.style_properties import StyleSettings
from . import color_hint, group_list, object_list, status
from .panel_base import GroupPanel, SidebarPanel, active_group, draw_message
from .preset_menu import OUTLINE_GLOW_PT_presets

# The setting that makes the line wider, in each method.
WIDTHS = {"DISTANCE": "width", "BLUR": "blur_spread", "BOX": "box_width"}
OCCLUSION_MESSAGES = {
    "DEPTH": "Goes behind what is well in front",
    "VISIBLE": "Closes around the part that shows",
    "XRAY": "Shows through everything",
    "HIDDEN": "Only around what is out of sight",
}
OWN_XRAY_MESSAGE = "X-Ray for this group alone"


def _draw_occlusion(layout: UILayout, group: GroupSettings, style: StyleSettings) -> None:
    row = layout.row(align=True)
    row.prop(style, "occlusion")
    if group.use_xray or group.shares_look:
        row.prop(group, "use_xray", text="", icon="XRAY")


def _add_operator(context: Context) -> str:
    has_selection = any(context.view_layer.objects.selected)
    return "outline_glow.group_from_selected" if has_selection else "outline_glow.group_add"


class OUTLINE_GLOW_PT_main(SidebarPanel, Panel):
    bl_label = "Outline Glow"

    def draw_header_preset(self, context: Context) -> None:
        if saved_groups(context.view_layer):
            self.layout.popover(OUTLINE_GLOW_PT_presets.__name__, text="Presets")

    def draw(self, context: Context) -> None:
        layout = self.layout
        if versioning.is_newer(context.scene):
            draw_message(layout, context, pgettext_iface(versioning.NEWER_MESSAGE))
        elif saved_groups(context.view_layer):
            upkeep.notice(context.view_layer)
            self.draw_groups(context)
            self.draw_everyday(context)
        else:
            layout.scale_y = 2
            layout.operator(_add_operator(context), text="Outline Selected", icon="ADD")
            layout.operator("outline_glow.groups_from_each", icon="SORTTIME")

    def draw_everyday(self, context: Context) -> None:
        group = active_group(context)
        style, own = find_style(context.scene, group), find_own_style(context.scene, group)
        if style is None or own is None:
            return
        column = self.layout.column()
        column.use_property_split = True
        occlusion = "XRAY" if group.use_xray else style.occlusion
        color = "hidden_color" if occlusion == "HIDDEN" else "color"
        column.prop(style, color)
        color_hint.draw(column, context, style, color)
        column.prop(style, WIDTHS[style.method])
        _draw_occlusion(column, group, style)
        if not status.draw(column, context):  # One line for both, so that nothing below jumps.
            hint = column.row()
            hint.active, hint.alignment = False, "CENTER"
            hint.label(text=OWN_XRAY_MESSAGE if group.use_xray else OCCLUSION_MESSAGES[occlusion])
        column.prop(own, "opacity")
        if len(saved_groups(context.view_layer)) > 1:
            column.prop(group, "follows", icon="LINKED" if own != style else "UNLINKED")
        column = self.layout.column(align=True)
        fades = column.row(align=True)
        fades.operator("outline_glow.fade_in", text="Fade In Here")
        fades.operator("outline_glow.fade_out", text="Fade Out Here")
        more = column.row(align=True)
        more.operator("outline_glow.draw_on", text="Draw On Here")
        more.operator("outline_glow.groups_from_each", text="Each in Turn")
        column.prop(context.scene.outline_glow, "fade_frames", text="Frames")

    def draw_groups(self, context: Context) -> None:
        settings = context.view_layer.outline_glow
        row = self.layout.row()
        can_move = len(settings.groups) > 1
        group_list.draw(row, context, rows=5 if can_move else 3)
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

    def draw(self, context: Context) -> None:
        layout = self.layout
        object_list.draw(layout, context)
        row = layout.row()
        ticks = row.row(align=True)
        ticks.operator("outline_glow.tick", text="Tick")
        ticks.operator("outline_glow.tick", text="Untick").state = False
        row.operator("outline_glow.group_select", text="", icon="RESTRICT_SELECT_OFF")


class OUTLINE_GLOW_PT_source(GroupPanel, Panel):
    bl_label = "Collection & Faces"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header_preset(self, context: Context) -> None:
        group = active_group(context)
        if group.material or group.vertex_group:  # Otherwise nothing would explain the gaps.
            self.layout.label(icon="MATERIAL" if group.material else "GROUP_VERTEX")

    def draw(self, context: Context) -> None:
        layout, group = self.layout, active_group(context)
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(group, "collection")
        layout.prop(group, "material")
        layout.prop(group, "vertex_group", icon="GROUP_VERTEX")
        layout.prop(group, "ignored")


register, unregister = bpy.utils.register_classes_factory(
    (OUTLINE_GLOW_PT_main, OUTLINE_GLOW_PT_objects, OUTLINE_GLOW_PT_source)
)
