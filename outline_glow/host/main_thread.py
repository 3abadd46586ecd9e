"""Lets a render that was started from the window change Blender's data safely.

Its handlers run on the job's thread, where writing data is unsafe. So the handler leaves the work
here and sleeps until a timer on the main thread has done it.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

import bpy

from ..effect.limits import OutlineError
from . import compat

# The main thread never comes if it is itself waiting for the job to end, as it does on quitting.
PATIENCE_SECONDS = 60
TICK_SECONDS = 0.05


@dataclass
class _Request:
    work: Callable[[], None]
    is_taken: bool = False
    is_released: bool = False


_requests: list[_Request] = []
_locked_out: list[Callable[[], None]] = []


def is_render_job_running() -> bool:
    return bpy.app.is_job_running("RENDER")


def run(work: Callable[[], None]) -> None:
    """Call from a render handler. Returns when the work is done."""
    if not is_render_job_running():
        work()
        return
    request = _Request(work)
    _requests.append(request)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not request.is_released and (request.is_taken or time.monotonic() < deadline):
        time.sleep(0.002)
    _requests.remove(request)
    if not request.is_taken:
        raise OutlineError("Blender's window did not respond")


def serve() -> None:
    """Call often from a timer."""
    for request in _requests.copy():
        # Released one call later, so the window digests the changes before the job reads them.
        request.is_released = request.is_taken
        if not request.is_taken:
            request.is_taken = True
            with_write_access(request.work)


def release_all() -> None:
    for request in _requests.copy():
        request.is_released = True


def with_write_access(work: Callable[[], None]) -> None:
    """Call from a timer or handler on the main thread, while no render engine runs."""
    _locked_out.append(work)
    # Blender lifts its write lock for as long as a property's getter runs.
    if not getattr(bpy.context.window_manager, "outline_glow_unlock", False) and _locked_out:
        _do_locked_out(None)


def _do_locked_out(_manager: object) -> bool:
    while _locked_out:
        _locked_out.pop()()
    return True


def register() -> None:
    if compat.WRITE_LOCK_CAN_STICK:
        unlock = bpy.props.BoolProperty(get=_do_locked_out, options={"HIDDEN"})
        bpy.types.WindowManager.outline_glow_unlock = unlock


def unregister() -> None:
    if compat.WRITE_LOCK_CAN_STICK:
        del bpy.types.WindowManager.outline_glow_unlock
