"""Wires the bakes in whenever the file may next be used without the add-on, and seals the file.

The seal lists the bakes that were right. It is a data-block with no user, so Blender leaves it out
if the file is saved again without the add-on, when edits go unheard.
"""

import bpy

from ..data.tags import BAKE_KEY, has_bake
from ..host import messages
from ..host.main_thread import with_write_access
from ..render import lifecycle
from . import edits, nodes, record

SEAL_NAME = ".Outline Glow Bakes"


def on_save_pre(path: str, *_args: object) -> None:
    record.claim_all(path)
    if any(map(has_bake, bpy.data.scenes)):
        with_write_access(lambda: _seal_and_connect(path))


def _seal_and_connect(path: str) -> None:
    fresh = record.in_use()
    edits.pause()  # Blender updates each block whose path it rewrites.
    seal = bpy.data.palettes.new(SEAL_NAME)
    seal[BAKE_KEY] = [scene.name_full for scene in fresh]
    seal.use_fake_user, seal.use_extra_user = False, True
    if not lifecycle.is_rendering():
        nodes.connect(fresh)
        record.make_relative(path)
    elif fresh:
        messages.report("Save again after the render, or the file has no bake for other machines")


def on_save_post(*_args: object) -> None:
    _take_seal()
    edits.resume()


def _take_seal() -> list[str] | None:
    """The scenes that it lists, if the file has one."""
    seals = [palette for palette in bpy.data.palettes if palette.get(BAKE_KEY) is not None]
    names = [name for seal in seals for name in seal[BAKE_KEY]]
    if not seals:
        return None
    bpy.data.batch_remove(seals)
    return names


def on_load(*_args: object) -> None:
    """Call while the file is still wired as it was saved."""
    sealed = _take_seal()
    wired = {scene: nodes.is_connected(scene) for scene in filter(has_bake, bpy.data.scenes)}
    lifecycle.stop()
    for scene, is_wired in wired.items():
        # Format 1 had no seal, and a library's does not come along.
        by_nodes = scene.library or "stamps" not in scene[BAKE_KEY]
        if is_wired if by_nodes else scene.name_full in (sealed or ()):
            record.trust(scene)
        elif by_nodes or sealed is not None:
            record.distrust(scene)
    edits.after_load()


def on_disable() -> None:
    record.claim_all(bpy.data.filepath)  # We will not hear of the next save.
    if not lifecycle.is_rendering():
        nodes.connect(record.in_use())
        record.make_relative("")
    record.forget_watches()
