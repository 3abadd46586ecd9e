"""Finds where each view layer's outline belongs in a compositor. Everything here only reads.

Each picture is followed toward the output. The spot for its outline moves along with it, through
denoising and grades, and stays behind at the first node that may move or cover the picture.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from bpy.types import Node, NodeSocket, NodeTree, Scene

from ...data.curves import Keyed
from ...data.tags import Role, is_outline_node, role_of
from . import node_kinds
from .trees import compositor_outputs, compositor_trees, is_own

WHOLE_PICTURES = {"Image", "Noisy Image"}
# Passes that a picture is built from, unlike mattes, shadows and depth.
PICTURE_PASSES = WHOLE_PICTURES | {"DiffDir", "Diffuse Direct", "Diffuse Light"}


class LayerRef(NamedTuple):
    """A rendered view layer."""

    scene: Scene
    layer: str


class Spot(NamedTuple):
    """An input socket, and the layer whose outline is wanted there."""

    socket: NodeSocket
    source: LayerRef


class Content(NamedTuple):
    """What arrives at a socket."""

    sources: frozenset[LayerRef] = frozenset()
    pictures: frozenset[LayerRef] = frozenset()  # the sources that give more than a matte
    whole: frozenset[LayerRef] = frozenset()  # the pictures that are not built from passes
    settled: frozenset[LayerRef] = frozenset()  # the pictures whose spots move no further
    spots: frozenset[Spot] = frozenset()
    outlined: frozenset[LayerRef] = frozenset()  # the sources whose outline is already in it
    outsiders: frozenset[Node] = frozenset()  # images, masks and animated nodes that are in it
    recolored_by: frozenset[str] = frozenset()  # the nodes that work on an outline's colours

    def as_matte(self) -> "Content":
        return Content(self.sources, outsiders=self.outsiders)


def merged(contents: Iterable[Content]) -> Content:
    fields: Iterable[Any] = zip(Content(), *contents, strict=True)
    return Content(*(frozenset().union(*sets) for sets in fields))


def picture_of(source: LayerRef, is_whole: bool = True) -> Content:
    one = frozenset([source])
    return Content(one, one, one if is_whole else frozenset())


class TreeFlow:
    """What passes along the links of one use of a node tree."""

    def __init__(
        self, tree: NodeTree, shown: LayerRef, given: Sequence[Content], is_editable: bool
    ) -> None:
        """`given` is what enters by each of the tree's inputs."""
        self.tree, self.shown, self.given, self.is_editable = tree, shown, given, is_editable
        links = [link for link in tree.links if link.is_valid and not link.is_muted]
        self.upstream = {link.to_socket: link.from_socket for link in links}
        self._known: dict[NodeSocket, Content] = {}
        self._inner: dict[Node, TreeFlow] = {}
        self._keyed = Keyed()

    def result(self) -> Content:
        return merged(map(self.at, compositor_outputs(self.tree)))

    def at(self, socket: NodeSocket) -> Content:
        # A stack of our own, since a chain of nodes can be longer than Python's.
        stack = [self.upstream[socket]] if socket in self.upstream else []
        while stack:
            if (output := stack.pop()) not in self._known:
                earlier = [self.upstream.get(each) for each in output.node.inputs]
                if missing := [each for each in earlier if each and each not in self._known]:
                    stack += [output, *missing]
                else:
                    self._known[output] = self._leaving(output)
        return self._entering(socket)

    def source_of(self, outline_node: Node) -> LayerRef:
        """The layer whose picture an Outline Glow node is given."""
        sources = self.at(outline_node.inputs[0]).sources
        return min(sources, key=lambda source: source != self.shown, default=self.shown)

    def nodes(self) -> Iterator[tuple["TreeFlow", Any]]:
        """The nodes that are not muted, with those inside groups."""
        for node in self.tree.nodes:
            if not node.mute:
                yield self, node
                if node.type == "GROUP" and node.node_tree and not role_of(node.node_tree):
                    yield from self._inside(node).nodes()

    def _entering(self, socket: NodeSocket) -> Content:
        if socket not in self.upstream:
            is_keyed = bool(self._keyed.names(socket))
            return Content(outsiders=frozenset([socket.node] if is_keyed else []))
        output = self.upstream[socket]
        content = self._known[output]
        moving = content.pictures - content.settled - content.outlined
        if moving and self.is_editable and socket.type == output.type == "RGBA":
            return content._replace(spots=frozenset(Spot(socket, source) for source in moving))
        return content

    def _leaving(self, output: NodeSocket) -> Content:
        node: Any = output.node
        if node.mute:
            links = [link for link in node.internal_links if link.to_socket == output]
            return merged(self._entering(link.from_socket) for link in links)
        if node.type == "GROUP_INPUT":
            return merged(self.given[node.outputs[:].index(output) :][:1])
        if role_of(node) == Role.SOURCE:
            return Content()
        if node.type == "R_LAYERS" and node.scene:
            picture = picture_of(LayerRef(node.scene, node.layer), output.name in WHOLE_PICTURES)
            return picture if output.name in PICTURE_PASSES else picture.as_matte()
        if role_of(node) == Role.SPLICE:
            content = merged(map(self._entering, node.inputs))
            return content._replace(outlined=content.sources, spots=frozenset())
        if is_outline_node(node):
            is_filled = self.is_editable and output.type == "RGBA"
            outline = Content(outlined=frozenset([self.source_of(node)] if is_filled else []))
            passed_on = self._entering(node.inputs[0]) if output == node.outputs[0] else Content()
            return merged([passed_on, outline])
        if node.type == "GROUP" and node.node_tree:
            inner, index = self._inside(node), node.outputs[:].index(output)
            ends = [end.node.inputs[index] for end in compositor_outputs(inner.tree)]
            return merged(map(inner.at, ends))
        return self._processed(node, output)

    def _inside(self, group: Any) -> "TreeFlow":
        if group not in self._inner:
            tree = group.node_tree
            given = [self.at(socket) for socket in group.inputs]
            self._inner[group] = TreeFlow(
                tree, self.shown, given, self.is_editable and is_own(tree)
            )
        return self._inner[group]

    def _processed(self, node: Any, output: NodeSocket) -> Content:
        kind = node.bl_idname
        inputs = {socket: self._entering(socket) for socket in node.inputs if socket.enabled}
        carriers = [socket for socket, each in inputs.items() if each.pictures or each.outlined]
        # Beside a colour, a number that was made from a picture is only a factor.
        carriers = [socket for socket in carriers if socket.type == "RGBA"] or carriers
        content = merged(
            each if socket in carriers else each.as_matte() for socket, each in inputs.items()
        )
        is_keyed = any(map(self._keyed.names, (node, output)))
        if is_keyed or not (content.sources or kind in node_kinds.GRADES | node_kinds.MATTES):
            content = content._replace(outsiders=content.outsiders | {node})
        if not carriers:
            return content
        is_mixed_in = any(
            each.outsiders and socket not in carriers and not node_kinds.is_backdrop(node, socket)
            for socket, each in inputs.items()
        )
        linked = [socket for socket in inputs if socket in self.upstream]
        is_rendered = {socket: bool(inputs[socket].sources) for socket in linked}
        is_grade = kind in node_kinds.GRADES and not (is_keyed or is_mixed_in)
        if not is_grade or len(content.pictures) > 1 or node_kinds.fades(node, is_rendered):
            content = content._replace(settled=content.pictures)
        elif content.settled and not content.whole and _adds_passes(inputs):
            # An outline in one pass would be tinted by the others.
            content = content._replace(
                settled=frozenset(), spots=frozenset(), recolored_by=frozenset()
            )
        if (
            content.settled or content.outlined
        ) and kind not in node_kinds.MOVES | node_kinds.NEUTRAL:
            content = content._replace(recolored_by=content.recolored_by | {node.name})
        return content


