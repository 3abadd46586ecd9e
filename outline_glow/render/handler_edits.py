"""Blender evaluates what other frame handlers have changed only after ours has looked.

So we have it evaluated first. That also wipes Blender's notes of what changed since the last
frame, which an engine with Persistent Data relies on, so they are made again.
"""

from bpy.types import ID, Depsgraph, Object

from ..host import events

Updates = set[tuple[ID, bool, bool]]  # with whether it has moved, and whether its shape is new


def updates_so_far(depsgraph: Depsgraph) -> Updates:
    """Call ahead of the other handlers."""
    if not depsgraph.scene.render.use_persistent_data:
        return set()
    return {
        (each.id.original, each.is_updated_transform, each.is_updated_geometry)
        for each in depsgraph.updates
    }


def evaluate(depsgraph: Depsgraph, before: Updates) -> None:
    if not events.has_other_listeners("frame_change_post"):
        return
    if not depsgraph.scene.render.use_persistent_data or _is_built_anew(depsgraph, before):
        depsgraph.update()
    elif (updates := updates_so_far(depsgraph)) != before:
        depsgraph.update()
        for block, _, is_reshaped in updates:
            if isinstance(block, Object):
                block.update_tag(refresh={"OBJECT", "DATA"} if is_reshaped else {"OBJECT"})
            else:
                block.update_tag()


def _is_built_anew(depsgraph: Depsgraph, updates: Updates) -> bool:
    """The engine has then kept nothing. With several view layers it keeps the one before."""
    is_alone = sum(layer.use for layer in depsgraph.scene.view_layers) == 1
    blocks = {block for block, *_ in updates}
    return is_alone and all(block.original in blocks for block in depsgraph.ids)
