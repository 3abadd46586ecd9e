"""Scenes of our own, which the compositor has Blender render after the user's.

Only rendered masks need them, and GLSL in some background renders: see `route`.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import bpy
from bpy.types import ID, Depsgraph, RenderEngine, Scene

from ..data.tags import Role, role_of, tag
from ..host import compat, events, main_thread

# Blender sorts scenes by name, and scripts take the first for the user's. This sorts last.
NAME = "\N{BLACK SQUARE BUTTON} Outline Glow"
BLANK_MATERIAL = "blank_material"  # the custom property in which a mask's scene holds it


class OverlayEngine(RenderEngine):
    """Renders nothing. Being called tells us that all other scenes are done."""

    bl_idname = "OUTLINE_GLOW_OVERLAY"
    bl_label = "Outline Glow (internal)"

    def render(self, depsgraph: Depsgraph) -> None:
        events.fire("overlay_scene_rendering")


class OverlayEngineWithContext(OverlayEngine):
    bl_idname = "OUTLINE_GLOW_OVERLAY_GPU"
    bl_use_gpu_context = True


def own(block: Any) -> Any:
    return tag(block, Role.TEMPORARY)


def new_scene(lens: ID | None = None) -> Scene:
    scene = own(bpy.data.scenes.new(NAME))
    scene.camera = own(bpy.data.objects.new(NAME, own(lens or bpy.data.cameras.new(NAME))))
    scene.collection.objects.link(scene.camera)  # Purge would take it otherwise.
    return scene


def new_overlay_scene() -> Scene:
    scene = new_scene()
    use_engine(scene, with_context=False)
    scene.view_layers[0].update()  # Without it, 5.2 and later crash.
    return scene


def use_engine(scene: Any, with_context: bool) -> None:
    engine = OverlayEngineWithContext if with_context else OverlayEngine
    if "bl_rna" not in vars(engine):  # Only now, since it shows in the Render Engine menu.
        bpy.utils.register_class(engine)
    if scene.render.engine != engine.bl_idname:
        scene.render.engine = engine.bl_idname


def unregister_engines() -> None:
    for engine in (OverlayEngineWithContext, OverlayEngine):
        if "bl_rna" in vars(engine):
            bpy.utils.unregister_class(engine)


def switch(scene: Scene, is_on: bool) -> None:
    """Blender skips a scene with no layer to render."""
    if (layer := scene.view_layers[0]).use != is_on:
        main_thread.run(lambda: setattr(layer, "use", is_on))


def remove(scenes: Iterable[Scene]) -> None:
    """Remove hidden scenes with the data-blocks that were made for them."""
    blocks = []
    for scene in scenes:
        objects = [obj for obj in scene.collection.objects if role_of(obj) == Role.TEMPORARY]
        contents = [obj.data or obj.instance_collection for obj in objects]
        trees = [getattr(each, "node_group", None) for obj in objects for each in obj.modifiers]
        blocks += [scene, scene.world, scene.get(BLANK_MATERIAL), *objects, *contents, *trees]
    # `scenes.remove` crashes on the command line, where the context has no window.
    if ours := [block for block in blocks if role_of(block) == Role.TEMPORARY]:
        bpy.data.batch_remove(ours)


def free_results(scenes: list[Scene]) -> None:
    """Render each once more, tiny and empty, to take the place of its result.

    Other add-ons would take that for a render of the user's, so with them the memory stays taken.
    """
    if not (compat.KEEPS_DELETED_RESULTS and bpy.context.window) or events.has_other_listeners():
        return
    for scene in scenes:
        render = scene.render
        render.resolution_x, render.resolution_y, render.resolution_percentage = 4, 4, 100
        render.use_multiview = False
        use_engine(scene, with_context=False)
        switch(scene, False)
        # A render ends by evaluating the context's scene.
        elsewhere = bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0])
        with elsewhere, suppress(RuntimeError):
            bpy.ops.render.render(scene=scene.name)
