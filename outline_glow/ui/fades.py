"""Operators that keyframe the selected parts from the current frame on."""

from typing import Any

import bpy
from bpy.app.translations import pgettext_rpt
from bpy.props import BoolProperty, IntProperty
from bpy.types import Context, Object, Operator

from ..data import editing, keyframes, styles, ticks
from ..data.groups import member_uids, saved_groups
from ..data.objects import can_show, tick_targets
from ..data.properties import MAX_FADE_FRAMES
from ..data.style_properties import StyleSettings
from ..effect.limits import OutlineError
from .operator_base import EditsGroups
from .operators import add_group_like_active, selected_objects


def fade_length() -> Any:
    return IntProperty(
        name="Fade Frames",
        description="Length of the fade",
        default=12,
        min=1,
        max=MAX_FADE_FRAMES,
        soft_max=100,
        options={"SKIP_SAVE"},
    )


def _by_group(context: Context, parts: list[Object]) -> dict[int | None, list[Object]]:
    """The parts by the index of their group: the active one if it has them, else the smallest."""
    members = [member_uids(group) for group in saved_groups(context.view_layer)]
    active = context.view_layer.outline_glow.position
    order = sorted(range(len(members)), key=lambda index: (index != active, len(members[index])))
    found: dict[int | None, list[Object]] = {}
    for part in parts:
        index = next((index for index in order if part.session_uid in members[index]), None)
        found.setdefault(index, []).append(part)
    return found


class KeysSelection(EditsGroups):
    """Write `key`, for the style setting `keyed`."""

    needs_group = False
    keyed = "opacity"

    frames: fade_length()
    whole_groups: BoolProperty(
        name="Whole Groups",
        description="Also key the objects that share a group with the selected ones",
        options={"SKIP_SAVE"},
    )

    def key(self, style: StyleSettings, frame: int) -> tuple[str, int]:
        """Returns the report, with fields for the name and the two frames, and the first frame."""
        raise NotImplementedError

    def edit(self, context: Context) -> None:
        scene, settings = context.scene, context.view_layer.outline_glow
        indices = self._groups(context)
        if settings.position not in indices:
            settings.active_index = indices[0]
        if self.properties.is_property_set("frames"):
            scene.outline_glow.fade_frames = self.frames
        self.frames = scene.outline_glow.fade_frames
        for index in indices:
            group = settings.groups[index]
            message, start = self.key(styles.own_style(group), scene.frame_current)
            self.report({"INFO"}, message.format(group.name, start, start + self.frames))

    def _groups(self, context: Context) -> list[int]:
        """Groups that hold the selected parts and no others. With no such part, the active one."""
        view_layer, objects = context.view_layer, selected_objects(context)
        settings = view_layer.outline_glow
        parts = list(filter(can_show, tick_targets(context.scene, objects)))
        if not (parts or saved_groups(view_layer)):
            raise OutlineError(pgettext_rpt("Select the objects to outline first"))
        found = _by_group(context, parts) or {settings.position: []}
        loose = found.pop(None, [])
        others = {obj.session_uid for obj in view_layer.objects if can_show(obj)}
        others -= {part.session_uid for part in parts}
        shared = set()
        for index in found:
            group = settings.groups[index]
            if not keyframes.can_key(styles.own_style(group), self.keyed):
                raise OutlineError(pgettext_rpt("The setting has a driver, or its keys are locked"))
            if parts and not (self.whole_groups or others.isdisjoint(member_uids(group))):
                shared.add(index)
        first_new = len(settings.groups)
        editing.check_room(view_layer, len(shared) + bool(loose))
        if loose:
            named = objects if len(loose) == len(parts) else loose
            ticks.set_ticked(add_group_like_active(view_layer, named), loose, True)
        for index in sorted(shared):
            editing.split_group(view_layer, index, found.pop(index))
        return [*found, *range(first_new, len(settings.groups))]


class OUTLINE_GLOW_OT_fade_in(KeysSelection, Operator):
    bl_idname = "outline_glow.fade_in"
    bl_label = "Fade Outline In Here"
    bl_description = "Fade in the selected parts from this frame on, or with none the active group"

    def key(self, style: StyleSettings, frame: int) -> tuple[str, int]:
        start = keyframes.key_fade(style, frame, self.frames, fade_in=True)
        return pgettext_rpt('"{}" fades in from frame {} to {}'), start


class OUTLINE_GLOW_OT_fade_out(KeysSelection, Operator):
    bl_idname = "outline_glow.fade_out"
    bl_label = "Fade Outline Out Here"
    bl_description = "Fade out the selected parts from this frame on, or with none the active group"

    def key(self, style: StyleSettings, frame: int) -> tuple[str, int]:
        start = keyframes.key_fade(style, frame, self.frames, fade_in=False)
        return pgettext_rpt('"{}" fades out from frame {} to {}'), start


class OUTLINE_GLOW_OT_draw_on(KeysSelection, Operator):
    bl_idname = "outline_glow.draw_on"
    bl_label = "Draw Outline On Here"
    bl_description = "Draw on the selected parts from this frame on, or with none the active group"
    keyed = "reveal_end"

    def key(self, style: StyleSettings, frame: int) -> tuple[str, int]:
        if style.opacity <= 0 and keyframes.can_key(style, "opacity"):
            # A part that comes back: it must show again, and its earlier turn stays whole.
            keyframes.key_change(style, "opacity", (frame - 1, 0), (frame, 1))
            keyframes.key_change(style, self.keyed, (frame - 1, 1), (frame, 0))
        keyframes.key_change(style, self.keyed, (frame, 0), (frame + self.frames, 1))
        return pgettext_rpt('"{}" draws on from frame {} to {}'), frame


register, unregister = bpy.utils.register_classes_factory(
    (OUTLINE_GLOW_OT_fade_in, OUTLINE_GLOW_OT_fade_out, OUTLINE_GLOW_OT_draw_on)
)
