"""Install the zip in a clean profile and render the demo: `python -m tools.demo ZIP FOLDER`."""

import atexit
import contextlib
import os
import sys
import tempfile
from pathlib import Path

from outline_glow import clean_exit


@contextlib.contextmanager
def installed(zip_path):
    """Start Blender with nothing but this extension. It must not have been imported yet."""
    with tempfile.TemporaryDirectory() as profile:
        os.environ["BLENDER_USER_RESOURCES"] = profile
        import bpy

        bpy.ops.extensions.package_install_files(
            filepath=str(Path(zip_path).resolve()), repo="user_default", enable_on_install=True
        )
        atexit.register(clean_exit.prepare, "bl_ext.user_default.outline_glow")
        yield
        # While its files are there, since Blender would disable it at exit.
        bpy.ops.preferences.addon_disable(module="bl_ext.user_default.outline_glow")


def divert_output(log_path):
    """Send all that Blender prints to a file, but not Python's errors. Returns the terminal."""
    terminal, sys.stderr = (os.fdopen(os.dup(stream), "w", buffering=1) for stream in (1, 2))
    with log_path.open("w") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    return terminal


def main(zip_path, folder):
    folder.mkdir(parents=True, exist_ok=True)
    terminal = divert_output(folder / "blender.log")

    def show(progress):
        terminal.write(f"\r{progress:<50}")
        terminal.flush()

    def show_frame(scene, *_):
        animation = f"the animation: frame {scene.frame_current} of {scene.frame_end}"
        show(f"Rendering {animation if scene.render.is_movie_format else 'the still'}")

    show("Installing the zip")
    with installed(zip_path):
        import bpy

        from examples import demo

        bpy.app.handlers.render_pre.append(bpy.app.handlers.persistent(show_frame))
        demo.render(folder)
        bpy.app.handlers.render_pre.remove(show_frame)
    show(f"Done. See still.png, animation.mp4 and demo.blend in {folder}\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
