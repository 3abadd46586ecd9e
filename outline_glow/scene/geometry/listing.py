"""Reads instances from Blender's own list of them, which costs Python calls for each one."""

from typing import Any

import bpy
import numpy as np

from ...host import attributes
from .placements import PATH_FACTOR, Instances, Made, Rows, Shape, object_box

PERSISTENT_ID_LENGTH = 8


def list_instances(depsgraph: bpy.types.Depsgraph, objects: list[Any]) -> Instances:
    """Adds to `objects` the instancers that are not drawn themselves."""
    instances = Instances(depsgraph.mode == "RENDER")
    indices = {hash(obj): index for index, obj in enumerate(objects)}
    known: dict[tuple[int, int], tuple[list[Shape], list[int]]] = {}
    owners = []
    for row, instance in enumerate(depsgraph.object_instances):
        if (parent := instance.parent) is None:
            owners.append(0)
            continue
        if (owner := indices.setdefault(hash(parent), len(objects))) == len(objects):
            objects.append(parent)
        owners.append(owner)
        drawn, obj = instance.object, instance.instance_object
        if (identity := (hash(obj), hash(drawn.data))) not in known:
            # A short-lived copy of the object stands in for it; `obj` is the one that lasts.
            if drawn.data == obj.data:
                shapes = instances.of_object(obj, instance.show_self)
            else:
                shapes = instances.of_made(obj, Made(drawn.data, drawn.type), object_box(drawn))
            known[identity] = (shapes, [])
        known[identity][1].append(row)

    matrices = np.empty((len(owners), 4, 4), np.float32)
    depsgraph.object_instances.foreach_get("matrix_world", matrices.reshape(-1))
    paths = np.zeros(len(owners), np.int64)
    if depsgraph.scene_eval.render.use_motion_blur:
        listed = depsgraph.object_instances
        for step in attributes.read(listed, "persistent_id", np.intc, PERSISTENT_ID_LENGTH).T:
            paths = paths * PATH_FACTOR + step
    rows = Rows(np.array(owners, np.intp), matrices, paths)
    instances.found = [(shapes, rows.take(np.array(own))) for shapes, own in known.values()]
    return instances
