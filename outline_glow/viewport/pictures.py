"""Runs the passes when something changed, and shows each viewport its latest picture.

Between changes, only the pictures and the meshes take up video memory.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import bpy

from ..effect.gl.device import GlslDevice, Screen
from ..effect.samples import DRAFT_SAMPLES, SAMPLE_OFFSETS
from ..effect.shot import Shot
from ..host import events, messages
from ..host.windows import viewports
from ..scene.color.paint import ViewportPaint
from . import scenery, views
from .compiling import PacedBackend, StillCompiling
from .handler import redraw_viewports
from .present import Presenter

# What changes is drawn as a draft, and drawn again in full once it has rested this long.
REST_SECONDS = 0.15
# Bytes of textures. With what a driver adds, that stays under 200 MB.
VIDEO_MEMORY = 188e6
# Each sample draws the geometry again, so beyond this many triangles half of them must do.
MAX_FULLY_SAMPLED_TRIANGLES = 1_000_000


@dataclass(frozen=True)
class ViewportPicture:
    viewpoint: tuple[Any, ...]
    screen: Screen
    shot: Shot | None = None
    paint: ViewportPaint | None = None
    is_draft: bool = False


_pictures: dict[tuple[int, str], ViewportPicture] = {}  # by region and stereo eye
_reported: set[str] = set()
_is_at_rest = True


@cache
def backend() -> PacedBackend:
    return PacedBackend()


@cache
def device() -> GlslDevice:
    return GlslDevice(backend(), VIDEO_MEMORY)


@cache
def presenter() -> Presenter:
    return Presenter()


def release() -> None:
    """Free what was kept for the context's viewport."""
    context = bpy.context
    if _pictures and _pictures.pop(picture_key(context), None):
        scenery.release(context)
        device().resources.release_scratch()


def draw(context: bpy.types.Context) -> None:
    try:
        with backend().redraw():
            backend().pace("reading the scene")
            picture = current_picture(context)
            if picture.screen.rect and picture.paint:
                backend().pace("presenting")
                size = (context.region.width, context.region.height)
                presenter().draw(picture.screen.texture, picture.screen.rect, size, picture.paint)
        if _is_at_rest:
            device().resources.release_scratch()
    except StillCompiling:
        events.start_timer(redraw_viewports)
    except Exception as error:
        # A message's numbers can change with every move of the view.
        wording = re.sub(r"\d+", "", repr(error))
        if wording not in _reported:
            _reported.add(wording)
            messages.report_error("the viewport cannot show the outlines", error)
            events.start_timer(messages.announce)


def picture_key(context: bpy.types.Context) -> tuple[int, str]:
    return hash(context.region), context.space_data.stereo_3d_eye


def resting_shot(context: bpy.types.Context) -> Shot | None:
    """What the context's viewport shows, once that has stopped changing."""
    picture = _pictures.get(picture_key(context))
    return picture.shot if picture and not picture.is_draft else None


def current_picture(context: bpy.types.Context) -> ViewportPicture:
    shown, viewpoint, key = scenery.current(context), views.viewpoint(context), picture_key(context)
    old = _pictures.get(key)
    if old is None:
        forget_closed_regions()
        old = ViewportPicture((), Screen())
    is_same = old.viewpoint == viewpoint and old.shot is not None and shown.is_shown_by(old.shot)
    if is_same and not (old.is_draft and _is_at_rest):
        return old
    _pictures[key] = ViewportPicture(viewpoint, Screen())
    if is_same:
        shown.make_exact(context)
    if shown.styles and (view := views.region_view(context)):
        shot, placements = shown.shot(context, view)
        samples = full_samples(shot) if is_same else DRAFT_SAMPLES
        backend().pace("working out colours")
        device().draw(placements, view.rect, old.screen, samples)
        _pictures[key] = ViewportPicture(
            viewpoint, old.screen, shot, shown.paint, is_draft=not is_same
        )
        if not is_same:
            postpone_rest()
    return _pictures[key]


def full_samples(shot: Shot) -> int:
    is_heavy = sum(part.triangle_count for part in shot.parts) > MAX_FULLY_SAMPLED_TRIANGLES
    return len(SAMPLE_OFFSETS) // (2 if is_heavy else 1)


def postpone_rest() -> None:
    global _is_at_rest
    _is_at_rest = False
    events.stop_timer(come_to_rest)
    events.start_timer(come_to_rest, REST_SECONDS)


def come_to_rest() -> None:
    global _is_at_rest
    _is_at_rest = True
    redraw_viewports()
    if not any(viewports()):  # The last was closed while it moved, so no redraw will come.
        forget_all()


def forget_closed_regions() -> None:
    regions = {hash(region) for _, area in viewports() for region in area.regions}
    for key in [key for key in _pictures if key[0] not in regions]:
        del _pictures[key]


def forget_all(*_: Any) -> None:
    _pictures.clear()
    scenery.release_all()
    if device.cache_info().currsize:
        device().resources.release_scratch()


def reset(*_: Any) -> None:
    forget_all()
    _reported.clear()


def shut_down() -> None:
    reset()
    device.cache_clear()
    presenter.cache_clear()
