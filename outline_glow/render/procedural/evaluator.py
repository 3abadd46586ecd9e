"""Has Geometry Nodes compute a pattern. They share their textures and arithmetic with shaders."""

from typing import Any

import bpy
import numpy as np

from ...effect.arrays import Array
from ...host import attributes
from ...scene.materials.links import Links, Origin, Scope, step_back
from ..geometry_nodes import GeometryNodes
from ..hidden_scenes import NAME, new_scene, own
from . import NeedsRender
from .coordinates import Coordinates, coordinates_of
from .pattern import Pattern

TEXTURES = {
    f"ShaderNodeTex{name}" for name in ("Gabor", "Gradient", "Magic", "Noise", "Voronoi", "Wave")
}
ARITHMETIC = {
    *(f"ShaderNode{name}" for name in ("Clamp", "MapRange", "Math", "Mix", "ValToRGB")),
    *(f"ShaderNode{name}" for name in ("CombineXYZ", "SeparateXYZ", "VectorMath", "VectorRotate")),
}
RENAMED = {"ShaderNodeSeparateColor": "FunctionNodeSeparateColor"}
MAX_LINKS = 150  # which also bounds the recursion
RESULT = "pattern"


class Evaluator:
    """A scene of loose points, which is never rendered. Only for the main thread."""

    def __init__(self) -> None:
        self.scene = new_scene()
        self._mesh = own(bpy.data.meshes.new(NAME))
        self._points = own(bpy.data.objects.new(NAME, self._mesh))
        self.scene.collection.objects.link(self._points)
        self._nodes = GeometryNodes(self._points)
        self._pattern: Pattern | None = None
        self._coordinates: list[Coordinates] = []
        len(self.scene.view_layers[0].objects)  # See `build_mask_scene`.

    def load(self, pattern: Pattern) -> list[Coordinates]:
        """Returns what the pattern reads of a surface."""
        if pattern is self._pattern:
            return self._coordinates
        nodes, self._pattern = self._nodes, None
        nodes.tree.nodes.clear()
        copy = NodeCopy(nodes)
        settings = {"operation": "SUBTRACT", "use_clamp": False} if pattern.is_difference else {}
        inputs = {0: nodes.add("NodeGroupInput", {})[0], "Name": RESULT}
        inputs["Value"] = copy.output(pattern.origin, **settings)
        nodes.add("NodeGroupOutput", {0: nodes.add("GeometryNodeStoreNamedAttribute", inputs)[0]})
        if pattern.origin.socket.type == "VECTOR" or not copy.coordinates:
            raise NeedsRender
        self._pattern, self._coordinates = pattern, copy.coordinates
        return copy.coordinates

    def unload(self) -> None:
        """Let go of the points, and of what the next evaluation of the user's scene frees."""
        self._pattern, self._coordinates = None, []
        self._mesh.clear_geometry()

    def evaluate(self, pattern: Pattern, points: Array) -> Array:
        """At (points, coordinates, 3)."""
        self.load(pattern)
        mesh, layer = self._mesh, self.scene.view_layers[0]
        mesh.clear_geometry()
        mesh.vertices.add(len(points))
        for index in range(points.shape[1]):
            added = mesh.attributes.new(str(index), "FLOAT_VECTOR", "POINT")
            added.data.foreach_set("vector", points[:, index].ravel())
        layer.update()
        result = self._points.evaluated_get(layer.depsgraph).data.attributes[RESULT]
        return attributes.read(result.data, "value", np.float32)


