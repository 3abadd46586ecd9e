"""Inner lines on every object of a scene, beside Freestyle and Line Art."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import bpy
import numpy as np

import outline_glow
from outline_glow.host import compat
from tests.blender import kit, subjects

from . import shots
from .report import QUICK, row, table

SIZE = (480, 270) if QUICK else (1920, 1080)
WIDTH = 3
BLACK = (0, 0, 0, 1)
CREASE_ANGLE = np.radians(40)


def props(count):
    shots.among_props()
    for prop in [obj for obj in bpy.data.objects if obj.name.startswith("Prop")][count:]:
        bpy.data.objects.remove(prop)


def cube():
    kit.camera((5, -7, 4))
    kit.box()


def suzanne():
    kit.camera((3, -8, 2))
    subjects.added(bpy.ops.mesh.primitive_monkey_add)


def text():
    kit.camera((1.5, -4, 1.5))
    obj = subjects.added(bpy.ops.object.text_add, rotation=(np.pi / 2, 0, 0))
    kit.assign(obj.data, body="Gear 8", extrude=0.12, align_x="CENTER", align_y="CENTER")


def models():
    return [obj for obj in bpy.context.scene.objects if obj.type in {"MESH", "FONT"}]


def add_ours(**style):
    kit.group(*models(), **{"color": BLACK, "width": WIDTH - 1} | style)


def add_freestyle():
    scene = bpy.context.scene
    scene.render.use_freestyle = True
    settings = scene.view_layers[0].freestyle_settings
    settings.crease_angle = np.pi - CREASE_ANGLE
    lines = settings.linesets[0] if settings.linesets else settings.linesets.new("Lines")
    lines.linestyle = bpy.data.linestyles.new("Lines")
    lines.linestyle.thickness = WIDTH


def add_line_art():
    """On Blender 5. Its width is in scene units, so it is set for the nearest model."""
    camera = bpy.context.scene.camera
    distance = min((obj.location - camera.location).length for obj in models())
    bpy.ops.object.grease_pencil_add(type="LINEART_SCENE")
    pixel = distance * camera.data.sensor_width / camera.data.lens / SIZE[0]
    settings = {"radius": WIDTH * pixel, "crease_threshold": np.pi - CREASE_ANGLE}
    kit.assign(bpy.context.object.modifiers[0], use_crease_on_smooth=True, **settings)


SIDES = {
    "plain": lambda: None,
    "line and glow": add_ours,
    "line, glow and inner lines": partial(add_ours, inner_width=WIDTH),
    "ours": partial(add_ours, inner_width=WIDTH, glow_radius=0),
    "Freestyle": add_freestyle,
    "Line Art": add_line_art,
}
SCENES = {"cube": cube, "suzanne": suzanne, "text": text}


def milliseconds(build, side, options, picture):
    kit.new_file(SIZE)
    build()
    scene = bpy.context.scene
    kit.assign(scene.render, resolution_x=SIZE[0], resolution_y=SIZE[1], resolution_percentage=100)
    kit.assign(scene.cycles, samples=1, max_bounces=0, use_denoising=False)
    scene.render.engine = compat.EEVEE if options.card else "CYCLES"
    scene.render.compositor_device = scene.outline_glow.device = "GPU" if options.card else "CPU"
    if options.pictures:
        scene.world = scene.world or bpy.data.worlds.new("World")
        kit.world((1, 1, 1))
        scene.view_layers[0].material_override = kit.emission((0.7, 0.75, 0.8))
    SIDES[side]()
    start = time.perf_counter()
    bpy.ops.render.render()
    taken = time.perf_counter() - start
    bpy.data.images["Render Result"].save_render(str(picture))
    return taken * 1000


def measure(name, build, options, folder):
    best = dict.fromkeys(SIDES, np.inf)
    for side in list(SIDES) * options.rounds:
        best[side] = min(
            best[side], milliseconds(build, side, options, folder / f"{name} {side}.png")
        )
    added = {side: taken - best["plain"] for side, taken in best.items()}
    for peer in ("Freestyle", "Line Art"):
        row(name, added["ours"], (peer, added[peer]), "10x" if name == "props" else "")
    without = "without inner lines", added["line and glow"]
    row(f"{name}, with a glow", added["line, glow and inner lines"], without, "0.5x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("scenes", nargs="*", help=f".blend or glTF files, or some of: props, {', '.join(SCENES)}")
    add("--props", type=int, default=0 if QUICK else 40, help="how many of the 40 to keep")
    add("--card", action="store_true", help="EEVEE, the GPU compositor and GLSL")
    add("--pictures", type=Path, metavar="FOLDER", help="keep the pictures, in flat colours")
    add("--rounds", type=int, default=1 if QUICK else 2)
    add("--quick", action="store_true", help="with tiny sizes")
    options = parser.parse_args()
    scenes = SCENES | {"props": partial(props, options.props)}
    outline_glow.register()
    table("Time that lines on every object add to a frame")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.scenes or ["cube" if QUICK else "props"]:
            build = scenes.get(name) or partial(shots.from_file, Path(name).absolute(), None, False)
            measure(Path(name).stem, build, options, options.pictures or Path(scratch))


if __name__ == "__main__":
    main()
