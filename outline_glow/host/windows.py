"""What is open on the user's screen."""

from collections.abc import Iterator

import bpy
from bpy.types import Area, Window


def viewports() -> Iterator[tuple[Window, Area]]:
    """Each 3D view, with its window."""
    for window in bpy.context.window_manager.windows:
        yield from ((window, area) for area in window.screen.areas if area.type == "VIEW_3D")
