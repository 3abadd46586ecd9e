"""The render benchmark with F12 in a real window, where Blender renders on a thread of its own."""

import argparse
import contextlib
import io
import time
from pathlib import Path

import bpy

from tests.window import screen

from . import render
from .report import table

DEFAULT_SHOTS = ["thin", "agx", "motion"]


def best_times(name, options):
    """Runs in the window, whose viewport draws nothing: a software driver would drown the rest."""
    bpy.context.preferences.view.render_display_type = "NONE"
    best = dict.fromkeys(render.SIDES, float("inf"))
    for side in render.SIDES * options.rounds:
        render.set_up(render.SHOTS[name], side, options)
        scene = bpy.context.scene
        scene.outline_glow.show_in_viewport = screen.space().show_object_viewport_mesh = False
        scene.render.filepath = str(screen.FOLDER / "frame")
        scene.render.image_settings.file_format = "BMP"
        yield 1
        start = time.perf_counter()
        with screen.in_viewport():
            bpy.ops.render.render("INVOKE_DEFAULT", animation=options.frames > 1)
        while bpy.app.is_job_running("RENDER"):
            yield 0.002
        best[side] = min(best[side], (time.perf_counter() - start) * 1000 / options.frames)
        yield 0.3
    return best


def main():
    from tests.window.harness import run_in_window
    from tools import system
    from tools.build_zip import DEFAULT_ZIP

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shots", nargs="*", default=DEFAULT_SHOTS)
    render.add_options(parser)
    options = parser.parse_args()
    system.install_window("5.2")
    table("Time added to a frame of Cycles, from the window")
    for name in options.shots:
        with contextlib.redirect_stdout(io.StringIO()):
            best = run_in_window(
                DEFAULT_ZIP,
                "benchmarks.window_render.best_times",
                name,
                options,
                files=[Path(__file__).parent],
                version="5.2",
            )
        render.report(render.SHOTS[name], best)


if __name__ == "__main__":
    main()
