"""Puts our nodes into a scene's compositor, and takes them out again."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Protocol

import bpy
from bpy.types import NodeSocket, NodeTree, Scene

from ...data import overrides, versioning
from ...data.tags import Role, is_outline_node, role_of
from ..channels import Channel
from . import analysis, outline_group
from .analysis import LayerRef
from .grading import Grading
from .layer_switch import add_switch, shown_first
from .output import add_node, build_output, clear_unused, feeding, loose_end, remove_output
from .trees import alpha_over_inputs, compositor_trees

# Format 1 spliced in Alpha Over nodes, and noted on each which input had the picture.
_PICTURE_INPUT = "outline_glow_picture_input"
_CONVERTERS = ("NORMAL", "MATH", "VECT_MATH")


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

    def splice(source: LayerRef, replaced: Any, picture: Any, targets: list[NodeSocket]) -> None:
        tree = replaced.id_data
        given = {key: out for key, out in outputs(tree, source).items() if key != Channel.MASK}
        is_mixed = bool(given) and grading.is_mixed(source)
        if not (grading.is_exact or is_mixed or (given and replaced == picture)):
            return
        node = add_node(tree, "CompositorNodeGroup", Role.SPLICE)
        node.location = replaced.node.location.x + 60, replaced.node.location.y + 50
        node.node_tree = outline_group.build(grading, given, is_mixed)
        for output, socket in zip((replaced, picture, *given.values()), node.inputs, strict=False):
            tree.links.new(output, socket)
        _link(node.outputs[0], targets)

    by_hand, spots = analysis.outline_nodes(stack), analysis.automatic_spots(stack, shown)
    for node, source in by_hand:
        for channel, output in outputs(node.id_data, source).items():
            if channel.value in node.inputs:
                _link(output, [node.inputs[channel.value]])
        targets = [link.to_socket for link in node.outputs[0].links]
        if targets and (picture := feeding(node.inputs[0])):
            splice(source, node.outputs[0], picture, targets)
    for source in dict.fromkeys(spot.source for spot in spots):
        by_picture = defaultdict(list)
        for socket in [spot.socket for spot in spots if spot.source == source]:
            by_picture[feeding(socket)].append(socket)
        for picture, targets in by_picture.items():
            splice(source, picture, picture, targets)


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
    if trees:
        clear_unused()


def is_connected(scene: Scene) -> bool:
    nodes = (node for tree in _all_trees(scene) for node in tree.nodes)
    return bool(scene.get(overrides.KEY)) or any(map(role_of, nodes))


def _is_newer(scene: Scene) -> bool:
    # Our properties are gone if the add-on was disabled during the render.
    return hasattr(Scene, "outline_glow") and versioning.is_newer(scene)


def _link(output: Any, targets: list[NodeSocket]) -> None:
    for target in targets:
        output.id_data.links.new(output, target)


def _all_trees(scene: Scene) -> list[NodeTree]:
    """Those that may hold our nodes, node groups included."""
    trees = compositor_trees(scene, even_if_off=True)
    for tree in trees:
        groups = {node.node_tree for node in tree.nodes if node.type == "GROUP"}
        trees += [group for group in groups if group and group not in trees and not role_of(group)]
    return trees


def _conversions(tree: NodeTree) -> list[Any]:
    """What a newer Blender has put on format 1's link from a colour to a number."""
    links = [(link.from_node, link.to_node) for link in tree.links]

    def reached(pairs: list[Any]) -> set[Any]:
        found = {node for node in tree.nodes if role_of(node) == Role.SUPPLY}
        for _ in range(2):  # At most a Normal node and a Math node.
            found |= {end for start, end in pairs if start in found and end.type in _CONVERTERS}
        return found

    between = reached(links) & reached([link[::-1] for link in links])
    return [node for node in between if not role_of(node)]


def _remove_nodes(tree: Any) -> None:
    if role_of(tree) == Role.OUTLINE_NODE:
        return
    ours = [node for node in tree.nodes if role_of(node) in (Role.SPLICE, Role.SUPPLY)]
    for node in ours + (_conversions(tree) if ours else []):
        group = node.node_tree if node.type == "GROUP" else None
        if role_of(node) == Role.SPLICE:
            inputs = alpha_over_inputs(node) if node.type == "ALPHAOVER" else node.inputs
            picture = feeding(inputs[node.get(_PICTURE_INPUT, 0)]) if inputs else None
            if node.type == "ALPHAOVER" and not any(socket.is_linked for socket in node.inputs):
                picture = loose_end(tree)
            if picture:
                # To what it feeds now, since the user may have rewired it.
                _link(picture, [link.to_socket for link in node.outputs[0].links])
        tree.nodes.remove(node)
        if role_of(group) == Role.SPLICE and not group.users:
            bpy.data.node_groups.remove(group)
    for node in filter(is_outline_node, tree.nodes):
        for socket in node.inputs[1:]:
            if not socket.hide and not socket.is_linked:  # A link makes Blender show it.
                socket.hide = True
