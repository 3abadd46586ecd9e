"""Renders nothing but the outlines of the frame range, into files.

It is an ordinary animation render of the user's own scene, with Blender's progress bar and Esc.
So drivers, handlers and simulations do just what they do in the real one.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ..data import overrides
from ..effect.limits import OutlineError, check_frame_size
from ..host import messages
from ..render import lifecycle
from ..render.channels import Channel
from ..render.compositor.analysis import LayerRef
from ..render.masks import render_result
from ..render.sequences import SequenceWriter, distinct_names
from ..render.session import Session
from ..render.wired_scene import WiredScene
from ..scene import camera
from . import edits, record
from .engine import StandInEngine

# What would make the scene render or write more than its outlines.
SWITCHED_OFF = (
    *("use_sequencer", "use_single_layer", "use_freestyle", "use_stamp"),
    *("use_persistent_data", "use_render_cache"),
)
SLOT_NAME = "Outline Glow"


class FrameWriter(SequenceWriter):
    """Leaves no gap in its sequence."""

    def __init__(self, scene: Scene, folder: Path, name: str, channels: list[Channel]) -> None:
        super().__init__(folder, name, channels)
        self.format = camera.frame_format(scene)

    def forget(self, frame: int) -> None:
        clear = np.zeros((self.format.picture.height, self.format.picture.width, 4), self.dtype)
        with suppress(OSError):  # The count of files tells.
            for eye in self.format.eyes:
                self.store(frame, eye, dict.fromkeys(self.channels, clear))


class FileRender(ABC):
    """`start`, then `finish` once Blender is no longer rendering."""

    is_graded = True

    def __init__(self, scene: Scene, writers: Sequence[FrameWriter], step: int) -> None:
        if not writers:
            raise OutlineError("There is no outline group")
        if scene.camera is None:
            raise OutlineError("The scene has no camera")
        check_frame_size(camera.frame_size(scene))
        self.scene, self.writers = scene, writers
        self.frames = range(scene.frame_start, scene.frame_end + 1, step)
        self._shown_slot: int | None = None

    def start(self, as_job: bool) -> None:
        for writer in self.writers:
            writer.folder.mkdir(parents=True, exist_ok=True)
            if not os.access(writer.folder, os.W_OK):
                raise OutlineError(f'The folder "{writer.folder}" cannot be written to')
        lifecycle.stop()
        messages.clear()
        edits.pause()  # The user is locked out, so whatever happens is the scene's own doing.
        view = bpy.context.preferences.view
        display = view.render_display_type
        try:
            self._spare_render_result()
            self._prepare_scene()
            if as_job:
                view.render_display_type = "NONE"
            call: Any = "INVOKE_DEFAULT" if as_job else "EXEC_DEFAULT"
            bpy.ops.render.render(call, animation=True, scene=self.scene.name)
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
        writers = self.writers
        wanted = sum(len(writer.channels) * len(writer.format.eyes) for writer in writers)
        return sum(len(writer.written) for writer in writers) / (wanted * len(self.frames))

    @abstractmethod
    def add_outlines(self, wired: WiredScene) -> None: ...

    def _spare_render_result(self) -> None:
        """Render into a slot of our own. Python can add one, but not remove it."""
        if image := render_result.find_image():
            slots = image.render_slots
            names = [slot.name for slot in slots]
            if SLOT_NAME not in names:
                names.append(slots.new(name=SLOT_NAME).name)
            self._shown_slot, slots.active_index = slots.active_index, names.index(SLOT_NAME)

    def _prepare_scene(self) -> None:
        scene = self.scene
        session = Session(scene)
        grading = record.baked_grading(scene) if self.is_graded else None
        wired = WiredScene(scene, LayerRef(scene, scene.view_layers[0].name), False, grading)
        session.wired[scene.session_uid], self.outlines = wired, wired.outlines
        # Blender settles on the engine as the render starts. From then on the scene names the
        # user's again, because cameras, materials and blur differ from engine to engine.
        lifecycle.adopt(session, lambda: overrides.give_back(scene, "render.engine"))
        overrides.borrow(scene, "frame_step", self.frames.step)
        overrides.borrow(scene, "render.use_lock_interface", True)
        for name in SWITCHED_OFF:
            overrides.borrow(scene, f"render.{name}", False)
        if grading:
            grading.prepare()
        self.add_outlines(wired)
        wired.connect(bypass=True)
        wired.prepare_route()
        if not StandInEngine.is_registered:  # A script may have opened a file during a bake.
            bpy.utils.register_class(StandInEngine)
        overrides.borrow(scene, "render.engine", StandInEngine.bl_idname)

    def _clear_up(self) -> None:
        lifecycle.stop()
        if StandInEngine.is_registered:
            bpy.utils.unregister_class(StandInEngine)
        if self._shown_slot is not None and (image := render_result.find_image()):
            image.render_slots.active_index = self._shown_slot
        edits.resume()


class Bake(FileRender):
    def __init__(self, scene: Scene, folder: Path) -> None:
        lifecycle.stop()
        # With a name of its own, no bake overwrites one that another file relies on.
        self.digest = os.urandom(6).hex()
        wanted = record.wanted_channels(scene)
        self.by_layer = {
            layer: FrameWriter(scene, folder, f"{name}_{self.digest}", wanted[layer])
            for layer, name in zip(wanted, distinct_names(wanted), strict=True)
        }
        # A farm can start a chunk on any frame, whatever the step.
        super().__init__(scene, [*self.by_layer.values()], step=1)

    def add_outlines(self, wired: WiredScene) -> None:
        for layer, writer in self.by_layer.items():
            wired.add_outline(LayerRef(self.scene, layer), writer)

    def finish(self) -> bool:
        is_whole = False
        try:
            is_whole = super().finish()
        finally:
            for writer in () if is_whole else self.writers:
                for path in writer.written:
                    path.unlink(missing_ok=True)
        if is_whole:
            images = {
                layer: writer.new_images(writer.format.eyes, self.frames[0])
                for layer, writer in self.by_layer.items()
            }
            record.store(self.scene, self.digest, images)
        return is_whole
