"""The one table of what the add-on does on each of Blender's events, and its timers.

A listener's module is not imported for it, since a module that nobody has used has nothing to
update. That keeps enabling the add-on quick. Only `STARTED_ON_DEMAND` is the exception.
"""

import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import messages
from .main_thread import NoAnswerError

PACKAGE = __package__.rpartition(".")[0]

_AFTER_UNDO = (
    "data.upkeep.after_undo",
    "render.lifecycle.on_file_replaced",
    "viewport.pictures.forget_all",
    "bake.edits.resume",
    "ui.render_panel.forget",
)
_AFTER_SAVE = (
    "render.lifecycle.on_save_post",
    "bake.saving.on_save_post",
    "ui.render_panel.forget",
)

# Listeners run in this order, with the arguments of Blender's handler.
HANDLERS = {
    "depsgraph_update_pre": ("bake.edits.before_update",),
    "depsgraph_update_post": (
        "bake.edits.after_update",
        "data.upkeep.after_update",
        "render.lifecycle.start_ticking",
        "scene.render_cache.forget_weights",
        "viewport.scenery.on_evaluated",
        "ui.object_list.forget_rows",
        "ui.render_panel.on_update",
    ),
    "frame_change_pre": (
        "bake.edits.before_frame_change",
        "render.lifecycle.before_frame_change",
    ),
    "frame_change_post": (
        "bake.edits.after_frame_change",
        "data.upkeep.after_frame_change",
        "viewport.scenery.on_evaluated",
        "render.lifecycle.on_frame_change",
    ),
    "render_init": (
        "data.upkeep.before_render",
        "scene.render_cache.clear",
        "render.lifecycle.on_render_init",
    ),
    "render_pre": ("render.lifecycle.on_render_pre",),
    "render_post": ("render.lifecycle.on_render_post",),
    "render_complete": (
        "bake.edits.after_render",
        "render.lifecycle.on_render_complete",
        "scene.render_cache.clear",
    ),
    "render_cancel": (
        "bake.edits.after_render",
        "render.lifecycle.on_render_end",
        "scene.render_cache.clear",
    ),
    "undo_pre": ("bake.edits.pause", "data.upkeep.before_undo"),
    "redo_pre": ("bake.edits.pause", "data.upkeep.before_undo"),
    "undo_post": _AFTER_UNDO,
    "redo_post": _AFTER_UNDO,
    "save_pre": (
        "data.upkeep.before_save",
        "render.lifecycle.on_save_pre",
        "bake.saving.on_save_pre",
    ),
    "save_post": _AFTER_SAVE,
    "save_post_fail": _AFTER_SAVE,
    "load_pre": (
        "bake.record.forget_watches",
        "render.lifecycle.on_load_pre",
        "scene.render_cache.clear",
        "viewport.pictures.reset",
    ),
    "load_post": (
        "data.upkeep.after_load",
        "bake.saving.on_load",
        "render.lifecycle.on_file_replaced",
        "ui.render_panel.forget",
    ),
}
# Not in a window. Cycles reports its progress while it holds a lock, and the Render window waits
# for that lock while it holds Python's. So with any handler here, Blender 5.2 can freeze for good.
if bpy.app.background:
    HANDLERS["render_stats"] = ("render.lifecycle.on_render_stats",)
# Events of our own, which have no arguments.
OWN_EVENTS = {
    "enable": ("data.upkeep.on_enable",),
    "groups_changed": (
        "viewport.scenery.on_groups_changed",
        "viewport.handler.redraw_viewports",
        "render.lifecycle.start_ticking",
    ),
    "before_measuring": ("bake.edits.before_measuring",),
    "after_measuring": ("bake.edits.after_measuring",),
    "viewport_empty": ("viewport.pictures.release",),
    "overlay_scene_rendering": ("render.lifecycle.on_overlay_scene",),
    "disable": (
        "render.lifecycle.shut_down",
        "bake.saving.on_disable",
        "scene.render_cache.clear",
        "viewport.pictures.shut_down",
        "ui.render_panel.forget",
        "data.upkeep.forget",
    ),
}
# On these events our listeners run after other people's handlers, to see what those have done to
# the scene. The ones named here run ahead of them, and only if there are any.
LAST = {
    "render_init": (),
    "frame_change_pre": ("bake.edits.before_frame_handlers",),
    "frame_change_post": ("render.lifecycle.before_other_handlers",),
    "save_pre": (),
}
# These are imported by their first event, in a file that has ever had a group.
STARTED_ON_DEMAND = ("render.lifecycle", "bake.saving")

