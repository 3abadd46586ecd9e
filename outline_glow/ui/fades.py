"""Operators that keyframe a fade from the current frame on."""

import bpy
from bpy.app.translations import pgettext_rpt
from bpy.props import IntProperty
from bpy.types import Context, Operator

from ..effect.limits import OutlineError
from . import animation
from .operator_base import EditsGroups


class Fade(EditsGroups):
    fades_in: bool

    frames: IntProperty(
        name="Frames", description="Length of the fade", default=12, min=1, soft_max=100
    )

    def edit(self, context: Context) -> None:
        style = context.view_layer.outline_glow.active.style
        if not animation.can_key(style, "opacity"):
            raise OutlineError(pgettext_rpt("The opacity has a driver, or its keys are locked"))
        animation.key_fade(style, context.scene.frame_current, self.frames, self.fades_in)


class OUTLINE_GLOW_OT_fade_in(Fade, Operator):
    bl_idname = "outline_glow.fade_in"
    bl_label = "Fade Outline In Here"
    bl_description = "Keyframe the active group to fade in, starting at the current frame"
    fades_in = True


class OUTLINE_GLOW_OT_fade_out(Fade, Operator):
    bl_idname = "outline_glow.fade_out"
    bl_label = "Fade Outline Out Here"
    bl_description = "Keyframe the active group to fade out, starting at the current frame"
    fades_in = False


register, unregister = bpy.utils.register_classes_factory(
    (OUTLINE_GLOW_OT_fade_in, OUTLINE_GLOW_OT_fade_out)
)
