"""The effect itself, from triangles to a premultiplied overlay. Nothing here imports bpy."""

from typing import Any

from .limits import OutlineError
from .style import Style

__all__ = ["OutlineError", "Style", "outline_mask"]


def __getattr__(name: str) -> Any:
    # Loading the numpy device on demand keeps it out of the time that enabling the add-on takes.
    if name != "outline_mask":
        raise AttributeError(name)
    from .flat import outline_mask

    return outline_mask
