"""The draw handler: runs the passes when something changed, and shows the latest picture."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import bpy
from bpy.app.handlers import persistent

from ..effect.shot import Shot
from ..render import problems
from ..scene import changes
from ..scene.groups import saved_groups
from . import scenery, views
from .present import Presenter

if TYPE_CHECKING:
    from ..effect.gl.device import Canvas, GlslDevice

# Each sample draws the geometry again: (samples a pixel, up to this many triangles).
SAMPLE_BUDGETS = ((16, 250_000), (8, 1_000_000))
FEWEST_SAMPLES = 4
# These replace the data that the caches point at.
RESETS = ("load_pre", "undo_post", "redo_post")


@dataclass(frozen=True)
class Picture:
    viewpoint: tuple[Any, ...]
    shot: Shot | None = None
    canvas: "Canvas | None" = None


_pictures: dict[tuple[int, str], Picture] = {}  # by region and stereo eye
_reported: set[type[Exception]] = set()
_handles: list[Any] = []


@cache
def device() -> "GlslDevice":
    # Imported on first use, to keep enabling the add-on quick.
    from ..blender_gpu import BlenderBackend
    from ..effect.gl import GlslDevice

    return GlslDevice(BlenderBackend())


@cache
def presenter() -> Presenter:
    return Presenter()


def draw() -> None:
    context = bpy.context
    if not (saved_groups(context.view_layer) and context.scene.outline_glow.show_in_viewport):
        if _pictures and _pictures.pop(picture_key(context), None):
            scenery.release(context)
            device().resources.free_unused()
        return
    try:
        canvas = current_picture(context).canvas
        if canvas:
            size = (context.region.width, context.region.height)
            presenter().draw(canvas.texture, canvas.rect, size)
    except Exception as error:
        if type(error) not in _reported:
            _reported.add(type(error))
            problems.report_error("the viewport cannot show the outlines", error)
            bpy.app.timers.register(problems.announce)


def picture_key(context: bpy.types.Context) -> tuple[int, str]:
    return hash(context.region), context.space_data.stereo_3d_eye


def current_picture(context: bpy.types.Context) -> Picture:
    shown, viewpoint, key = scenery.current(context), views.viewpoint(context), picture_key(context)
    old = _pictures.get(key)
    if old is None:
        forget_closed_regions(context)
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


def forget_closed_regions(context: bpy.types.Context) -> None:
    areas = [area for window in context.window_manager.windows for area in window.screen.areas]
    regions = {hash(region) for area in areas if area.type == "VIEW_3D" for region in area.regions}
    for key in [key for key in _pictures if key[0] not in regions]:
        del _pictures[key]


@persistent
def forget_all(*_: Any) -> None:
    _pictures.clear()
    scenery.release_all()


@persistent
def forget_errors(*_: Any) -> None:
    _reported.clear()


def draw_switch(panel: bpy.types.Panel, context: bpy.types.Context) -> None:
    if saved_groups(context.view_layer):
        panel.layout.prop(context.scene.outline_glow, "show_in_viewport")


def redraw_viewports() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def register() -> None:
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", "POST_VIEW"))
    for name in RESETS:
        getattr(bpy.app.handlers, name).append(forget_all)
    bpy.app.handlers.load_pre.append(forget_errors)
    bpy.types.VIEW3D_PT_overlay.append(draw_switch)
    changes.subscribe(redraw_viewports)


def unregister() -> None:
    changes.unsubscribe(redraw_viewports)
    bpy.types.VIEW3D_PT_overlay.remove(draw_switch)
    bpy.app.handlers.load_pre.remove(forget_errors)
    for name in RESETS:
        getattr(bpy.app.handlers, name).remove(forget_all)
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    forget_all()
    forget_errors()
    device.cache_clear()
    presenter.cache_clear()
