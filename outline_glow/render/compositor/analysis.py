"""Finds where each view layer's outline belongs in a compositor. Everything here only reads."""

from collections.abc import Iterator
from typing import NamedTuple

from bpy.types import Node, NodeSocket, NodeTree, Scene

from ...data.tags import Role, is_outline_node, role_of
from .trees import compositor_outputs, compositor_trees

# Passes that a picture is built from, unlike mattes, shadows and depth.
PICTURE_PASSES = {"Image", "Noisy Image", "DiffDir", "Diffuse Direct", "Diffuse Light"}


class LayerRef(NamedTuple):
    """A rendered view layer."""

    scene: Scene
    layer: str


class Content(NamedTuple):
    """What arrives at a socket."""

    sources: frozenset[LayerRef] = frozenset()
    pictures: frozenset[LayerRef] = frozenset()  # the sources that give more than a matte
    outlined: frozenset[LayerRef] = frozenset()  # the sources whose outline is already in it

    def merged(self, other: "Content") -> "Content":
        return Content(*map(frozenset.union, self, other))


def picture_of(source: LayerRef) -> Content:
    return Content(frozenset([source]), frozenset([source]))


class Flow:
    """What passes along the links of one node tree."""

    def __init__(self, tree: NodeTree, shown: LayerRef, previous: "Flow | None" = None) -> None:
        self.tree, self.shown, self.previous = tree, shown, previous
        self.given = previous.result() if previous else picture_of(shown)
        links = [link for link in tree.links if link.is_valid and not link.is_muted]
        self._feeding = {link.to_socket: link.from_socket for link in links}
        self._known: dict[NodeSocket, Content] = {}

    def result(self) -> Content:
        return self._merge(compositor_outputs(self.tree))

    def at(self, socket: NodeSocket) -> Content:
        output = self._feeding.get(socket)
        if output is None:
            return Content()
        if output not in self._known:
            self._known[output] = self._leaving(output)
        return self._known[output]

    def source_of(self, outline_node: Node) -> LayerRef:
        """The layer whose picture an Outline Glow node is given."""
        sources = self.at(outline_node.inputs[0]).sources
        return min(sources, key=lambda source: source != self.shown, default=self.shown)

    def branches(self, socket: NodeSocket, seen: set[NodeSocket]) -> Iterator["Spot"]:
        """The last sockets, up to `socket`, that carry the picture of a single layer."""
        content = self.at(socket)
        if socket in seen or not content.pictures:
            return
        seen.add(socket)
        output = self._feeding[socket]
        if len(content.pictures) == 1:
            if socket.type == "RGBA":
                yield Spot(socket, *content.pictures)
        elif output.node.type == "GROUP_INPUT" and self.previous:
            for earlier in compositor_outputs(self.previous.tree):
                yield from self.previous.branches(earlier, seen)
        else:
            for earlier in _inputs_behind(output):
                yield from self.branches(earlier, seen)

    def _merge(self, sockets: list[NodeSocket]) -> Content:
        content = Content()
        for socket in sockets:
            content = content.merged(self.at(socket))
        return content

    def _leaving(self, output: NodeSocket) -> Content:
        node = output.node
        content = self._merge(_inputs_behind(output))
        if node.mute:
            return content
        if node.type == "GROUP_INPUT":
            return self.given
        if node.type == "R_LAYERS" and node.scene and role_of(node) != Role.SUPPLY:
            whole = picture_of(LayerRef(node.scene, node.layer))
            return whole if output.name in PICTURE_PASSES else Content(whole.sources)
        if role_of(node) == Role.SPLICE:
            return content._replace(outlined=content.sources)
        if is_outline_node(node):
            outlined = frozenset([self.source_of(node)] if output.type == "RGBA" else [])
            passed_on = content if output == node.outputs[0] else Content()
            return passed_on.merged(Content(outlined=outlined))
        if node.type == "GROUP" and node.node_tree:
            inner = Flow(node.node_tree, self.shown)
            inner.given = content
            return inner.result()
        return content


class Spot(NamedTuple):
    """An input socket, and the layer whose outline is wanted there."""

    socket: NodeSocket
    source: LayerRef


class Survey(NamedTuple):
    """Which layers' outlines a scene's compositor needs."""

    runs_nodes: bool
    bare: frozenset[LayerRef]  # reach the output with no outline so far
    by_hand: frozenset[LayerRef]  # feed an Outline Glow node

    @property
    def sources(self) -> frozenset[LayerRef]:
        return self.bare | self.by_hand


def survey(scene: Scene, shown: LayerRef) -> Survey:
    stack = flows(scene, shown)
    by_hand = frozenset(source for _, source in outline_nodes(stack))
    return Survey(bool(stack), _bare_sources(stack, shown), by_hand)


def flows(scene: Scene, shown: LayerRef) -> list[Flow]:
    """One for each tree that a render runs. `shown` is what Blender shows with no compositor."""
    result: list[Flow] = []
    for tree in compositor_trees(scene):
        result.append(Flow(tree, shown, result[-1] if result else None))
    return result


def _bare_sources(stack: list[Flow], shown: LayerRef) -> frozenset[LayerRef]:
    if not stack or not compositor_outputs(stack[-1].tree):
        return frozenset([shown])
    content = stack[-1].result()
    return (content.pictures or content.sources) - content.outlined


def automatic_spots(stack: list[Flow], shown: LayerRef) -> list[Spot]:
    """After the grade; where layers are combined, at the end of each layer's own branch."""
    last, bare = stack[-1], _bare_sources(stack, shown)
    spots = []
    for output in compositor_outputs(last.tree):
        found = [spot for spot in last.branches(output, set()) if spot.source in bare]
        unplaced = (bare & last.at(output).sources) - {spot.source for spot in found}
        ordered = sorted(unplaced, key=lambda source: (source.scene.name, source.layer))
        spots += found + [Spot(output, source) for source in ordered]
    return spots


def outline_nodes(stack: list[Flow]) -> list[tuple[Node, LayerRef]]:
    """The Outline Glow nodes that the user has wired by hand."""
    return [
        (node, flow.source_of(node))
        for flow in stack
        for node in flow.tree.nodes
        if is_outline_node(node) and not node.mute and any(out.is_linked for out in node.outputs)
    ]


def _inputs_behind(output: NodeSocket) -> list[NodeSocket]:
    node = output.node
    if node.mute:
        return [link.from_socket for link in node.internal_links if link.to_socket == output]
    return list(node.inputs)