def _adds_passes(inputs: dict[NodeSocket, Content]) -> bool:
    colors = [content for socket, content in inputs.items() if socket.type == "RGBA"]
    return any(content.sources and not content.pictures for content in colors)


class Survey(NamedTuple):
    """Which layers' outlines a scene's compositor needs, and what becomes of them."""

    runs_nodes: bool
    bare: frozenset[LayerRef]  # reach the output with no outline so far
    by_hand: frozenset[LayerRef]  # go into an Outline Glow node
    recolored_by: frozenset[str]  # the nodes that work on an outline's colours before the output
    reaches_files: bool  # whether a File Output node gets an outline

    @property
    def sources(self) -> frozenset[LayerRef]:
        return self.bare | self.by_hand


def first_layer(scene: Scene) -> str:
    """The view layer that Blender shows where no node names one."""
    return next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0]).name


def survey(scene: Scene, shown: LayerRef) -> Survey:
    stack = flows(scene, shown, are_editable=True)
    result = stack[-1].result() if stack else Content()
    written = merged(
        flow.at(socket)
        for top in stack
        for flow, node in top.nodes()
        if node.type == "OUTPUT_FILE"
        for socket in node.inputs
    )
    return Survey(
        bool(stack),
        _bare_sources(stack, shown),
        frozenset(source for _, source in outline_nodes(stack)),
        result.recolored_by,
        bool(written.outlined or written.spots & result.spots),
    )


def flows(scene: Scene, shown: LayerRef, are_editable: bool = False) -> list[TreeFlow]:
    """One for each tree that a render runs. `shown` is what Blender shows with no compositor.

    `are_editable` counts the linked ones as editable, which a copy makes them.
    """
    result: list[TreeFlow] = []
    for tree in compositor_trees(scene):
        given = result[-1].result() if result else picture_of(shown)
        result.append(TreeFlow(tree, shown, [given], are_editable or not tree.library))
    return result


def _bare_sources(stack: list[TreeFlow], shown: LayerRef) -> frozenset[LayerRef]:
    if not stack or not compositor_outputs(stack[-1].tree):
        return frozenset([shown])
    content = stack[-1].result()
    return (content.pictures or content.sources) - content.outlined


def automatic_spots(stack: list[TreeFlow], shown: LayerRef) -> list[Spot]:
    """A layer that has no better one gets its spot at the output."""
    last, bare = stack[-1], _bare_sources(stack, shown)
    spots = []
    for output in compositor_outputs(last.tree):
        content = last.at(output)
        found = [spot for spot in content.spots if spot.source in bare]
        unplaced = (bare & content.sources) - {spot.source for spot in found}
        ordered = sorted(unplaced, key=lambda source: (source.scene.name, source.layer))
        spots += found + [Spot(output, source) for source in ordered]
    return list(dict.fromkeys(spots))


def outline_nodes(stack: list[TreeFlow]) -> list[tuple[Node, LayerRef]]:
    """The Outline Glow nodes that the user has wired by hand."""
    return [
        (node, flow.source_of(node))
        for top in stack
        for flow, node in top.nodes()
        if flow.is_editable and is_outline_node(node) and any(e.is_linked for e in node.outputs)
    ]
