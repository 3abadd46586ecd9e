"""Finds out whether a group's occlusion leaves nothing of it in a viewport."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import bpy

from ..effect.frame import draw_frame
from ..effect.shot import Shot
from ..host import events
from . import pictures
from .compiling import StillCompiling
from .handler import redraw_viewports

SHRINK = 4
FAINTEST = 0.002

_answers: WeakKeyDictionary[Shot, dict[int, bool]] = WeakKeyDictionary()


def is_hidden(context: bpy.types.Context, key: int) -> bool | None:
    """None until the viewport is at rest and has the shaders. Call from a draw handler."""
    if (shot := pictures.resting_shot(context)) is None:
        return None
    answers = _answers.setdefault(shot, {})
    if key not in answers:
        answers[key] = False  # After a fault it is not tried again.
        if (style := shot.styles.get(key)) and style.occlusion != "XRAY":
            try:
                with pictures.backend().redraw():
                    is_shown = _shows(shot, key, style.occlusion)
                    answers[key] = not is_shown and _shows(shot, key, "XRAY")
            except StillCompiling:
                del answers[key]
                events.start_timer(redraw_viewports)
            pictures.device().resources.release_scratch()
    return answers.get(key)


def _shows(shot: Shot, key: int, occlusion: str) -> bool:
    width, height = (max(side // SHRINK, 1) for side in shot.view.size)
    left, bottom, across, up = (length / SHRINK for length in shot.view.frame)
    view = replace(
        shot.view,
        size=(width, height),
        pixel_scale=shot.view.pixel_scale / SHRINK,
        camera_frame=(left, bottom, across, up),
    )
    style = replace(shot.styles[key], occlusion=occlusion, opacity=1)  # type: ignore[arg-type]
    tiles = draw_frame(
        [replace(shot, view=view, styles={key: style})], pictures.device(), view.rect
    )
    return any(tile.overlay.max() > FAINTEST for tile in tiles)
