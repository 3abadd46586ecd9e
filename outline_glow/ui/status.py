"""One line that says why the active group draws nothing, and a button that cures it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.app.translations import pgettext_tip
from bpy.types import Context, LayerCollection, Object, Operator, OperatorProperties, UILayout

from ..data import ticks, units
from ..data.curves import all_curves, curves_of
from ..data.group_materials import may_have_material
from ..data.groups import find_own_style, find_style, member_uids, saved_groups
from ..data.objects import tick_targets
from ..effect.arrays import Array
from ..effect.style import Style
from ..host import events
from ..host.attributes import read, uids
from ..viewport.handler import redraw_viewports
from .operator_base import EditsGroups
from .operators import selected_objects
from .panel_base import SidebarPanel, active_group

BUTTON_MESSAGE = "Show"
SHOW_MESSAGE = "Change this, so that the outline shows"


@dataclass(frozen=True)
class Reason:
    message: str
    cure: Callable[[], object]
    text: str = BUTTON_MESSAGE
    description: str = SHOW_MESSAGE


def reason(context: Context) -> Reason | None:
    scene, group = context.scene, active_group(context)
    settings, style, own = (
        scene.outline_glow,
        find_style(scene, group),
        find_own_style(scene, group),
    )
    members = np.fromiter(member_uids(group), np.intc)
    if style is None or own is None:
        return None
    is_rendered = any(_are_rendered(context.view_layer.layer_collection, members))
    if not (is_rendered or any(_members(context, members))):
        return Reason(
            message="Nothing is ticked",
            text="Tick",
            description="Outline the selected objects with the active group's style",
            cure=lambda: ticks.set_ticked(
                group, tick_targets(scene, selected_objects(context)), True
            ),
        )
    if group.material and not may_have_material(group, group.material):
        return Reason(
            message="No face has the material",
            text="Clear",
            description="Outline the faces of every material",
            cure=lambda: setattr(group, "material", None),
        )
    if not own.enabled:
        return _switch_on(own, "enabled", message="The group is off")
    soloed = [other for other in saved_groups(context.view_layer) if other.solo]
    if soloed and not group.solo:
        return Reason(
            message="Another group is solo",
            text="End",
            description="Draw all groups again",
            cure=lambda: _end_solo(soloed),
        )
    if own.opacity <= 0:
        return _go_to_key(own, "opacity", message="Faded out on this frame") or _switch_on(
            own, "opacity", message="The opacity is 0"
        )
    if own.reveal_end <= own.reveal_start:
        return _go_to_key(own, "reveal_end", message="Not yet drawn on") or Reason(
            message="Nothing is revealed",
            cure=lambda: setattr(group, "has_reveal", False),
        )
    if not is_rendered:
        return Reason(
            message="Disabled in renders",
            text="Enable",
            description="Let the group's objects and their collections show in renders",
            cure=lambda: _enable_in_renders(context.view_layer.layer_collection, members),
        )
    if not _has_ink(style):
        return Reason(message="No line, glow or fill", cure=lambda: _give_line(style))
    if not settings.use_in_render:
        return _switch_on(settings, "use_in_render", message="Outlines are off in renders")
    if not settings.show_in_viewport:
        return _switch_on(settings, "show_in_viewport", message="Off in the viewport")
    if _are_all_hidden(context, members):
        return Reason(message="Hidden in the viewport", cure=lambda: _unhide(context, members))
    if _hidden.get(hash(context.area)) == group.style_index:
        return Reason(
            message="Nothing hides it"
            if style.occlusion == "HIDDEN"
            else "Wholly hidden from here",
            text="X-Ray",
            description="Show the outline through everything",
            cure=lambda: _show_through(group),
        )
    return None


def _switch_on(owner: Any, name: str, *, message: str) -> Reason:
    return Reason(message, cure=lambda: setattr(owner, name, True))


def _show_through(group: Any) -> None:
    if group.shares_look:
        group.use_xray = True
    else:
        group.style.occlusion = "XRAY"


def _members(context: Context, members: Array) -> Iterator[Object]:
    objects = context.view_layer.objects
    return (objects[int(index)] for index in np.flatnonzero(np.isin(uids(objects), members)))


def _are_all_hidden(context: Context, members: Array) -> bool:
    # One object usually settles it, with no search through the whole view layer.
    collection = active_group(context).collection
    first = next(iter(collection.objects), None) if collection else None
    if first and first.visible_get() and first.session_uid in members:
        return False
    return all(obj.hide_viewport or obj.hide_get() for obj in _members(context, members))


def _unhide(context: Context, members: Array) -> None:
    for obj in list(_members(context, members)):
        obj.hide_set(False)
        if obj.is_editable:
            obj.hide_viewport = False


def _end_solo(groups: list[Any]) -> None:
    for group in groups:
        group.solo = False


def _has_ink(style: Any) -> bool:
    if style.method != "DISTANCE":
        return True
    line = style.color[3] and (style.width or style.inner_width)
    glow = style.glow_color[3] and (style.glow_radius or style.inner_glow_radius)
    return bool(line or glow or style.fill_color[3])


def _give_line(style: Any) -> None:
    style.width = style.width or Style.width / units.pixels_per_unit(style)
    style.color[3] = 1


def _go_to_key(style: Any, name: str, *, message: str) -> Reason | None:
    """To the nearest of the setting's highest keys, if it has one above 0."""
    scene = style.id_data
    curves = [curve for curve in curves_of(style, all_curves(scene), name) if not curve.driver]
    keys = [key.co for curve in curves for key in curve.keyframe_points if key.co.y > 0]
    if not keys:
        return None
    frame = round(min(keys, key=lambda key: (-key.y, abs(key.x - scene.frame_current))).x)
    return Reason(
        message,
        text="Go To",
        description="Go to the nearest frame where the group shows in full",
        cure=lambda: scene.frame_set(frame),
    )


