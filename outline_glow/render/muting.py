"""Keeps the renders that only serve our own housekeeping from all add-ons, ours included."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy


@contextmanager
def muted_handlers() -> Iterator[None]:
    names = [name for name in dir(bpy.app.handlers) if name.startswith(("render_", "frame_"))]
    held = [(handlers := getattr(bpy.app.handlers, name), handlers.copy()) for name in names]
    try:
        for handlers, _ in held:
            handlers.clear()
        yield
    finally:
        for handlers, functions in held:
            handlers.extend(functions)
