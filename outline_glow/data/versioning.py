"""The version of the saved format, and the steps that bring older scenes up to it."""

from collections.abc import Callable

import bpy
from bpy.types import Scene

from . import color_link
from .curves import all_curves, curves_of

FORMAT = 2

NEWER_MESSAGE = "These outlines were saved by a newer Outline Glow. Update the add-on to use them"

# A file stores only the values that were set. So a default that changes is listed here.
FORMAT_1_DEFAULTS = {
    "color": (1.0, 0.35, 0.02, 1.0),
    "glow_color": (1.0, 0.35, 0.02, 0.5),
    "fill_color": (1.0, 0.35, 0.02, 0.0),
    "hidden_color": (0.45, 0.16, 0.01, 1.0),
}


def _keep_format_1_defaults(scene: Scene) -> None:
    for style in scene.outline_glow.styles:
        for name, value in FORMAT_1_DEFAULTS.items():
            if not style.is_property_set(name):
                setattr(style, name, value)


def _link_alike_colors(scene: Scene) -> None:
    """In format 1 an edit of the line's colour took along those like it, but keyframes did not."""
    curves = all_curves(scene)
    for style in scene.outline_glow.styles:
        for name in color_link.FOLLOWERS:
            if curves_of(style, curves, "color") or curves_of(style, curves, name):
                setattr(style, f"link_{name}", False)
            else:
                color_link.link_if_alike(style, name)


def _convert_later_sizes(scene: Scene) -> None:
    from .units import convert_unset  # It reads groups, which need this module.

    for style in scene.outline_glow.styles:
        convert_unset(style)


# The steps of MIGRATIONS[n], in order, turn a scene of format n into one of format n + 1.
MIGRATIONS: dict[int, tuple[Callable[[Scene], None], ...]] = {
    1: (_keep_format_1_defaults, _link_alike_colors, _convert_later_sizes),
}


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
    """Bring all scenes up to date. A linked one is not saved, so it migrates at each load."""
    for scene in bpy.data.scenes:
        while 0 < (version := saved_format(scene)) < FORMAT:
            for step in MIGRATIONS[version]:
                step(scene)
            scene.outline_glow.format_version = version + 1
