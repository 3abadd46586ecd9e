"""`pip install`, from a wheel and from a git URL, used away from the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv

import numpy as np
import pytest
from PIL import Image

from .. import faults

NUMPY_ALONE = """
import importlib.util
import numpy as np
from outline_glow.effect import Style, outline_mask

assert importlib.util.find_spec("bpy") is None
mask = np.zeros((40, 40), np.float32)
mask[15:25, 15:25] = 1
alpha = outline_mask(mask, Style(width=4, glow_radius=0))[20, :, 3]
print(*np.flatnonzero(alpha * (1 - mask[20]) > 0.5))
"""

WITH_BPY = """
import sys
import bpy
import outline_glow

assert outline_glow.__file__.startswith(sys.prefix)
outline_glow.register()
scene = bpy.context.scene
scene.render.engine = "CYCLES"
scene.cycles.samples, scene.cycles.use_denoising = 1, False
scene.render.resolution_x, scene.render.resolution_y = 160, 120
scene.render.resolution_percentage = 100
scene.view_settings.view_transform = "Standard"
bpy.ops.outline_glow.tick()
bpy.context.view_layer.outline_glow.groups[0].style.color = (0, 1, 0, 1)
scene.outline_glow.device = "GPU"
scene.render.filepath = sys.argv[1]
bpy.ops.render.render(write_still=True)
"""


@pytest.fixture(scope="module", params=["wheel", "git"])
def python(request, pytestconfig, tmp_path_factory):
    """Runs Python in a new environment that holds the package and what pip installs with it."""
    folder = tmp_path_factory.mktemp(request.param)
    venv.create(folder / "venv", symlinks=os.name != "nt")
    executable = folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if request.param == "wheel":
        subprocess.check_call([*pip, "wheel", "--no-deps", "-w", folder, pytestconfig.rootpath])
        (source,) = folder.glob("*.whl")
    else:
        source = f"git+{pytestconfig.rootpath.as_uri()}"
    subprocess.check_call([*pip, "--python", executable, "install", "--no-compile", source])

    def run(script, *arguments, **env):
        command = [executable, "-c", script, *arguments]
        done = subprocess.run(
            command, cwd=folder, env=os.environ | env, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stderr
        faults.assert_none(done.stderr)
        return done.stdout

    return run


def test_outlines_a_mask_with_numpy_alone(python):
    assert python(NUMPY_ALONE).strip() == "11 12 13 14 25 26 27 28"


def test_renders_outlines_with_the_bpy_module(python, tmp_path):
    # Borrowing this environment's bpy saves installing another gigabyte.
    output = python(WITH_BPY, tmp_path / "cube.png", PYTHONPATH=sysconfig.get_path("platlib"))
    pixels = np.asarray(Image.open(tmp_path / "cube.png").convert("RGB"))
    assert (pixels == (0, 255, 0)).all(axis=2).sum() > 100, output
