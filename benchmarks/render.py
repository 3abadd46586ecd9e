"""The time that a line and a glow add to a 1080p frame, beside Cryptomatte and stock nodes.

Plain, stock and ours take turns, each in a newly built file so that nothing is left from the
render before, and each keeps its best frame.
"""

import argparse
import contextlib
import cProfile
import io
import pstats
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np

import outline_glow
from outline_glow.host import compat
from tests.blender import kit

from . import cryptomatte, shots
from .report import QUICK, row, table

SIZE = (480, 270) if QUICK else (1920, 1080)
SIDES = ("plain", "stock", "ours")
RED = (1, 0, 0, 1)
# Less than this share of the plain frame is lost in its noise, and counts as this much.
NOISE = 0.03
DEFAULT_LEVELS = 6  # of Cryptomatte, in a new view layer


class Shot(NamedTuple):
    title: str
    build: Callable[[], list[list[bpy.types.Object]]]
    width: int = 6
    glow_radius: int = 24
    is_baked: bool = False


SHOTS = {
    "thin": Shot("One object, 6 px line, 24 px glow", shots.one_object),
    "wide": Shot("One object, 32 px line, 96 px glow", shots.one_object, 32, 96),
    "props": Shot("Among 40 props of 63,000 triangles", shots.among_props),
    "town": Shot("Among 3,000 objects with 200 materials", shots.among_objects),
    "smooth": Shot("Among 200 subdivided objects", shots.among_subdivided_objects),
    "assembly": Shot("1,000 ticked objects", shots.assembly),
    "crowd": Shot("5,000 ticked instances", shots.ticked_instances),
    "meadow": Shot("Among 100,000 unticked instances", shots.among_instances),
    "motion": Shot("Motion blur", shots.motion_blur),
    "defocus": Shot("Depth of field", shots.depth_of_field),
    "textures": Shot("Ten 4K cut-outs that are not rendered", shots.unrendered_cut_outs),
    "agx": Shot("AgX", shots.under_agx),
    "groups": Shot("25 groups", shots.many_groups),
    "holes": Shot("Procedural holes in a card", shots.procedural_holes),
    "dissolve": Shot("A noisy dissolve of 63,000 triangles", shots.dissolve),
    "mask": Shot("A rendered mask of a card", shots.rendered_mask),
    "displaced": Shot("A rendered mask of true displacement", shots.displacement),
    "character": Shot("A deforming character, blurred, in grass", shots.character_in_grass),
    "bake": Shot("Baking a frame of one object, file included", shots.one_object, is_baked=True),
}


def set_up(shot, side, options):
    """The shot with the cheapest render, which leaves the least noise, and one side's outlines."""
    kit.new_file()
    groups, scene = shot.build(), bpy.context.scene
    kit.assign(scene.render, resolution_x=SIZE[0], resolution_y=SIZE[1], resolution_percentage=100)
    kit.assign(scene.cycles, samples=1, max_bounces=0, use_denoising=False, device="CPU")
    scene.render.engine, scene.eevee.taa_render_samples = "CYCLES", 16
    scene.frame_start = scene.frame_current
    scene.frame_end = scene.frame_current + options.frames - 1
    if options.agx:
        scene.view_settings.view_transform = "AgX"
    if side == "stock":
        cryptomatte.add_outlines(scene, groups, shot.width, shot.glow_radius, RED, options.levels)
    for objects in groups if side == "ours" else ():
        kit.group(*objects, width=shot.width, glow_radius=shot.glow_radius, color=RED)
        scene.view_layers[0].outline_glow.groups[-1].style.glow_color = RED
    scene.render.compositor_device = scene.outline_glow.device = "GPU" if options.card else "CPU"
    if options.card:
        scene.render.engine = compat.EEVEE
    bpy.context.view_layer.update()


