"""Puts our nodes into a scene's compositor, and takes them out again."""

from collections.abc import Mapping
from typing import Any, Protocol

import bpy
from bpy.types import NodeSocket, NodeTree, Scene

from ...data import overrides, versioning
from ...data.tags import Role, is_outline_node, role_of
from ..channels import Channel
from . import analysis
from .analysis import LayerRef, Spot
from .layer_switch import add_switch, shown_first
from .output import add_node, build_output, feeding, remove_output
from .trees import MISSING_IMAGE_IS_OPAQUE, alpha_over_inputs, compositor_trees

CLEAR = (0.0, 0.0, 0.0, 0.0)
_PICTURE_INPUT = "outline_glow_picture_input"


class OverlaySource(Protocol):
    def add_nodes(self, tree: NodeTree) -> Mapping[Channel, NodeSocket]:
        """Bring one layer's outline into the tree."""


def connect(
    scene: Scene,
    shown: LayerRef,
    supplies: Mapping[LayerRef, OverlaySource],
    bypass: bool = False,
    layer_choice: OverlaySource | None = None,
) -> None:
    """Outline each layer's picture. With `bypass`, only the supplies run, not the user's nodes.

    `layer_choice` is for a scene with no compositor: see `layer_switch`.
    """
    sources = analysis.survey(scene, shown).bare
    build_output(scene, shown, frozenset() if bypass else sources, bypass)
    if layer_choice:
        tree = compositor_trees(scene)[-1]
        add_switch(tree, shown_first(shown), layer_choice.add_nodes(tree)[Channel.OVERLAY])
    stack = analysis.flows(scene, shown)
    if bypass:
        for supply in supplies.values():
            supply.add_nodes(stack[-1].tree)
        return
    added: dict[tuple[NodeTree, LayerRef], Mapping[Channel, NodeSocket]] = {}

    def outputs(tree: Any, source: LayerRef) -> Mapping[Channel, NodeSocket]:
        if (tree, source) not in added:
            added[tree, source] = supplies[source].add_nodes(tree)
        return added[tree, source]

    by_hand, spots = analysis.outline_nodes(stack), analysis.automatic_spots(stack, shown)
    for node, source in by_hand:
        if source in supplies:
            for channel, output in outputs(node.id_data, source).items():
                node.id_data.links.new(output, node.inputs[channel.value])
    for spot in spots:
        if spot.source in supplies:
            _splice(spot, outputs(spot.socket.id_data, spot.source))


def disconnect(scene: Scene) -> None:
    for tree in compositor_trees(scene, even_if_off=True):
        _remove_nodes(tree)
    remove_output(scene)


def disconnect_all() -> None:
    if any(map(_is_newer, bpy.data.scenes)):
        trees = []  # They may hold wiring that we do not understand.
    else:  # A scene may have let go of a tree while it was wired.
        trees = [tree for tree in bpy.data.node_groups if tree.type == "COMPOSITING"]
    for tree in trees:
        _remove_nodes(tree)
    for scene in filter(is_connected, bpy.data.scenes):
        if not _is_newer(scene):
            disconnect(scene)


def is_connected(scene: Scene) -> bool:
    trees = compositor_trees(scene, even_if_off=True)
    return bool(scene.get(overrides.KEY)) or any(role_of(n) for tree in trees for n in tree.nodes)


def lay_over(tree: NodeTree, picture: NodeSocket, outputs: Mapping[Channel, NodeSocket]) -> Any:
    """Nodes that put the outline on a picture. Returns their output."""
    for channel, side in ((Channel.OVERLAY, 0), (Channel.BACKING, 1)):
        if channel in outputs:
            node = add_node(tree, "CompositorNodeAlphaOver", Role.SPLICE)
            node.location = picture.node.location.x + 60, picture.node.location.y + 50
            inputs = alpha_over_inputs(node)
            tree.links.new(picture, inputs[side])
            tree.links.new(outputs[channel], inputs[1 - side])
            # The default is white, which would cover the picture if that link were ever lost.
            inputs[1 - side].default_value = CLEAR
            node[_PICTURE_INPUT] = side
            origin = outputs[channel].node
            if MISSING_IMAGE_IS_OPAQUE and origin.type == "IMAGE" and side == 0:
                tree.links.new(_is_not_empty(tree, origin), node.inputs["Fac"])
            picture = node.outputs[0]
    return picture


def _is_not_empty(tree: NodeTree, image: Any) -> NodeSocket:
    total, test = (add_node(tree, "CompositorNodeMath", Role.SUPPLY) for _ in range(2))
    for output, socket in zip(image.outputs, total.inputs[:2], strict=False):
        tree.links.new(output, socket)
    test.operation, test.inputs[1].default_value = "GREATER_THAN", 0
    tree.links.new(total.outputs[0], test.inputs[0])
    return test.outputs[0]


def _is_newer(scene: Scene) -> bool:
    # Our properties are gone if the add-on was disabled during the render.
    return hasattr(Scene, "outline_glow") and versioning.is_newer(scene)


def _splice(spot: Spot, outputs: Mapping[Channel, NodeSocket]) -> None:
    tree: Any = spot.socket.id_data
    tree.links.new(lay_over(tree, feeding(spot.socket), outputs), spot.socket)


def _remove_nodes(tree: NodeTree) -> None:
    if role_of(tree) == Role.OUTLINE_NODE:
        return
    for node in [node for node in tree.nodes if role_of(node) in (Role.SPLICE, Role.SUPPLY)]:
        if role_of(node) == Role.SPLICE:
            # What it feeds now, since the user may have rewired it.
            targets = [link.to_socket for link in node.outputs[0].links]
            picture = feeding(alpha_over_inputs(node)[node[_PICTURE_INPUT]])
            for target in targets if picture else ():
                tree.links.new(picture, target)
        tree.nodes.remove(node)
    for node in filter(is_outline_node, tree.nodes):
        for socket in node.inputs[1:]:
            if not socket.hide and not socket.is_linked:  # A link makes Blender show it.
                socket.hide = True
