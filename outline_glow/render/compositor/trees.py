"""Finds a scene's compositor, which Blender keeps in one of three ways."""

from typing import Any

from ...host.compat import VERSION

# Where a scene keeps its compositor: a tree of its own, one node group, or a stack of effects.
COMPOSITOR = "EFFECTS" if VERSION >= (5, 3) else "GROUP" if VERSION >= (5, 0) else "EMBEDDED"


COMPOSITOR_OUTPUT = "NodeGroupOutput" if VERSION >= (5, 0) else "CompositorNodeComposite"


def compositor_trees(scene: Any, even_if_off: bool = False) -> list[Any]:
    """The node trees that a render of the scene runs, in order."""
    if COMPOSITOR == "EFFECTS":
        switched = [(each.node_group, each.enable_for_render) for each in scene.compositor_effects]
    elif COMPOSITOR == "GROUP":
        switched = [(scene.compositing_node_group, True)]
    else:
        switched = [(scene.node_tree, scene.use_nodes)]
    is_on = scene.render.use_compositing
    return [tree for tree, enabled in switched if tree and (even_if_off or (is_on and enabled))]


def compositor_outputs(tree: Any) -> list[Any]:
    """The sockets that take a tree's picture. Before 5.0, Python cannot tell which is active."""
    kinds = (COMPOSITOR_OUTPUT, "NodeGroupOutput")
    return [
        node.inputs[0]
        for node in tree.nodes
        if node.bl_idname in kinds and not node.mute and getattr(node, "is_active_output", True)
        if node.inputs[0].type != "CUSTOM"
    ]


def is_own(tree: Any) -> bool:
    """Whether we can put nodes into a node group, and they then show in only one place."""
    return not (tree.library or tree.override_library or tree.users - tree.use_fake_user > 1)
