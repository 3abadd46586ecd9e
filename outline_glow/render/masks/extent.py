"""Where in the frame the engine may draw the parts of a mask."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Depsgraph

from ...effect.arrays import Array
from ...effect.geometry import CORNER_SIDES, Part, transformed_boxes
from ...effect.layout import boxes_within, exact_bounds, screen_boxes
from ...effect.rect import EVERYWHERE, Rect, around
from ...effect.view import View
from ...scene.geometry.extract import Geometry
from ...scene.geometry.instances import may_instance
from ...scene.geometry.placements import object_box
from ...scene.materials.displacement import displacement_reach
from ...scene.materials.needs_render import has_inexact_shape
from ...scene.materials.visibility import VisibilityRules, slot_materials

# Pixels around a mask set's shapes, for the engine's filter and for the cleaning of soft alpha.
PADDING = 3
MAX_DISPLACEMENT = 1e4  # Anything above comes of a node that has no bounds.


class Extents:
    """Valid until the depsgraph is evaluated again."""

    def __init__(self, depsgraph: Depsgraph, geometry: Geometry) -> None:
        self._depsgraph = depsgraph
        self._rules = VisibilityRules(depsgraph.scene_eval, depsgraph.view_layer_eval)
        self._origins = {surface.mesh: (source, surface) for source, surface in geometry.origins}

    def around(self, view: View, parts: Sequence[Part]) -> Rect:
        return around(rect for part in parts for rect in self._rects(view, part))

    def may_hide(self, view: View, obj: Any, subjects: Sequence[Part], near: Rect) -> bool:
        """Whether displacement can bring an object into `near` and before the subjects."""
        obj = obj.evaluated_get(self._depsgraph)
        if obj.type != "MESH" or may_instance(obj):
            return True
        materials = [m for m in slot_materials(obj) if self._rules.of_material(m).displaces]
        if (reach := max(map(self._reach, materials), default=0)) > MAX_DISPLACEMENT:
            return True
        boxes = grown_boxes(object_box(obj), reach, np.array([obj.matrix_world]))
        farthest = min((self._farthest(view, part) for part in subjects), default=1)
        return bool(boxes_within(view, boxes, near, farthest)[0])

    def _farthest(self, view: View, part: Part) -> float:
        _, surface = self._origins.get(part.mesh, (None, None))
        return 0.0 if surface and surface.visibility.displaces else exact_bounds(view, part)[5]

    def _reach(self, material: Any) -> float:
        return displacement_reach(material.evaluated_get(self._depsgraph), self._rules)

    def _rects(self, view: View, part: Part) -> Iterator[Rect]:
        source, surface = self._origins.get(part.mesh, (None, None))
        shifted = [part]
        if surface and surface.visibility.displaces:
            reach = self._reach(surface.visibility.material)
            if reach > MAX_DISPLACEMENT or may_pass_camera(view, part, reach):
                yield EVERYWHERE
                return
            shifts = np.tile(np.eye(4, dtype=np.float32), (len(CORNER_SIDES), 1, 1))
            shifts[:, :3, 3] = reach * (2 * CORNER_SIDES - 1)
            shifted = [replace(part, matrices=part.matrices @ shift) for shift in shifts]
        is_mesh = source is not None and source.kind == "MESH"
        is_exact = is_mesh and not has_inexact_shape(source.obj, self._rules)
        for each in shifted:
            if is_exact:
                bounds = np.array([exact_bounds(view, each)])
            else:  # Hair swings out between our vertices, and smooth faces leave their cage's.
                boxes = transformed_boxes(source.box, each.matrices) if is_mesh else each.boxes
                bounds = screen_boxes(view, boxes)
            low, high = bounds[:, :2].min(axis=0), bounds[:, 2:4].max(axis=0)
            yield Rect(*map(math.floor, low), *map(math.ceil, high)).grown(PADDING)


def grown_boxes(box: Array, reach: float, matrices: Array) -> Array:
    return transformed_boxes(box + np.array([[-reach], [reach]]), matrices)


def may_pass_camera(view: View, part: Part, reach: float) -> bool:
    """On its way there it can be anywhere in the frame, which its furthest places do not tell."""
    return bool(
        screen_boxes(view, grown_boxes(part.mesh.box, reach, part.matrices))[:, 4].max() >= 1
    )
