"""Renders nothing but the outlines of the frame range, into files.

It is an ordinary animation render, with Blender's own progress bar and Esc, of a copy of the
scene: so the user's settings and Render Result stay as they are.
"""

import os
import zlib
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene, ViewLayer
from mathutils import Color

from ..data import groups
from ..data.tags import Role, mark
from ..effect.arrays import Array
from ..effect.limits import OutlineError, check_frame_size
from ..host import messages
from ..render import hidden_scenes, image_files, lifecycle
from ..render.channels import Channel
from ..render.compositor.analysis import LayerRef
from ..render.sequences import SequenceWriter, eye_tag, numbered
from ..render.session import Session
from ..render.wired_scene import WiredScene
from ..scene import camera
from ..scene.color import paint
from . import record
from .engine import StandInEngine
from .follower import Follower

# What would make the copy render or write more than its outlines.
SWITCHED_OFF = (
    *("use_sequencer", "use_single_layer", "use_freestyle", "use_stamp"),
    *("use_persistent_data", "use_render_cache"),
)


class FileRender:
    """`start`, then `finish` once Blender is no longer rendering."""

    exact_colors = False

    def __init__(self, scene: Scene, writers: dict[str, SequenceWriter]) -> None:
        if not writers:
            raise OutlineError("There is no outline group")
        if scene.camera is None:
            raise OutlineError("The scene has no camera")
        check_frame_size(camera.frame_size(scene))
        self.scene, self.writers = scene, writers
        self.frames = range(scene.frame_start, scene.frame_end + 1)
        self.eyes = camera.eyes(scene)
        self.follower = Follower(scene)

    def start(self, as_job: bool) -> None:
        for writer in self.writers.values():
            writer.folder.mkdir(parents=True, exist_ok=True)
            if not os.access(writer.folder, os.W_OK):
                raise OutlineError(f'The folder "{writer.folder}" cannot be written to')
        lifecycle.stop()
        messages.clear()
        view = bpy.context.preferences.view
        display = view.render_display_type
        try:
            copy = self._prepare_copy()
            self.follower.follow(copy)
            if as_job:
                view.render_display_type = "NONE"
            call: Any = "INVOKE_DEFAULT" if as_job else "EXEC_DEFAULT"
            bpy.ops.render.render(call, animation=True, scene=copy.name)
        except BaseException:
            self._clear_up()
            raise
        finally:
            if as_job:
                view.render_display_type = display

    def finish(self) -> bool:
        """Whether every frame was written. False if the user cancelled."""
        self._clear_up()
        if any(outline.failures for outline in self.outlines):
            raise OutlineError(messages.latest[-1])
        return self.progress == 1

    @property
    def progress(self) -> float:
        done = sum(len(writer.written) for writer in self.writers.values())
        channels = sum(len(writer.channels) for writer in self.writers.values())
        return done / (channels * len(self.eyes) * len(self.frames))

    def _clear_up(self) -> None:
        lifecycle.stop()
        self.follower.stop()
        if StandInEngine.is_registered:
            bpy.utils.unregister_class(StandInEngine)

    def _prepare_copy(self) -> Scene:
        copy = mark(self.scene.copy(), Role.TEMPORARY)
        copy.name, copy.frame_step = f"{hidden_scenes.NAME} Bake", 1
        for name in SWITCHED_OFF:
            setattr(copy.render, name, False)
        for layer in copy.view_layers:
            layer.use = layer.name in self.writers
        session = Session(copy)
        wired = WiredScene(copy, LayerRef(copy, min(self.writers)), runs_nodes=False)
        session.wired[copy.session_uid] = wired
        paint.prepare(copy)
        for name, writer in self.writers.items():
            wired.add_outline(LayerRef(copy, name), writer, None if self.exact_colors else copy)
        wired.connect(bypass=True)
        wired.prepare_route()
        self.outlines = wired.outlines
        bpy.utils.register_class(StandInEngine)
        copy.view_layers[0].update()
        # Blender settles on the engine as the render starts. From then on the scene names the
        # user's again, because cameras, materials and blur differ from engine to engine.
        engine, copy.render.engine = copy.render.engine, StandInEngine.bl_idname
        lifecycle.adopt(session, lambda: setattr(copy.render, "engine", engine))
        return copy


class Bake(FileRender):
    def __init__(self, scene: Scene, folder: Path) -> None:
        lifecycle.stop()
        self.digest = os.urandom(6).hex()
        # With the digest in its names, no bake overwrites one that another file relies on.
        writers = {
            layer: SequenceWriter(folder, f"{_file_name(layer)}_{self.digest}", channels)
            for layer, channels in record.wanted_channels(scene).items()
        }
        super().__init__(scene, writers)
        self.earlier = set(folder.glob(f"*_{self.digest}_*"))

    def finish(self) -> bool:
        is_whole = False
        try:
            is_whole = super().finish()
        finally:
            for writer in () if is_whole else self.writers.values():
                for path in writer.written - self.earlier:
                    path.unlink(missing_ok=True)
        if is_whole:
            images = {
                layer: writer.new_images(self.eyes, self.frames[0])
                for layer, writer in self.writers.items()
            }
            record.store(self.scene, self.digest, images)
        return is_whole


class Export(FileRender):
    exact_colors = True

    def __init__(self, scene: Scene, layer: ViewLayer, folder: Path, extension: str) -> None:
        has_groups = groups.saved_groups(layer)
        super().__init__(
            scene, {layer.name: _ExportWriter(folder, extension)} if has_groups else {}
        )


class _ExportWriter(SequenceWriter):
    def __init__(self, folder: Path, extension: str) -> None:
        super().__init__(folder, "outline", [Channel.STANDALONE])
        self.extension = extension
        primaries = [Color(rgb).from_scene_linear_to_rec709_linear() for rgb in np.eye(3).tolist()]
        self.to_rec709 = np.array(primaries, np.float32).T

    def path(self, channel: Channel, eye: str, frame: int) -> Path:
        return self.folder / numbered(self.name + eye_tag(eye), frame, self.extension)

    def write(self, path: Path, picture: Array) -> None:
        if self.extension == "png":
            image_files.write_png(path, picture, self.to_rec709)
        else:
            image_files.write_exr(path, picture)


def _file_name(layer: str) -> str:
    """Names that differ stay different."""
    cleaned = bpy.path.clean_name(layer)
    return cleaned if cleaned == layer else f"{cleaned[:40]}_{zlib.crc32(layer.encode()):x}"
