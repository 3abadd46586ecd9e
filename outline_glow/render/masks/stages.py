"""The stages that exist, which is only while a render runs."""

from itertools import chain

import bpy
from bpy.types import Depsgraph, Scene

from ...scene.camera import eyes
from .mask_scene import MaskScene, build_mask_scene, is_own
from .render_result import ensure_image
from .sets import find_mask_sets

# By the `session_uid` of the main scene.
_stages: dict[int, list[MaskScene]] = {}


def sync(scene: Scene) -> list[Scene]:
    """Main thread. The scenes that must be rendered between `scene` and its outlines."""
    if scene.session_uid not in _stages:
        _stages[scene.session_uid] = [
            build_mask_scene(scene, layer, eye, cast)
            for layer in scene.view_layers
            if layer.use
            for cast in find_mask_sets(scene, layer)
            for eye in eyes(scene)
        ]
    scenes = [stage.scene for stage in _stages[scene.session_uid]]
    if scenes:
        ensure_image(scenes[0])
    return scenes


def remove_all() -> None:
    _stages.clear()
    # Of our temporary scenes, only the stages have a world of their own.
    for scene in [scene for scene in bpy.data.scenes if is_own(scene) and is_own(scene.world)]:
        objects = [obj for obj in scene.collection.objects if is_own(obj)]
        contents = [obj.data or obj.instance_collection for obj in objects]
        # `scenes.remove` crashes in a render from the command line, where there is no window.
        bpy.data.batch_remove([scene, scene.world, *objects, *contents])


def rest_stages(depsgraph: Depsgraph) -> list[MaskScene]:
    """Switch off all that this frame has shown no need for so far. Returns one view layer's."""
    stages, name = _stages.get(depsgraph.scene.session_uid, ()), depsgraph.view_layer.name
    for stage in stages:
        if stage.layer_name == name or not stage.places:
            stage.switch(False)
    return [stage for stage in stages if stage.layer_name == name]


def wake_stages(*_: object) -> None:
    """5.3 leaves out a scene that is switched off as the frame begins, whatever happens later."""
    for stage in chain(*_stages.values()):
        stage.places = {}
        stage.switch(True)


def place_objects(scene: Scene, depsgraph: Depsgraph) -> None:
    for stage in chain(*_stages.values()):
        if stage.places and stage.scene == depsgraph.scene:
            stage.place_objects(depsgraph)
