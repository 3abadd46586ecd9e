"""Built-in and saved looks, through Blender's own preset menu."""

from pathlib import Path

import bpy
from bl_operators.presets import AddPresetBase
from bl_ui.utils import PresetPanel
from bpy.props import StringProperty
from bpy.types import Context, Operator, Panel

from ..data.style_properties import LOOK_NAMES
from .operator_base import EditsGroups

# Blender looks in `presets/outline_glow` below this.
ROOT = str(Path(__file__).parent)


class OUTLINE_GLOW_PT_presets(PresetPanel, Panel):
    bl_label = "Outline Presets"
    preset_subdir = "outline_glow"
    preset_operator = "outline_glow.preset_apply"
    preset_add_operator = "outline_glow.preset_add"


class OUTLINE_GLOW_OT_preset_apply(EditsGroups, Operator):
    """Blender's own operator, with an undo step, and defaults for what a preset leaves out."""

    bl_idname = "outline_glow.preset_apply"
    bl_label = "Apply Outline Preset"
    bl_description = "Give the active group this look"
    bl_options = {"UNDO", "INTERNAL"}

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})

    def edit(self, context: Context) -> None:
        style = context.view_layer.outline_glow.active.style
        for name in LOOK_NAMES:
            if name != "occlusion":  # Resetting it would make a part behind a wall vanish.
                style.property_unset(name)
        menu = OUTLINE_GLOW_PT_presets.__name__
        bpy.ops.script.execute_preset(filepath=self.filepath, menu_idname=menu)


class OUTLINE_GLOW_OT_preset_add(AddPresetBase, Operator):
    bl_idname = "outline_glow.preset_add"
    bl_label = "Save Outline Preset"
    bl_description = "Save the active group's look as a preset, or remove a saved one"
    preset_menu = OUTLINE_GLOW_PT_presets.__name__
    preset_subdir = OUTLINE_GLOW_PT_presets.preset_subdir
    preset_defines = ("style = bpy.context.view_layer.outline_glow.active.style",)
    preset_values = tuple(f"style.{name}" for name in LOOK_NAMES)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return OUTLINE_GLOW_OT_preset_apply.poll(context)


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (OUTLINE_GLOW_PT_presets, OUTLINE_GLOW_OT_preset_apply, OUTLINE_GLOW_OT_preset_add)
)


def register() -> None:
    _register_classes()
    bpy.utils.register_preset_path(ROOT)


def unregister() -> None:
    bpy.utils.unregister_preset_path(ROOT)
    _unregister_classes()
