"""Follows the links of node trees, in linear time and with no recursion."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(eq=False)
class Scope:
    """One use of a node tree: the material's own, or that of a group node."""

    group_node: Any = None
    outer: "Scope | None" = None
    inner: dict[Any, "Scope"] = field(default_factory=dict)


class Origin(NamedTuple):
    """An output socket; with no `node`, an input that holds its own value."""

    socket: Any
    node: Any
    scope: Scope


class Links:
    def __init__(self) -> None:
        self.passed: set[Any] = set()  # every node that a link has led to
        self._by_tree: dict[Any, dict[Any, Any]] = {}
        self._origins: dict[tuple[Any, Scope], Origin | None] = {}

    def origin(self, socket: Any, scope: Scope) -> Origin:
        """What feeds an input, past reroutes, muted nodes and the edges of groups."""
        found = Origin(socket, None, scope)
        chain = []
        while link := self.link_into(found.socket):
            if (key := (found.socket, found.scope)) in self._origins:
                found = self._origins[key] or found
                break
            self._origins[key] = None  # in case the links form a circle
            chain.append(key)
            self.passed.add(link.from_node)
            if not (step := step_back(link.from_socket, link.from_node, found.scope)):
                break
            if (found := step).node:
                break
        self._origins.update(dict.fromkeys(chain, found))
        return found

    def link_into(self, socket: Any) -> Any:
        if not socket.is_linked:
            return None
        # Blender's own `socket.links` searches the whole tree at each call.
        if (tree := socket.id_data) not in self._by_tree:
            live = (link for link in tree.links if link.is_valid and not link.is_muted)
            self._by_tree[tree] = {link.to_socket: link for link in live}
        return self._by_tree[tree].get(socket)


def step_back(output: Any, node: Any, scope: Scope) -> Origin | None:
    """The input that an output merely hands on, or else the output. None if it gives nothing."""
    if node.mute:
        inputs = [link.from_socket for link in node.internal_links if link.to_socket == output]
        if inputs and not inputs[0].is_linked and output.type != "SHADER":
            return Origin(output, node, scope)  # Versions differ in what comes out.
    elif node.type == "REROUTE":
        inputs = node.inputs
    elif node.type == "GROUP_INPUT" and scope.outer:
        inputs, scope = namesakes(scope.group_node.inputs, output), scope.outer
    elif hasattr(node, "node_tree"):  # Add-ons have group nodes of their own types.
        nodes = node.node_tree.nodes if node.node_tree else ()
        ends = (end for end in nodes if end.type == "GROUP_OUTPUT" and end.is_active_output)
        inputs = [socket for end in ends for socket in namesakes(end.inputs, output)]
        scope = scope.inner.setdefault(node, Scope(node, scope))
    else:
        return Origin(output, node, scope)
    return Origin(inputs[0], None, scope) if inputs else None


def namesakes(sockets: Any, socket: Any) -> list[Any]:
    return [each for each in sockets if each.identifier == socket.identifier]


def nested_trees(tree: Any) -> list[Any]:
    """A tree and the groups that it uses."""
    trees, seen = [tree] if tree else [], {None, tree}
    for each in trees:
        fresh = {getattr(node, "node_tree", None) for node in each.nodes} - seen
        seen |= fresh
        trees += fresh
    return trees
