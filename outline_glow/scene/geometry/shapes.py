"""Reads the geometry of sources, and gathers it into the effect's parts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Part
from ...host import compat
from ..materials.stencils import Stencils
from ..materials.values import Needs
from ..materials.visibility import UNSEEN, Visibility, VisibilityRules, slot_materials
from . import solids, strands
from .instances import Source
from .meshes import Surface, mesh_surfaces

# Hair that an engine draws as lines is left just thick enough to rasterise as a wire.
LINE_RADIUS_SCALE = 0.02


class Reader:
    """Reads each piece of geometry once. Valid until the depsgraph is evaluated again."""

    def __init__(
        self, depsgraph: bpy.types.Depsgraph, stencils: Stencils, culls_backfaces: bool = False
    ) -> None:
        self.depsgraph = depsgraph
        self.stencils = stencils
        self.is_render = depsgraph.mode == "RENDER"
        self.rules = VisibilityRules(
            depsgraph.scene_eval, depsgraph.view_layer_eval, culls_backfaces
        )
        self._shapes: dict[Any, list[Surface]] = {}

    def look(self, source: Source) -> Visibility:
        """What the object's own switches allow, whatever its materials."""
        owner = source.owner.evaluated_get(self.depsgraph)
        is_own = source.key.obj == source.key.owner
        obj = owner if is_own else source.obj.evaluated_get(self.depsgraph)
        if self.rules.left_out and self._kind(source, obj) in self.rules.left_out:
            return UNSEEN
        look = self.rules.of_object(obj, owner)
        # Boolean cutters and the like hide nothing, on screen or in the render.
        if not self.is_render and owner.hide_render and owner.display_type in {"WIRE", "BOUNDS"}:
            return look._replace(occludes=False)
        return look

    def _kind(self, source: Source, obj: Any) -> str:
        """As `Object.type`, of what is drawn."""
        if source.key.hair is not None:
            return "CURVES"
        return source.made.id_type if source.made else obj.type

    def materials(self, source: Source) -> list[bpy.types.Material | None]:
        obj = source.obj.evaluated_get(self.depsgraph)
        return slot_materials(obj, source.made or obj.data)

    def surfaces(self, source: Source, earlier: Sequence[Surface] = ()) -> list[Surface]:
        obj = source.obj.evaluated_get(self.depsgraph)
        data = source.made or obj.data
        materials = slot_materials(obj, data)
        key = (data, obj if source.key.hair is not None else None, source.key.hair, *materials)
        if key not in self._shapes:
            looks = list(map(self._visibility, materials))
            surfaces = self._read(source, obj, data, looks, earlier)
            self._shapes[key] = [each for each in surfaces if len(each.mesh.triangles)]
        return self._shapes[key]

    def _visibility(self, material: bpy.types.Material | None) -> Visibility:
        seen = self.rules.of_material(material)
        # With no rendered mask to tell, what clears with the angle of view is taken for glass.
        is_glassy = not self.is_render and Needs.VIEW in seen.needs and not seen.is_exact
        return seen._replace(occludes=False) if is_glassy else seen

    def _read(
        self,
        source: Source,
        obj: Any,
        data: Any,
        looks: list[Visibility],
        earlier: Sequence[Surface],
    ) -> Iterable[Surface]:
        if source.key.hair is not None:
            system = obj.modifiers[source.key.hair].particle_system
            look = looks[min(system.settings.material, len(looks)) - 1]
            return strands.hair_surfaces(obj, system, self.is_render, look, self._hair_scale())
        if isinstance(data, bpy.types.Mesh):
            if source.made or self.is_render:
                return mesh_surfaces(data, looks, self.stencils, earlier)
            return self._read_edited(obj, looks, earlier)
        if isinstance(data, bpy.types.Curves):
            return strands.curve_surfaces(data, looks[0], self._hair_scale())
        if isinstance(data, bpy.types.PointCloud):
            return strands.point_surfaces(data, looks[0])
        if isinstance(data, bpy.types.Volume):
            return [Surface(solids.box_mesh(source.box), Visibility(occludes=False))]
        return strands.pencil_surfaces(data, self.depsgraph.view_layer.name)

    def _read_edited(
        self, obj: Any, looks: list[Visibility], earlier: Sequence[Surface]
    ) -> Sequence[Surface]:
        """A mesh in the viewport, where Edit and Sculpt mode keep it elsewhere."""
        original = obj.original
        if original.data.is_editmode:
            try:
                return mesh_surfaces(obj.to_mesh(), looks, self.stencils, earlier)
            finally:
                obj.to_mesh_clear()
        data = obj.data
        if original.mode == "SCULPT":
            if not len(data.polygons):  # Multires, whose grids Python cannot reach
                return earlier or mesh_surfaces(original.data, looks, self.stencils)
            if not original.data.shape_keys and not any(m.show_viewport for m in obj.modifiers):
                data = original.data
        return mesh_surfaces(data, looks, self.stencils, earlier)

    def _hair_scale(self) -> float:
        is_rasterised = self.rules.engine in {compat.EEVEE, "BLENDER_WORKBENCH"}
        is_line = is_rasterised and self.rules.scene.render.hair_type == "STRAND"
        return LINE_RADIUS_SCALE if is_line else 1.0


class Copies(NamedTuple):
    """Some copies of a source, ready to become parts."""

    surfaces: Sequence[Surface]
    look: Visibility  # from `Reader.look`
    groups: frozenset[int]
    matrices: Array
    ids: Array


def gather(all_copies: Iterable[Copies]) -> list[tuple[Surface, Part]]:
    """One part for each surface and role, however many objects share it."""
    bins: dict[tuple[Surface, frozenset[int], bool, float], list[Copies]] = defaultdict(list)
    for copies in all_copies:
        for surface in copies.surfaces:
            groups = copies.groups if copies.look.shows and surface.look.shows else frozenset()
            occludes = copies.look.occludes and surface.look.occludes
            alpha = copies.look.alpha * surface.look.alpha
            occludes = occludes and alpha > 0.5  # until the effect hides by a share
            if groups or occludes:
                bins[surface, groups, occludes, alpha].append(copies)
    parts = []
    for (surface, groups, occludes, alpha), alike in bins.items():
        matrices = np.concatenate([copies.matrices for copies in alike])
        ids = np.concatenate([copies.ids for copies in alike])
        if surface.placements is not None:
            with np.errstate(invalid="ignore", over="ignore"):
                matrices = (matrices[:, None] @ surface.placements).reshape(-1, 4, 4)
            ids = ids.repeat(len(surface.placements))
        is_finite = np.isfinite(matrices)
        if not is_finite.all():
            kept = is_finite.all(axis=(1, 2))
            matrices, ids = matrices[kept], ids[kept]
        if len(ids):
            parts.append((surface, Part(surface.mesh, matrices, ids, groups, occludes, alpha)))
    return parts
