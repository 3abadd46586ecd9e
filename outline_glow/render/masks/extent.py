"""Where in the frame the engine may draw the parts of a mask."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from bpy.types import Depsgraph

from ...effect.geometry import CORNER_SIDES, Part, transformed_boxes
from ...effect.layout import exact_bounds, screen_boxes
from ...effect.rect import Rect
from ...effect.view import View
from ...scene.geometry.extract import Geometry
from ...scene.materials.displacement import displacement_reach
from ...scene.materials.needs_render import has_inexact_shape
from ...scene.materials.visibility import VisibilityRules

# Pixels around a mask set's shapes, for the engine's filter and for the cleaning of soft alpha.
PADDING = 3
NOTHING = Rect(1 << 30, 1 << 30, -1 << 30, -1 << 30)
EVERYTHING = Rect(*NOTHING[2:], *NOTHING[:2])
MAX_DISPLACEMENT = 1e4  # Anything above comes of a node that has no bounds.


class Extents:
    """Valid until the depsgraph is evaluated again."""

    def __init__(self, depsgraph: Depsgraph, geometry: Geometry) -> None:
        self._depsgraph = depsgraph
        self._rules = VisibilityRules(depsgraph.scene_eval, depsgraph.view_layer_eval)
        self._origins = {surface.mesh: (source, surface) for source, surface in geometry.origins}

    def around(self, view: View, parts: Sequence[Part]) -> Rect:
        rects = (rect for part in parts for rect in self._rects(view, part))
        return reduce(Rect.union, rects, NOTHING)

    def _rects(self, view: View, part: Part) -> Iterator[Rect]:
        source, surface = self._origins.get(part.mesh, (None, None))
        shifted = [part]
        if surface and surface.visibility.displaces:
            material = surface.visibility.material.evaluated_get(self._depsgraph)
            if (reach := displacement_reach(material, self._rules)) > MAX_DISPLACEMENT:
                yield EVERYTHING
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
