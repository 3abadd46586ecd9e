"""The operator that lights up the selected parts one after another."""

import re
from typing import Any

import bpy
from bpy.app.translations import pgettext_rpt
from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import Context, Object, Operator
from mathutils import Vector

from ..data import editing, keyframes, styles, ticks, upkeep
from ..data.curves import all_curves, curves_of
from ..data.groups import is_timing, member_uids, saved_groups
from ..data.objects import Hierarchy
from ..data.properties import MAX_FADE_FRAMES
from ..effect.limits import OutlineError
from .fades import fade_length
from .operator_base import EditsGroups
from .operators import add_group_like_active, selected_objects

Parts = dict[Object, list[Object]]  # a selected object, and those with a surface that it stands for

# In the camera's space, and for a scene with none in the front view.
DIRECTIONS = {
    "LEFT_TO_RIGHT": ((1, 0, 0), (1, 0, 0)),
    "TOP_TO_BOTTOM": ((0, -1, 0), (0, 0, -1)),
    "NEAR_TO_FAR": ((0, 0, -1), (0, 1, 0)),
}


def _selected_parts(context: Context) -> Parts:
    """A parent is left out if a part below it is selected too, as after Select All."""
    selected = selected_objects(context)
    objects = {obj.session_uid: obj for obj in (*context.scene.objects, *selected)}
    hierarchy = Hierarchy(objects.values())
    selected = [obj for obj in selected if obj.session_uid in hierarchy.showing]
    above = set()
    for obj in selected:
        while (obj := obj.parent) and obj not in above:
            above.add(obj)
    return {
        obj: [objects[uid] for uid in sorted(hierarchy.stands_for(obj.session_uid))]
        for obj in selected
        if obj not in above or obj.session_uid in hierarchy.surfaces
    }


def _by_name(obj: Object) -> list[Any]:
    """Bolt 2 comes before Bolt 10."""
    pieces = re.split(r"(\d+)", obj.name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _centre(objects: list[Object]) -> Vector:
    """The centre of their bounds, since imported parts often share one origin."""
    corners = [obj.matrix_world @ Vector(corner) for obj in objects for corner in obj.bound_box]
    return sum(corners, Vector()) / len(corners)


def _place(context: Context, point: Vector, order: str) -> float:
    seen, unseen = map(Vector, DIRECTIONS[order])
    camera: Any = context.scene.camera
    if camera is None:
        return point.dot(unseen)
    point = camera.matrix_world.normalized().inverted_safe() @ point
    is_flat = order == "NEAR_TO_FAR" or getattr(camera.data, "type", "") == "ORTHO"
    return point.dot(seen) / (1 if is_flat else max(-point.z, 1e-6))


def _make_way(context: Context, objects: list[Object], former: int) -> None:
    """A group that always shows would outline the parts out of turn, so they leave it."""
    view_layer, curves = context.view_layer, all_curves(context.scene)
    groups, wanted = view_layer.outline_glow.groups, {obj.session_uid for obj in objects}
    for index in range(former):
        group = groups[index]
        keyed = {c.data_path.rpartition(".")[2] for c in curves_of(styles.own_style(group), curves)}
        stays = any(map(is_timing, keyed)) or group.material or group.vertex_group
        if not (stays or wanted.isdisjoint(member_uids(group))):
            ticks.set_ticked(group, objects, False)


class OUTLINE_GLOW_OT_groups_from_each(EditsGroups, Operator):
    bl_idname = "outline_glow.groups_from_each"
    bl_label = "Outline Each in Turn"
    bl_description = (
        "Give each selected part a group, with one shared look, "
        "and fade them in one after another from this frame on"
    )
    needs_group = False

    stagger: IntProperty(
        name="Frames Apart",
        description="Frames from one part to the next",
        default=12,
        min=0,
        max=MAX_FADE_FRAMES,
        soft_max=100,
    )
    frames: fade_length()
    order: EnumProperty(
        name="Order",
        description="Which part comes first",
        items=(
            ("SELECTION", "Selection", "As they were selected. Those selected at once go by name"),
            ("NAME", "Name", "By their names, with 2 before 10"),
            ("LEFT_TO_RIGHT", "Left to Right", "As the camera sees them"),
            ("TOP_TO_BOTTOM", "Top to Bottom", "As the camera sees them"),
            ("NEAR_TO_FAR", "Near to Far", "As the camera sees them"),
        ),
    )
    reverse: BoolProperty(name="Reverse", description="Start with the last part")
    draw_on: BoolProperty(
        name="Draw On",
        description="Each outline draws itself around its part, in place of a fade in",
    )
    fade_out: BoolProperty(
        name="One at a Time", description="Each part fades out as the next one fades in"
    )
    extend: BoolProperty(
        name="Extend Scene", description="Move the scene's end, if the last part comes after it"
    )

    def _sorted(self, context: Context, parts: Parts) -> list[Object]:
        ordered = sorted(parts, key=_by_name)
        if self.order == "SELECTION":
            clicks = upkeep.selection_order(context.view_layer)
            ordered.sort(key=lambda obj: clicks.get(obj.session_uid, 0))
        elif self.order != "NAME":
            context.view_layer.update()  # The redo panel's undo can leave objects with no place.
            ordered.sort(key=lambda obj: _place(context, _centre(parts[obj]), self.order))
        return ordered[::-1] if self.reverse else ordered

    def edit(self, context: Context) -> None:
        scene, view_layer = context.scene, context.view_layer
        settings = view_layer.outline_glow
        if not (parts := _selected_parts(context)):
            raise OutlineError(pgettext_rpt("Select the objects to outline first"))
        editing.check_room(view_layer, len(parts))
        if not self.properties.is_property_set("frames"):
            self.frames = scene.outline_glow.fade_frames
        first, model = len(saved_groups(view_layer)), settings.position
        had_parts = first and member_uids(settings.active)
        _make_way(context, [obj for objects in parts.values() for obj in objects], first)
        start = scene.frame_current - self.stagger
        for number, part in enumerate(self._sorted(context, parts)):
            start += self.stagger
            if number:
                group = editing.add_group(view_layer, part.name)
                group.ignored = settings.groups[first].ignored
                styles.follow(group, settings.groups[first])
                if self.fade_out:
                    previous = styles.own_style(settings.groups[-2])
                    keyframes.key_fade(previous, start, self.frames, fade_in=False)
            else:
                group = add_group_like_active(view_layer, [part])
            ticks.set_ticked(group, parts[part], True)
            style = styles.own_style(group)
            if self.draw_on:
                keyframes.key_change(style, "reveal_end", (start, 0), (start + self.frames, 1))
            else:
                keyframes.key_fade(style, start, self.frames, fade_in=True)
        if had_parts and not member_uids(settings.groups[model]):
            # It was only there to choose the look, which the first new group takes over.
            styles.copy_look(settings.groups[model], settings.groups[first])
            editing.remove_group(view_layer, model)
        settings.active_index = len(settings.groups) - len(parts)
        end = start + self.frames
        if self.extend:
            scene.frame_end = max(scene.frame_end, end + self.stagger)
        if end > scene.frame_end:
            message = pgettext_rpt("The last part is in on frame {}, after the scene's end")
            self.report({"WARNING"}, message.format(end))
        else:
            self.report({"INFO"}, pgettext_rpt("The last part is in on frame {}").format(end))


register, unregister = bpy.utils.register_classes_factory((OUTLINE_GLOW_OT_groups_from_each,))
