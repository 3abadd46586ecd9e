"""The time that a neon title adds to a frame, beside emission with Blender's Glare Bloom."""

import argparse
import time
from pathlib import Path

import bpy

import outline_glow
from tests.blender import kit, stage
from tests.blender.subjects import node

from .report import QUICK, row, table

SIZE = (480, 270) if QUICK else (1920, 1080)
BLUE = (0.02, 0.25, 1)


def set_up(side):
    """Both sides have a dark title under AgX. For Glare, a glowing tube runs around it."""
    scene = kit.new_file(SIZE)
    scene.view_settings.view_transform = "AgX"
    kit.assign(scene.cycles, samples=1, max_bounces=0)
    scene.render.compositor_device = scene.outline_glow.device = "CPU"
    kit.camera((0, -0.01, 5))
    letters = bpy.data.curves.new("Title", "FONT")
    kit.assign(letters, body="Night Shift", align_x="CENTER", align_y="CENTER", size=0.6)
    letters.materials.append(kit.emission((0, 0, 0)))
    title = kit.link("Title", letters)
    if side == "ours":
        kit.group(title)
        bpy.ops.outline_glow.preset_apply(filepath=bpy.utils.preset_find("Neon", "outline_glow"))
    if side == "glare":
        tube = letters.copy()
        kit.assign(tube, fill_mode="NONE", bevel_depth=0.003)
        tube.materials[0] = kit.emission(tuple(30 * value for value in BLUE))
        kit.link("Tube", tube)
        tree, layers, output = stage.new_compositor(scene)
        inputs = {"Image": layers.outputs["Image"], "Type": "Bloom"}
        tree.links.new(node(tree, "CompositorNodeGlare", inputs).outputs["Image"], output)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--pictures", type=Path, help="a folder for each side's picture")
    options = parser.parse_args()
    outline_glow.register()
    times = {"plain": [], "glare": [], "ours": []}
    for side in list(times) * (1 if QUICK else 8):
        set_up(side)
        start = time.perf_counter()
        bpy.ops.render.render()
        times[side].append((time.perf_counter() - start) * 1000)
        if options.pictures:
            bpy.data.images["Render Result"].save_render(str(options.pictures / f"{side}.png"))
    plain, glare, ours = map(min, times.values())
    table("Time added to a {}x{} frame under AgX".format(*SIZE))
    row("A neon title", ours - plain, ("emission and Glare Bloom", glare - plain), "2x")
    outline_glow.unregister()


if __name__ == "__main__":
    main()
