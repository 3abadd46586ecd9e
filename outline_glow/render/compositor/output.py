"""Gives a scene a compositor with an output for as long as our nodes need one."""

import warnings
from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree, Scene

from ...data import overrides, tags
from ...data.tags import Role, mark, role_of
from .analysis import LayerRef, flows
from .trees import (
    COMPOSITOR,
    COMPOSITOR_OUTPUT,
    compositor_outputs,
    compositor_trees,
    separate_alpha_input,
)

NAME = "Outline Glow"
_DIVERTED = "outline_glow_diverted"
_SWITCHES = ("use_nodes", "compositing_node_group", "compositor_effects", "render.use_compositing")


def add_node(tree: NodeTree, kind: str, role: Role) -> Any:
    node = mark(tree.nodes.new(kind), role)
    node.select, node.hide, node.label = False, True, NAME
    return node


def add_render_layers(tree: NodeTree, source: LayerRef, role: Role) -> Any:
    node = add_node(tree, "CompositorNodeRLayers", role)
    node.scene = source.scene
    node.layer = source.layer
    node.show_preview = False
    return node


def _replace_alpha(tree: NodeTree, picture: NodeSocket, alpha: NodeSocket) -> NodeSocket:
    node = add_node(tree, "CompositorNodeSetAlpha", Role.SCAFFOLD)
    node.mode = "REPLACE_ALPHA"
    tree.links.new(picture, node.inputs[0])
    tree.links.new(alpha, node.inputs[1])
    return node.outputs[0]


def feeding(socket: NodeSocket) -> NodeSocket | None:
    return socket.links[0].from_socket if socket.is_linked else None


def build_output(
    scene: Scene, shown: LayerRef, sources: frozenset[LayerRef], bypass: bool = False
) -> None:
    """Afterwards the scene's last tree has an output, and is one that we can save changes in.

    `sources` reach the user's output. With `bypass`, the user's nodes do not run.
    """
    trees = [] if bypass else compositor_trees(scene)
    if not trees:
        overrides.borrow(scene, "render.use_compositing", True)
        # One Alpha Over is quick anywhere, and the GPU compositor is fatal with no driver.
        overrides.borrow(scene, "render.compositor_device", "CPU")
    if any(tree.library for tree in trees) and COMPOSITOR != "EMBEDDED":
        _copy_linked(scene, shown)
        trees = compositor_trees(scene)
    if COMPOSITOR == "EFFECTS":
        _add_effect(scene, shown, trees)
    elif COMPOSITOR == "GROUP":
        if not trees or trees[0].library or not compositor_outputs(trees[0]):
            overrides.borrow(scene, "compositing_node_group", _wrap(shown, sources, trees))
    else:
        _prepare_embedded(scene, shown, is_on=bool(trees))


def remove_output(scene: Scene) -> None:
    """Call once our other nodes are gone."""
    ours = []
    for tree in compositor_trees(scene, even_if_off=True):
        if role_of(tree) == Role.SCAFFOLD and not all(map(role_of, tree.nodes)):
            # Somebody has built on it, perhaps without the add-on, so it is theirs now.
            overrides.keep(scene, _SWITCHES)
            _forget(tree)
        elif role_of(tree) in (Role.SCAFFOLD, Role.COPY) and not tree.is_embedded_data:
            ours.append(tree)
        else:
            _restore(tree)
    if COMPOSITOR == "EFFECTS":
        for effect in [
            each for each in scene.compositor_effects if role_of(each.node_group) == Role.SCAFFOLD
        ]:
            scene.compositor_effects.remove(effect)
    overrides.give_back(scene)
    for tree in ours:
        if not tree.users:  # A copy of the scene may still hold it.
            bpy.data.node_groups.remove(tree)


def _copy_linked(scene: Scene, shown: LayerRef) -> None:
    """Swap a local copy for each linked tree that an outline must go into."""
    if not flows(scene, shown)[-1].result().settled:
        return
    if COMPOSITOR == "EFFECTS":
        paths = {
            each.path_from_id("node_group"): each.node_group for each in scene.compositor_effects
        }
    else:
        paths = {"compositing_node_group": scene.compositing_node_group}
    for path, tree in paths.items():
        if tree and tree.library and not scene.library:
            overrides.borrow(scene, path, mark(tree.copy(), Role.COPY))


