"""The effect itself, from triangles to a premultiplied overlay. Nothing here imports bpy."""

from .flat import outline_mask
from .limits import OutlineError
from .style import Style

__all__ = ["OutlineError", "Style", "outline_mask"]
