"""Writes a playblast's pictures to the scene's output."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ..host import compat


def write_output(
    scene: Scene, frames: Sequence[int], files: Sequence[Path], size: tuple[int, int]
) -> None:
    """Have a copy of the scene play the pictures, so that every output setting applies."""
    player: Any = scene.copy()
    try:
        for view_layer in player.view_layers:
            view_layer.outline_glow.groups.clear()
        player.animation_data_clear()
        show_unchanged(player, size)
        strips = compat.sequencer_strips(player)
        for strip in [strip for strip in strips if strip.type != "SOUND"]:
            strips.remove(strip)
        channel = max((strip.channel for strip in strips), default=0) + 1
        strip = strips.new_image("Playblast", str(files[0]), channel, frames[0])
        for frame in range(1, frames[-1] - frames[0] + 1):
            strip.elements.append(files[frame // scene.frame_step].name)
        player.sequence_editor.channels[channel].mute = False
        player.frame_end, player.frame_start = frames[-1], frames[0]
        player.view_layers[0].update()
        bpy.ops.render.render(animation=True, scene=player.name)
    finally:
        bpy.data.scenes.remove(player)


def show_unchanged(scene: Any, size: tuple[int, int]) -> None:
    """Switch off all that would alter pictures that are finished."""
    render, view = scene.render, scene.view_settings
    render.resolution_x, render.resolution_y = size
    render.resolution_percentage, render.dither_intensity = 100, 0
    render.use_compositing = render.use_border = render.use_multiview = False
    render.use_sequencer = True
    render.image_settings.color_management = "FOLLOW_SCENE"
    scene.display_settings.display_device = scene.sequencer_colorspace_settings.name = "sRGB"
    view.view_transform, view.look, view.exposure, view.gamma = "Standard", "None", 0, 1
    view.use_curve_mapping = False
    if compat.HAS_WHITE_BALANCE:
        view.use_white_balance = False
