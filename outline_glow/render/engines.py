"""Our render engines, and the hidden scenes that Blender renders with them."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Depsgraph, NodeSocket, NodeTree, RenderEngine, Scene, ViewLayer

from ..data.tags import Role, mark, role_of
from ..effect.frame import Tile
from ..effect.rect import Rect
from ..host import compat
from ..scene import camera
from .blur.shutter import shutter_times
from .channels import Channel, pixels_of
from .compositor import output
from .compositor.analysis import LayerRef
from .feed import Cancelled, Frame, LayerOutline, Target
from .muting import muted_handlers

HELPER_NAME = ".Outline Glow"  # The dot hides it from the scene menu.
PASS_NAMES = {Channel.OVERLAY: "Combined", Channel.BACKING: "Backing", Channel.MASK: "Mask"}

_helpers: dict[int, "Helper"] = {}
_layer_numbers = itertools.count()


@dataclass(eq=False)
class Helper:
    """An empty scene whose render is a feed's outline."""

    scene: Scene
    feed: LayerOutline
    mask_scenes: list[Scene]
    target: Target | None = None  # None for the scene's own passes

    def add_nodes(self, tree: NodeTree) -> Mapping[Channel, NodeSocket]:
        # Blender renders scenes in the order of their nodes, and ours reads the masks.
        for scene in (*self.mask_scenes, self.scene):
            node = output.add_render_layers(
                tree, LayerRef(scene, scene.view_layers[0].name), Role.SUPPLY
            )
        return {
            channel: node.outputs[0 if channel == Channel.OVERLAY else PASS_NAMES[channel]]
            for channel in self.feed.channels
            if channel in PASS_NAMES
        }

    def use_context(self, is_used: bool) -> None:
        engine: Any = (GpuEngine if is_used else CpuEngine).bl_idname
        if self.scene.render.engine != engine:
            self.scene.render.engine = engine


def add_helper(
    like: Scene, feed: LayerOutline, mask_scenes: list[Scene], use_context: bool
) -> Helper:
    register()
    scene = mark(bpy.data.scenes.new(HELPER_NAME), Role.TEMPORARY)
    helper = _helpers[scene.session_uid] = Helper(scene, feed, mask_scenes)
    lens = mark(bpy.data.cameras.new(HELPER_NAME), Role.TEMPORARY)
    scene.camera = mark(bpy.data.objects.new(HELPER_NAME, lens), Role.TEMPORARY)
    # Blender keeps results by name, and an earlier render's must never show in this one.
    scene.view_layers[0].name = f"Outline {next(_layer_numbers)}"
    if like.render.use_multiview:
        scene.render.use_multiview, scene.render.views_format = True, "MULTIVIEW"
        eyes = camera.eyes(like)
        for eye in eyes:
            scene.render.views.get(eye) or scene.render.views.new(eye)
        for view in scene.render.views:
            view.use = view.name in eyes
    helper.use_context(use_context)
    scene.view_layers[0].update()  # Without it, 5.2 and later crash.
    return helper


def helpers() -> list[Helper]:
    return list(_helpers.values())


def forget_helpers() -> None:
    _helpers.clear()


class _Passes:
    """A `Target` that fills the engine's result, so no picture of the whole frame is ours."""

    def __init__(self, engine: RenderEngine, channels: list[Channel]) -> None:
        self.engine, self.channels = engine, channels

    def begin(self, frame: Frame, eye: str) -> None:
        self.eye = eye

    def put(self, rect: Rect, tile: Tile) -> None:
        result = self.engine.begin_result(*rect[:2], rect.width, rect.height, view=self.eye)
        for channel in self.channels:
            render_pass: Any = result.layers[0].passes.find_by_name(PASS_NAMES[channel], self.eye)
            render_pass.rect.foreach_set(pixels_of(tile, channel).ravel())
        self.engine.end_result(result)

    def end(self) -> None:
        pass


