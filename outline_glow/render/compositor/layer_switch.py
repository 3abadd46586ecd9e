"""With no compositor, Blender shows the first view layer that it renders on each frame.

Keyframes, handlers and Render Single Layer all decide which that is, after our nodes are fixed.
So every layer is wired in, and the green of a one-pixel image says which one shows.
"""

from typing import Any

from bpy.types import NodeSocket, NodeTree

from ...data.tags import Role, role_of
from .analysis import LayerRef
from .editing import MATH_NODE, add_node, add_render_layers, alpha_over_inputs


def shown_first(shown: LayerRef) -> list[LayerRef]:
    layers = [LayerRef(shown.scene, layer.name) for layer in shown.scene.view_layers]
    return sorted(layers, key=lambda layer: layer != shown)


def add_switch(tree: NodeTree, layers: list[LayerRef], choice: NodeSocket) -> None:
    """Replace our Render Layers node by the switch. A missing image chooses the first layer."""
    (usual,) = (n for n in tree.nodes if n.type == "R_LAYERS" and role_of(n) == Role.OUTPUT)
    targets = [link.to_socket for link in usual.outputs[0].links]
    tree.nodes.remove(usual)
    green = _add(tree, "CompositorNodeSeparateColor", choice).outputs[1]
    number = _add(tree, "CompositorNodeLevels", green).outputs[0]
    picture = None
    for index, layer in enumerate(layers):
        is_chosen = _add(tree, MATH_NODE, number)
        is_chosen.operation = "COMPARE"
        is_chosen.inputs[1].default_value, is_chosen.inputs[2].default_value = index, 0.4
        over = add_node(tree, "CompositorNodeAlphaOver", Role.OUTPUT)
        below, above = alpha_over_inputs(over)
        below.default_value = (0, 0, 0, 0)
        if picture:
            tree.links.new(picture, below)
        tree.links.new(add_render_layers(tree, layer, Role.OUTPUT).outputs[0], above)
        tree.links.new(is_chosen.outputs[0], next(s for s in over.inputs if s.type == "VALUE"))
        picture = over.outputs[0]
    for target in targets:
        tree.links.new(picture, target)


def _add(tree: NodeTree, kind: str, source: NodeSocket) -> Any:
    node = add_node(tree, kind, Role.OUTPUT)
    tree.links.new(source, node.inputs[0])
    return node
