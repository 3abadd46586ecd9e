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
    is_own,
    separate_alpha_input,
)

NAME = "Outline Glow"
_DIVERTED = "outline_glow_diverted"
_GROUP = "compositing_node_group"
# They do something though they lead to no output.
_ALWAYS_RUN = ("OUTPUT_FILE", "R_LAYERS", "CRYPTOMATTE_V2", "GROUP")
# What Blender 4 fills a tree with that it makes for our sake.
_DEFAULT_NODES = ("R_LAYERS", "REROUTE", "VIEWER", "GROUP_OUTPUT")
_SWITCHES = ("use_nodes", _GROUP, "compositor_effects", "render.use_compositing")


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
        overrides.borrow(scene, _GROUP, _wrap(shown, sources, trees))


def remove_output(scene: Scene) -> None:
    """Call once our other nodes are gone. Another version of Blender may have built it."""
    ours, is_switched_off, was_embedded = [], False, overrides.is_borrowed(scene, "use_nodes")
    for tree in compositor_trees(scene, even_if_off=True):
        role = role_of(tree)
        if role == Role.SCAFFOLD and _is_built_on(tree):
            overrides.keep(scene, _SWITCHES)  # It is theirs now.
            _forget(tree)
        elif tree.is_embedded_data and (role == Role.COPY or _has_our_group_output(tree)):
            # Blender 4's copy of a group of ours. It does no harm, and may hold the user's.
            scene.use_nodes = overrides.had_value(scene, _GROUP)
            _forget(tree)
        elif tree.is_embedded_data:
            _restore(tree)
        elif _is_all_ours(tree) or (was_embedded and _is_default(tree)):
            ours.append(tree)
        else:
            is_switched_off |= was_embedded
            _restore(tree)
    if COMPOSITOR != "EMBEDDED":
        overrides.keep(scene, ("use_nodes",))  # Compositing is the one switch now.
        _let_go(scene, ours)
    overrides.give_back(scene)
    if is_switched_off:
        scene.render.use_compositing = False
    for tree in ours:
        if not tree.users:  # A copy of the scene may still hold it.
            bpy.data.node_groups.remove(tree)


def clear_unused() -> None:
    """The trees that a scene has let go of while they were wired."""
    in_use = [tree for scene in bpy.data.scenes for tree in compositor_trees(scene, True)]
    for tree in [tree for tree in bpy.data.node_groups if tree not in in_use]:
        if _is_all_ours(tree) and not tree.users:
            bpy.data.node_groups.remove(tree)
        elif role_of(tree) == Role.SCAFFOLD and not _is_all_ours(tree):
            _restore(tree)


def _let_go(scene: Scene, ours: list[NodeTree]) -> None:
    overrides.give_back(scene, "compositor_effects")
    if overrides.had_value(scene, _GROUP):
        with warnings.catch_warnings(action="ignore"):  # From 5.3 that is an old name.
            overrides.give_back(scene, _GROUP)
    overrides.keep(scene, (_GROUP,))
    if COMPOSITOR == "EFFECTS":
        effects = scene.compositor_effects
        for effect in [each for each in effects if each.node_group in ours]:
            effects.remove(effect)
    elif scene.compositing_node_group in ours:
        scene.compositing_node_group = None


def _is_own(tree: NodeTree) -> bool:
    return is_own(tree) and bool(compositor_outputs(tree))


def _is_all_ours(tree: NodeTree) -> bool:
    is_scaffold = all(role_of(each) == Role.SCAFFOLD for each in (tree, *tree.nodes))
    return is_scaffold or role_of(tree) == Role.COPY


def _is_default(tree: NodeTree) -> bool:
    return all(node.type in _DEFAULT_NODES or role_of(node) == Role.SCAFFOLD for node in tree.nodes)


def _is_built_on(tree: Any) -> bool:
    """Whether somebody has made use of our output, perhaps without the add-on."""
    outputs = compositor_outputs(tree)
    for link in tree.links:
        is_ours = role_of(link.from_node) == Role.SCAFFOLD
        if is_ours != (link.to_socket in outputs or role_of(link.to_node) == Role.SCAFFOLD):
            return True
    return _has_our_group_output(tree) and not tree.is_embedded_data and not _is_all_ours(tree)


def _has_our_group_output(tree: Any) -> bool:
    return any(
        node.type == "GROUP_OUTPUT" and role_of(node) == Role.SCAFFOLD for node in tree.nodes
    )


