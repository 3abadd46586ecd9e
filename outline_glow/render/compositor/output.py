"""Gives a scene a compositor with an output for as long as our nodes need one."""

import warnings
from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree, Scene

from ...data import overrides
from ...data.tags import Role, role_of, tag
from .analysis import LayerRef, flows
from .editing import NAME, add_node, add_render_layers, separate_alpha_input, upstream
from .trees import (
    COMPOSITOR,
    COMPOSITOR_OUTPUT,
    compositor_outputs,
    compositor_trees,
    is_own,
)

DIVERTED = "outline_glow_diverted"
GROUP_PATH = "compositing_node_group"
# They do something though they lead to no output.
ALWAYS_RUN = ("OUTPUT_FILE", "R_LAYERS", "CRYPTOMATTE_V2", "GROUP")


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
    # An older Blender keeps only one tree, so the user's own is used wherever it can be.
    every = compositor_trees(scene, even_if_off=True)
    if COMPOSITOR == "EMBEDDED":
        overrides.borrow(scene, "use_nodes", True)
        _prepare_in_place(scene.node_tree, shown, is_on=bool(trees))
    elif trees and _is_own(trees[-1]):
        return
    elif not trees and len(every) == 1 and _is_own(every[0]):
        for effect in scene.compositor_effects if COMPOSITOR == "EFFECTS" else ():
            overrides.borrow(scene, effect.path_from_id("enable_for_render"), True)
        _prepare_in_place(every[0], shown, is_on=False)
    elif COMPOSITOR == "EFFECTS":
        _add_effect(scene, shown, trees)
    elif not trees or trees[0].library or not compositor_outputs(trees[0]):
        overrides.borrow(scene, GROUP_PATH, _wrap(shown, sources, trees))


def _is_own(tree: NodeTree) -> bool:
    return is_own(tree) and bool(compositor_outputs(tree))


def _copy_linked(scene: Scene, shown: LayerRef) -> None:
    """Swap a local copy for each linked tree that an outline must go into."""
    if not flows(scene, shown)[-1].result().settled:
        return
    if COMPOSITOR == "EFFECTS":
        paths = {
            each.path_from_id("node_group"): each.node_group for each in scene.compositor_effects
        }
    else:
        paths = {GROUP_PATH: scene.compositing_node_group}
    for path, tree in paths.items():
        if tree and tree.library and not scene.library:
            overrides.borrow(scene, path, tag(tree.copy(), Role.COPY))


def _new_tree() -> tuple[NodeTree, NodeSocket]:
    tree = tag(bpy.data.node_groups.new(f"{NAME} Output", "CompositorNodeTree"), Role.OUTPUT)
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Image", in_out=side, socket_type="NodeSocketColor")
    return tree, _add_output(tree)


def _add_output(tree: NodeTree) -> NodeSocket:
    node = add_node(tree, COMPOSITOR_OUTPUT, Role.OUTPUT)
    node.location.x = 600
    return node.inputs[0]


def _add_effect(scene: Scene, shown: LayerRef, trees: list[NodeTree]) -> None:
    effects = scene.compositor_effects
    tree, output = _new_tree()
    if trees and compositor_outputs(trees[-1]):
        picture = add_node(tree, "NodeGroupInput", Role.OUTPUT)
    else:
        picture = add_render_layers(tree, shown, Role.OUTPUT)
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
    layers = [add_render_layers(tree, source, Role.OUTPUT) for source in sources or [shown]]
    picture = layers[0]
    for theirs in trees:
        inner = add_node(tree, "CompositorNodeGroup", Role.OUTPUT)
        inner.node_tree = theirs
        if compositor_outputs(theirs):
            picture = inner
    tree.links.new(picture.outputs[0], output)
    return tree


def _prepare_in_place(tree: NodeTree, shown: LayerRef, is_on: bool) -> None:
    """Links are kept on nodes of ours, and few of the user's are tagged.

    A newer Blender replaces some nodes, the output among them, and our tags go with those.
    """
    outputs = compositor_outputs(tree)
    for output in outputs:
        alpha = separate_alpha_input(output.node)
        if alpha and alpha.is_linked and output.is_linked:
            # An alpha given at the output would cut the outline away, so it is applied before.
            node = _hold(tree, "CompositorNodeSetAlpha", [output, alpha])
            node.mode = "REPLACE_ALPHA"
            tree.links.new(node.outputs[0], output)
    if not is_on:
        tag(tree, Role.OUTPUT)
        for node in [node for node in tree.nodes if node.type in ALWAYS_RUN and not node.mute]:
            tag(node, Role.SILENCED).mute = True
        for output in outputs:
            if output.is_linked and role_of(upstream(output).node) != Role.HOLDER:
                _hold(tree, "NodeReroute", [output])
    if not is_on or not outputs:
        picture = add_render_layers(tree, shown, Role.OUTPUT).outputs[0]
        for output in outputs or [_add_output(tree)]:
            tree.links.new(picture, output)


def _hold(tree: NodeTree, kind: str, sockets: list[Any]) -> Any:
    """A node that takes over the links to these inputs of an output node."""
    node = add_node(tree, kind, Role.HOLDER)
    node[DIVERTED] = sockets[0].node.name
    for socket, own in zip(sockets, node.inputs, strict=False):
        tree.links.new(upstream(socket), own)
        tree.links.remove(socket.links[0])
    return node
