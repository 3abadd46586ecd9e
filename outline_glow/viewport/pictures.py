"""Runs the passes when something changed, and shows each viewport its latest picture."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import bpy

from ..effect.gl.device import Canvas, GlslDevice
from ..effect.shot import Shot
from ..host import events, messages
from ..host.gpu_backend import BlenderBackend
from ..host.windows import viewports
from . import scenery, views
from .present import Presenter

# Each sample draws the geometry again: (samples a pixel, up to this many triangles).
SAMPLE_BUDGETS = ((16, 250_000), (8, 1_000_000))
FEWEST_SAMPLES = 4


@dataclass(frozen=True)
class Picture:
    viewpoint: tuple[Any, ...]
    shot: Shot | None = None
    canvas: Canvas | None = None


_pictures: dict[tuple[int, str], Picture] = {}  # by region and stereo eye
_reported: set[str] = set()


@cache
def device() -> GlslDevice:
    return GlslDevice(BlenderBackend())


@cache
def presenter() -> Presenter:
    return Presenter()


def release() -> None:
    """Free what was kept for the context's viewport."""
    context = bpy.context
    if _pictures and _pictures.pop(picture_key(context), None):
        scenery.release(context)
        device().resources.free_unused()


def draw(context: bpy.types.Context) -> None:
    try:
        canvas = current_picture(context).canvas
        if canvas:
            size = (context.region.width, context.region.height)
            presenter().draw(canvas.texture, canvas.rect, size)
    except Exception as error:
        # A message's numbers can change with every move of the view.
        wording = re.sub(r"\d+", "", repr(error))
        if wording not in _reported:
            _reported.add(wording)
            messages.report_error("the viewport cannot show the outlines", error)
            events.start_timer(messages.announce)


def picture_key(context: bpy.types.Context) -> tuple[int, str]:
    return hash(context.region), context.space_data.stereo_3d_eye


def current_picture(context: bpy.types.Context) -> Picture:
    shown, viewpoint, key = scenery.current(context), views.viewpoint(context), picture_key(context)
    old = _pictures.get(key)
    if old is None:
        forget_closed_regions()
    elif old.viewpoint == viewpoint and old.shot and shown.is_shown_by(old.shot):
        return old
    _pictures[key] = Picture(viewpoint)
    if shown.styles and (view := views.region_view(context)):
        shot = shown.shot(context, view)
        triangles = sum(part.triangle_count for part in shot.parts)
        samples = next((n for n, most in SAMPLE_BUDGETS if triangles <= most), FEWEST_SAMPLES)
        canvas = device().draw(shot, view.rect, samples, reuse=old.canvas if old else None)
        _pictures[key] = Picture(viewpoint, shot, canvas)
    return _pictures[key]


def forget_closed_regions() -> None:
    regions = {hash(region) for _, area in viewports() for region in area.regions}
    for key in [key for key in _pictures if key[0] not in regions]:
        del _pictures[key]


def forget_all(*_: Any) -> None:
    _pictures.clear()
    scenery.release_all()


def reset(*_: Any) -> None:
    forget_all()
    _reported.clear()


def shut_down() -> None:
    reset()
    device.cache_clear()
    presenter.cache_clear()
