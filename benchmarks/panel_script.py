"""Runs inside the window's Blender, for `interface`."""

import statistics
import time

import bpy

from tests.blender import kit
from tests.window import screen


def draw_time(count, groups):
    """Milliseconds in the draw functions of all our panels, with half of the objects ticked."""
    mesh = kit.box().data
    objects = [kit.link(f"Part {number:05}", mesh) for number in range(count)]
    kit.group(*objects[::2])
    if groups > 1:
        kit.select(*objects[1 : 2 * groups - 1 : 2])
        bpy.ops.outline_glow.groups_from_each()
    bpy.context.scene.outline_glow.show_in_viewport = screen.space().show_object_viewport_mesh = (
        False
    )
    spent = []

    def timed(draw):
        def timed_draw(self, context):
            start = time.thread_time()
            draw(self, context)
            spent.append(time.thread_time() - start)

        return timed_draw

    for name in dir(bpy.types):
        if name.startswith("OUTLINE_GLOW_PT_"):
            panel = getattr(bpy.types, name)
            for method in ("draw", "draw_header"):
                if hasattr(panel, method):
                    setattr(panel, method, timed(getattr(panel, method)))
    sidebar = yield from screen.open_sidebar()
    redraws = []
    for _ in range(15):
        spent.clear()
        sidebar.tag_redraw()
        yield from screen.wait_until(lambda: spent)
        redraws.append(sum(spent) * 1000)
    return statistics.median(redraws)
