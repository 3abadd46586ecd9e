"""Blender evaluates what other frame handlers have changed only after ours has looked.

So we have it evaluated first. That also wipes Blender's notes of what has changed since the last
frame, on which Persistent Data relies, so with it we go ahead only where there is a sign of edits.
"""

from itertools import cycle
from typing import Any

from bpy.types import ID, Depsgraph, Object

from ..host import events, main_thread

Updates = set[tuple[ID, bool, bool]]  # with whether it has moved, and whether its shape is new

_tile_offsets = cycle(range(1, 98))


def prepare(depsgraph: Depsgraph) -> Updates:
    """Call ahead of the other handlers."""
    if (
        events.has_other_listeners("frame_change_post")
        and not depsgraph.scene.render.use_persistent_data
    ):
        depsgraph.update()  # So that no shape counts as new: see `_update`.
    return updates_so_far(depsgraph)


def updates_so_far(depsgraph: Depsgraph) -> Updates:
    return {
        (each.id.original, each.is_updated_transform, each.is_updated_geometry)
        for each in (depsgraph.updates if depsgraph.scene.render.use_persistent_data else ())
    }


def evaluate(depsgraph: Depsgraph, before: Updates) -> None:
    if not events.has_other_listeners("frame_change_post"):
        return
    scene: Any = depsgraph.scene
    # In a new depsgraph everything counts as updated, so no edit would stand out.
    is_new = any(block == scene.collection for block, *_ in before)
    if scene.render.use_persistent_data and not is_new and updates_so_far(depsgraph) == before:
        return
    _update(depsgraph)
    if scene.render.use_persistent_data and scene.render.engine == "CYCLES":
        # Cycles starts afresh when this changes. Only the render's own copy of the scene has it.
        size, evaluated = scene.cycles.tile_size, depsgraph.scene_eval
        size += next(_tile_offsets) * (-1 if size > 4096 else 1)
        main_thread.run(lambda: setattr(evaluated.cycles, "tile_size", size))


def _update(depsgraph: Depsgraph) -> None:
    """Blender drops the modifiers' result of an object that is edited while its shape is new."""
    reshaped: list[Any] = [each.id for each in depsgraph.updates if each.is_updated_geometry]
    results = {obj.original: hash(obj.data) for obj in reshaped if isinstance(obj, Object)}
    depsgraph.update()
    if lost := [
        obj for obj, data in results.items() if hash(obj.evaluated_get(depsgraph).data) != data
    ]:
        for obj in lost:
            obj.update_tag(refresh={"DATA"})
        depsgraph.update()
