"""Tells the user what went wrong in a render or a viewport, on stderr and in the interface."""

import sys
import traceback

import bpy

from ..effect.limits import OutlineError

MOST_SHOWN = 5

# What the panel shows: the first few different messages of the latest render.
latest: list[str] = []
_unannounced: list[str] = []
_said: set[str] = set()


def report(message: str) -> None:
    print(f"Outline Glow: {message}", file=sys.stderr, flush=True)
    if message not in latest and len(latest) < MOST_SHOWN:
        latest.append(message)
        _unannounced.append(message)


def report_once(message: str) -> None:
    if message not in _said:
        _said.add(message)
        report(message)


def report_error(consequence: str, error: Exception) -> None:
    if not isinstance(error, OutlineError | OSError | MemoryError):
        traceback.print_exception(error)  # A fault of ours: a bug report needs the details.
    report(f"{consequence}: {str(error) or type(error).__name__}")


def clear() -> None:
    latest.clear()
    _unannounced.clear()


def announce() -> None:
    """Show what is new in a pop-up. Call from the main thread."""
    manager = bpy.context.window_manager
    if not _unannounced or not manager.windows:
        return
    lines = _unannounced.copy()
    _unannounced.clear()

    def draw(menu: bpy.types.UIPopupMenu, context: bpy.types.Context) -> None:
        for line in lines:
            menu.layout.label(text=line, translate=False)

    with bpy.context.temp_override(window=manager.windows[-1]):
        manager.popup_menu(draw, title="Outline Glow", icon="ERROR")
