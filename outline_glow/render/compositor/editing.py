"""Adds, links and drives single nodes, in any version of Blender."""

from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree, Scene

from ...data.tags import Role, tag
from ...host.compat import VERSION
from .analysis import LayerRef

NAME = "Outline Glow"
MATH_NODE = "ShaderNodeMath" if VERSION >= (5, 0) else "CompositorNodeMath"
# Before 4.5 an Image node whose file is missing blacks out an Alpha Over with a factor of 1.
MISSING_IMAGE_IS_OPAQUE = VERSION < (4, 5)


def resamples_exactly(on_gpu: bool) -> bool:
    """Whether nodes can move single pixels unchanged. In 5.3 the GPU gives other values."""
    return VERSION >= (4, 5) and not (on_gpu and VERSION >= (5, 3))


def add_node(tree: NodeTree, kind: str, role: Role) -> Any:
    node = tag(tree.nodes.new(kind), role)
    node.select, node.hide, node.label = False, True, NAME
    return node


def add_render_layers(tree: NodeTree, source: LayerRef, role: Role) -> Any:
    # Blender 5 counts the context's scene twice for a new node, and never takes one back.
    with bpy.context.temp_override(**{"scene": None} if VERSION >= (5, 2) else {}):
        node = add_node(tree, "CompositorNodeRLayers", role)
    node.scene = source.scene
    node.layer = source.layer
    node.show_preview = False
    return node


def upstream(socket: NodeSocket) -> NodeSocket | None:
    return socket.links[0].from_socket if socket.is_linked else None


def link_all(output: Any, targets: list[NodeSocket]) -> None:
    for target in targets:
        output.id_data.links.new(output, target)


def drive(socket: Any, scene: Scene, path: str, expression: str) -> None:
    """Blender works out so simple an expression of `value` even where scripts are off."""
    driver = socket.driver_add("default_value").driver
    variable = driver.variables.new()
    variable.name, target = "value", variable.targets[0]
    target.id_type, target.id, target.data_path = "SCENE", scene, path
    driver.expression = expression


def separate_alpha_input(output_node: Any) -> Any:
    """Before 4.5 the Composite node can take its alpha from a second socket."""
    return output_node.inputs[1] if VERSION < (4, 5) and output_node.use_alpha else None


def alpha_over_inputs(node: Any) -> tuple[Any, Any]:
    """An Alpha Over node's background and foreground."""
    first = 0 if VERSION >= (5, 0) else 1
    return node.inputs[first], node.inputs[first + 1]
