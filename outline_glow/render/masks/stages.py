"""The stages that exist, which is only while a render runs."""

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Scene

from ...scene.camera import eyes
from .casting import find_casts
from .render_result import ensure_image
from .stage import KEY, Stage, build_stage

# By the `session_uid` of the main scene.
_stages: dict[int, list[Stage]] = {}


def sync(scene: Scene) -> list[Scene]:
    """Main thread. The scenes that must be rendered between `scene` and its outlines."""
    if scene.session_uid not in _stages:
        _stages[scene.session_uid] = [
            build_stage(scene, layer, eye, cast)
            for layer in scene.view_layers
            if layer.use
            for cast in find_casts(scene, layer)
            for eye in eyes(scene)
        ]
    scenes = [stage.scene for stage in _stages[scene.session_uid]]
    if scenes:
        ensure_image(scenes[0])
    return scenes


def remove_all() -> None:
    _stages.clear()
    for scene in list(filter(is_mask_scene, bpy.data.scenes)):
        blocks = [obj for obj in scene.collection.objects if KEY in obj]
        blocks += [obj.data or obj.instance_collection for obj in blocks]
        # `scenes.remove` crashes in a render from the command line, where there is no window.
        bpy.data.batch_remove([scene, *blocks])


def is_mask_scene(scene: Scene) -> bool:
    return KEY in scene


def stages_of(depsgraph: Depsgraph) -> list[Stage]:
    stages = _stages.get(depsgraph.scene.session_uid, ())
    return [stage for stage in stages if stage.layer_name == depsgraph.view_layer.name]


@persistent
def place_objects(scene: Scene, depsgraph: Depsgraph) -> None:
    for stages in _stages.values():
        for stage in stages:
            if stage.places and stage.scene == depsgraph.scene:
                stage.place_objects(depsgraph)


def register() -> None:
    bpy.app.handlers.frame_change_post.append(place_objects)


def unregister() -> None:
    bpy.app.handlers.frame_change_post.remove(place_objects)
    _stages.clear()