def _copy_linked(scene: Scene, shown: LayerRef) -> None:
    """Swap a local copy for each linked tree that an outline must go into."""
    if not flows(scene, shown)[-1].result().settled:
        return
    if COMPOSITOR == "EFFECTS":
        paths = {
            each.path_from_id("node_group"): each.node_group for each in scene.compositor_effects
        }
    else:
        paths = {_GROUP: scene.compositing_node_group}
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


def _prepare_in_place(tree: NodeTree, shown: LayerRef, is_on: bool) -> None:
    """Links are kept on nodes of ours, and few of the user's are marked.

    A newer Blender replaces some nodes, the output among them, and our marks go with those.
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
        mark(tree, Role.SCAFFOLD)
        for node in [node for node in tree.nodes if node.type in _ALWAYS_RUN and not node.mute]:
            mark(node, Role.SILENCED).mute = True
        for output in outputs:
            if output.is_linked and role_of(feeding(output).node) != Role.HOLDER:
                _hold(tree, "NodeReroute", [output])
    if not is_on or not outputs:
        picture = add_render_layers(tree, shown, Role.SCAFFOLD).outputs[0]
        for output in outputs or [_add_output(tree)]:
            tree.links.new(picture, output)


def _hold(tree: NodeTree, kind: str, sockets: list[Any]) -> Any:
    """A node that takes over the links to these inputs of an output node."""
    node = add_node(tree, kind, Role.HOLDER)
    node[_DIVERTED] = sockets[0].node.name
    for socket, own in zip(sockets, node.inputs, strict=False):
        tree.links.new(feeding(socket), own)
        tree.links.remove(socket.links[0])
    return node


def loose_end(tree: Any) -> NodeSocket | None:
    """The picture that leads nowhere, if there is just one.

    Format 1 kept the link to the output in places that another version of Blender drops.
    """
    ends = [
        node.outputs[:]
        for node in tree.nodes
        if role_of(node) not in (Role.SPLICE, Role.SUPPLY, Role.SCAFFOLD)
        if node.type == "R_LAYERS" or any(socket.is_linked for socket in node.inputs)
        if node.outputs and not any(socket.is_linked for socket in node.outputs)
    ]
    colors = [each for each in ends[0] if each.type == "RGBA"] if len(ends) == 1 else []
    return colors[0] if colors else None


def _restore(tree: Any) -> None:
    is_format_1 = any(
        role_of(node) in (Role.SILENCED, Role.BYSTANDER) and node.type not in _ALWAYS_RUN
        for node in tree.nodes
    )
    for node in [node for node in tree.nodes if role_of(node) == Role.SCAFFOLD]:
        tree.nodes.remove(node)
    for node in tree.nodes[:]:
        if role_of(node) == Role.SILENCED:
            node.mute = False
        elif role_of(node) == Role.HOLDER:
            _hand_back(tree, node)
        else:
            _restore_format_1(tree, node)
    for output in compositor_outputs(tree) if is_format_1 else ():
        if not (role_of(output.node) or output.is_linked) and (end := loose_end(tree)):
            tree.links.new(end, output)
    _forget(tree)


def _hand_back(tree: Any, holder: Any) -> None:
    outputs = compositor_outputs(tree)
    usual = [each for each in outputs if each.node.bl_idname == COMPOSITOR_OUTPUT]
    for output in [each for each in usual if each.node.name == holder[_DIVERTED]] or outputs:
        if output.is_linked and feeding(output).node != holder:
            continue  # The user has rewired it.
        if holder.type == "SETALPHA" and not separate_alpha_input(output.node):
            # The output has lost its socket for alpha, so this is the user's node now.
            holder.label, holder.hide = "", False
            tree.links.new(holder.outputs[0], output)
            return
        for own, socket in zip(holder.inputs, output.node.inputs, strict=False):
            if own.is_linked:
                tree.links.new(feeding(own), socket)
    tree.nodes.remove(holder)


def _restore_format_1(tree: Any, node: Any) -> None:
    """It noted on an output node where its links had come from."""
    for note in node.get(_DIVERTED, ()):
        origin, inputs = tree.nodes.get(note["node"]), node.inputs[note["input"] :]
        for output in origin.outputs if origin and inputs and not inputs[0].is_linked else ():
            if output.identifier == note["output"]:
                tree.links.new(output, inputs[0])


def _forget(tree: NodeTree) -> None:
    for thing in (tree, *tree.nodes):
        for key in (tags.KEY, _DIVERTED):
            thing.pop(key, None)
