"""Enables the add-on under test in this Blender, and makes it importable as `outline_glow`."""

import atexit
import importlib
import importlib.util
import os
import sys
from pathlib import Path

import bpy

# isort: split
import addon_utils  # importing bpy puts it on the path

INSTALLED = "bl_ext.user_default.outline_glow"


class InstalledAlias:
    """Answers `import outline_glow.x` with the installed module, so that no second copy loads."""

    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] == "outline_glow":
            return importlib.util.spec_from_loader(name, self)
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        real_name = module.__name__.replace("outline_glow", INSTALLED, 1)
        sys.modules[module.__name__] = importlib.import_module(real_name)


def module_name():
    """The installed extension if this profile has one, else the source tree."""
    installed = Path(os.environ["BLENDER_USER_RESOURCES"], "extensions/user_default/outline_glow")
    return INSTALLED if installed.exists() else "outline_glow"


def install(zip_path):
    bpy.ops.extensions.package_install_files(
        filepath=str(zip_path), repo="user_default", enable_on_install=False
    )
    assert module_name() == INSTALLED, f"Blender did not install {zip_path}"


def alias():
    if module_name() == INSTALLED:
        assert "outline_glow" not in sys.modules, "--zip goes with tests/blender alone"
        sys.meta_path.insert(0, InstalledAlias())
        if not bpy.app.binary_path:
            exit_cleanly()


def exit_cleanly():
    """The zip leaves out what the bpy module needs for that, so take it from the source tree."""
    path = Path(__file__).parents[1] / "outline_glow/clean_exit.py"
    spec = importlib.util.spec_from_file_location("clean_exit", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    atexit.register(module.prepare, INSTALLED)


def reraise(error):
    raise error


def enable():
    addon_utils.enable(module_name(), default_set=True, handle_error=reraise)


def disable():
    addon_utils.disable(module_name(), default_set=True, handle_error=reraise)


def is_enabled():
    return addon_utils.check(module_name())[1]
