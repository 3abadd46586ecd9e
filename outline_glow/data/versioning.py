"""The format version of the saved data, and the one place for migrations."""

from collections.abc import Callable

import bpy
from bpy.types import Scene

FORMAT = 1

NEWER_MESSAGE = "These outlines were saved by a newer Outline Glow. Update the add-on to use them"

# MIGRATIONS[n] turns a scene of format n into one of format n + 1.
MIGRATIONS: dict[int, Callable[[Scene], None]] = {}


def saved_format(scene: Scene) -> int:
    """0 for a scene that never had a group."""
    # Merely reading a pointer property would create it in the file.
    if not scene.is_property_set("outline_glow", ghost=False):
        return 0
    return scene.outline_glow.format_version


def is_newer(scene: Scene) -> bool:
    """Such a scene is neither drawn nor written to."""
    return saved_format(scene) > FORMAT


def migrate_scenes() -> None:
    for scene in bpy.data.scenes:
        while 0 < (version := saved_format(scene)) < FORMAT:
            MIGRATIONS[version](scene)
            scene.outline_glow.format_version = version + 1
