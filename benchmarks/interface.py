"""What the add-on costs before anything is drawn: enabling it, a file with no groups, the panel."""

import contextlib
import io
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bpy

import outline_glow
from tests.blender import kit
from tests.window.harness import run_in_window
from tools import system
from tools.build_zip import DEFAULT_ZIP

from .report import QUICK, interleaved, row, table

ROUNDS = 2 if QUICK else 9
ENABLE = """
import time, bpy{}
start = time.perf_counter()
import outline_glow
outline_glow.register()
print("Took", (time.perf_counter() - start) * 1000)
"""


def enabling(work, imports):
    """As at each start of Blender: only the first run, which is left out, compiles the modules."""
    with tempfile.TemporaryDirectory() as bytecode:
        command = [sys.executable, "-E", "-X", f"pycache_prefix={bytecode}", "-c"]
        command.append(ENABLE.format(imports))
        outputs = [subprocess.check_output(command, text=True) for _ in range(1 + ROUNDS)]
    times = [float(output.partition("Took")[2].split()[0]) for output in outputs[1:]]
    row(f"Enabling the add-on, {work}", statistics.median(times), target="50 ms")


def no_groups(work, action, repeats):
    def milliseconds():
        start = time.perf_counter()
        for _ in range(repeats):
            action()
        return (time.perf_counter() - start) * 1000 / repeats

    off, on = [], []
    for _ in range(ROUNDS):
        off.append(milliseconds())
        outline_glow.register()
        on.append(milliseconds())
        outline_glow.unregister()
    row(f"No groups: {work}", statistics.median(on), ("add-on off", statistics.median(off)), "1x")


def panel(groups):
    count = 1000 if QUICK else 10_000
    script = Path(__file__).with_name("panel_script.py")
    system.install_window()
    with contextlib.redirect_stdout(io.StringIO()):
        taken = run_in_window(DEFAULT_ZIP, "panel_script.draw_time", count, groups, files=[script])
    row(f"A redraw of the N-panel: {count:,} objects, groups: {groups}", taken, target="5 ms")


def saving():
    scene = kit.new_file((64, 48))
    outline_glow.register()
    kit.camera()
    count, first = 1000 if QUICK else 10_000, kit.box()
    for x in range(count):
        kit.link(f"Box {x}", first.data.copy(), (x, 0, 0))
    kit.group(first)
    scene.frame_end = 1
    with tempfile.TemporaryDirectory() as folder:

        def save():
            bpy.ops.wm.save_as_mainfile(filepath=f"{folder}/shot.blend")

        plain = interleaved({"": save})[""]
        bpy.ops.outline_glow.bake(directory=folder)
        baked = interleaved({"": save})[""]
    row(f"Saving {count:,} objects with a bake", baked, ("with no bake", plain), "1x")
    outline_glow.unregister()


def main():
    table("Interface")
    enabling("numpy already loaded", ", numpy")
    enabling("loading numpy too", "")
    scene = kit.new_file((64, 48))
    kit.camera()
    boxes = [kit.box((x, 0, 0)) for x in range(100)]

    def edit():
        boxes[0].location.z += 1e-3
        bpy.context.view_layer.update()

    no_groups("a 64x48 render", bpy.ops.render.render, 5)
    no_groups("a frame change", lambda: scene.frame_set(scene.frame_current + 1), 200)
    no_groups("moving an object", edit, 200)
    saving()
    panel(groups=1)
    panel(groups=128)


if __name__ == "__main__":
    main()