def _are_rendered(branch: LayerCollection, members: Array) -> Iterator[np.bool_]:
    if not branch.collection.hide_render:
        if not branch.exclude:
            objects = branch.collection.objects
            yield np.isin(uids(objects)[~read(objects, "hide_render", np.bool_)], members).any()
        for child in branch.children:
            yield from _are_rendered(child, members)


def _enable_in_renders(branch: LayerCollection, members: Array) -> bool:
    objects = branch.collection.objects
    held: list[Object] = [objects[int(i)] for i in np.flatnonzero(np.isin(uids(objects), members))]
    below = [_enable_in_renders(child, members) for child in branch.children]
    if is_on_the_way := bool(held) or any(below):
        for block in (branch.collection, *held):
            if block.is_editable and block.hide_render:
                block.hide_render = False
    return is_on_the_way


class OUTLINE_GLOW_OT_cure(EditsGroups, Operator):
    bl_idname = "outline_glow.cure"
    bl_label = "Show Outline"
    bl_description = SHOW_MESSAGE
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def description(cls, context: Context, _properties: OperatorProperties) -> str:
        found = reason(context)
        return pgettext_tip(found.description if found else cls.bl_description)

    def edit(self, context: Context) -> None:
        if found := reason(context):
            found.cure()


def draw(layout: UILayout, context: Context) -> bool:
    """Returns whether there was anything to say."""
    if found := reason(context):
        row = layout.split(factor=0.76, align=True)
        row.label(text=found.message, icon="INFO")
        row.operator("outline_glow.cure", text=found.text)
    return found is not None


# By 3D view: the active group's `style_index`, if that view shows nothing of it but X-Ray would.
_hidden: dict[int, int | None] = {}
_handles: list[Any] = []


def _look_for_outline() -> None:
    """A draw handler, since finding out takes the viewport's graphics context."""
    context, key = bpy.context, None
    if not (saved_groups(context.view_layer) and context.space_data.show_region_ui):
        return
    tabs = {region.active_panel_category for region in context.area.regions if region.type == "UI"}
    if SidebarPanel.bl_category in tabs and not context.space_data.region_quadviews:
        from ..viewport.hidden import is_hidden

        index = active_group(context).style_index
        if (answer := is_hidden(context, index)) is None:
            return
        key = index if answer else None
    if _hidden.get(hash(context.area)) != key:
        _hidden[hash(context.area)] = key
        events.start_timer(redraw_viewports)


def register() -> None:
    bpy.utils.register_class(OUTLINE_GLOW_OT_cure)
    space = bpy.types.SpaceView3D
    _handles.append(space.draw_handler_add(_look_for_outline, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    bpy.utils.unregister_class(OUTLINE_GLOW_OT_cure)
