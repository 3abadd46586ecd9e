"""Hands Blender's events to `lifecycle`, which is not even imported until a scene has groups."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..data.groups import has_groups
from ..host.main_thread import TICK_SECONDS

_lifecycle: Any = None


def _wake() -> Any:
    global _lifecycle
    if _lifecycle is None and any(map(has_groups, bpy.data.scenes)):
        _lifecycle = import_module(".lifecycle", __package__)
    return _lifecycle


def _forward(name: str, wakes: bool = False) -> Callable[..., None]:
    @persistent
    def handler(*arguments: object) -> None:
        if lifecycle := _wake() if wakes else _lifecycle:
            getattr(lifecycle, name)(*arguments)

    return handler


_HANDLERS = {
    "render_init": _forward("on_render_init", wakes=True),
    "render_pre": _forward("on_render_pre"),
    "frame_change_post": _forward("on_frame_change"),
    "render_stats": _forward("on_render_stats"),
    "render_post": _forward("on_render_post"),
    "render_complete": _forward("on_render_end"),
    "render_cancel": _forward("on_render_end"),
    "save_pre": _forward("on_save_pre", wakes=True),
    "save_post": _forward("on_save_post"),
    "save_post_fail": _forward("on_save_post"),
    "load_post": _forward("on_file_replaced", wakes=True),
    "undo_post": _forward("on_file_replaced"),
    "redo_post": _forward("on_file_replaced"),
}


def _tick() -> float:
    return _lifecycle.tick() if _lifecycle else TICK_SECONDS


def register() -> None:
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).append(handler)
    bpy.app.timers.register(_tick, persistent=True)


def unregister() -> None:
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).remove(handler)
    bpy.app.timers.unregister(_tick)
    if lifecycle := _wake():
        lifecycle.shut_down()
