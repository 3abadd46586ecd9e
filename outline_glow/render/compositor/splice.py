"""Puts our nodes into a scene's compositor, and takes them out again."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Protocol

import bpy
from bpy.types import NodeSocket, NodeTree, Scene

from ...data import overrides, versioning
from ...data.tags import Role, role_of
from ..channels import Channel
from . import analysis, outline_group
from .analysis import LayerRef
from .editing import add_node, link_all, upstream
from .grading import Grading
from .layer_switch import add_switch, shown_first
from .output import build_output
from .restore import clear_unused, remove_nodes, remove_output
from .trees import compositor_trees


class OverlaySource(Protocol):
    def add_nodes(self, tree: NodeTree) -> Mapping[Channel, NodeSocket]:
        """Bring one layer's outline into the tree."""


def connect(
    scene: Scene,
    shown: LayerRef,
    overlays: Mapping[LayerRef, OverlaySource],
    grading: Grading | None,
    bypass: bool = False,
    layer_choice: OverlaySource | None = None,
) -> None:
    """Outline each layer's picture. With `bypass`, only our own nodes run, not the user's nodes.

    `layer_choice` is for a scene with no compositor: see `layer_switch`.
    """
    sources = analysis.survey(scene, shown).bare
    build_output(scene, shown, frozenset() if bypass else sources, bypass)
    if layer_choice:
        tree = compositor_trees(scene)[-1]
        add_switch(tree, shown_first(shown), layer_choice.add_nodes(tree)[Channel.OVERLAY])
    stack = analysis.flows(scene, shown)
    if bypass:
        for overlay in overlays.values():
            overlay.add_nodes(stack[-1].tree)
        return
    added: dict[tuple[NodeTree, LayerRef], Mapping[Channel, NodeSocket]] = {}

    def outputs(tree: Any, source: LayerRef) -> Mapping[Channel, NodeSocket]:
        if (tree, source) not in added:
            added[tree, source] = overlays[source].add_nodes(tree) if source in overlays else {}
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
        link_all(node.outputs[0], targets)

    by_hand, spots = analysis.outline_nodes(stack), analysis.automatic_spots(stack, shown)
    for node, source in by_hand:
        for channel, output in outputs(node.id_data, source).items():
            if channel.value in node.inputs:
                link_all(output, [node.inputs[channel.value]])
        targets = [link.to_socket for link in node.outputs[0].links]
        if targets and (picture := upstream(node.inputs[0])):
            splice(source, node.outputs[0], picture, targets)
    for source in dict.fromkeys(spot.source for spot in spots):
        by_picture = defaultdict(list)
        for socket in [spot.socket for spot in spots if spot.source == source]:
            by_picture[upstream(socket)].append(socket)
        for picture, targets in by_picture.items():
            splice(source, picture, picture, targets)


def disconnect(scene: Scene) -> None:
    for tree in _all_trees(scene):
        remove_nodes(tree)
    remove_output(scene)


def disconnect_all() -> None:
    if any(map(_is_newer, bpy.data.scenes)):
        trees = []  # They may hold nodes that we do not understand.
    else:  # A scene may have let go of a tree while it was wired.
        trees = [tree for tree in bpy.data.node_groups if tree.type == "COMPOSITING"]
    for tree in [tree for tree in trees if role_of(tree) != Role.SPLICE]:
        remove_nodes(tree)
    for scene in filter(_is_connected, bpy.data.scenes):
        if not _is_newer(scene):
            disconnect(scene)
    if trees:
        clear_unused()


def _is_connected(scene: Scene) -> bool:
    nodes = (node for tree in _all_trees(scene) for node in tree.nodes)
    return bool(scene.get(overrides.KEY)) or any(map(role_of, nodes))


def _is_newer(scene: Scene) -> bool:
    # Our properties are gone if the add-on was disabled during the render.
    return hasattr(Scene, "outline_glow") and versioning.is_newer(scene)


def _all_trees(scene: Scene) -> list[NodeTree]:
    """Those that may hold our nodes, node groups included."""
    trees = compositor_trees(scene, even_if_off=True)
    for tree in trees:
        groups = {node.node_tree for node in tree.nodes if node.type == "GROUP"}
        trees += [group for group in groups if group and group not in trees and not role_of(group)]
    return trees