_timers: set[Callable[[], float | None]] = set()


def fire(event: str, *arguments: object) -> None:
    _call(HANDLERS.get(event) or OWN_EVENTS[event], arguments)


def _call(listeners: tuple[str, ...], arguments: tuple[object, ...]) -> None:
    for listener in listeners:
        name, _, function = listener.rpartition(".")
        if f"{PACKAGE}.{name}" in sys.modules or (name in STARTED_ON_DEMAND and _is_in_use()):
            try:
                # This waits while another thread is still importing the module.
                getattr(import_module(f"{PACKAGE}.{name}"), function)(*arguments)
            except NoAnswerError as error:  # As on File > New, which waits for the render to end.
                messages.report_error("the render may lack outlines", error)
            except Exception:  # As with Blender's own handlers, the next one still runs.
                traceback.print_exc()


def groups_changed() -> None:
    """Call from the main thread when groups or styles may have changed."""
    fire("groups_changed")


def _is_in_use() -> bool:
    return any(scene.is_property_set("outline_glow", ghost=False) for scene in bpy.data.scenes)


def has_other_listeners(*events: str) -> bool:
    """Whether anyone else has a handler for these events, or else for any of a render's."""
    events = events or tuple(filter(_is_of_a_render, dir(bpy.app.handlers)))
    return any(
        getattr(handler, "__module__", None) != __name__
        for event in events
        for handler in getattr(bpy.app.handlers, event)
    )


def _is_of_a_render(event: str) -> bool:
    return event.startswith(("render_", "frame_change_"))


def _dispatcher(event: str) -> Any:
    handlers = getattr(bpy.app.handlers, event)

    def dispatch_last(*arguments: object) -> None:
        while dispatch_last in handlers:
            handlers.remove(dispatch_last)
        fire(event, *arguments)

    def dispatch(*arguments: object) -> None:
        _install()
        if event.startswith("depsgraph_") and getattr(arguments[0], "is_runtime_data", False):
            return  # A scene of our own.
        if event in LAST and has_other_listeners(event):
            _call(LAST[event], arguments)
            # Twice, since Blender skips the handler after one that removes itself.
            handlers.extend([dispatch_last] * 2)
        else:
            fire(event, *arguments)

    return persistent(dispatch)


_DISPATCHERS = {event: _dispatcher(event) for event in HANDLERS}


def _install() -> None:
    """Again on each event, since scripts like to empty a list before they add to it."""
    for event, dispatcher in _DISPATCHERS.items():
        if dispatcher not in (handlers := getattr(bpy.app.handlers, event)):
            handlers.insert(0, dispatcher)


def start_timer(
    function: Callable[[], float | None], seconds: float = 0, outlives_addon: bool = False
) -> None:
    """Start a timer that outlasts loading a file, unless it is running already."""
    if not bpy.app.timers.is_registered(function):
        _timers.update([] if outlives_addon else [function])
        bpy.app.timers.register(function, first_interval=seconds, persistent=True)


def after_this_render(work: Callable[[], None]) -> None:
    """Do the work once the render on the main thread ends, even with the add-on disabled."""
    lists = bpy.app.handlers.render_complete, bpy.app.handlers.render_cancel

    def once(*_args: object) -> None:
        for handlers in lists:
            handlers.remove(once)
        work()

    for handlers in lists:
        handlers.append(once)


def stop_timer(function: Callable[[], float | None]) -> None:
    if bpy.app.timers.is_registered(function):
        bpy.app.timers.unregister(function)


def register() -> None:
    _install()
    fire("enable")


def unregister() -> None:
    fire("disable")
    for event, dispatcher in _DISPATCHERS.items():
        # A script may have emptied the list.
        if dispatcher in (handlers := getattr(bpy.app.handlers, event)):
            handlers.remove(dispatcher)
    while _timers:
        stop_timer(_timers.pop())
