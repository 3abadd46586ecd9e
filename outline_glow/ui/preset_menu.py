"""Built-in and saved looks, through Blender's own preset menu."""

from pathlib import Path
from typing import Any

import bpy
from bl_operators.presets import AddPresetBase
from bpy.app.translations import pgettext_rpt
from bpy.props import StringProperty
from bpy.types import Context, Operator, Panel

from ..data import color_link, units
from ..data.groups import find_style
from ..data.style_properties import CONTEXT, LOOK_NAMES, STYLE_NAMES, StyleSettings, plain
from ..effect.limits import OutlineError
from .operator_base import EditsGroups

# Blender looks in `presets/outline_glow` below this.
ROOT = Path(__file__).parent
EVERYDAY = ("Default", "Selection", "Soft_Halo", "Neon", "X-Ray", "Ink", "Sticker")
LAST = ("Classic_Blur", "Classic_Box")


class OUTLINE_GLOW_PT_presets(Panel):
    """Like Blender's own preset menus, but not in the order of the alphabet."""

    bl_label = "Outline Presets"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    preset_subdir = "outline_glow"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.prop(context.scene.outline_glow, "presets_keep_color")
        column = layout.column(align=True)
        column.emboss = "PULLDOWN_MENU"
        for number, paths in enumerate(filter(None, sections())):
            if number:
                column.separator(type="LINE")
            for path in paths:
                row, name = (
                    column.row(align=True),
                    bpy.path.display_name(path.name, title_case=False),
                )
                row.operator(
                    "outline_glow.preset_apply", text=name, text_ctxt=CONTEXT
                ).filepath = str(path)
                if ROOT not in path.parents:
                    remove = row.operator("outline_glow.preset_add", text="", icon="REMOVE")
                    remove.name, remove.remove_name = name, True
        row = layout.row(align=True)
        row.operator_context = "EXEC_DEFAULT"
        row.prop(context.window_manager, "preset_name", text="")
        row.operator(
            "outline_glow.preset_add", text="", icon="ADD"
        ).name = context.window_manager.preset_name


def sections() -> list[list[Path]]:
    """The everyday presets, the other built-in ones, and the user's."""
    folders = map(Path, bpy.utils.preset_paths(OUTLINE_GLOW_PT_presets.preset_subdir))
    paths = sorted(
        (path for folder in folders for path in folder.glob("*.py")),
        key=lambda path: path.stem.lower(),
    )
    built_in = {path.stem: path for path in paths if ROOT in path.parents}
    first, last = ([built_in.pop(name) for name in names] for names in (EVERYDAY, LAST))
    return [
        first,
        [*built_in.values(), *last],
        [path for path in paths if ROOT not in path.parents],
    ]


class OUTLINE_GLOW_OT_preset_apply(EditsGroups, Operator):
    """Unlike Blender's own operator it has an undo step, and resets what a preset leaves out."""

    bl_idname = "outline_glow.preset_apply"
    bl_label = "Apply Outline Preset"
    bl_description = "Give the active group this look"
    bl_options = {"UNDO", "INTERNAL"}

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})

    def edit(self, context: Context) -> None:
        group = context.view_layer.outline_glow.active
        before = {name: plain(getattr(group.style, name)) for name in STYLE_NAMES}
        try:
            _load(group.style, self.filepath)
        except Exception as error:  # A preset is a script, so anything can go wrong.
            for name, value in before.items():
                setattr(group.style, name, value)
            message = pgettext_rpt("The preset could not be loaded, so nothing was changed: {}")
            raise OutlineError(message.format(error)) from error
        style = find_style(context.scene, group)
        units.convert_unset(style)
        units.convert_animation(style, before["units"])
        if context.scene.outline_glow.presets_keep_color:
            _keep_color(style, before)


def _load(style: StyleSettings, path: str) -> None:
    for name in LOOK_NAMES:
        if name != "occlusion":  # Resetting it would make a part behind a wall vanish.
            style.property_unset(name)
    for name in color_link.FOLLOWERS:
        style.property_unset(f"noted_{name}")
    bpy.utils.execfile(path)
    for name in color_link.FOLLOWERS:  # A preset saved by 1.0 has colours but no links.
        is_linked = style.is_property_set(f"link_{name}") and getattr(style, f"link_{name}")
        if style.is_property_set(name) and not is_linked:
            color_link.link_if_alike(style, name)


def _keep_color(style: StyleSettings, before: dict[str, Any]) -> None:
    """The user's colour takes the place of the preset's. A black shadow stays black."""
    style.color[:3] = before["color"][:3]
    style.hidden_color, style.use_object_color = before["hidden_color"], before["use_object_color"]
    for name in color_link.FOLLOWERS:
        if max(getattr(style, name)[:3]) > 0:
            setattr(style, f"link_{name}", True)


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
    bpy.utils.register_preset_path(str(ROOT))


def unregister() -> None:
    bpy.utils.unregister_preset_path(str(ROOT))
    _unregister_classes()
