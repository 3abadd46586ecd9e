"""Turns Blender's render events into calls on a session.

Between renders the file holds nothing of ours, so saving, undo and the user's compositor need no
care. The exception is in `kept_result`.
"""

from collections.abc import Callable
from contextlib import suppress

import bpy
from bpy.types import Depsgraph, Scene

from ..data.groups import has_groups
from ..data.tags import Role, role_of
from ..host import events, main_thread, messages
from ..host.main_thread import TICK_SECONDS, with_write_access
from ..scene.camera import frame_format
from . import handler_edits, kept_result, session, strips
from .compositor import exact_output, splice
from .compositor.trees import COMPOSITOR
from .session import Session
from .wired_scene import WiredScene

COMPOSITING = "Compositing"  # in Blender's status line
LAST_PATIENCE_SECONDS = 10  # Quitting in the middle of a render waits for as long.

# A handler of one render can start another, so the running ones are a stack.
_running: list[Session] = []
_prepared: list[tuple[Session, Callable[[], None]]] = []  # see `adopt`
_ended: list[Session] = []  # Blender uses a job's scenes after the last handler has run.


def is_rendering() -> bool:
    return main_thread.is_render_job_running() or any(each.has_begun for each in _running)


def stop() -> None:
    """End all sessions, and take everything of ours out of the file."""
    for each in _take_all():
        with_write_access(each.remove)
    with_write_access(session.remove_everything)


def adopt(prepared: Session, on_first_frame: Callable[[], None]) -> None:
    """Have the next render use a session that is already wired. Call `stop` after it."""
    _prepared.append((prepared, on_first_frame))


def _take_all() -> list[Session]:
    taken = [*reversed(_running), *(each for each, _ in _prepared), *_ended]
    for sessions in (_running, _prepared, _ended):
        sessions.clear()
    return list(dict.fromkeys(taken))


def _is_needed() -> bool:
    """Whether the next render has outlines, or must first undo what the last one has left."""
    return bool(_ended) or any(map(has_groups, bpy.data.scenes)) or exact_output.has_exact_picture()


def _innermost() -> WiredScene | None:
    return _running[-1].in_frame[-1] if _running and _running[-1].in_frame else None


def _on_main_thread(work: Callable[[], None]) -> None:
    try:
        main_thread.run(work)
    except Exception as error:  # Whatever it is, the user keeps the render.
        messages.report_error("this render has no outline", error)


def _start(scene: Scene) -> None:
    if not any(each.has_begun for each in _running):
        stop()
        messages.clear()
    elif again := next((each for each in _ended if each.scene == scene), None):
        _ended.remove(again)
        _running.append(again)
        for wired in again.wired.values():
            wired.format = frame_format(wired.scene)
        return
    _running.append(started := Session(scene))
    try:
        started.wire()
    except Exception:
        started.abandon()
        raise
    finally:
        _sync_view_layers()


def _sync_view_layers() -> None:
    """Removing any data-block leaves them stale. From 5.2 that crashes a render as it starts, if
    the first of them is switched off. Asking for the active object brings one up to date."""
    for scene in bpy.data.scenes:
        for layer in scene.view_layers:
            _ = layer.objects.active


def _is_sequencer_preview() -> bool:
    area, region = bpy.context.area, bpy.context.region
    return bool(area and region) and (area.type, region.type) == ("SEQUENCE_EDITOR", "PREVIEW")


def on_render_init(scene: Scene, *_args: object) -> None:
    current = _running[-1] if _running else None
    if _prepared and _prepared[0][0].scene == scene:
        _running.append(_prepared[0][0])
    elif current and current.in_frame and (wired := current.wired.get(scene.session_uid)):
        _on_main_thread(lambda: current.begin_strip(wired))
    elif role_of(scene) == Role.TEMPORARY or not _is_needed():
        return
    # The preview renders strips while it draws, when no data may change.
    elif main_thread.is_render_job_running() or not _is_sequencer_preview():
        _on_main_thread(lambda: _start(scene))


def on_render_pre(scene: Scene, *_args: object) -> None:
    if not _running:
        return
    current = _running[-1]
    if _prepared and not current.has_begun:
        _on_main_thread(_prepared[0][1])
    current.has_begun = True
    if not current.in_frame and len(current.wired) > (scene.session_uid in current.wired):
        current.strips_to_come = strips.in_render_order(scene)
    current.in_frame.append(wired := current.wired.get(scene.session_uid))
    if wired:
        wired.begin_frame()


def before_frame_change(scene: Scene, *_args: object) -> None:
    if wired := _innermost():
        wired.restore_cameras(scene)


