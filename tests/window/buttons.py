"""Finds the sidebar's buttons by pointing at them, so that tests outlast a change of layout."""

import re

import bpy

from . import screen

# Pixels from the sidebar's left edge.
BOX, HEADER_BOX, FIELD, RIGHT = 27, 48, 165, 208
STEP = 14  # less than a row


def _under_pointer():
    """The property's path or the operator's call, as Blender would copy it."""
    manager = bpy.context.window_manager
    where = {"window": screen.window(), "area": screen.area(), "region": screen.region("UI")}
    with bpy.context.temp_override(**where):
        if bpy.context.property:
            return bpy.context.property[1]
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return manager.clipboard
        # Blender 5 has no path for what a view layer stores.
        return "unnamed" if bpy.ops.ui.reset_default_button.poll() else ""


def point_at(name, column, below=None):
    """Move down this column to the first button that matches. It must show without scrolling."""
    sidebar = screen.region("UI")
    x, passed = sidebar.x + column, []
    for y in range(below or sidebar.y + sidebar.height - 30, sidebar.y, -STEP):
        screen.window().cursor_warp(x, y)
        yield from screen.wait(2)
        passed.append(_under_pointer())
        if re.search(name, passed[-1]):
            yield from screen.move(x, y - 3)
            return x, y - 3
    raise AssertionError(f"no button for {name} shows, only {set(passed)}")


def click(name, column, below=None):
    yield from screen.click(*(yield from point_at(name, column, below)))
