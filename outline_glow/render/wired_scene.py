"""A scene whose compositor we have joined, and the outlines of each of its frames."""

from contextlib import suppress
from functools import partial

import bpy
import numpy as np
from bpy.types import Depsgraph, Scene

from ..data import overrides
from ..data.tags import Role
from ..host import devices, events, main_thread, messages
from ..scene.camera import FrameFormat, frame_format
from . import hidden_scenes, route
from .channels import Channel
from .compositor import splice
from .compositor.analysis import LayerRef
from .compositor.editing import add_render_layers
from .compositor.grading import Grading
from .compositor.layer_switch import shown_first
from .compositor.trees import compositor_trees
from .handler_edits import Updates
from .layer_outline import LayerOutline, Target
from .masks.mask_scene import MaskScene, build_mask_scenes
from .overlay_images import ImagesInMemory, ImagesOnDisk
from .sequences import SequenceSource

SKIPPED = "Blender renders no masks along with a single layer, so triangles stand in"


class WiredScene:
    def __init__(
        self, scene: Scene, shown: LayerRef, runs_nodes: bool, grading: Grading | None
    ) -> None:
        self.grading = grading
        self.scene, self.shown, self.runs_nodes = scene, shown, runs_nodes
        self.format: FrameFormat = frame_format(scene)
        self.outlines: list[LayerOutline] = []
        self.sources: dict[LayerRef, splice.OverlaySource] = {}
        self.layer_choice: ImagesInMemory | ImagesOnDisk | None = None  # see `layer_switch`
        self.first_layer: str | None = None  # that Blender has evaluated on this frame
        self.updates: Updates = set()  # before other frame handlers ran
        self.overlay_scene: Scene | None = None
        self.wants_glsl = self.reaches_context = self.would_be_noticed = False
        self.overlay_scene_has_run = self.masks_were_skipped = False

    @property
    def mask_scenes(self) -> list[MaskScene]:
        return [each for outline in self.outlines for each in outline.mask_scenes]

    @property
    def hidden_scenes(self) -> list[Scene]:
        """In the order in which they must be rendered."""
        return [each.scene for each in self.mask_scenes] + [*filter(None, [self.overlay_scene])]

    def add_outline(self, source: LayerRef, target: Target) -> None:
        scene = source.scene
        masks = build_mask_scenes(scene, scene.view_layers[source.layer], self.format)
        device = scene.outline_glow.device
        outline = LayerOutline(scene.session_uid, source.layer, target, device, self.grading, masks)
        self.outlines.append(outline)

    def connect(self, bypass: bool = False) -> None:
        """With `bypass`, the user's nodes do not run."""
        choice = SequenceSource(self.scene, self.layer_choice.images) if self.layer_choice else None
        splice.connect(self.scene, self.shown, self.sources, self.grading, bypass, choice)
        self._pull_in(self.hidden_scenes)

    def prepare_route(self) -> None:
        """On the main thread, once connected."""
        scene, choices = self.scene, {outline.device for outline in self.outlines}
        self.wants_glsl = any(devices.wants_context(choice, scene) for choice in choices)
        self.reaches_context = self.wants_glsl and devices.reaches_context(scene)
        self.would_be_noticed = scene.render.use_persistent_data or events.has_other_listeners()
        if not self._route(bool(self.mask_scenes)).in_overlay_scene:
            return
        if self.overlay_scene is None:
            self.overlay_scene = hidden_scenes.new_overlay_scene()
            self._pull_in([self.overlay_scene])
            if bpy.app.background:  # There it only has the effect of skipping our scenes.
                overrides.borrow(scene, "render.use_single_layer", False)
        hidden_scenes.use_engine(self.overlay_scene, self.wants_glsl and not self.reaches_context)

    def begin_frame(self) -> None:
        self.report_skipped_masks()
        used = [layer.name for layer in self.scene.view_layers if layer.use]
        for outline in self.outlines:  # Its Render Layers node is clear, and so must its image be.
            if outline.scene_uid == self.scene.session_uid and outline.layer not in used:
                outline.forget(self.scene.frame_current)
        if bpy.app.background:  # A long animation can come to repay the start of a GPU.
            self.prepare_route()

    def restore_cameras(self, scene: Scene) -> None:
        """Another add-on's frame handler may have given one of our scenes the user's camera."""
        for each in self.mask_scenes:
            if each.scene == scene and scene.camera != each.camera:
                main_thread.run_unless_blocked(partial(setattr, scene, "camera", each.camera))

    def record(self, depsgraph: Depsgraph) -> None:
        for mask_scene in self.mask_scenes:
            if mask_scene.scene == depsgraph.scene:
                mask_scene.place_objects(depsgraph)
        here = depsgraph.scene.session_uid, depsgraph.view_layer.name
        if here[0] == self.scene.session_uid and self.first_layer is None:
            self._begin_evaluating(here[1])
        if self.layer_choice and here[1] != self.first_layer:
            return
        for outline in self.outlines:
            if (outline.scene_uid, outline.layer) == here:
                self._record(outline, depsgraph)

    def draw_in_overlay_scene(self) -> None:
        self.overlay_scene_has_run = True
        for outline in self.outlines:
            outline.draw(self.wants_glsl and outline.device != "CPU")

    def draw_the_rest(self) -> None:
        """Just before compositing, which only a background render announces."""
        self._note_skipped_masks()
        for outline in self.outlines:
            outline.draw(self.reaches_context and outline.device != "CPU")

    def end_frame(self) -> None:
        self._note_skipped_masks()
        for outline in self.outlines:
            outline.frame = None
        self.first_layer = None
        for mask_scene in self.mask_scenes:
            mask_scene.end_frame()
        # 5.3 leaves out a scene that is switched off as the frame begins, whatever happens later.
        self._switch_hidden_scenes(True)

    def report_skipped_masks(self) -> None:
        """Call once it is clear that the frame was not cancelled."""
        if self.masks_were_skipped:
            self.masks_were_skipped = False
            if SKIPPED not in messages.latest:
                messages.report(SKIPPED)

    def remove_hidden_scenes(self) -> None:
        hidden_scenes.free_results([each.scene for each in self.mask_scenes])
        evaluators = {each.evaluator.scene for each in self.mask_scenes if each.evaluator}
        hidden_scenes.remove([*self.hidden_scenes, *evaluators])
        self.overlay_scene = None
        for outline in self.outlines:
            outline.mask_scenes = []

    def _begin_evaluating(self, layer: str) -> None:
        self.first_layer = layer
        self._switch_hidden_scenes(False)
        if choice := self.layer_choice:
            index = shown_first(self.shown).index(LayerRef(self.scene, layer))
            pixel = np.array([[[0, index, 0, 1]]], choice.dtype)
            choice.store(self.scene.frame_current, "", {Channel.OVERLAY: pixel})

    def _record(self, outline: LayerOutline, depsgraph: Depsgraph) -> None:
        may_be_last = outline.record(depsgraph, self.format)
        chosen = self._route(any(each.is_aimed for each in outline.mask_scenes))
        with_glsl = chosen.with_glsl and outline.device != "CPU"
        if chosen.in_overlay_scene:
            hidden_scenes.switch(self.overlay_scene, True)
            # Blender skips other scenes when it renders a single layer, and tells no handler.
            if may_be_last and not bpy.app.background and not self.overlay_scene_has_run:
                outline.draw_stand_in(with_glsl)
        elif may_be_last:
            outline.draw(with_glsl)

    def _route(self, has_masks: bool) -> route.Route:
        return route.choose(
            route.Situation(self.wants_glsl, self.reaches_context, has_masks, self.would_be_noticed)
        )

    def _note_skipped_masks(self) -> None:
        self.masks_were_skipped |= any(
            each.is_aimed and not each.is_rendered for each in self.mask_scenes
        )

    def _switch_hidden_scenes(self, is_on: bool) -> None:
        with suppress(main_thread.NoAnswerError):  # It is waiting for the render to end.
            for scene in self.hidden_scenes:
                hidden_scenes.switch(scene, is_on)

    def _pull_in(self, scenes: list[Scene]) -> None:
        """Blender renders the scenes that Render Layers nodes name, in the order of the nodes."""
        for scene in scenes:
            layer = LayerRef(scene, scene.view_layers[0].name)
            add_render_layers(compositor_trees(self.scene)[-1], layer, Role.SOURCE)