def before_other_handlers(_scene: Scene, depsgraph: Depsgraph) -> None:
    if (wired := _innermost()) and depsgraph.mode == "RENDER":
        wired.updates = handler_edits.prepare(depsgraph)


def on_frame_change(_scene: Scene, depsgraph: Depsgraph) -> None:
    if (wired := _innermost()) and depsgraph.mode == "RENDER":
        handler_edits.evaluate(depsgraph, wired.updates)
        wired.record(depsgraph)


def on_overlay_scene() -> None:
    if wired := _innermost():
        wired.draw_in_overlay_scene()


def on_render_stats(status: str | None, *_args: object) -> None:
    names = {COMPOSITING, bpy.app.translations.pgettext_rpt(COMPOSITING)}
    if (wired := _innermost()) and not names.isdisjoint((status or "").split(" | ")):
        wired.draw_the_rest()


def on_render_post(_scene: Scene, *_args: object) -> None:
    if _running and _running[-1].in_frame and (wired := _running[-1].in_frame.pop()):
        wired.end_frame()


def on_render_complete(scene: Scene, *_args: object) -> None:
    if _running and (wired := _running[-1].wired.get(scene.session_uid)):
        wired.report_skipped_masks()
    on_render_end(scene)


def on_render_end(scene: Scene, *_args: object) -> None:
    if not _running:
        return
    if _running[-1].scene != scene:
        if _running[-1].in_frame and scene.session_uid in _running[-1].wired:
            _on_main_thread(lambda: strips.give_camera_back(scene))
        return
    _ended.append(ended := _running.pop())
    # Blender 5 crashes if any data-block is removed between the frames of an animation.
    if not (_running or _prepared or ended.is_job):
        stop()
    elif ended.is_job and not _running and COMPOSITOR != "EMBEDDED":
        _take_out_lent_compositor(ended)


def _take_out_lent_compositor(ended: Session) -> None:
    """While the job still counts as rendering.

    After that, Blender 5.2 may queue a job of its own to composite the Render window again, which
    crashes if the scene has no compositor by the time it starts.
    """
    wired = ended.wired.get(ended.scene.session_uid)
    if wired and not wired.runs_nodes:
        with suppress(main_thread.NoAnswerError):  # The window is waiting for this job to end.
            main_thread.run(lambda: splice.disconnect(ended.scene), LAST_PATIENCE_SECONDS)


def start_ticking(*_args: object) -> None:
    if not bpy.app.timers.is_registered(tick) and _is_needed():
        events.start_timer(tick)


def tick() -> float | None:
    """The timer that does a render job's work on the main thread, and clears up after it."""
    main_thread.serve()
    if main_thread.is_render_job_running():
        return 0.0 if _running else TICK_SECONDS
    try:
        messages.announce()
        if not _prepared and (_running or (_ended and not _is_kept())):
            stop()
    except Exception as error:  # Blender would stop the timer, and every later render would wait.
        messages.report_once(f"{error!r}")
    return TICK_SECONDS if _is_needed() else None


def _is_kept() -> bool:
    return len(_ended) == 1 and kept_result.keep(_ended[0])


def on_save_pre(*_args: object) -> None:
    # During a render, our data-blocks are left out of the file, and our nodes do nothing alone.
    if not is_rendering():
        with_write_access(splice.disconnect_all)
        with_write_access(exact_output.release)


def on_save_post(*_args: object) -> None:
    if is_rendering():
        return
    with_write_access(exact_output.resume)
    if _ended and _ended[0].kept_links:
        with_write_access(_ended[0].reconnect)
    else:
        stop()


def on_load_pre(*_args: object) -> None:
    main_thread.refuse()  # Blender is about to wait for the job, which must not wait for us.


def on_file_replaced(*_args: object) -> None:
    for each in _take_all():
        each.close_files()
    stop()
    with_write_access(exact_output.resume)
    start_ticking()


def shut_down() -> None:
    main_thread.refuse()
    if not is_rendering():
        _leave()
        return
    sessions = _take_all()
    for each in sessions:
        each.abandon()
    if sessions and sessions[-1].wired:
        frame = sessions[-1].scene.frame_current
        messages.report(
            f"the add-on was disabled or updated, so frames from {frame} on have no outline"
        )
    if main_thread.is_render_job_running():
        events.start_timer(_clear_up, outlives_addon=True)
    else:
        events.after_this_render(_leave)


def _clear_up() -> float | None:
    messages.announce()
    if main_thread.is_render_job_running():
        return TICK_SECONDS  # The render goes on, and still needs its scenes.
    _leave()
    return None


def _leave() -> None:
    stop()
    with_write_access(exact_output.release)
