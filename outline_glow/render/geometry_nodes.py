"""Builds a Geometry Nodes modifier for an object of a hidden scene."""

from typing import Any

import bpy
from bpy.types import NodeSocket, Object

from .hidden_scenes import NAME, own


class GeometryNodes:
    def __init__(self, obj: Object) -> None:
        self.tree: Any = own(bpy.data.node_groups.new(NAME, "GeometryNodeTree"))
        for side in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket(
                "Geometry", in_out=side, socket_type="NodeSocketGeometry"
            )
        modifier: Any = obj.modifiers.new(NAME, "NODES")
        modifier.node_group = self.tree

    def add(self, kind: str, inputs: dict[Any, Any], **settings: Any) -> Any:
        """Returns the outputs. `inputs` has values or outputs, by index or identifier."""
        added = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(added, name, value)
        sockets = dict(enumerate(added.inputs)) | {each.identifier: each for each in added.inputs}
        for key, value in inputs.items():
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, sockets[key])
            else:
                sockets[key].default_value = value
        return added.outputs
