"""Builds a node group with the nodes that this version of Blender has."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree

from ...data.tags import Role, tag
from ...host.compat import VERSION
from .editing import MISSING_IMAGE_IS_OPAQUE, alpha_over_inputs

CLEAR = (0.0, 0.0, 0.0, 0.0)

Value = NodeSocket | float | str | tuple[float, ...]


class Builder:
    def __init__(self, name: str, role: Role) -> None:
        self.tree: NodeTree = tag(bpy.data.node_groups.new(name, "CompositorNodeTree"), role)
        self._is_for_reading = role != Role.SPLICE
        self._channels: dict[NodeSocket, list[Any]] = {}

    def add_socket(
        self, side: Any, name: str, is_color: bool = True, description: str = ""
    ) -> None:
        kind: Any = "NodeSocketColor" if is_color else "NodeSocketFloat"
        socket: Any = self.tree.interface.new_socket(
            name, description=description, in_out=side, socket_type=kind
        )
        socket.default_value, socket.hide_value = CLEAR if is_color else 0.0, True

    def add(self, kind: str, *values: Value, **settings: object) -> Any:
        """`values` go to its first inputs. Each edit costs an update of the whole tree."""
        node = self.tree.nodes.new(kind)
        if self._is_for_reading:
            node.location.x = 200 * len(self.tree.nodes)
        for name, value in settings.items():
            if getattr(node, name) != value:
                setattr(node, name, value)
        self.set_inputs([socket for socket in node.inputs if socket.enabled], *values)
        return node

    def set_inputs(self, sockets: Iterable[Any], *values: Value) -> None:
        for socket, value in zip(sockets, values, strict=False):
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value

    def math(self, operation: str, *values: Value, clamp: bool = False) -> Any:
        kind = "ShaderNodeMath" if VERSION >= (4, 5) else "CompositorNodeMath"
        return self.add(kind, *values, operation=operation, use_clamp=clamp).outputs[0]

    def channels(self, picture: NodeSocket) -> list[Any]:
        if picture not in self._channels:
            self._channels[picture] = self.add("CompositorNodeSeparateColor", picture).outputs[:]
        return self._channels[picture]

    def combine(self, channels: Iterable[Value]) -> Any:
        return self.add("CompositorNodeCombineColor", *channels).outputs[0]

    def map_uv(self, picture: NodeSocket, coordinates: NodeSocket) -> Any:
        """The nearest pixel of the picture for each of the coordinates."""
        if VERSION >= (5, 0):
            return self.add("CompositorNodeMapUV", picture, coordinates, "Nearest").outputs[0]
        node = self.add("CompositorNodeMapUV", picture, coordinates, filter_type="NEAREST")
        return node.outputs[0]

    def unfiltered(self, picture: NodeSocket) -> Any:
        """Blender would centre it bilinearly, which leaks and can repeat its second row."""
        if VERSION < (5, 0):
            return self.add("CompositorNodeTranslate", picture, interpolation="NEAREST").outputs[0]
        node = self.add("CompositorNodeTranslate", picture)
        node.inputs["Interpolation"].default_value = "Nearest"
        return node.outputs[0]

    def over(self, below: NodeSocket, above: NodeSocket) -> Any:
        """Alpha Over, for premultiplied colours."""
        if VERSION < (5, 0):
            return self.alpha_over(below, above)
        # Blender 5's node loses its links in Blender 4, where a bake must render too.
        tops = self.channels(above)
        rest = self.math("SUBTRACT", 1.0, tops[3])
        pairs = zip(self.channels(below), tops, strict=True)
        return self.combine(self.math("MULTIPLY_ADD", low, rest, top) for low, top in pairs)

    def alpha_over(self, below: NodeSocket, above: NodeSocket) -> Any:
        node = self.add("CompositorNodeAlphaOver")
        self.set_inputs(alpha_over_inputs(node), below, above)
        if MISSING_IMAGE_IS_OPAQUE:
            total = self.math("ADD", self.math("ABSOLUTE", above), self.channels(above)[3])
            self.set_inputs(node.inputs, self.math("GREATER_THAN", total, 0.0))
        return node.outputs[0]
