"""Puts our nodes into a scene's compositor, and takes them out again."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Protocol

import bpy
from bpy.types import NodeSocket, NodeTree, Scene

from ...data import overrides, versioning
from ...data.tags import Role, is_outline_node, role_of
from ..channels import Channel, may_match
from . import analysis, mixing
from .analysis import LayerRef
from .grading import Grading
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
    grading: Grading | None,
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
            added[tree, source] = supplies[source].add_nodes(tree) if source in supplies else {}
        return added[tree, source]

    def mix(source: LayerRef, result: Any, picture: NodeSocket | None) -> NodeSocket:
        given = outputs(result.id_data, source)
        group = grading.mixing_nodes() if given and picture and may_match(source) else None
        return _mix(group, result, picture, given) if group else result

    def transform(picture: Any) -> NodeSocket:
        if not grading.is_exact:
            return picture
        return _add_group(mixing.view_transform(grading.scene, grading.grade()), picture).outputs[0]

    by_hand, spots = analysis.outline_nodes(stack), analysis.automatic_spots(stack, shown)
    for node, source in by_hand:
        tree, targets = node.id_data, [link.to_socket for link in node.outputs[0].links]
        for channel, output in outputs(tree, source).items():
            tree.links.new(output, node.inputs[channel.value])
        if targets and (picture := feeding(node.inputs[0])):
            _link(transform(picture), [node.inputs[0]])
            _link(mix(source, node.outputs[0], picture), targets)
    for source in dict.fromkeys(spot.source for spot in spots):
        by_picture: dict[Any, list[NodeSocket]] = defaultdict(list)
        for socket in [spot.socket for spot in spots if spot.source == source]:
            by_picture[feeding(socket)].append(socket)
        for picture, targets in by_picture.items():
            result = lay_over(picture.id_data, transform(picture), outputs(picture.id_data, source))
            _link(mix(source, result, picture), targets)


def disconnect(scene: Scene) -> None:
    for tree in _all_trees(scene):
        _remove_nodes(tree)
    remove_output(scene)


def disconnect_all() -> None:
    if any(map(_is_newer, bpy.data.scenes)):
        trees = []  # They may hold wiring that we do not understand.
    else:  # A scene may have let go of a tree while it was wired.
        trees = [tree for tree in bpy.data.node_groups if tree.type == "COMPOSITING"]
    for tree in [tree for tree in trees if role_of(tree) != Role.SPLICE]:
        _remove_nodes(tree)
    for scene in filter(is_connected, bpy.data.scenes):
        if not _is_newer(scene):
            disconnect(scene)


def is_connected(scene: Scene) -> bool:
    nodes = (node for tree in _all_trees(scene) for node in tree.nodes)
    return bool(scene.get(overrides.KEY)) or any(map(role_of, nodes))


def lay_over(tree: NodeTree, picture: NodeSocket, outputs: Mapping[Channel, NodeSocket]) -> Any:
    """Nodes that put the outline on a picture. Returns their output."""
    for channel, side in ((Channel.OVERLAY, 0), (Channel.BACKING, 1)):
        if channel in outputs:
            node = _add_splice("CompositorNodeAlphaOver", picture)
            inputs = alpha_over_inputs(node)
            tree.links.new(picture, inputs[side])
            tree.links.new(outputs[channel], inputs[1 - side])
            # The default is white, which would cover the picture if that link were ever lost.
            inputs[1 - side].default_value = CLEAR
            node[_PICTURE_INPUT] = side
            if MISSING_IMAGE_IS_OPAQUE and side == 0:
                tree.links.new(_is_not_empty(tree, outputs[channel]), node.inputs["Fac"])
            picture = node.outputs[0]
    return picture


def _is_not_empty(tree: NodeTree, overlay: NodeSocket) -> NodeSocket:
    channels = add_node(tree, "CompositorNodeSeparateColor", Role.SUPPLY)
    tree.links.new(overlay, channels.inputs[0])
    total, test = (add_node(tree, "CompositorNodeMath", Role.SUPPLY) for _ in range(2))
    for output, socket in zip((overlay, channels.outputs["Alpha"]), total.inputs, strict=False):
        tree.links.new(output, socket)
    test.operation, test.inputs[1].default_value = "GREATER_THAN", 0
    tree.links.new(total.outputs[0], test.inputs[0])
    return test.outputs[0]


def _is_newer(scene: Scene) -> bool:
    # Our properties are gone if the add-on was disabled during the render.
    return hasattr(Scene, "outline_glow") and versioning.is_newer(scene)


def _add_splice(kind: str, picture: Any) -> Any:
    node = add_node(picture.id_data, kind, Role.SPLICE)
    node.location = picture.node.location.x + 60, picture.node.location.y + 50
    return node


def _add_group(group: NodeTree, picture: NodeSocket) -> Any:
    node = _add_splice("CompositorNodeGroup", picture)
    node.node_tree = group
    _link(picture, [node.inputs[0]])
    return node


def _mix(
    group: NodeTree, result: NodeSocket, picture: NodeSocket, given: Mapping[Channel, NodeSocket]
) -> Any:
    node = _add_group(group, result)
    _link(picture, [node.inputs["Picture"]])
    for channel in given.keys() - {Channel.MASK}:
        _link(given[channel], [node.inputs[channel.value]])
    return node.outputs[0]


def _link(output: Any, targets: list[NodeSocket]) -> None:
    for target in targets:
        if feeding(target) != output:
            output.id_data.links.new(output, target)


def _all_trees(scene: Scene) -> list[NodeTree]:
    """Those that may hold our nodes, node groups included."""
    trees = compositor_trees(scene, even_if_off=True)
    for tree in trees:
        groups = {node.node_tree for node in tree.nodes if node.type == "GROUP"}
        trees += [group for group in groups if group and group not in trees and not role_of(group)]
    return trees


def _remove_nodes(tree: NodeTree) -> None:
    if role_of(tree) == Role.OUTLINE_NODE:
        return
    for node in [node for node in tree.nodes if role_of(node) in (Role.SPLICE, Role.SUPPLY)]:
        group = node.node_tree if node.type == "GROUP" else None
        if role_of(node) == Role.SPLICE:
            inputs = alpha_over_inputs(node) if node.type == "ALPHAOVER" else node.inputs
            if inputs and (picture := feeding(inputs[node.get(_PICTURE_INPUT, 0)])):
                # To what it feeds now, since the user may have rewired it.
                _link(picture, [link.to_socket for link in node.outputs[0].links])
        tree.nodes.remove(node)
        if role_of(group) == Role.SPLICE and not group.users:
            bpy.data.node_groups.remove(group)
    for node in filter(is_outline_node, tree.nodes):
        for socket in node.inputs[1:]:
            if not socket.hide and not socket.is_linked:  # A link makes Blender show it.
                socket.hide = True
