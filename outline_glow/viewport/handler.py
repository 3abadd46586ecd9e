"""The draw handler and its switch. The rest is loaded when there is first something to draw."""

from typing import Any

import bpy

from ..data.groups import saved_groups
from ..host import events
from ..host.windows import viewports

OVERLAYS: Any = bpy.types.VIEW3D_PT_overlay

_handles: list[Any] = []


def draw() -> None:
    context = bpy.context
    if saved_groups(context.view_layer) and context.scene.outline_glow.show_in_viewport:
        from . import pictures

        pictures.draw(context)
    else:
        events.fire("viewport_empty")


def draw_switch(panel: bpy.types.Panel, context: bpy.types.Context) -> None:
    if saved_groups(context.view_layer):
        panel.layout.prop(context.scene.outline_glow, "show_in_viewport")


def redraw_viewports() -> None:
    for _, area in viewports():
        area.tag_redraw()


def register() -> None:
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", "POST_VIEW"))
    OVERLAYS.append(draw_switch)


def unregister() -> None:
    OVERLAYS.remove(draw_switch)
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
