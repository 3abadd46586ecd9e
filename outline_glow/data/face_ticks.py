"""Ticks the faces that are selected in Edit mode, through a vertex group made for the purpose."""

from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

import bmesh
import bpy
from bpy.types import Object

from . import ticks
from .groups import scene_groups

if TYPE_CHECKING:
    from .properties import GroupSettings

PREFIX = "Outline Glow "


def has_own_faces(group: "GroupSettings") -> bool:
    return group.vertex_group.startswith(PREFIX)


def tick(group: "GroupSettings", objects: Sequence[Object]) -> int:
    """Returns how many faces come with the selected ones, as they share all their vertices."""
    if not has_own_faces(group):
        taken = {each.name for obj in bpy.data.objects for each in obj.vertex_groups}
        taken |= {each.vertex_group for scene in bpy.data.scenes for each in scene_groups(scene)}
        group.vertex_group = next(name for n in count(1) if (name := f"{PREFIX}{n}") not in taken)
    ticks.set_ticked(group, list(objects), True)
    return sum(_change(obj, group.vertex_group, adds=True) for obj in objects)


def untick(group: "GroupSettings", objects: Sequence[Object]) -> None:
    for obj in objects:
        if group.vertex_group in obj.vertex_groups:
            _change(obj, group.vertex_group, adds=False)


def _change(obj: Any, name: str, adds: bool) -> int:
    index = (obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)).index
    mesh: Any = bmesh.from_edit_mesh(obj.data)
    layer = mesh.verts.layers.deform.verify()

    def faces_in_group() -> set[Any]:
        members = {vertex for vertex in mesh.verts if vertex[layer].get(index, 0) > 0}
        return {face for face in mesh.faces if members.issuperset(face.verts)}

    selected = {face for face in mesh.faces if face.select}
    wanted = faces_in_group() | selected if adds else faces_in_group() - selected
    needed = {vertex for face in wanted for vertex in face.verts}
    for vertex in {vertex for face in selected for vertex in face.verts}:
        if vertex in needed:
            vertex[layer][index] = 1.0
        elif index in vertex[layer]:
            del vertex[layer][index]
    extra = len(faces_in_group() - wanted)
    bmesh.update_edit_mesh(obj.data, loop_triangles=False, destructive=False)
    # In Edit mode the evaluated object would not learn the name of a new vertex group.
    obj.data.update_tag()
    obj.update_tag(refresh={"OBJECT", "DATA"})
    return extra
