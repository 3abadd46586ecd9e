"""The cuts of one frame."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from bpy.types import Depsgraph

from ...effect.arrays import Array
from ...effect.geometry import Mesh, Part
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
from .tracing import Budget, Cut, Tracer

# Beyond so many samples, rendering a mask of so many pixels may be faster, on either device.
PROCESSOR_BUDGET, CARD_BUDGET, BUDGET_PIXELS = 1_500_000, 500_000, 1920 * 1080
SAMPLES_PER_PART = 5000  # that could be taken while a part is read, and one for two triangles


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
        is_slow = rules.engine == "CYCLES" and rules.scene.cycles.device == "CPU"
        size = max(math.prod(views[0].size) / BUDGET_PIXELS, 1) ** 0.5
        budget = Budget(size * (PROCESSOR_BUDGET if is_slow else CARD_BUDGET))
        alpha_of = cache(lambda material: Alpha(material.evaluated_get(depsgraph), rules))

        def begin(row: int) -> tuple[Array, Alpha, Tracer]:
            part, (source, surface) = geometry.parts[row], geometry.origins[row]
            data = (source.made or source.obj.evaluated_get(depsgraph)).data
            alpha = alpha_of(surface.visibility.material)
            inputs = evaluator.load(alpha.pattern)
            by_corner = np.stack([read_coordinates(i, data, part.matrices) for i in inputs], axis=1)
            vertices, triangles, coordinates = welded(part.mesh, by_corner.take(surface.corners, 0))
            pixels = part.mesh.positions[vertices] * pixel_scale(part, views)
            sample = partial(evaluator.evaluate, alpha.pattern)
            return vertices, alpha, Tracer(triangles, pixels, coordinates, sample, budget)

        try:
            rows = [row for row in rows if is_procedural(*geometry.origins[row], rules)]
            sizes = [len(geometry.parts[row].mesh.triangles) for row in rows]
            budget.claim(self, sum(SAMPLES_PER_PART + size / 2 for size in sizes))
            begun = {row: begin(row) for row in rows}
            for _, alpha, tracer in begun.values():
                tracer.survey(alpha.at)
            self._cuts |= {
                geometry.keys[row]: (geometry.parts[row], vertices, tracer.cut())
                for row, (vertices, _, tracer) in begun.items()
            }
        except NeedsRender:
            return False
        finally:
            evaluator.unload()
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


def welded(mesh: Mesh, coordinates: Array) -> tuple[Array, Array, Array]:
    """Vertices, triangles and coordinates, with a vertex more for each corner on a seam."""
    triangles = mesh.triangles.copy()
    shared = np.zeros((len(mesh.positions), *coordinates.shape[2:]), np.float32)
    shared[triangles] = coordinates
    is_apart = (shared[triangles] != coordinates).any(axis=(2, 3))
    vertices = np.concatenate([np.arange(len(shared)), triangles[is_apart]])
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
