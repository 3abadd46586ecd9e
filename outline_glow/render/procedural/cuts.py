"""The cuts of one frame."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Depsgraph

from ...effect.arrays import Array
from ...effect.geometry import Part
from ...effect.layout import boxes_within, screen_boxes
from ...effect.view import View
from ...scene.geometry.extract import Geometry
from ...scene.geometry.instances import Source
from ...scene.geometry.meshes import Surface
from ...scene.materials.needs_render import has_inexact_shape
from ...scene.materials.visibility import FAINTEST, VisibilityRules
from . import NeedsRender
from .coordinates import read_coordinates
from .evaluator import Evaluator
from .pattern import Alpha
from .tracing import Cut, Tracer

# Beyond so many samples, a rendered mask of so many pixels may be the faster.
CYCLES_BUDGET, EEVEE_BUDGET, BUDGET_PIXELS = 800_000, 400_000, 1920 * 1080
SAMPLES_PER_PART = 5000  # that could be taken in the time that any part costs


class FrameCuts:
    """Which parts to cut, by their keys, and how."""

    def __init__(self) -> None:
        self._cuts: dict[Hashable, tuple[Part, Array, Cut]] = {}

    def add(
        self,
        depsgraph: Depsgraph,
        evaluator: Evaluator,
        geometry: Geometry,
        rows: Sequence[int],
        views: Sequence[View],
    ) -> bool:
        """Main thread. Cut all of these parts of the geometry, or none. Returns which."""
        rules = VisibilityRules(depsgraph.scene_eval, depsgraph.view_layer_eval)
        size = max(math.prod(views[0].size) / BUDGET_PIXELS, 1)
        budget, found = size * (CYCLES_BUDGET if rules.engine == "CYCLES" else EEVEE_BUDGET), {}
        try:
            wanted = [row for row in rows if is_procedural(*geometry.origins[row], rules)]
            budget -= SAMPLES_PER_PART * len(wanted)
            for row in wanted:
                part, (source, surface) = geometry.parts[row], geometry.origins[row]
                data = (source.made or source.obj.evaluated_get(depsgraph)).data
                alpha = Alpha(surface.visibility.material.evaluated_get(depsgraph), rules)
                inputs = evaluator.load(alpha.pattern)
                by_corner = [read_coordinates(each, data, part.matrices) for each in inputs]
                coordinates = np.stack(by_corner, axis=1).take(surface.corners, 0)
                vertices, triangles, coordinates = welded(part.mesh.triangles, coordinates)
                tracer = Tracer(coordinates, evaluator.evaluate, budget)
                pixels = part.mesh.positions[vertices] * pixel_scale(part, views)
                found[geometry.keys[row]] = (
                    part,
                    vertices,
                    tracer.trace(triangles, pixels, alpha.at),
                )
                budget -= tracer.count
        except NeedsRender:
            return False
        self._cuts |= found
        return True

    def applied(self, key: Hashable, part: Part) -> list[Part]:
        """What is left of a part, at any instant of the shutter."""
        if key not in self._cuts:
            return [part]
        traced, vertices, cut = self._cuts[key]
        if cut.alpha <= FAINTEST or not len(cut.triangles):
            return []
        mesh = (
            part.mesh if part.mesh.positions.shape == traced.mesh.positions.shape else traced.mesh
        )
        speeds = None if mesh.velocities is None else cut.carry(mesh.velocities[vertices])
        positions = cut.carry(mesh.positions[vertices])
        mesh = replace(mesh, positions=positions, triangles=cut.triangles, velocities=speeds)
        return [replace(part, mesh=mesh, alpha=min(part.alpha, cut.alpha))]


def is_procedural(source: Source, surface: Surface, rules: VisibilityRules) -> bool:
    """False if the part's triangles are right as they are."""
    if source.kind != "MESH" or has_inexact_shape(source.obj, rules):
        raise NeedsRender
    if surface.visibility.is_exact:
        return False
    # Inner lines would follow the edges of the pieces. Edit mode hides a mesh's attributes.
    if surface.mesh.marks is not None or surface.mesh.stencil or source.obj.mode == "EDIT":
        raise NeedsRender
    return True


def welded(triangles: Array, coordinates: Array) -> tuple[Array, Array, Array]:
    """Vertices, triangles and coordinates, with a vertex more for each corner on a seam."""
    shared = np.zeros((triangles.max() + 1, *coordinates.shape[2:]), np.float32)
    shared[triangles] = coordinates
    is_apart = (shared[triangles] != coordinates).any(axis=(2, 3))
    vertices = np.concatenate([np.arange(len(shared)), triangles[is_apart]])
    triangles = triangles.copy()
    triangles[is_apart] = np.arange(len(shared), len(vertices))
    return vertices, triangles, np.concatenate([shared, coordinates[is_apart]])


def pixel_scale(part: Part, views: Sequence[View]) -> Array:
    """The most pixels in a unit along each of the mesh's axes, of any copy near the frame."""
    scales = [np.zeros((1, 3))]
    for view in views:
        slope, constant = view.pixels_per_unit
        is_seen = boxes_within(view, part.boxes, view.rect.grown(max(view.size) // 4))
        per_unit = screen_boxes(view, part.boxes[is_seen])[:, 4:] * slope + constant
        scales.append(np.linalg.norm(part.matrices[is_seen, :3, :3], axis=1) * per_unit)
    return np.concatenate(scales).max(axis=0).astype(np.float32)
