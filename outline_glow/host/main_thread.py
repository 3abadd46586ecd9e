"""Lets a render that was started from the window change Blender's data safely.

Its handlers run on the job's thread, where writing data is unsafe. So the handler leaves the work
here and sleeps until a timer on the main thread has done it.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import bpy

from ..effect.limits import OutlineError
from . import compat
from .devices import has_context

# The main thread never comes if it is itself waiting for the job to end, as it does on quitting.
PATIENCE_SECONDS = 60
TICK_SECONDS = 0.05

Result = TypeVar("Result")


class NoAnswerError(OutlineError):
    def __init__(self) -> None:
        super().__init__("Blender's window did not respond")


@dataclass(eq=False)
class _Request:
    work: Callable[[], Any]
    result: Any = None
    error: Exception | None = None
    is_done: bool = False
    is_released: bool = False

    def carry_out(self) -> None:
        try:
            self.result = self.work()
        except Exception as error:  # The thread that asked raises it.
            self.error = error
        self.is_done = True


@dataclass
class _Queue:
    # Whichever thread takes a request out of this list decides what becomes of it.
    waiting: list[_Request] = field(default_factory=list)
    taken: list[_Request] = field(default_factory=list)
    is_open: bool = True


_queue = _Queue()
_locked_out: list[Callable[[], object]] = []


def is_render_job_running() -> bool:
    return bpy.app.is_job_running("RENDER")


def run(work: Callable[[], Result], patience: float = PATIENCE_SECONDS) -> Result:
    """Call from a render handler. Returns what the work returns, and raises what it raises."""
    is_within_work = not all(request.is_done for request in _queue.taken)
    if is_within_work or not is_render_job_running():
        return work()
    _queue.waiting.append(request := _Request(work))
    deadline = time.monotonic() + patience
    while not request.is_released:
        if not _queue.is_open or time.monotonic() > deadline:
            if request.is_done:
                break
            with suppress(ValueError):  # The main thread is at it.
                _queue.waiting.remove(request)
                break
        time.sleep(0.002)
    if not request.is_done or request.error:
        raise request.error or NoAnswerError()
    return request.result


def run_unless_blocked(work: Callable[[], Result], patience: float = PATIENCE_SECONDS) -> Result:
    """EEVEE calls frame handlers within its GPU context, while the window waits to draw."""
    return work() if is_render_job_running() and has_context() else run(work, patience)


def serve() -> None:
    """Call often from a timer."""
    _queue.is_open = True
    # Released one call later, so the window digests the changes before the job reads them.
    while _queue.taken:
        _queue.taken.pop().is_released = True
    with suppress(IndexError):
        _queue.taken.append(_queue.waiting.pop())
        with_write_access(_queue.taken[-1].carry_out)


def refuse() -> None:
    """Call when the main thread will not come for some time."""
    _queue.is_open = False


def with_write_access(work: Callable[[], object]) -> None:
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
