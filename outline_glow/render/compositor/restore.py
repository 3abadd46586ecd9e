"""Gives the user's trees back as they were, whichever Blender or release of ours changed them."""

import warnings
from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree, Scene

from ...data import overrides, tags
from ...data.tags import Role, is_outline_node, role_of
from .editing import alpha_over_inputs, link_all, separate_alpha_input, upstream
from .output import ALWAYS_RUN, DIVERTED, GROUP_PATH
from .trees import COMPOSITOR, COMPOSITOR_OUTPUT, compositor_outputs, compositor_trees

# What Blender 4 fills a tree with that it makes for our sake.
_DEFAULT_NODES = ("R_LAYERS", "REROUTE", "VIEWER", "GROUP_OUTPUT")
_SWITCHES = ("use_nodes", GROUP_PATH, "compositor_effects", "render.use_compositing")
# Format 1 spliced in Alpha Over nodes, and noted on each which input had the picture.
_PICTURE_INPUT = "outline_glow_picture_input"
_CONVERTERS = ("NORMAL", "MATH", "VECT_MATH")


def _conversions(tree: NodeTree) -> list[Any]:
    """What a newer Blender has put on format 1's link from a colour to a number."""
    links = [(link.from_node, link.to_node) for link in tree.links]

    def reached(pairs: list[Any]) -> set[Any]:
        found = {node for node in tree.nodes if role_of(node) == Role.SOURCE}
        for _ in range(2):  # At most a Normal node and a Math node.
            found |= {end for start, end in pairs if start in found and end.type in _CONVERTERS}
        return found

    between = reached(links) & reached([link[::-1] for link in links])
    return [node for node in between if not role_of(node)]


def remove_nodes(tree: Any) -> None:
    if role_of(tree) == Role.OUTLINE_NODE:
        return
    ours = [node for node in tree.nodes if role_of(node) in (Role.SPLICE, Role.SOURCE)]
    for node in ours + (_conversions(tree) if ours else []):
        group = node.node_tree if node.type == "GROUP" else None
        if role_of(node) == Role.SPLICE:
            inputs = alpha_over_inputs(node) if node.type == "ALPHAOVER" else node.inputs
            picture = upstream(inputs[node.get(_PICTURE_INPUT, 0)]) if inputs else None
            if node.type == "ALPHAOVER" and not any(socket.is_linked for socket in node.inputs):
                picture = _loose_end(tree)
            if picture:
                # To where it leads now, since the user may have rewired it.
                link_all(picture, [link.to_socket for link in node.outputs[0].links])
        tree.nodes.remove(node)
        if role_of(group) == Role.SPLICE and not group.users:
            bpy.data.node_groups.remove(group)
    for node in filter(is_outline_node, tree.nodes):
        for socket in node.inputs[1:]:
            if not socket.hide and not socket.is_linked:  # A link makes Blender show it.
                socket.hide = True


def remove_output(scene: Scene) -> None:
    """Call once our other nodes are gone. Another version of Blender may have built it."""
    ours, is_switched_off, was_embedded = [], False, overrides.is_borrowed(scene, "use_nodes")
    for tree in compositor_trees(scene, even_if_off=True):
        role = role_of(tree)
        if role == Role.OUTPUT and _is_built_on(tree):
            overrides.keep(scene, _SWITCHES)  # It is theirs now.
            _forget(tree)
        elif tree.is_embedded_data and (role == Role.COPY or _has_our_group_output(tree)):
            # Blender 4's copy of a group of ours. It does no harm, and may hold the user's.
            scene.use_nodes = overrides.had_value(scene, GROUP_PATH)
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
        elif role_of(tree) == Role.OUTPUT and not _is_all_ours(tree):
            _restore(tree)


def _let_go(scene: Scene, ours: list[NodeTree]) -> None:
    overrides.give_back(scene, "compositor_effects")
    if overrides.had_value(scene, GROUP_PATH):
        with warnings.catch_warnings(action="ignore"):  # From 5.3 that is an old name.
            overrides.give_back(scene, GROUP_PATH)
    overrides.keep(scene, (GROUP_PATH,))
    if COMPOSITOR == "EFFECTS":
        effects = scene.compositor_effects
        for effect in [each for each in effects if each.node_group in ours]:
            effects.remove(effect)
    elif scene.compositing_node_group in ours:
        scene.compositing_node_group = None


