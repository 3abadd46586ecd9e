"""F12 over a viewport with a local camera renders through it, and no handler is told so.

A key map entry sees the same key press first, and notes the camera.
"""

import time

import bpy
from bpy.types import Context, Event, Object, Operator

# A render that starts later than this came from something else.
VALID_SECONDS = 10

_noted: list[tuple[str, float]] = []
_entries: list[tuple[bpy.types.KeyMap, bpy.types.KeyMapItem]] = []


class OUTLINE_GLOW_OT_note_camera(Operator):
    """Draw the outlines of the coming render through this viewport's local camera"""

    bl_idname = "outline_glow.note_camera"
    bl_label = "Note Local Camera"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        space = context.space_data
        _noted.clear()
        if space.use_local_camera and space.camera:
            _noted.append((space.camera.name, time.monotonic()))
        return {"PASS_THROUGH"}


def take() -> Object | None:
    name, when = _noted.pop() if _noted else ("", 0.0)
    return bpy.data.objects.get(name) if time.monotonic() - when < VALID_SECONDS else None


def register() -> None:
    bpy.utils.register_class(OUTLINE_GLOW_OT_note_camera)
    if config := bpy.context.window_manager.keyconfigs.addon:
        keymap = config.keymaps.new(name="3D View Generic", space_type="VIEW_3D")
        name = OUTLINE_GLOW_OT_note_camera.bl_idname
        _entries.append((keymap, keymap.keymap_items.new(name, "F12", "PRESS", any=True)))


def unregister() -> None:
    while _entries:
        keymap, item = _entries.pop()
        keymap.keymap_items.remove(item)
    bpy.utils.unregister_class(OUTLINE_GLOW_OT_note_camera)
