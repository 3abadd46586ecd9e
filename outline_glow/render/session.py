"""Everything that exists for the sake of one render: feeds, helper scenes, nodes and files."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ..data import overrides
from ..data.tags import Role, mark, role_of
from ..effect import limits
from ..host import compat, devices, messages
from ..scene import camera
from ..scene.color import paint
from . import engines, masks, standby
from .channels import Channel, channels_for, has_outline
from .compositor import analysis, splice
from .compositor.analysis import LayerRef
from .feed import LayerOutline
from .masks.sets import find_mask_sets
from .sequences import SequenceSource, SequenceWriter

# What Blender takes from the scene being rendered when its compositor pulls in another.
FRAME_SETTINGS = (
    *("resolution_x", "resolution_y", "resolution_percentage", "use_border", "use_crop_to_border"),
    *("border_min_x", "border_min_y", "border_max_x", "border_max_y"),
)


@dataclass
class Wired:
    """A scene whose compositor we have joined."""

    scene: Scene
    shown: LayerRef
    uses_their_nodes: bool
    feeds: list[LayerOutline] = field(default_factory=list)
    supplies: dict[LayerRef, splice.OverlaySource] = field(default_factory=dict)

    def add_feed(
        self, source: LayerRef, channels: list[Channel], graded_by: Scene | None
    ) -> LayerOutline:
        device = source.scene.outline_glow.device
        self.feeds.append(
            LayerOutline(source.scene.session_uid, source.layer, channels, device, graded_by)
        )
        return self.feeds[-1]

    def add_helper(self, source: LayerRef, feed: LayerOutline) -> engines.Helper:
        use_context = devices.wants_context(feed.device, source.scene)
        helper = engines.add_helper(self.scene, feed, masks.sync(source.scene), use_context)
        self.supplies[source] = helper
        return helper


class Session:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.wired: dict[int, Wired] = {}  # by `session_uid`
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def wire(self, single_layer: str | None) -> None:
        """For a render of the scene. `single_layer` is the only one rendered, if there is one."""
        self._wire(self.scene, single_layer)
        for strip in scene_strips(self.scene):
            if strip.scene.session_uid not in self.wired:
                self._wire(strip.scene, None)

    def wire_for_files(self, writers: Mapping[str, SequenceWriter], exact_colors: bool) -> None:
        """For a render that makes nothing but the outlines of some view layers, as files."""
        scene = self.scene
        wired = self.wired[scene.session_uid] = Wired(scene, LayerRef(scene, min(writers)), False)
        paint.prepare(scene)
        for layer, writer in writers.items():
            source = LayerRef(scene, layer)
            feed = wired.add_feed(source, writer.channels, None if exact_colors else scene)
            wired.add_helper(source, feed).target = writer
        splice.connect(scene, wired.shown, wired.supplies, bypass=True)

    def reconnect(self) -> None:
        splice.disconnect_all()
        for wired in self.wired.values():
            splice.connect(wired.scene, wired.shown, wired.supplies)

    def empty_folder(self) -> None:
        for path in Path(self._folder.name).iterdir() if self._folder else ():
            path.unlink()

    def remove_folder(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def _wire(self, scene: Scene, single_layer: str | None) -> None:
        rendered = [layer.name for layer in scene.view_layers if layer.use]
        if single_layer and not bpy.app.background:  # With no window Blender renders them all.
            rendered = [single_layer]
        if not rendered:
            return
        shown = LayerRef(scene, rendered[0])
        survey = analysis.survey(scene, shown)
        sources = list(filter(has_outline, survey.sources))
        skips_other_scenes = bool(single_layer) or scene.render.use_single_layer
        if skips_other_scenes:
            sources = [each for each in sources if each.scene == scene and each.layer in rendered]
        if not sources:
            return
        limits.check_frame_size(camera.frame_size(scene))
        wired = self.wired[scene.session_uid] = Wired(scene, shown, survey.runs_nodes)
        paint.prepare(self.scene)
        for source in sources:
            for name in FRAME_SETTINGS:
                overrides.borrow(source.scene, f"render.{name}", getattr(scene.render, name))
            feed = wired.add_feed(source, channels_for(source, survey.by_hand), self.scene)
            if skips_other_scenes and find_mask_sets(scene, scene.view_layers[source.layer]):
                messages.report("Render Single Layer skips rendered masks, so triangles stand in")
            if skips_other_scenes or (source.scene == scene and _can_keep_data(scene)):
                feed.early_target, wired.supplies[source] = self._add_files(scene, feed)
                continue
            helper = wired.add_helper(source, feed)
            if standby.is_needed() and not helper.mask_scenes:
                feed.late_target, files = self._add_files(scene, feed)
                wired.supplies[source] = standby.Standby(helper, files)
        composites_on_gpu = survey.runs_nodes and scene.render.compositor_device == "GPU"
        if composites_on_gpu and not devices.has_driver(scene):
            messages.report_once("no graphics driver was found, so the compositor uses the CPU")
            overrides.borrow(scene, "render.compositor_device", "CPU")
        splice.connect(scene, shown, wired.supplies)

    def _add_files(self, scene: Scene, feed: LayerOutline) -> tuple[SequenceWriter, SequenceSource]:
        """Needs no second scene, but has no GPU context either."""
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="outline-glow-")
        name = f"feed{sum(len(wired.feeds) for wired in self.wired.values())}"
        writer = SequenceWriter(Path(self._folder.name), name, feed.channels)
        images = writer.new_images(camera.eyes(scene), scene.frame_current)
        for by_eye in images.values():
            for image in by_eye.values():
                mark(image, Role.TEMPORARY)
        return writer, SequenceSource(scene, images)


def _can_keep_data(scene: Scene) -> bool:
    """Rendering any other scene makes Blender throw away its Persistent Data."""
    is_wanted = scene.render.use_persistent_data and scene.outline_glow.device != "GPU"
    return is_wanted and not masks.sync(scene)


def scene_strips(scene: Scene, seen: tuple[Scene, ...] = ()) -> Iterator[Any]:
    """The strips that a render of the scene's sequencer renders through a camera."""
    if scene in seen or not (seen or scene.render.use_sequencer):
        return
    for strip in compat.all_strips(scene):
        if strip.type == "SCENE" and strip.scene and not strip.mute:
            if strip.scene_input == "CAMERA":
                yield strip
            else:
                yield from scene_strips(strip.scene, (*seen, scene))


def remove_everything() -> None:
    """Whatever any session has added to the file, also one whose state came back with an undo."""
    splice.disconnect_all()
    masks.remove_all()
    engines.forget_helpers()
    scenes = _temporary(bpy.data.scenes)
    for scene in scenes:
        scene.render.use_persistent_data = False  # This frees the engine that points at it.
    cameras = [scene.camera for scene in scenes if scene.camera]
    # `scenes.remove` crashes on the command line, where the context has no window.
    if ours := _temporary([*scenes, *cameras, *bpy.data.cameras, *bpy.data.images]):
        bpy.data.batch_remove(ours)


def _temporary(blocks: Iterable[Any]) -> list[Any]:
    return [block for block in blocks if role_of(block) == Role.TEMPORARY]
