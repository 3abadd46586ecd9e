"""The Outline Glow node, for those who composite by hand.

It is a plain node group whose hidden inputs we fill during a render. Without the add-on it passes
the picture through.
"""

from typing import Any

import bpy
from bpy.types import NodeTree

from ...data.tags import Role, role_of
from ..channels import Channel
from .builder import Builder
from .outline_group import lay_over

NAME = "Outline Glow"
INPUTS = {
    "Image": "The picture of the view layer whose outlines you want",
    Channel.OVERLAY.value: "Filled in during a render",
    Channel.BACKING.value: "Filled in during a render",
    Channel.MASK.value: "Filled in during a render",
}
OUTPUTS = {
    "Image": "The picture with its outlines",
    Channel.OVERLAY.value: "The outlines alone, for Alpha Over",
    Channel.MASK.value: "Where the outlined objects are",
}


def add(tree: NodeTree) -> Any:
    node: Any = tree.nodes.new("CompositorNodeGroup")
    node.node_tree = _group()
    for socket in node.inputs[1:]:
        socket.hide = True
    return node


def _group() -> NodeTree:
    for tree in bpy.data.node_groups:
        if role_of(tree) == Role.OUTLINE_NODE and not tree.library:
            return tree
    nodes = Builder(NAME, Role.OUTLINE_NODE)
    for side, sockets in (("INPUT", INPUTS), ("OUTPUT", OUTPUTS)):
        for name, description in sockets.items():
            nodes.add_socket(side, name, name != Channel.MASK, description)
    picture, overlay, backing, mask = nodes.add("NodeGroupInput").outputs[:4]
    nodes.add("NodeGroupOutput", lay_over(nodes, picture, overlay, backing), overlay, mask)
    return nodes.tree