def run(is_bake, folder):
    if is_bake:
        with contextlib.redirect_stdout(io.StringIO()):
            bpy.ops.outline_glow.bake(directory=str(folder))
    else:
        scene = bpy.context.scene
        # The quickest format, since each side writes the same files.
        kit.assign(scene.render.image_settings, media_type="IMAGE", file_format="BMP")
        scene.render.filepath = str(folder / "frame")
        bpy.ops.render.render(animation=scene.frame_end > scene.frame_start)


def last_picture(is_bake, folder):
    if is_bake:
        return kit.read_image(max(folder.glob("*overlay*.exr")))
    settings = bpy.context.scene.render.image_settings
    kit.assign(settings, media_type="IMAGE", file_format="PNG")
    bpy.data.images["Render Result"].save_render(str(folder / "frame.png"))
    return kit.read_image(folder / "frame.png")


def measure(shot, options):
    best, pictures = dict.fromkeys(SIDES, np.inf), {}
    with tempfile.TemporaryDirectory() as name:
        for side in SIDES * options.rounds:
            set_up(shot, side, options)
            if options.again:
                bpy.ops.render.render()
            is_bake, start = shot.is_baked and side == "ours", time.perf_counter()
            run(is_bake, Path(name))
            best[side] = min(best[side], (time.perf_counter() - start) * 1000 / options.frames)
            if side not in pictures:
                pictures[side] = last_picture(is_bake, Path(name))
    for side in ("stock", "ours"):
        change = pictures[side] - pictures["plain"]
        assert (change[..., 0] - change[..., 1] > 0.2).sum() > 200, f"{side} drew no outline"
    # All of a bake's time is added, since it renders no picture.
    best["ours"] += shot.is_baked * best["plain"]
    report(shot, best)


def report(shot, best):
    stock, ours = (max(best[s] - best["plain"], NOISE * best["plain"]) for s in ("stock", "ours"))
    row(f"{shot.title} (a frame of {best['plain']:.0f} ms)", ours, ("Cryptomatte", stock), "4x")


def profile(shot, options):
    with tempfile.TemporaryDirectory() as name:
        for _ in range(2):  # The first pays for imports and shaders.
            set_up(shot, "ours", options)
            profiler = cProfile.Profile(time.perf_counter if options.card else time.thread_time)
            profiler.runcall(run, shot.is_baked, Path(name))
    print(f"\n### {shot.title}")
    pstats.Stats(profiler).sort_stats("cumulative").print_stats("outline_glow", options.profile)


def add_options(parser):
    add = parser.add_argument
    add("--card", action="store_true", help="EEVEE, the GPU compositor and GLSL")
    add("--levels", type=int, default=DEFAULT_LEVELS, help="of Cryptomatte; 2 is the cheapest")
    add("--frames", type=int, default=1, help="time an animation, by the frame")
    add("--agx", action="store_true", help="give every shot Blender's default view transform")
    add("--rounds", type=int, default=1 if QUICK else 3)
    add("--quick", action="store_true", help="with tiny sizes")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("shots", nargs="*", help=f".blend or glTF files, or some of: {', '.join(SHOTS)}")
    add("--tick", action="append", metavar="OBJECT", help="what to outline in a file")
    add("--blur", action="store_true", help="give a file depth of field and a camera move")
    add("--again", action="store_true", help="time the second render of each file")
    add("--profile", type=int, metavar="LINES", help="show where our time goes")
    add_options(parser)
    options = parser.parse_args()
    chosen = []
    for name in options.shots or SHOTS:
        if name not in SHOTS and not Path(name).is_file():
            parser.error(f"{name} is neither a file nor one of the shots")
        opened = partial(shots.from_file, Path(name).resolve(), options.tick, options.blur)
        chosen.append(SHOTS.get(name, Shot(Path(name).name, opened)))

    outline_glow.register()
    if not options.profile:
        table(f"Time added to a frame of {'EEVEE' if options.card else 'Cycles'}")
    for shot in chosen:
        (profile if options.profile else measure)(shot, options)


if __name__ == "__main__":
    main()
