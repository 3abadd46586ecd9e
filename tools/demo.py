"""Install the zip in a clean profile and render the demo: `python -m tools.demo ZIP FOLDER`."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path


@contextlib.contextmanager
def installed(zip_path):
    """Start Blender with nothing but this extension. It must not have been imported yet."""
    with tempfile.TemporaryDirectory() as profile:
        os.environ["BLENDER_USER_RESOURCES"] = profile
        import bpy

        bpy.ops.extensions.package_install_files(
            filepath=str(Path(zip_path).resolve()), repo="user_default", enable_on_install=True
        )
        yield


if __name__ == "__main__":
    with installed(sys.argv[1]):
        from examples import demo

        demo.render(Path(sys.argv[2]).resolve())
