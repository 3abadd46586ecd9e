"""The 3D viewport of a Blender with no window, to run the draw handler on every version."""

from contextlib import contextmanager

import bpy
import gpu
from mathutils import Euler

from outline_glow.host import events
from outline_glow.viewport import handler, pictures


@contextmanager
def viewport():
    """The context of a draw handler. It needs a GPU context."""
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "WINDOW")
    with bpy.context.temp_override(window=window, area=area, region=region):
        look(0)
        yield


def look(turn, distance=60):
    """From above, tipped by `turn` about the y axis."""
    view = bpy.context.region_data
    view.view_location, view.view_distance = (0, 0, 0), distance
    view.view_rotation = Euler((0, turn, 0)).to_quaternion()
    view.update()


@contextmanager
def canvas():
    """Draw into a clear texture of the region's size, which this yields."""
    region = bpy.context.region
    offscreen = gpu.types.GPUOffScreen(region.width, region.height, format="RGBA16F")
    with offscreen.bind():
        gpu.state.active_framebuffer_get().clear(color=(0, 0, 0, 0))
        yield offscreen.texture_color


def read(texture):
    return pictures.device().resources.backend.read(texture)


def takes_request_to_redraw():
    """Whether the handler has asked for one. No timer runs without a window."""
    is_asked_for = bpy.app.timers.is_registered(handler.redraw_viewports)
    events.stop_timer(handler.redraw_viewports)
    return is_asked_for


def redraw(at_rest=True):
    """What the draw handler puts on screen after Blender's own update, once it has its shaders."""
    bpy.context.view_layer.update()
    with canvas():
        handler.draw()
        while takes_request_to_redraw():
            handler.draw()
    if at_rest:
        pictures.come_to_rest()
    with canvas() as texture:
        handler.draw()
        return read(texture)
