"""Puts bakes into the compositor with nothing but Blender's own nodes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
from bpy.types import NodeSocket, NodeTree, Scene

from ..data import versioning
from ..data.curves import Keyed
from ..data.groups import is_in_render
from ..data.tags import BAKE_KEY, Role
from ..render.channels import Channel
from ..render.compositor import analysis, exact_output, splice
from ..render.compositor.analysis import LayerRef
from ..render.compositor.editing import MATH_NODE, add_node, drive
from ..render.compositor.layer_switch import shown_first
from ..render.compositor.trees import compositor_trees
from ..render.sequences import SequenceSource
from . import record

FRAME_SETTINGS = (
    *("resolution_x", "resolution_y", "use_border", "use_crop_to_border"),
    *("border_min_x", "border_min_y", "border_max_x", "border_max_y"),
)


@dataclass
class _ScaledSource(SequenceSource):
    """A farm may render at another resolution percentage."""

    percentage: int  # of the bake

    def add_nodes(self, tree: NodeTree) -> Mapping[Channel, NodeSocket]:
        return {channel: self._scaled(each) for channel, each in super().add_nodes(tree).items()}

    def _scaled(self, picture: Any) -> NodeSocket:
        # Scaling to the Render Size would stretch a cropped border in 4.2.
        tree = picture.id_data
        node = add_node(tree, "CompositorNodeScale", Role.SOURCE)
        tree.links.new(picture, node.inputs[0])
        # A driver finds its socket by number, and those of Scale differ from version to version.
        factor = add_node(tree, MATH_NODE, Role.SOURCE)
        factor.operation, factor.inputs[1].default_value = "DIVIDE", self.percentage
        factor.inputs[0].default_value = self.percentage
        drive(factor.inputs[0], self.scene, "render.resolution_percentage", "value")
        for name in "XY":
            tree.links.new(factor.outputs[0], node.inputs[name])
        return node.outputs[0]


class _FirstUsedLayer(NamedTuple):
    """For `layer_switch`: follows Use for Rendering through drivers."""

    shown: LayerRef

    def add_nodes(self, tree: NodeTree) -> Mapping[Channel, NodeSocket]:
        scene, order = self.shown.scene, [each.layer for each in shown_first(self.shown)]
        color = add_node(tree, "CompositorNodeCombineColor", Role.SOURCE)
        socket = color.inputs[1]
        for layer in scene.view_layers:
            # Its number if it is used, and otherwise that of the later ones.
            path = layer.path_from_id("use")
            choice = add_node(tree, MATH_NODE, Role.SOURCE)
            choice.operation = "MULTIPLY_ADD"
            tree.links.new(choice.outputs[0], socket)
            drive(choice.inputs[1], scene, path, "1 - value")
            drive(choice.inputs[2], scene, path, f"value * {order.index(layer.name)}")
            socket = choice.inputs[0]
        socket.default_value = 0
        return {Channel.OVERLAY: color.outputs[0]}


def connect(fresh: list[Scene]) -> None:
    """Splice these scenes' bakes into every compositor that uses their pictures."""
    for scene in bpy.data.scenes if fresh else ():
        layers = record.rendered_layers(scene)
        if not layers or scene.library or versioning.is_newer(scene):
            continue
        shown, grading = layers[0], record.baked_grading(scene)
        survey = analysis.survey(scene, shown)
        may_switch = not survey.runs_nodes and any(
            "use" in Keyed().names(layer) for layer in scene.view_layers
        )
        sources = {
            source: _ScaledSource(scene, images, source.scene[BAKE_KEY]["percentage"])
            for source in (layers if may_switch else survey.sources)
            if source.scene in fresh and _frame(source.scene) == _frame(scene)
            if is_in_render(scene) and is_in_render(source.scene)
            if source.scene[BAKE_KEY].get("is_exact", False) == grading.is_exact
            if (images := record.images_of(source))
        }
        if sources:
            choice = _FirstUsedLayer(shown) if may_switch else None
            splice.connect(scene, shown, sources, grading, layer_choice=choice)
            if grading.is_exact:
                exact_output.hold(scene)


def is_connected(scene: Scene) -> bool:
    trees = [*compositor_trees(scene), *bpy.data.node_groups]
    nodes: list[Any] = [node for tree in trees if tree.type == "COMPOSITING" for node in tree.nodes]
    return not record.held_images(scene).isdisjoint(getattr(node, "image", None) for node in nodes)


def _frame(scene: Scene) -> list[object]:
    return [getattr(scene.render, name) for name in FRAME_SETTINGS]