class NodeCopy:
    """Copies shader nodes, with all that leads to them."""

    def __init__(self, nodes: GeometryNodes) -> None:
        self.coordinates: list[Coordinates] = []
        self._add, self._links, self._followed = nodes.add, Links(), 0
        self._copies: dict[tuple[Any, Scope], Any] = {}

    def output(self, origin: Origin, **settings: Any) -> Any:
        socket, node, scope = origin
        if node.mute:
            raise NeedsRender
        if node.type in {"VALUE", "RGB"}:
            return self._constant(socket)
        if found := coordinates_of(node, socket.identifier):
            return self._read(found)
        if (node, scope) not in self._copies:
            self._copies[node, scope] = self._copy(node, scope, settings)
        copied = self._copies[node, scope]
        if len(node.outputs) == 1:
            return copied[0]
        return next(each for each in copied if each.identifier == socket.identifier)

    def _copy(self, node: Any, scope: Scope, changes: dict[str, Any]) -> Any:
        kind = RENAMED.get(node.bl_idname, node.bl_idname)
        if node.type == "MAPPING" and node.vector_type != "NORMAL":
            return self._mapping(node.vector_type, *(self._input(s, scope) for s in node.inputs))
        if node.type == "INVERT":
            share, color = (self._input(socket, scope) for socket in node.inputs)
            inputs = {0: share, "A_Color": color, "B_Color": (1, 1, 1, 1)}
            settings = {"data_type": "RGBA", "blend_type": "EXCLUSION", "clamp_factor": False}
            return self._add("ShaderNodeMix", inputs, **settings)[2:]
        if node.type == "RGBTOBW":
            return [self._as("VALUE", self._as("RGBA", self._input(node.inputs[0], scope)))]
        if kind not in {*TEXTURES, *ARITHMETIC, *RENAMED.values()}:
            raise NeedsRender
        inputs = {s.identifier: self._input(s, scope) for s in node.inputs if s.enabled}
        if node.type == "MAP_RANGE" and node.data_type != "FLOAT":
            raise NeedsRender  # Cycles clamps vectors in its own way.
        if node.type == "TEX_VORONOI":  # The engines clamp these, and Geometry Nodes do not.
            for name in inputs.keys() & {"Roughness", "Randomness", "Smoothness"}:
                inputs[name] = self._add("ShaderNodeClamp", {0: inputs[name]})[0]
        if kind in TEXTURES and "Vector" in inputs:
            source = self._links.origin(node.inputs["Vector"], scope)
            # Versions differ in what a group's open input gives a texture.
            if is_mapped(node) or not (source.node or source.socket == node.inputs["Vector"]):
                raise NeedsRender
            if not source.node:
                inputs["Vector"] = self._read(Coordinates("Generated"))
        outputs = self._add(kind, inputs, **own_settings(node) | changes)
        if node.type == "VALTORGB":
            copy_ramp(node.color_ramp, outputs[0].node.color_ramp)
        return outputs

    def _input(self, socket: Any, scope: Scope) -> Any:
        """A value, or an output."""
        if not (link := self._links.link_into(socket)):
            return held(socket)
        self._followed += 1
        step = step_back(link.from_socket, link.from_node, scope)
        if not step or self._followed > MAX_LINKS:
            raise NeedsRender
        if step.node:
            return self.output(step)
        if not self._links.link_into(step.socket):
            return self._constant(step.socket)
        value = self._input(step.socket, step.scope)
        if step.socket.type not in {value.type, socket.type}:
            raise NeedsRender  # Versions differ in whether a group's socket converts it.
        return value

    def _constant(self, socket: Any) -> Any:
        kind = "VALUE" if socket.type in {"INT", "BOOLEAN"} else socket.type
        return self._as(kind, held(socket))

    def _as(self, kind: str, value: Any) -> Any:
        """An output of this type."""
        if getattr(value, "type", None) == kind:
            return value
        match kind:
            case "VALUE":
                return self._add("ShaderNodeMath", {0: value, 1: 0})[0]
            case "VECTOR":
                return self._vectors("ADD", value, (0, 0, 0))
            case "RGBA":
                return self._add("ShaderNodeMix", {0: 0, "A_Color": value}, data_type="RGBA")[2]
        raise NeedsRender

    def _read(self, coordinates: Coordinates) -> Any:
        if coordinates not in self.coordinates:
            self.coordinates.append(coordinates)
        name = str(self.coordinates.index(coordinates))
        read = self._add("GeometryNodeInputNamedAttribute", {0: name}, data_type="FLOAT_VECTOR")
        return self._as("RGBA", read[0]) if coordinates.output == "Color" else read[0]

    def _vectors(self, operation: str, first: Any, second: Any) -> Any:
        return self._add("ShaderNodeVectorMath", {0: first, 1: second}, operation=operation)[0]

    def _mapping(self, kind: str, vector: Any, location: Any, rotation: Any, scale: Any) -> Any:
        def turned(vector: Any) -> Any:
            if rotation == (0, 0, 0):  # That node is slow.
                return vector
            settings = {"rotation_type": "EULER_XYZ", "invert": kind == "TEXTURE"}
            return self._add("ShaderNodeVectorRotate", {0: vector, 4: rotation}, **settings)[0]

        if kind == "TEXTURE":
            vector = turned(self._vectors("SUBTRACT", vector, location))
            return [self._vectors("DIVIDE", vector, scale)]
        vector = turned(self._vectors("MULTIPLY", vector, scale))
        return [self._vectors("ADD", vector, location) if kind == "POINT" else vector]


def held(socket: Any) -> Any:
    value = getattr(socket, "default_value", None)
    if socket.type in {"VALUE", "INT", "BOOLEAN"}:
        return value
    if len(value or ()) != {"VECTOR": 3, "RGBA": 4}.get(socket.type):
        raise NeedsRender
    return tuple(value)


def own_settings(node: Any) -> dict[str, Any]:
    common = bpy.types.ShaderNode.bl_rna.properties
    own = (each for each in node.bl_rna.properties if each.identifier not in common)
    return {each.identifier: getattr(node, each.identifier) for each in own if not each.is_readonly}


def is_mapped(texture: Any) -> bool:
    """By the settings in the sidebar, which Geometry Nodes ignore."""
    mapping = texture.texture_mapping
    numbers = (*mapping.translation, *mapping.rotation, *(side - 1 for side in mapping.scale))
    axes = mapping.mapping_x + mapping.mapping_y + mapping.mapping_z
    return any(numbers) or axes != "XYZ" or mapping.use_min or mapping.use_max


def copy_ramp(source: Any, target: Any) -> None:
    for name in ("color_mode", "interpolation", "hue_interpolation"):
        setattr(target, name, getattr(source, name))
    target.elements.remove(target.elements[1])
    for index, stop in enumerate(source.elements):
        added = target.elements.new(stop.position) if index else target.elements[0]
        added.color = stop.color
        added.position = stop.position
