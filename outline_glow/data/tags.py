"""How our nodes and data-blocks are told from the user's."""

from enum import StrEnum
from typing import Any

from bpy.types import ID, Node, Scene

from . import versioning

KEY = "outline_glow_role"
BAKE_KEY = "_outline_glow_bake"


class Role(StrEnum):
    """Files store these values, so they cannot follow the names."""

    SPLICE = "splice"  # a node that sits on one of the user's links, or its node group
    SOURCE = "supply"  # a node that brings in our pictures
    OUTPUT = "scaffold"  # the tree, input or output that a scene with no compositor lacks
    COPY = "copy"  # stands in for a linked tree, which we cannot put nodes into
    SILENCED = "silenced"  # a node of a switched-off tree, which we have muted
    BYSTANDER = "bystander"  # in format 1, any other node of such a tree
    HOLDER = "holder"  # a reroute that keeps the link to such a tree's output
    TEMPORARY = "temporary"  # a data-block that lasts for one render
    OUTLINE_NODE = "outline node"  # the node group for compositing by hand


def tag(thing: Any, role: Role) -> Any:
    thing[KEY] = role.value
    if role == Role.TEMPORARY:
        thing.is_runtime_data = True  # Left out of files and autosaves written meanwhile.
    return thing


def role_of(thing: ID | Node | None) -> str | None:
    return None if thing is None else thing.get(KEY)


def is_outline_node(node: Node) -> bool:
    return node.type == "GROUP" and role_of(node.node_tree) == Role.OUTLINE_NODE


def has_bake(scene: Scene) -> bool:
    return scene.get(BAKE_KEY) is not None and not versioning.is_newer(scene)
