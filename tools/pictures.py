"""Render the manual's pictures with the installed zip: `python -m tools.pictures ZIP [NAME...]`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from tests.window.harness import run_in_window

from . import system
from .build_zip import ROOT
from .demo import installed

IMAGES = ROOT / "docs" / "images"


def render_scenes(names):
    import bpy

    from examples import explainer, looks
    from tests.blender import hard_cases

    scenes = {"explainer.webp": explainer.build, "hard_cases.jpg": hard_cases.build}
    for name, build in looks.LOOKS.items():
        scenes[f"gallery/{name}.{'webp' if name in looks.MOVING else 'jpg'}"] = build
    for file, build in scenes.items():
        if file.startswith(names):
            build()
            if file.endswith(".webp"):
                render_film(
                    IMAGES / file, explainer.FRAMES if build is explainer.build else looks.FRAMES
                )
                continue
            render = bpy.context.scene.render
            settings = render.image_settings
            settings.file_format = "JPEG"
            settings.color_mode, settings.quality = "RGB", 95
            render.filepath = str(IMAGES / file)
            bpy.ops.render.render(write_still=True)


def render_film(path, frames):
    """Only the outline moves, so the scene is rendered once, and the exported outline laid on."""
    import bpy

    from tests.blender.kit import read_image

    scene = bpy.context.scene
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scene.frame_start, scene.frame_end = 1, frames
        bpy.ops.outline_glow.export(directory=name, file_format="OPEN_EXR")
        scene.outline_glow.use_in_render = False
        bpy.ops.render.render()
        scene.render.image_settings.file_format = "OPEN_EXR"
        bpy.data.images["Render Result"].save_render(str(folder / "plate.exr"))
        plate, film = read_image(folder / "plate.exr")[..., :3], []
        for overlay in map(read_image, sorted(folder.glob("outline_*.exr"))):
            light = (plate * (1 - overlay[..., 3:]) + overlay[..., :3]).clip(0, 1)
            shown = np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
            film.append(Image.fromarray((shown[::-1] * 255).round().astype("uint8")))
    duration = round(1000 / scene.render.fps)
    film[0].save(path, save_all=True, append_images=film[1:], duration=duration, loop=0, quality=75)


def photograph_panel(zip_path):
    system.install_window()
    pixels = run_in_window(zip_path, "panel.manual_picture", size=(900, 1020))
    Image.fromarray(pixels[::-1].astype("uint8")).save(IMAGES / "panel.png", optimize=True)


def main(zip_path, *names):
    names = names or ("",)
    with installed(zip_path):
        render_scenes(names)
    if "panel.png".startswith(names):
        photograph_panel(zip_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
