"""A stand-in for an object in a mask scene, with only the faces that a group has chosen."""

from typing import Any

import bpy
from bpy.types import Material, Object

from ...scene.geometry.vertex_groups import least_weight
from ..geometry_nodes import GeometryNodes
from ..hidden_scenes import NAME, own


def can_choose_faces(obj: Object) -> bool:
    """Geometry Nodes reach neither particles, nor metaballs, nor the children of an instancer."""
    is_plain = obj.type in {"MESH", "CURVE", "FONT"} and obj.instance_type == "NONE"
    return obj.type == "EMPTY" or (is_plain and not obj.particle_systems)


def with_chosen_faces(obj: Object, material: Material | None, vertex_group: str) -> Object:
    is_empty = obj.type == "EMPTY"
    stand_in = (
        bpy.data.objects.new(NAME, own(bpy.data.meshes.new(NAME))) if is_empty else obj.copy()
    )
    node = GeometryNodes(stand_in).add

    def only(geometry: Any, selection: Any) -> Any:
        return node("GeometryNodeSeparateGeometry", {0: geometry, 1: selection}, domain="FACE")[0]

    if is_empty:
        inputs = {"Object": obj, "As Instance": True}
        geometry = node("GeometryNodeObjectInfo", inputs, transform_space="RELATIVE")["Geometry"]
    else:
        geometry = node("NodeGroupInput", {})[0]
    if material:
        geometry = only(geometry, node("GeometryNodeMaterialSelection", {0: material})[0])
    if vertex_group:
        weight = node("GeometryNodeInputNamedAttribute", {0: vertex_group})[0]
        limit = least_weight(obj, vertex_group)
        is_in = node("FunctionNodeCompare", {0: weight, 1: limit}, operation="GREATER_EQUAL")[0]
        # A face takes a boolean of its vertices as true if it is so for all of them.
        on_vertices = {"domain": "POINT", "data_type": "BOOLEAN"}
        geometry = only(geometry, node("GeometryNodeFieldOnDomain", {0: is_in}, **on_vertices)[0])
    node("NodeGroupOutput", {0: geometry})
    return own(stand_in)
