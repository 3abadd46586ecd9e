"""The render engine that takes the place of the user's in a bake."""

from bpy.types import Depsgraph, RenderEngine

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
        if offsets := shutter_times(depsgraph.scene_eval):
            for offset in (*offsets, 0.0):
                whole, part = divmod(frame + offset, 1)
                self.frame_set(int(whole), part)
