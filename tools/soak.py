"""Renders 500 frames and cancels 30 renders in a real window, and reports memory and crashes.

Run `python -m tools.soak [frames [cycles]]` with a Python that has bpy.
"""

import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from tests.window.harness import run_in_window

from . import system
from .build_zip import build_zip

LOG = Path(tempfile.gettempdir(), "outline-glow-soak.log")


def main(frames: int = 500, cycles: int = 30) -> None:
    system.install_window()
    print(f"Blender's output goes to {LOG}")
    with tempfile.TemporaryDirectory() as folder, LOG.open("w") as log, redirect_stdout(log):
        zip_path = build_zip(Path(folder, "outline_glow.zip"))
        # A crash or a traceback in Blender is raised here.
        result = run_in_window(zip_path, "render.soak", frames, cycles, timeout=3600)
    print(f"No crash in {frames} frames and {cycles} cancelled renders.")
    for name, value in result.items():
        print(f"{name}: {value}")
    if result["wrong frames"] or result["problems"] or not result["file unchanged"]:
        sys.exit(1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
