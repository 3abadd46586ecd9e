"""The Render Result image, which is Python's only way to another scene's passes."""

import tempfile
from contextlib import suppress
from pathlib import Path

import bpy
from bpy.types import Image, Scene

from ...effect.arrays import Array
from ...effect.limits import OutlineError
from ..muting import muted_handlers
from .exr import read_channels

PASSES = {"Combined.A", "Depth.Z", "CryptoObject00.r", *(f"Vector.{axis}" for axis in "XYZW")}


def read_passes(scene: Scene) -> dict[str, Array]:
    """Those of `PASSES` that the scene has just rendered."""
    with tempfile.TemporaryDirectory(prefix="outline-glow-") as folder:
        try:
            find_image().save_render(str(Path(folder, "mask.exr")), scene=scene)
        except RuntimeError:
            # Blender reports a failure whenever it has saved a named view.
            if not (scene.render.use_multiview and any(Path(folder).iterdir())):
                raise
        channels = read_channels(next(Path(folder).iterdir()), lambda name: short(name) in PASSES)
    if not any(name.startswith(scene.view_layers[0].name) for name in channels):
        raise OutlineError("Rendered masks cannot be read while another render slot is shown")
    return {short(name): plane for name, plane in channels.items()}


def short(channel: str) -> str:
    """A full name is the layer, the pass, with stereoscopy the view, and the channel."""
    _, *words = channel.split(".")
    return ".".join(words[:1] + words[-1:])


def find_image() -> Image | None:
    return next((image for image in bpy.data.images if image.type == "RENDER_RESULT"), None)


def ensure_image(idle_scene: Scene) -> None:
    """Only the Render operator makes the image, and a render from the command line bypasses it.

    So the operator is run on a scene with no layer to render, and no handler is told of it.
    """
    if find_image():
        return
    with muted_handlers(), suppress(RuntimeError):  # Later versions complain, having made it.
        bpy.ops.render.render(scene=idle_scene.name)
