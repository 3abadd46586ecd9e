"""A script for a Blender of its own: prints the graphics driver's name, or dies for want of one."""

import os

import bpy
import gpu

PREFIX = "Outline Glow driver: "


def driver_name() -> str:
    return f"{gpu.platform.device_type_get()} {gpu.platform.renderer_get()}"


class ProbeEngine(bpy.types.RenderEngine):
    bl_idname = bl_label = "PROBE"
    bl_use_gpu_context = True

    def render(self, depsgraph: bpy.types.Depsgraph) -> None:
        print(PREFIX + driver_name(), flush=True)
        os._exit(0)


if __name__ == "__main__":
    bpy.utils.register_class(ProbeEngine)
    bpy.context.scene.render.engine = ProbeEngine.bl_idname  # type: ignore[assignment]
    bpy.ops.render.render()
    os._exit(1)
