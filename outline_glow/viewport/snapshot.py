"""One playblast frame: the viewport at the render's size, with the outlines on it."""

from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ..effect.arrays import Array
from ..effect.frame import draw_frame
from ..effect.limits import OutlineError
from ..effect.view import View
from ..scene import camera
from ..scene.color.paint import OVERLAY_GAMMA, prepare
from ..scene.color.view_transform import read_grade
from . import pictures, scenery, views


def playblast_view(context: bpy.types.Context) -> View:
    """Framed as Blender's own Viewport Render Image frames it."""
    depsgraph, region_data = context.evaluated_depsgraph_get(), context.region_data
    scene = depsgraph.scene_eval
    if looking := views.looking_camera(context.space_data, region_data, depsgraph):
        return camera.read_camera(scene, looking).view
    size, region = camera.frame_size(scene), context.region
    # The longer side keeps its field of view.
    stretch = np.divide((region.width, region.height), size)
    stretch *= max(size) / max(region.width, region.height)
    projection = np.diag([*stretch, 1, 1]) @ np.array(region_data.window_matrix)
    scale = scene.render.resolution_percentage / 100
    return View(size, np.array(region_data.view_matrix), projection, pixel_scale=scale)


def take(context: bpy.types.Context) -> Array:
    """(height, width, 4) as displayed, from 0 to 1, with straight alpha."""
    view = playblast_view(context)
    if max(view.size) > gpu.capabilities.max_texture_size_get():
        raise OutlineError("The output resolution is too large for the graphics card")
    prepare(read_grade(context.scene))
    picture = draw_scene(context, view)
    shown = scenery.current(context)
    shown.make_exact(context)
    shots = [shown.shot(context, view)[0]] if shown.styles else []
    for tile in draw_frame(shots, pictures.device(), view.rect, extras=True):
        behind = picture[tile.rect.within(view.rect)]
        alpha = behind[..., 3:] + (1 - behind[..., 3:]) * tile.alpha[..., None]
        added = np.maximum(tile.overlay[..., :3] - tile.overlay[..., 3:], 0)
        lit = np.nonzero(added.any(axis=2))
        tile.overlay[..., :3][lit] += shown.paint.light(added[lit]) - added[lit]
        light = behind[..., :3] ** OVERLAY_GAMMA * behind[..., 3:]
        light = light * (1 - tile.overlay[..., 3:]) + tile.overlay[..., :3]
        behind[..., :3] = np.clip(light / np.maximum(alpha, 1e-6), 0, 1) ** (1 / OVERLAY_GAMMA)
        behind[..., 3:] = alpha
    return picture


def draw_scene(context: bpy.types.Context, view: View) -> Array:
    offscreen: Any = gpu.types.GPUOffScreen(*view.size, format="RGBA16F")
    try:
        offscreen.draw_view3d(
            context.scene,
            context.view_layer,
            context.space_data,
            context.region,
            Matrix(view.world_to_camera.tolist()),
            Matrix(view.projection.tolist()),
            do_color_management=True,
            draw_background=not context.scene.render.film_transparent,
        )
        return pictures.device().resources.backend.read(offscreen.texture_color).clip(0, 1)
    finally:
        offscreen.free()
