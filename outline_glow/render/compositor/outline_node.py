"""The Outline Glow node, for those who composite by hand.

It is a plain node group whose hidden inputs we feed during a render. Without the add-on it passes
the picture through.
"""

from typing import Any

import bpy
from bpy.types import NodeTree

from ...data.tags import Role, mark, role_of
from ..channels import Channel
from .splice import CLEAR, lay_over

NAME = "Outline Glow"
COLOR, NUMBER = "NodeSocketColor", "NodeSocketFloat"
INPUTS = {
    "Image": (COLOR, "The picture of the view layer whose outlines you want"),
    Channel.OVERLAY.value: (COLOR, "Filled in during a render"),
    Channel.BACKING.value: (COLOR, "Filled in during a render"),
    Channel.MASK.value: (NUMBER, "Filled in during a render"),
}
OUTPUTS = {
    "Image": (COLOR, "The picture with its outlines"),
    Channel.OVERLAY.value: (COLOR, "The outlines alone, for Alpha Over"),
    Channel.MASK.value: (NUMBER, "Where the outlined objects are"),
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
    tree = mark(bpy.data.node_groups.new(NAME, "CompositorNodeTree"), Role.OUTLINE_NODE)
    for side, sockets in (("INPUT", INPUTS), ("OUTPUT", OUTPUTS)):
        for name, (kind, description) in sockets.items():
            socket = tree.interface.new_socket(
                name, description=description, in_out=side, socket_type=kind
            )
            socket.default_value, socket.hide_value = CLEAR if kind == COLOR else 0.0, True
    given = tree.nodes.new("NodeGroupInput").outputs
    output = tree.nodes.new("NodeGroupOutput")
    output.location.x = 400
    layers = {channel: given[channel.value] for channel in (Channel.OVERLAY, Channel.BACKING)}
    tree.links.new(lay_over(tree, given["Image"], layers), output.inputs["Image"])
    for channel in (Channel.OVERLAY, Channel.MASK):
        tree.links.new(given[channel.value], output.inputs[channel.value])
    return tree
