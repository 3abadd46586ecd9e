"""Files that stand in for a helper scene that Blender skips without warning.

A script's `render(layer=...)` renders no second scene, and this shows only once compositing
begins. The nodes are fixed by then, but an Image node has yet to look for its file.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import bpy
from bpy.types import NodeSocket, NodeTree

from ..data.tags import Role
from ..host import compat
from .channels import Channel
from .compositor.output import add_node
from .compositor.splice import OverlaySource

COMPOSITING = "Compositing"  # Blender's own status line


def is_needed() -> bool:
    """Blender announces compositing only in the background. A plain `-a` has no window."""
    return compat.HIDES_SCRIPTED_LAYER and bpy.app.background and bpy.context.window is not None


def announces_compositing(status: str) -> bool:
    return status.endswith((COMPOSITING, bpy.app.translations.pgettext_rpt(COMPOSITING)))


@dataclass
class Standby:
    helper: OverlaySource
    files: OverlaySource

    def add_nodes(self, tree: NodeTree) -> Mapping[Channel, NodeSocket]:
        usual, spare = self.helper.add_nodes(tree), self.files.add_nodes(tree)
        return {channel: _either(tree, usual[channel], spare[channel]) for channel in usual}


def _either(tree: NodeTree, usual: NodeSocket, spare: NodeSocket) -> NodeSocket:
    """A missing file has no size, and a Switch hands a picture on without touching its pixels."""
    info = add_node(tree, "CompositorNodeImageInfo", Role.SUPPLY)
    switch = add_node(tree, "CompositorNodeSwitch", Role.SUPPLY)
    tree.links.new(spare, info.inputs[0])
    for output, socket in zip(
        (info.outputs["Dimensions"], usual, spare), switch.inputs, strict=True
    ):
        tree.links.new(output, socket)
    return switch.outputs[0]
