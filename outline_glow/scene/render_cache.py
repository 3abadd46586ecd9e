"""What is kept from frame to frame of one render, and no longer."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

EDGES = ("render_init", "render_complete", "render_cancel", "load_pre")

images: dict[Any, Any] = {}  # see `Stencils`


@persistent
def clear(*_: Any) -> None:
    images.clear()


def register() -> None:
    for name in EDGES:
        getattr(bpy.app.handlers, name).append(clear)


def unregister() -> None:
    for name in EDGES:
        getattr(bpy.app.handlers, name).remove(clear)
    clear()
