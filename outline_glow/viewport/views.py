"""A viewport's point of view as the effect's `View`."""

from typing import Any

import bpy
import numpy as np

from ..effect.view import View


def looking_camera(space: Any, region_data: Any, depsgraph: bpy.types.Depsgraph) -> Any:
    """The evaluated camera that the viewport looks through, if any."""
    camera = space.camera if region_data.view_perspective == "CAMERA" else None
    return camera.evaluated_get(depsgraph) if camera and camera.type == "CAMERA" else None


def viewpoint(context: bpy.types.Context) -> tuple[Any, ...]:
    """What `region_view` depends on, read more cheaply."""
    region, region_data, render = context.region, context.region_data, context.scene.render
    return (
        (region_data.view_matrix.copy(), region_data.window_matrix.copy()),
        (region.width, region.height, context.preferences.system.ui_scale),
        (region_data.view_perspective, context.space_data.shading.type),
        (render.resolution_x, render.resolution_y, render.pixel_aspect_x, render.pixel_aspect_y),
    )


def region_view(context: bpy.types.Context) -> View | None:
    """None for a panorama, which triangles cannot follow."""
    region, space, region_data = context.region, context.space_data, context.region_data
    depsgraph = context.view_layer.depsgraph
    size = (region.width, region.height)
    matrices = np.array(region_data.view_matrix), np.array(region_data.window_matrix)
    camera = looking_camera(space, region_data, depsgraph)
    if camera is None:
        scale = context.preferences.system.ui_scale or 1.0  # it is 0 where there is no window
        return View(size, *matrices, pixel_scale=scale)

    render = depsgraph.scene_eval.render
    is_traced = space.shading.type == "RENDERED" and render.engine == "CYCLES"
    if is_traced and camera.data.type not in {"PERSP", "ORTHO"}:
        return None
    top_right, _, bottom_left, _ = camera.data.view_frame(scene=depsgraph.scene_eval)
    clip = np.array([(*bottom_left, 1), (*top_right, 1)]) @ matrices[1].T
    (left, bottom), (right, top) = ((clip[:, :2] / clip[:, 3:] + 1) / 2 * size).tolist()
    # Style lengths count along the shorter side of the render's pixels.
    height = render.resolution_y * max(render.pixel_aspect_y / render.pixel_aspect_x, 1)
    frame = (left, bottom, right - left, top - bottom)
    return View(size, *matrices, pixel_scale=frame[3] / height, camera_frame=frame)
