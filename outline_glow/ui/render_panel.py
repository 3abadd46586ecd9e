"""The Render sub-panel: device, problems, bake and export."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Context, Depsgraph, Panel, Scene

from ..data.groups import has_groups
from ..data.tags import has_bake
from ..host import events, main_thread, messages
from . import render_operators
from .panel_base import GroupPanel, draw_message

if TYPE_CHECKING:
    from ..bake.record import Status

CHECK_DELAY_SECONDS = 0.5

# Comparing a scene with its bake is too slow for a redraw, so it is done once edits pause.
_statuses: dict[int, "Status"] = {}


class OUTLINE_GLOW_PT_render(GroupPanel, Panel):
    bl_label = "Render"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_groups(context.scene) or has_bake(context.scene)

    def draw_header_preset(self, context: Context) -> None:
        status = shown_status(context.scene)
        if messages.latest or (status and status.is_stale):
            self.layout.label(icon="ERROR")

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(context.scene.outline_glow, "use_in_render")
        layout.prop(context.scene.outline_glow, "exact_colors")
        layout.prop(context.scene.outline_glow, "device")
        for message in messages.latest:
            draw_message(layout, context, message)
        if render_operators.running:
            layout.progress(factor=render_operators.running.progress, text="Esc to Cancel")
            return
        if status := shown_status(context.scene):
            message = bpy.app.translations.pgettext_iface(status.value)
            draw_message(layout, context, message, "ERROR" if status.is_stale else "CHECKMARK")
        row = layout.row(align=True)
        row.operator("outline_glow.bake", icon="RENDER_ANIMATION")
        if has_bake(context.scene):
            row.operator("outline_glow.bake_free", text="", icon="TRASH")
        layout.operator("outline_glow.export", icon="EXPORT")


def shown_status(scene: Scene) -> "Status | None":
    if not has_bake(scene):
        return None
    if scene.session_uid not in _statuses:
        events.start_timer(_check)
    return _statuses.get(scene.session_uid)


def _check() -> float | None:
    if main_thread.is_render_job_running():
        return CHECK_DELAY_SECONDS
    from ..bake import record

    _statuses.clear()
    for scene in filter(has_bake, bpy.data.scenes):
        _statuses[scene.session_uid] = record.status(scene)
    render_operators.redraw_sidebars()
    return None


def on_update(scene: Scene, depsgraph: Depsgraph) -> None:
    if not _statuses or depsgraph.mode != "VIEWPORT":
        return
    events.stop_timer(_check)
    events.start_timer(_check, CHECK_DELAY_SECONDS)


def forget(*_args: object) -> None:
    _statuses.clear()


register, unregister = bpy.utils.register_classes_factory((OUTLINE_GLOW_PT_render,))