class _Drawing(RenderEngine):
    bl_label = "Outline Glow (internal)"
    bl_use_gpu_context = False

    def update_render_passes(self, scene: Scene = None, renderlayer: ViewLayer = None) -> None:
        helper = _helpers.get(scene.original.session_uid)
        channels = helper.feed.channels if helper else []
        self.register_pass(scene, renderlayer, "Combined", 4, "RGBA", "COLOR")
        if Channel.BACKING in channels:
            self.register_pass(scene, renderlayer, "Backing", 4, "RGBA", "COLOR")
        if Channel.MASK in channels:
            self.register_pass(scene, renderlayer, "Mask", 1, "X", "VALUE")

    def render(self, depsgraph: Depsgraph) -> None:
        # Blender allocates the passes on the first write, and they must exist even if clear.
        self.end_result(self.begin_result(0, 0, 1, 1))
        helper = _helpers.get(depsgraph.scene.session_uid)
        if helper is None or helper.feed.frame is None:
            return
        target = helper.target or _Passes(self, helper.feed.channels)
        with suppress(Cancelled):
            self._on_progress(0)
            helper.feed.draw(target, self.bl_use_gpu_context, self._on_progress)
        helper.feed.frame = None  # Here, since what was uploaded is freed with it.

    def _on_progress(self, share: float) -> None:
        if self.test_break():
            raise Cancelled
        self.update_progress(share)
        self.update_stats("", f"Outlines {share:.0%}")


class CpuEngine(_Drawing):
    bl_idname = "OUTLINE_GLOW_CPU"


class GpuEngine(_Drawing):
    bl_idname = "OUTLINE_GLOW_GPU"
    bl_use_gpu_context = True


class StandInEngine(RenderEngine):
    """Takes the place of the user's engine in a bake: it moves through time and draws nothing."""

    bl_idname = "OUTLINE_GLOW_STAND_IN"
    bl_label = _Drawing.bl_label
    bl_use_image_save = False
    bl_use_custom_freestyle = True

    def render(self, depsgraph: Depsgraph) -> None:
        self.end_result(self.begin_result(0, 0, 1, 1))
        frame = depsgraph.scene.frame_current
        if offsets := shutter_times(depsgraph.scene_eval):
            for offset in (*offsets, 0.0):
                whole, part = divmod(frame + offset, 1)
                self.frame_set(int(whole), part)


def free_results() -> None:
    """Render each of our scenes once more, tiny and empty, to take the place of its result."""
    scenes = [scene for scene in bpy.data.scenes if role_of(scene) == Role.TEMPORARY]
    empty = [scene for scene in scenes if scene.session_uid in _helpers]
    if not (compat.KEEPS_DELETED_RESULTS and empty and bpy.context.window):
        return
    # Each render ends by evaluating the context's scene.
    elsewhere = bpy.context.temp_override(scene=empty[0], view_layer=empty[0].view_layers[0])
    with muted_handlers(), elsewhere:
        for scene in scenes:
            _render_nothing(scene)


def _render_nothing(scene: Any) -> None:
    render = scene.render
    render.engine = StandInEngine.bl_idname
    render.resolution_x, render.resolution_y, render.resolution_percentage = 4, 4, 100
    render.use_border = render.use_compositing = render.use_multiview = False
    compat.set_file_format(render.image_settings, "PNG")  # A movie cannot be so small.
    scene.view_layers.foreach_set("use", [False] * len(scene.view_layers))
    with suppress(RuntimeError):  # Then the memory stays taken, and nothing worse.
        bpy.ops.render.render(scene=scene.name)


ENGINES = (CpuEngine, GpuEngine, StandInEngine)


def register() -> None:
    """Only when a render needs them, because registered engines show in the Render Engine menu."""
    if not CpuEngine.is_registered:
        for engine in ENGINES:
            bpy.utils.register_class(engine)


def unregister() -> None:
    if CpuEngine.is_registered:
        for engine in ENGINES:
            bpy.utils.unregister_class(engine)
