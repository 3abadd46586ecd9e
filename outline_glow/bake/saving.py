"""Wires the bakes in whenever the file may next be used without the add-on."""

import bpy

from ..host.main_thread import with_write_access
from ..render import lifecycle
from . import record


def on_save_pre(path: str, *_args: object) -> None:
    record.claim_all(path)
    if not lifecycle.is_rendering():
        with_write_access(lambda: record.connect_all(path))


def on_disable() -> None:
    record.claim_all(bpy.data.filepath)  # We will not hear of the next save.
    if not lifecycle.is_rendering():
        record.connect_all("")