def _new_tree() -> tuple[NodeTree, NodeSocket]:
    tree = mark(bpy.data.node_groups.new(f"{NAME} Output", "CompositorNodeTree"), Role.SCAFFOLD)
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Image", in_out=side, socket_type="NodeSocketColor")
    return tree, _add_output(tree)


def _add_output(tree: NodeTree) -> NodeSocket:
    node = add_node(tree, COMPOSITOR_OUTPUT, Role.SCAFFOLD)
    node.location.x = 600
    return node.inputs[0]


def _add_effect(scene: Scene, shown: LayerRef, trees: list[NodeTree]) -> None:
    effects = scene.compositor_effects
    tree, output = _new_tree()
    if trees and compositor_outputs(trees[-1]):
        picture = add_node(tree, "NodeGroupInput", Role.SCAFFOLD)
    else:
        picture = add_render_layers(tree, shown, Role.SCAFFOLD)
    for effect in () if trees else effects:
        overrides.borrow(scene, effect.path_from_id("enable_for_render"), False)
    tree.links.new(picture.outputs[0], output)
    active = effects.active
    effect = effects.new(NAME)
    effect.node_group, effect.enable_for_preview = tree, False
    if scene.library:
        # The effect refuses a local tree there; this older name for the same thing does not.
        with warnings.catch_warnings(action="ignore"):
            scene.compositing_node_group = tree
    if active:
        effects.active = active


def _wrap(shown: LayerRef, sources: frozenset[LayerRef], trees: list[NodeTree]) -> NodeTree:
    tree, output = _new_tree()
    # Blender renders only the scenes that the outermost tree names.
    layers = [add_render_layers(tree, source, Role.SCAFFOLD) for source in sources or [shown]]
    picture = layers[0]
    for theirs in trees:
        inner = add_node(tree, "CompositorNodeGroup", Role.SCAFFOLD)
        inner.node_tree = theirs
        if compositor_outputs(theirs):
            picture = inner
    tree.links.new(picture.outputs[0], output)
    return tree


def _prepare_embedded(scene: Scene, shown: LayerRef, is_on: bool) -> None:
    overrides.borrow(scene, "use_nodes", True)
    tree = scene.node_tree
    outputs = compositor_outputs(tree)
    if not is_on:
        mark(tree, Role.SCAFFOLD)
        output_nodes = [output.node for output in outputs]
        for node in tree.nodes:
            if node in output_nodes:
                _divert(mark(node, Role.BYSTANDER))
            else:
                mark(node, Role.BYSTANDER if node.mute else Role.SILENCED).mute = True
    if not is_on or not outputs:
        picture = add_render_layers(tree, shown, Role.SCAFFOLD).outputs[0]
        for output in outputs or [_add_output(tree)]:
            tree.links.new(picture, output)
        return
    for output in outputs:
        alpha = separate_alpha_input(output.node)
        if alpha and alpha.is_linked and output.is_linked:
            # An alpha given at the output would cut the outline away, so it is applied before.
            picture = _replace_alpha(tree, feeding(output), feeding(alpha))
            _divert(output.node)
            tree.links.new(picture, output)


def _divert(node: Any) -> None:
    """Unlink a node's inputs, and note on it where they came from."""
    node[_DIVERTED] = [
        {"input": index, "node": origin.node.name, "output": origin.identifier}
        for index, origin in enumerate(map(feeding, node.inputs))
        if origin
    ]
    for link in [link for socket in node.inputs for link in socket.links]:
        node.id_data.links.remove(link)


def _restore(tree: Any) -> None:
    for node in [node for node in tree.nodes if role_of(node) == Role.SCAFFOLD]:
        tree.nodes.remove(node)
    for node in tree.nodes:
        if role_of(node) == Role.SILENCED:
            node.mute = False
        for note in node.get(_DIVERTED, ()):
            socket, origin = node.inputs[note["input"]], tree.nodes.get(note["node"])
            for output in origin.outputs if origin and not socket.is_linked else ():
                if output.identifier == note["output"]:
                    tree.links.new(output, socket)
    _forget(tree)


def _forget(tree: NodeTree) -> None:
    for thing in (tree, *tree.nodes):
        for key in (tags.KEY, _DIVERTED):
            thing.pop(key, None)