def _is_all_ours(tree: NodeTree) -> bool:
    is_only_output = all(role_of(each) == Role.OUTPUT for each in (tree, *tree.nodes))
    return is_only_output or role_of(tree) == Role.COPY


def _is_default(tree: NodeTree) -> bool:
    return all(node.type in _DEFAULT_NODES or role_of(node) == Role.OUTPUT for node in tree.nodes)


def _is_built_on(tree: Any) -> bool:
    """Whether somebody has made use of our output, perhaps without the add-on."""
    outputs = compositor_outputs(tree)
    for link in tree.links:
        is_ours = role_of(link.from_node) == Role.OUTPUT
        if is_ours != (link.to_socket in outputs or role_of(link.to_node) == Role.OUTPUT):
            return True
    return _has_our_group_output(tree) and not tree.is_embedded_data and not _is_all_ours(tree)


def _has_our_group_output(tree: Any) -> bool:
    return any(node.type == "GROUP_OUTPUT" and role_of(node) == Role.OUTPUT for node in tree.nodes)


def _loose_end(tree: Any) -> NodeSocket | None:
    """The picture that leads nowhere, if there is just one.

    Format 1 kept the link to the output in places that another version of Blender drops.
    """
    ends = [
        node.outputs[:]
        for node in tree.nodes
        if role_of(node) not in (Role.SPLICE, Role.SOURCE, Role.OUTPUT)
        if node.type == "R_LAYERS" or any(socket.is_linked for socket in node.inputs)
        if node.outputs and not any(socket.is_linked for socket in node.outputs)
    ]
    colors = [each for each in ends[0] if each.type == "RGBA"] if len(ends) == 1 else []
    return colors[0] if colors else None


def _restore(tree: Any) -> None:
    is_format_1 = any(
        role_of(node) in (Role.SILENCED, Role.BYSTANDER) and node.type not in ALWAYS_RUN
        for node in tree.nodes
    )
    for node in [node for node in tree.nodes if role_of(node) == Role.OUTPUT]:
        tree.nodes.remove(node)
    for node in tree.nodes[:]:
        if role_of(node) == Role.SILENCED:
            node.mute = False
        elif role_of(node) == Role.HOLDER:
            _hand_back(tree, node)
        else:
            _restore_format_1(tree, node)
    for output in compositor_outputs(tree) if is_format_1 else ():
        if not (role_of(output.node) or output.is_linked) and (end := _loose_end(tree)):
            tree.links.new(end, output)
    _forget(tree)


def _hand_back(tree: Any, holder: Any) -> None:
    outputs = compositor_outputs(tree)
    usual = [each for each in outputs if each.node.bl_idname == COMPOSITOR_OUTPUT]
    for output in [each for each in usual if each.node.name == holder[DIVERTED]] or outputs:
        if output.is_linked and upstream(output).node != holder:
            continue  # The user has rewired it.
        if holder.type == "SETALPHA" and not separate_alpha_input(output.node):
            # The output has lost its socket for alpha, so this is the user's node now.
            holder.label, holder.hide = "", False
            tree.links.new(holder.outputs[0], output)
            return
        for own, socket in zip(holder.inputs, output.node.inputs, strict=False):
            if own.is_linked:
                tree.links.new(upstream(own), socket)
    tree.nodes.remove(holder)


def _restore_format_1(tree: Any, node: Any) -> None:
    """It noted on an output node where its links had come from."""
    for note in node.get(DIVERTED, ()):
        origin, inputs = tree.nodes.get(note["node"]), node.inputs[note["input"] :]
        for output in origin.outputs if origin and inputs and not inputs[0].is_linked else ():
            if output.identifier == note["output"]:
                tree.links.new(output, inputs[0])


def _forget(tree: NodeTree) -> None:
    for thing in (tree, *tree.nodes):
        for key in (tags.KEY, DIVERTED):
            thing.pop(key, None)
