"""The Render Result image, which is Python's only way to another scene's passes."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Image, Scene

from ...effect.arrays import Array
from ...effect.limits import OutlineError
from ...host import main_thread
from .exr import read_channels

PASSES = {"Combined.A", "Depth.Z", "CryptoObject00.r", *(f"Vector.{axis}" for axis in "XYZW")}


def read_passes(scene: Scene) -> dict[str, Array]:
    """Those of `PASSES` that the scene has just rendered."""
    return main_thread.run(lambda: read_from_any_slot(scene))


def read_from_any_slot(scene: Scene) -> dict[str, Array]:
    """Blender saves the slot that the user is looking at, and does not say which is rendering."""
    image = find_image()
    slots, shown = image.render_slots, image.render_slots.active_index
    try:
        for index in sorted(range(max(len(slots), 1)), key=lambda index: index != shown):
            if index != shown:
                slots.active_index = index
            channels = saved_channels(image, scene)
            if any(name.startswith(scene.view_layers[0].name) for name in channels):
                return {short(name): plane for name, plane in channels.items()}
    finally:
        if slots.active_index != shown:
            slots.active_index = shown
    raise OutlineError("A rendered mask could not be read. Is the temporary folder full?")


def saved_channels(image: Image, scene: Scene) -> dict[str, Array]:
    with tempfile.TemporaryDirectory(prefix="outline-glow-", ignore_cleanup_errors=True) as folder:
        # The slot may be empty. Blender also reports a failure whenever it has saved a named view.
        with suppress(RuntimeError):
            image.save_render(str(Path(folder, "mask.exr")), scene=scene)
        for path in Path(folder).iterdir():
            return read_channels(path, lambda name: short(name) in PASSES)
    return {}


def short(channel: str) -> str:
    """A full name is the layer, the pass, with stereoscopy the view, and the channel."""
    _, *words = channel.split(".")
    return ".".join(words[:1] + words[-1:])


def find_image() -> Image | None:
    return next((image for image in bpy.data.images if image.type == "RENDER_RESULT"), None)


def ensure_image() -> None:
    """Only the Render operator makes the image, and a render from the command line bypasses it.

    Blender's own templates hold one.
    """
    blender: Any = bpy  # The stubs take both functions for procedures.
    for folder in blender.utils.app_template_paths():
        path = Path(folder, "Video_Editing", "startup.blend")
        if not find_image() and path.exists():
            libraries = set(bpy.data.libraries)
            with blender.data.libraries.load(str(path)) as (_, wanted):
                wanted.images = ["Render Result"]
            bpy.data.batch_remove(set(bpy.data.libraries) - libraries)
