"""The render engine that takes the place of the user's in a bake."""

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, RenderEngine

from ..host import compat
from ..render.blur.shutter import shutter_times


class StandInEngine(RenderEngine):
    """Moves through time as the user's engine would, and draws nothing."""

    bl_idname = "OUTLINE_GLOW_STAND_IN"
    bl_label = "Outline Glow (internal)"
    bl_use_image_save = False
    bl_use_custom_freestyle = True

    def render(self, depsgraph: Depsgraph) -> None:
        self.end_result(self.begin_result(0, 0, 1, 1))
        frame = depsgraph.scene.frame_current
        if shutter := shutter_times(depsgraph.scene_eval, depsgraph.view_layer_eval):
            offsets = np.linspace(shutter[0], shutter[-1], _intervals(depsgraph) + 1).tolist()
            for offset in (*(each for each in offsets if abs(each) > 1e-6), 0.0):
                whole, part = divmod(frame + offset, 1)
                self.frame_set(int(whole), part)


def _intervals(depsgraph: Depsgraph) -> int:
    """How many the user's engine divides the shutter into."""
    scene = depsgraph.scene_eval
    if scene.render.engine == compat.EEVEE:
        return 2 * max(scene.eevee.motion_blur_steps, 1)
    if scene.render.engine != "CYCLES":
        return 2
    objects: list[Any] = [block for block in depsgraph.ids if isinstance(block, Object)]
    steps = [obj.cycles.motion_steps for obj in objects if obj.cycles.use_motion_blur]
    return 2 ** max(steps, default=1)
