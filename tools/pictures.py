"""Render the manual's pictures with the installed zip: `python -m tools.pictures ZIP [NAME...]`."""

import sys

from PIL import Image

from tests.window.harness import run_in_window

from . import system
from .build_zip import ROOT
from .demo import installed

IMAGES = ROOT / "docs" / "images"


def render_scenes(names):
    import bpy

    from examples import demo, looks
    from tests.blender import hard_cases

    scenes = {"hero.png": demo.build, "hard_cases.jpg": hard_cases.build}
    scenes |= {f"gallery/{name}.jpg": build for name, build in looks.LOOKS.items()}
    for file, build in scenes.items():
        if file.startswith(names):
            build()
            render = bpy.context.scene.render
            settings = render.image_settings
            settings.file_format = "PNG" if file.endswith(".png") else "JPEG"
            settings.color_mode, settings.quality, settings.compression = "RGB", 95, 100
            render.filepath = str(IMAGES / file)
            bpy.ops.render.render(write_still=True)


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
