"""Outlines and glows around Blender objects."""

from importlib import import_module
from importlib.util import find_spec

# Each has `register` and `unregister`. They are imported late, so that `effect` works without bpy.
MODULES: list[str] = [
    *(["clean_exit"] if find_spec(".clean_exit", __package__) else []),  # only for the bpy module
    # Saved data and interface
    "data.properties",
    "ui.operators",
    "ui.fades",
    "ui.in_turn",
    "ui.preset_menu",
    "ui.group_list",
    "ui.status",
    "ui.object_list",
    "ui.panels",
    "ui.style_panels",
    "ui.menus",
    "ui.translations",
    # Viewport
    "viewport.handler",
    "ui.playblast",
    # Final render
    "host.main_thread",
    "render.local_camera",
    "ui.render_operators",
    "ui.render_panel",
    "host.events",
]


def register() -> None:
    for name in MODULES:
        import_module(f".{name}", __package__).register()


def unregister() -> None:
    for name in reversed(MODULES):
        import_module(f".{name}", __package__).unregister()
