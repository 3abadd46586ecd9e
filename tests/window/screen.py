"""What a script uses to see the window and to work its mouse and keyboard.

A script is a generator: `yield` lets the window run for one turn, `yield 0.5` for half a second.
Call the functions here that are generators with `yield from`. Coordinates are window pixels from
the bottom left, as in Blender.
"""

import time
from pathlib import Path

import bpy
import numpy as np

FOLDER = Path(__file__).resolve().parents[2]  # scratch space, removed after the run

# Set by the driver.
connection = None
size = None


def window():
    return bpy.context.window_manager.windows[0]


def area(kind="VIEW_3D"):
    return next(each for each in window().screen.areas if each.type == kind)


def region(kind="WINDOW", area_kind="VIEW_3D"):
    return next(each for each in area(area_kind).regions if each.type == kind)


def space():
    return area().spaces.active


def in_viewport():
    """`with in_viewport():` is the context of an operator called from the 3D viewport."""
    return bpy.context.temp_override(window=window(), area=area(), region=region())


def wait(turns=3):
    for _ in range(turns):
        yield 0.02


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {timeout} s"
        yield 0.05


def redraw():
    for each in window().screen.areas:
        each.tag_redraw()
    yield from wait()
    # The first outline takes a redraw for each of its shaders. A new view transform takes some
    # more, and shows as Standard until then.
    from outline_glow.scene.color import measuring
    from outline_glow.viewport import pictures

    def is_measuring():
        is_asked = bpy.app.timers.is_registered(measuring._answer_at_rest)
        is_put_off = bpy.app.is_job_running("RENDER") or window().screen.is_animation_playing
        return is_asked and not is_put_off

    for _ in range(30):
        if is_measuring():
            yield from wait_until(lambda: not is_measuring())
            yield from wait()
        elif pictures.backend().is_behind:
            yield from wait()


def pixels(part=None):
    """The screen, an area or a region as it is now: RGB from 0 to 255, bottom row first."""
    width, height = size
    data = (FOLDER / "Xvfb_screen0").read_bytes()[-width * height * 4 :]
    picture = np.frombuffer(data, np.uint8).reshape(height, width, 4)[::-1, :, 2::-1].astype(int)
    if part is None:
        return picture
    return picture[part.y : part.y + part.height, part.x : part.x + part.width]


def shot(part=None):
    """Redraw, then `pixels`."""
    yield from redraw()
    return pixels(part)


def xdotool(*arguments):
    connection.send(("xdotool", [str(argument) for argument in arguments]))
    connection.recv()
    yield from wait()


def move(x, y):
    # Blender highlights a button only for a pointer that moves within its region.
    for offset in (1, 0):
        yield from xdotool("mousemove", int(x) + offset, size[1] - 1 - int(y))


def click(x, y, button=1):
    yield from move(x, y)
    yield from xdotool("click", button)


def key(name):
    """A real key press where the pointer is, by xdotool's name: "Escape", "F12", "ctrl+z"."""
    yield from xdotool("key", name)


def open_sidebar(tab="Outline"):
    """Show a tab of the N-panel, and return its region."""
    bpy.context.preferences.view.smooth_view = 0
    space().show_region_ui = True
    yield from redraw()
    region("UI").active_panel_category = tab
    yield from redraw()
    return region("UI")
