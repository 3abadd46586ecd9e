"""Lets a Python process that uses the bpy module exit cleanly.

The bpy module shuts Blender down when the last reference to it goes. Blender holds our callbacks,
which hold their modules' globals, which hold bpy: so the process would crash or hang instead.
Python breaks that circle by emptying the globals, but only of modules that are still alive.
"""

import atexit
import sys


def keep_modules_alive() -> None:
    for name, module in list(sys.modules.items()):
        if name.startswith(f"{__package__}."):
            vars(module)["_itself"] = module


def register() -> None:
    atexit.register(keep_modules_alive)


def unregister() -> None:
    atexit.unregister(keep_modules_alive)
    keep_modules_alive()  # Blender 4.2 never lets go of a property's callbacks.
