"""A stand-in for an object in a mask scene, with only the faces that a group has chosen."""

from typing import Any

import bpy
from bpy.types import Material, Object

from ...scene.geometry.vertex_groups import least_weight
from ..hidden_scenes import NAME, own


def can_choose_faces(obj: Object) -> bool:
    """Geometry Nodes reach neither particles, nor metaballs, nor the children of an instancer."""
    is_plain = obj.type in {"MESH", "CURVE", "FONT"} and obj.instance_type == "NONE"
    return obj.type == "EMPTY" or (is_plain and not obj.particle_systems)


def with_chosen_faces(obj: Object, material: Material | None, vertex_group: str) -> Object:
    tree: Any = own(bpy.data.node_groups.new(NAME, "GeometryNodeTree"))
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def node(kind: str, inputs: dict[Any, Any], **settings: str) -> Any:
        added = tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(added, name, value)
        for key, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, added.inputs[key])
            else:
                added.inputs[key].default_value = value
        return added.outputs

    def only(geometry: Any, selection: Any) -> Any:
        return node("GeometryNodeSeparateGeometry", {0: geometry, 1: selection}, domain="FACE")[0]

    if obj.type == "EMPTY":
        stand_in = bpy.data.objects.new(NAME, own(bpy.data.meshes.new(NAME)))
        inputs = {"Object": obj, "As Instance": True}
        geometry = node("GeometryNodeObjectInfo", inputs, transform_space="RELATIVE")["Geometry"]
    else:
        stand_in, geometry = obj.copy(), node("NodeGroupInput", {})[0]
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
    modifier: Any = stand_in.modifiers.new(NAME, "NODES")
    modifier.node_group = tree
    return own(stand_in)
