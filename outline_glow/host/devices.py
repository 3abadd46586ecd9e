"""Chooses between GLSL and numpy, without ever touching a graphics driver that is not there.

With no driver, asking Blender for a GPU context kills the process, so another process asks first.
"""

import os
import subprocess
import sys
import tempfile
from functools import cache
from itertools import chain, pairwise, takewhile
from typing import TYPE_CHECKING

import bpy
import gpu
from bpy.types import Scene

from . import compat, messages, probe

if TYPE_CHECKING:
    from ..effect.frame import Device

SOFTWARE_DRIVERS = ("software", "llvmpipe", "softpipe", "swiftshader", "basic render")
# Asking another process and compiling shaders takes seconds, which a few frames never repay.
PROBE_AFTER_SECONDS = 10.0

numpy_seconds = 0.0


def has_driver(scene: Scene) -> bool:
    return engine_needs_driver(scene) or bool(_running_driver() or _probed_driver())


def wants_context(choice: str, scene: Scene) -> bool:
    """Whether to draw with the engine that has a GPU context, after a render of `scene`."""
    if choice == "CPU":
        return False
    if choice == "GPU":
        if not (found := has_driver(scene)):
            messages.report_once("no graphics driver was found, so outlines fall back to the CPU")
        return found
    if name := _running_driver():
        return _is_hardware(name)
    if engine_needs_driver(scene):
        return True  # `prefers_gpu` learns the driver's name from the context.
    return numpy_seconds > PROBE_AFTER_SECONDS and _is_hardware(_probed_driver())


def has_context() -> bool:
    """Whether this thread can use the GPU now."""
    try:
        gpu.types.GPUTexture((1, 1))
    except (RuntimeError, SystemError):
        return False
    return True


def reaches_context(scene: Scene) -> bool:
    """Whether a render's frame handlers can use the GPU. There must be a driver."""
    if not bpy.app.background:
        return True
    # EEVEE and Workbench take the one context away, or abort if it is in use.
    if engine_needs_driver(scene) or not hasattr(gpu, "init"):
        return False
    gpu.init()
    return has_context()


def prefers_gpu(choice: str) -> bool:
    """Call with a GPU context."""
    return choice == "GPU" or _is_hardware(_running_driver())


def get(kind: str) -> "Device":
    """A new one for each frame, so that the engine has all the video memory in between."""
    # Imported on first use, to keep enabling the add-on quick.
    if kind == "CPU":
        from ..effect.cpu import NumpyDevice

        return NumpyDevice()
    from ..effect.gl import GlslDevice
    from .gpu_backend import BlenderBackend

    return GlslDevice(BlenderBackend())


def engine_needs_driver(scene: Scene) -> bool:
    return scene.render.engine in (compat.EEVEE, "BLENDER_WORKBENCH")


def _is_hardware(name: str) -> bool:
    return bool(name) and not any(word in name.lower() for word in SOFTWARE_DRIVERS)


def _running_driver() -> str:
    try:
        return probe.driver_name()
    except SystemError:  # Nothing in this process has used the GPU yet.
        return ""


def backend_options(arguments: list[str], preference: str) -> list[str]:
    """For another Blender to use this one's GPU backend: one may have a driver, another none."""
    options = {"--gpu-backend": preference.lower()}
    for name, value in pairwise(takewhile(lambda argument: argument != "--", arguments)):
        if name in ("--gpu-backend", "--gpu-device"):
            options[name] = value
    return [*chain(*options.items())]


@cache
def _probed_driver() -> str:
    if bpy.app.binary_path:
        options = backend_options(sys.argv, bpy.context.preferences.system.gpu_backend)
        command = [bpy.app.binary_path, "--background", "--factory-startup", *options, "--python"]
    else:  # Blender as a Python module.
        command = [sys.executable, "-P"]
    # The folder catches the crash log.
    with tempfile.TemporaryDirectory(prefix="outline-glow-") as folder:
        environment = os.environ | {"TMPDIR": folder, "TEMP": folder}
        try:
            output = subprocess.run(
                [*command, probe.__file__],
                cwd=folder,
                env=environment,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=120,
            ).stdout
        except (OSError, subprocess.TimeoutExpired):
            return ""
    return output.partition(probe.PREFIX)[2].partition("\n")[0]
