"""Everything that exists for the sake of one render: nodes, images, hidden scenes and settings."""

from contextlib import suppress
from typing import Any

import bpy
from bpy.types import Scene

from ..data import overrides
from ..data.groups import is_in_render
from ..data.tags import Role, role_of
from ..effect import limits
from ..effect.rect import Rect
from ..host import devices, main_thread, messages
from ..scene.camera import FrameFormat, frame_format
from ..scene.color import exact
from . import hidden_scenes, local_camera, strips
from .channels import Channel, channels_for, has_outline
from .compositor import analysis, exact_output, splice
from .compositor.analysis import LayerRef
from .compositor.editing import resamples_exactly
from .compositor.grading import Grading, grading_of, in_the_way
from .compositor.layer_switch import shown_first
from .overlay_images import ImagesInMemory, ImagesOnDisk, all_images
from .sequences import SequenceSource
from .wired_scene import WiredScene

ONE_PIXEL = FrameFormat((1, 1), 1, Rect(0, 0, 1, 1), Rect(0, 0, 1, 1), [""])


class Session:
    """One render, from its start until its nodes are gone. Only for the main thread."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.wired: dict[int, WiredScene] = {}  # by `session_uid`: the scene, and its strips'
        self.images: list[ImagesInMemory | ImagesOnDisk] = []
        # The scenes that are in the middle of a frame. A sequencer renders strips within its own.
        self.in_frame: list[WiredScene | None] = []
        self.strips_to_come: list[Any] = []  # on this frame
        self.has_begun = False  # Blender calls no handler if it gives up before the first frame.
        self.is_job = main_thread.is_render_job_running()
        self.kept_links: object = None  # what the compositor looked like when it was left wired

    def wire(self) -> None:
        scene = self.scene
        exact_output.note_render(scene, is_exact=False)
        if not is_in_render(scene):
            return
        if camera := local_camera.take():
            overrides.borrow(scene, "camera", camera)
        grading = grading_of(scene)
        self._wire(scene, grading)
        for strip in strips.scene_strips(scene):
            if strip.scene.session_uid not in self.wired and is_in_render(strip.scene):
                strips.borrow_hardest_camera(scene, strip.scene)
                self._wire(strip.scene, grading)
                strips.give_camera_back(strip.scene)
        if self.wired and grading.is_exact:
            exact_output.note_render(scene, is_exact=True)
        elif self.wired and exact.is_wanted(scene):
            messages.report(f'Exact Colors is not used: "{in_the_way(scene)}" is in the way')

    def begin_strip(self, wired: WiredScene) -> None:
        wired.format = frame_format(wired.scene)
        strips.borrow_camera(self.strips_to_come, wired.scene)
        for images in self.images:  # Two strips can show the same frame.
            for image in all_images(images):
                image.buffers_free()

    def keep_last_frame(self) -> None:
        """Let go of all but the nodes and images that the compositor needs to run again."""
        splice.disconnect_all()
        for wired in self.wired.values():
            wired.remove_hidden_scenes()
        hidden_scenes.unregister_engines()
        for images in self.images:
            if isinstance(images, ImagesOnDisk):
                images.hold_last_frame()
        self.reconnect()

    def reconnect(self) -> None:
        splice.disconnect_all()
        for wired in self.wired.values():
            wired.connect()

    def remove(self) -> None:
        for wired in self.wired.values():
            with suppress(ReferenceError):  # What is left goes in `remove_everything`.
                splice.disconnect(wired.scene)
                wired.remove_hidden_scenes()
        with suppress(ReferenceError):
            bpy.data.batch_remove([image for each in self.images for image in all_images(each)])
        self.close_files()

    def abandon(self) -> None:
        """Let the render go on with no outlines."""
        for wired in self.wired.values():
            while wired.outlines:
                wired.outlines.pop().is_abandoned = True
        for images in self.images:
            images.forget(self.scene.frame_current)
        self.close_files()

    def close_files(self) -> None:
        for images in self.images:
            images.close()

    def _wire(self, scene: Scene, grading: Grading) -> None:
        shown = LayerRef(scene, script_layer(scene) or analysis.first_layer(scene))
        survey = analysis.survey(scene, shown)
        may_switch = len(scene.view_layers) > 1 and not (survey.runs_nodes or script_layer(scene))
        layers = shown_first(shown) if may_switch else survey.sources
        sources = [each for each in layers if has_outline(each) and is_in_render(each.scene)]
        if not sources:
            return
        wired = WiredScene(scene, shown, survey.runs_nodes, grading)
        limits.check_frame_size(wired.format.size)
        self.wired[scene.session_uid] = wired
        grading.prepare()
        kind = ImagesOnDisk if self.is_job else ImagesInMemory
        # Nodes that are all ours run on the CPU, which spares the uploads.
        on_gpu = survey.runs_nodes and scene.render.compositor_device == "GPU"
        # Switch View cuts every eye's picture to the size of the first.
        may_shrink = resamples_exactly(on_gpu) and len(wired.format.eyes) == 1
        for source in sources:
            channels = channels_for(source, survey.by_hand, may_shrink, grading.is_mixed(source))
            self.images.append(images := kind(channels, wired.format))
            if source.scene != scene or len(scene.view_layers) > 1:  # It may not be rendered.
                images.forget(scene.frame_current)
            wired.add_outline(source, images)
            wired.sources[source] = SequenceSource(scene, images.images)
        if may_switch:
            wired.layer_choice = kind([Channel.OVERLAY], ONE_PIXEL)
            self.images.append(wired.layer_choice)
        if on_gpu and not devices.has_driver(scene):
            messages.report_once("no graphics driver was found, so the compositor uses the CPU")
            overrides.borrow(scene, "render.compositor_device", "CPU")
        wired.connect()
        wired.prepare_route()


def script_layer(scene: Scene) -> str | None:
    """A background render goes through all view layers, even if it is to show a single one."""
    window = bpy.context.window
    if bpy.app.background and window and window.scene == scene and scene.render.use_single_layer:
        return window.view_layer.name if window.view_layer.use else None
    return None


def remove_everything() -> None:
    """Remove what any session has added to the file, also what an undo has brought back."""
    splice.disconnect_all()
    hidden_scenes.remove([scene for scene in bpy.data.scenes if role_of(scene) == Role.TEMPORARY])
    hidden_scenes.unregister_engines()
    if images := [image for image in bpy.data.images if role_of(image) == Role.TEMPORARY]:
        bpy.data.batch_remove(images)
