"""Operators that keyframe a fade from the current frame on."""

import bpy
from bpy.app.translations import pgettext_rpt
from bpy.props import IntProperty
from bpy.types import Context, Operator

from ..data import keyframes, styles
from ..data.groups import member_uids
from ..data.objects import tick_targets
from ..data.properties import MAX_FADE_FRAMES
from ..effect.limits import OutlineError
from .operator_base import EditsGroups
from .operators import selected_objects


def _meant_group(context: Context) -> int:
    """The active group, unless none of the selection is in it and some is in another."""
    settings = context.view_layer.outline_glow
    selected = {obj.session_uid for obj in tick_targets(context.scene, selected_objects(context))}
    held = [len(selected & member_uids(group)) for group in settings.groups]
    return settings.position if held[settings.position] or not any(held) else held.index(max(held))


class Fade(EditsGroups):
    fades_in: bool

    frames: IntProperty(
        name="Frames",
        description="Length of the fade",
        default=12,
        min=1,
        max=MAX_FADE_FRAMES,
        soft_max=100,
        options={"SKIP_SAVE"},
    )

    def edit(self, context: Context) -> None:
        scene, settings = context.scene, context.view_layer.outline_glow
        index = _meant_group(context)
        style = styles.own_style(settings.groups[index])
        if not keyframes.can_key(style, "opacity"):
            raise OutlineError(pgettext_rpt("The opacity has a driver, or its keys are locked"))
        settings.active_index = index
        if self.properties.is_property_set("frames"):
            scene.outline_glow.fade_frames = self.frames
        self.frames = scene.outline_glow.fade_frames
        start = keyframes.key_fade(style, scene.frame_current, self.frames, self.fades_in)
        if self.fades_in:
            message = pgettext_rpt('"{}" fades in from frame {} to {}')
        else:
            message = pgettext_rpt('"{}" fades out from frame {} to {}')
        self.report({"INFO"}, message.format(settings.active.name, start, start + self.frames))


class OUTLINE_GLOW_OT_fade_in(Fade, Operator):
    bl_idname = "outline_glow.fade_in"
    bl_label = "Fade Outline In Here"
    bl_description = "Fade in the selection's group, or the active one, from the current frame on"
    fades_in = True


class OUTLINE_GLOW_OT_fade_out(Fade, Operator):
    bl_idname = "outline_glow.fade_out"
    bl_label = "Fade Outline Out Here"
    bl_description = "Fade out the selection's group, or the active one, from the current frame on"
    fades_in = False


register, unregister = bpy.utils.register_classes_factory(
    (OUTLINE_GLOW_OT_fade_in, OUTLINE_GLOW_OT_fade_out)
)
