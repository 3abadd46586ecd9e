"""Every difference between the supported Blender versions, 4.2 to 5.3."""

from typing import Any

import bpy

VERSION = tuple(bpy.app.version[:2])

EEVEE = "BLENDER_EEVEE" if VERSION >= (5, 0) else "BLENDER_EEVEE_NEXT"


def set_file_format(settings: Any, file_format: str) -> None:
    """From 5.0 a format can be chosen only within its media type."""
    if VERSION >= (5, 0):
        media_types = {"FFMPEG": "VIDEO", "OPEN_EXR_MULTILAYER": "MULTI_LAYER_IMAGE"}
        settings.media_type = media_types.get(file_format, "IMAGE")
    settings.file_format = file_format
