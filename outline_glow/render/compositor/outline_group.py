"""The node group that lays an outline on a picture for the length of a render."""

from collections.abc import Collection
from typing import Any

from bpy.types import NodeSocket, NodeTree

from ...data.tags import Role
from ...scene.color.paint import keeps_alpha
from ..channels import Channel
from .builder import Builder
from .display_nodes import DisplayNodes
from .grading import Grading

NAME = ".Outline Glow"
# The first input is what the node stands in for. That is the picture, except after an Outline Glow
# node, whose work it does again.
REPLACED, PICTURE = "Replaced", "Picture"
# Alpha Over alone is right where there is hardly any outline, or hardly any backdrop to be seen.
# It is also exact there, which Blender's way back from the display is not.
FAINT_ALPHA = 1 / 25
FAINT_BACKDROP = 1 / 300


def build(grading: Grading, channels: Collection[Channel], is_mixed: bool) -> NodeTree:
    """It has an input for each of the channels. `is_mixed` mixes them as a display would."""
    nodes = Builder(NAME, Role.SPLICE)
    for name in (REPLACED, PICTURE, *channels):
        nodes.add_socket("INPUT", str(name))
    nodes.add_socket("OUTPUT", "Image")
    given = dict(nodes.add("NodeGroupInput").outputs.items())
    picture, overlay = given[PICTURE], given.get(Channel.OVERLAY) or given.get(Channel.MIDDLE)
    backing = given.get(Channel.BACKING)
    if grading.is_exact:
        has_alpha = grading.scene.render.image_settings.color_mode == "RGBA"
        display = DisplayNodes(nodes, grading.scene, grading.grade(), has_alpha)
        picture = display.forwards(picture, with_curves=True)
    if Channel.PACKED in given:
        below, light = (
            each and nodes.map_uv(each, given[Channel.SOURCES]) for each in (picture, backing)
        )
        packed = _mixed(nodes, grading, below, given[Channel.PACKED], light)
        overlay = nodes.map_uv(packed, given[Channel.PLACES])
    elif overlay and is_mixed:
        overlay = _mixed(nodes, grading, picture, overlay, backing)
    if overlay:
        is_smaller = Channel.MIDDLE in given or Channel.PLACES in given
        picture = lay_over(nodes, picture, overlay, backing, is_smaller)
    nodes.add("NodeGroupOutput", picture)
    return nodes.tree


def lay_over(
    nodes: Builder,
    picture: Any,
    overlay: NodeSocket,
    backing: NodeSocket | None,
    is_smaller: bool = False,
) -> Any:
    if is_smaller:  # Arithmetic would bring each channel to the frame's size on its own.
        picture = nodes.alpha_over(picture, nodes.unfiltered(overlay))
    else:
        picture = nodes.over(picture, overlay)
    return nodes.over(backing, picture) if backing else picture


def _mixed(
    nodes: Builder,
    grading: Grading,
    picture: NodeSocket,
    overlay: NodeSocket,
    backing: NodeSocket | None,
) -> Any:
    """The overlay for which Alpha Over gives what a display's mix of the two would look like."""
    grade, has_alpha = grading.grade(), keeps_alpha(grading.scene)
    display = DisplayNodes(nodes, grading.scene, grade, has_alpha)
    backdrop = display.forwards(picture)
    wanted = display.backwards(nodes.over(backdrop, display.forwards(overlay)))
    *colors, alpha = nodes.channels(overlay)
    if has_alpha:  # Such an overlay is right on a clear backdrop, and not on a black one.
        share = _share(nodes, alpha, FAINT_ALPHA / 10, nodes.channels(picture)[3])
        if backing:  # Dividing by alpha would clip added light.
            light = nodes.channels(backing)[3]
            is_unlit = nodes.math("MULTIPLY_ADD", light, -1 / FAINT_ALPHA, 1.0, clamp=True)
            share = nodes.math("MULTIPLY", share, is_unlit)
    else:
        share = _share(nodes, alpha, FAINT_ALPHA, backdrop)
    # A hair less than Alpha Over will add, so that rounding makes nothing negative.
    minus_rest = nodes.math("MULTIPLY_ADD", alpha, 1 - 1e-6, 1e-6 - 1)
    mixed = []
    for color, goal, below in zip(colors, *map(nodes.channels, (wanted, picture)), strict=False):
        floored = goal if grade.transform.may_be_negative else nodes.math("MAXIMUM", goal, 0.0)
        needed = nodes.math("MULTIPLY_ADD", below, minus_rest, floored)
        mixed.append(
            nodes.math("MULTIPLY_ADD", nodes.math("SUBTRACT", needed, color), share, color)
        )
    return nodes.combine([*mixed, alpha])


def _share(nodes: Builder, alpha: NodeSocket, faint_alpha: float, backdrop: NodeSocket) -> Any:
    """How far the display's mix counts, and not Alpha Over's."""
    rest = nodes.math("MULTIPLY_ADD", alpha, -1 / FAINT_BACKDROP, 1 / FAINT_BACKDROP)
    return nodes.math(
        "MULTIPLY",
        nodes.math("MULTIPLY", alpha, 1 / faint_alpha, clamp=True),
        nodes.math("MULTIPLY", rest, backdrop, clamp=True),
    )
