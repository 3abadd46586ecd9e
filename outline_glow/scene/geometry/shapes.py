"""Reads the geometry of sources."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy

from ...host import compat
from ..materials.stencils import Stencils
from ..materials.values import Needs
from ..materials.visibility import UNSEEN, Visibility, VisibilityRules, slot_materials
from . import solids, strands
from .instances import Source
from .kept_meshes import KeptMeshes
from .meshes import FaceKind, Surface, mesh_surfaces, settled
from .subdivision import subdivided
from .ticks import Detail
from .vertex_groups import group_vertices

# Hair that an engine draws as lines is left just thick enough to rasterise as a wire.
LINE_RADIUS_SCALE = 0.02


class Reader:
    """Reads each piece of geometry once. Valid until the depsgraph is evaluated again."""

    def __init__(
        self,
        depsgraph: bpy.types.Depsgraph,
        stencils: Stencils,
        culls_backfaces: bool = False,
        kept: KeptMeshes | None = None,
    ) -> None:
        self.depsgraph = depsgraph
        self.stencils = stencils
        self.is_render = depsgraph.mode == "RENDER"
        self.rules = VisibilityRules(
            depsgraph.scene_eval, depsgraph.view_layer_eval, culls_backfaces
        )
        self._kept = kept
        self._shapes: dict[Any, list[Surface]] = {}

    def visibility(self, source: Source) -> Visibility:
        """What the object's own switches allow, whatever its materials."""
        if source.kind in self.rules.left_out:
            return UNSEEN
        is_combed = source.key.hair is not None and source.obj.mode == "PARTICLE_EDIT"
        if is_combed and self.rules.engine == "CYCLES":  # It renders no hair in this mode.
            return UNSEEN
        owner = source.owner.evaluated_get(self.depsgraph)
        is_own = source.key.obj == source.key.owner
        obj = owner if is_own else source.obj.evaluated_get(self.depsgraph)
        seen = self.rules.of_object(obj, owner)
        # Boolean cutters and the like hide nothing, on screen or in the render.
        if not self.is_render and owner.hide_render and owner.display_type in {"WIRE", "BOUNDS"}:
            return seen._replace(occludes=False)
        return seen

    def materials(self, source: Source) -> list[bpy.types.Material | None]:
        obj = source.obj.evaluated_get(self.depsgraph)
        return slot_materials(obj, source.made and source.made.data)

    def surfaces(
        self, source: Source, detail: Detail, earlier: Sequence[Surface] = ()
    ) -> list[Surface]:
        obj, materials = source.obj.evaluated_get(self.depsgraph), self.materials(source)
        by_vertices = frozenset(key for key, choice in detail.faces if choice.vertex_group)
        is_objects_own = source.key.hair is not None or bool(by_vertices)
        is_subdivided = any(each.type == "SUBSURF" for each in obj.modifiers)  # see `subdivision`
        holder = source.made or (obj if is_subdivided else obj.data)
        key = (holder, is_objects_own and obj, source.key.hair, detail, *materials)
        if key not in self._shapes:
            slots = [self._slot(material, detail) for material in materials]
            if source.kind == "MESH":
                reading = source, obj, slots, detail, earlier
                surfaces = (is_subdivided and self._from_cage(*reading)) or self._read_mesh(
                    *reading
                )
            else:
                slots = [slot._replace(left_out=slot.left_out | by_vertices) for slot in slots]
                surfaces = self._read_other(source, obj, slots)
            self._shapes[key] = [each for each in surfaces if len(each.mesh.triangles)]
        return self._shapes[key]

    def _slot(self, material: Any, detail: Detail) -> FaceKind:
        seen = self.rules.of_material(material)
        # With no rendered mask to tell, what clears with the angle of view is taken for glass.
        if not self.is_render and Needs.VIEW in seen.needs and not seen.is_exact:
            seen = seen._replace(occludes=False)
        accepted = {None, material and material.original.session_uid}
        left_out = frozenset(key for key, each in detail.faces if each.material not in accepted)
        return FaceKind(seen, left_out)

    def _read_mesh(
        self,
        source: Source,
        obj: Any,
        slots: list[FaceKind],
        detail: Detail,
        earlier: Sequence[Surface],
    ) -> Iterable[Surface]:
        faces, with_marks = detail
        with self._mesh_of(source, obj) as data:
            if self._is_multires_sculpt(source, data):
                if earlier:
                    return earlier
                data = source.obj.data
            if any(slot.visibility.if_opaque for slot in slots):
                slots = settled(data, slots)
            names = {key: choice.vertex_group for key, choice in faces if choice.vertex_group}
            inside = {
                name: group_vertices(self.depsgraph, obj, data, name)
                for name in set(names.values())
            }
            chosen = {key: inside[name] for key, name in names.items()}
            if self._kept and not chosen:
                return self._kept.surfaces(source.label, data, slots, self.stencils, with_marks)
            return mesh_surfaces(data, slots, self.stencils, chosen, earlier, with_marks)

    def _from_cage(
        self,
        source: Source,
        obj: Any,
        slots: list[FaceKind],
        detail: Detail,
        earlier: Sequence[Surface],
    ) -> list[Surface] | None:
        faces, with_marks = detail
        is_split = len(set(slots)) > 1 or any(choice.vertex_group for _, choice in faces)
        seen = slots[0].visibility
        if source.made or is_split or with_marks or seen.cutout or not seen.is_exact:
            return None

        def ask_blender() -> list[Surface]:
            return mesh_surfaces(obj.data, slots, self.stencils, earlier=earlier)

        lenders = self._kept.earlier(source.label) if self._kept else earlier
        surfaces = subdivided(obj, self.depsgraph, slots[0], lenders, ask_blender)
        if surfaces and self._kept:
            self._kept.keep(source.label, surfaces)
        return surfaces

    @contextmanager
    def _mesh_of(self, source: Source, obj: Any) -> Iterator[Any]:
        """Edit and Sculpt mode keep a mesh elsewhere than in the evaluated object's data."""
        original: Any = source.obj
        if source.made:
            yield source.made.data
        elif obj.data.is_editmode or original.data.is_editmode:
            try:
                yield obj.to_mesh()
            finally:
                obj.to_mesh_clear()
        elif original.mode == "SCULPT" and not self.is_render:
            is_changed = original.data.shape_keys or any(m.show_viewport for m in obj.modifiers)
            yield obj.data if is_changed else original.data
        else:
            yield obj.data

    def _is_multires_sculpt(self, source: Source, data: Any) -> bool:
        """Python cannot reach its grids."""
        is_sculpted = not self.is_render and not source.made and source.obj.mode == "SCULPT"
        return is_sculpted and not len(data.polygons)

    def _read_other(self, source: Source, obj: Any, slots: list[FaceKind]) -> Iterator[Surface]:
        data, (seen, left_out) = source.made.data if source.made else obj.data, slots[0]
        if source.kind == compat.PENCIL_TYPE:
            yield from strands.pencil_surfaces(data, self.depsgraph.view_layer.name, slots)
            return
        if source.key.hair is not None:
            system = obj.modifiers[source.key.hair].particle_system
            seen, left_out = slots[min(system.settings.material, len(slots)) - 1]
            surfaces = strands.hair_surfaces(obj, system, self.is_render, seen, self._hair_scale())
        elif source.kind == "CURVES":
            surfaces = strands.curve_surfaces(data, seen, self._hair_scale())
        elif source.kind == "POINTCLOUD":
            surfaces = strands.point_surfaces(data, seen)
        else:
            surfaces = [Surface(solids.box_mesh(source.box), Visibility(occludes=False))]
        yield from (replace(surface, left_out=left_out) for surface in surfaces)

    def _hair_scale(self) -> float:
        is_rasterised = self.rules.engine in {compat.EEVEE, "BLENDER_WORKBENCH"}
        is_line = is_rasterised and self.rules.scene.render.hair_type == "STRAND"
        return LINE_RADIUS_SCALE if is_line else 1.0
