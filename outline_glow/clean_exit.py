"""Lets a Python process that uses the bpy module exit cleanly. The extension's zip leaves it out.

The bpy module shuts Blender down when the last reference to it goes. Blender holds our callbacks,
which hold their modules' globals, which hold bpy: so the process would crash or hang instead.
Python breaks that circle by emptying the globals, but only of modules that are still alive.
"""

import atexit
import sys


def prepare(package: str) -> None:
    """Call at exit, with the name under which the add-on was imported."""
    for name, module in list(sys.modules.items()):
        if name.startswith(f"{package}."):
            vars(module)["_itself"] = module
    # Left to Python, the shaders would be freed after Blender has shut down.
    if backend := sys.modules.get(f"{package}.host.gpu_backend"):
        backend.compiled.cache_clear()


def register() -> None:
    atexit.unregister(prepare)
    atexit.register(prepare, __package__)


def unregister() -> None:
    """Still needed at exit, since Blender 4.2 never lets go of a property's callbacks."""
