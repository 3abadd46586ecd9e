"""Every test here starts in an empty file, in the bpy module, with the add-on enabled."""

import os
import shutil
import tempfile

import pytest


def pytest_configure(config):
    # Blender reads the variable on import, and test modules import the add-on when collected.
    profile = os.environ["BLENDER_USER_RESOURCES"] = tempfile.mkdtemp(prefix="outline-glow-test-")
    config.add_cleanup(lambda: shutil.rmtree(profile))
    from .. import addon

    if zip_path := config.getoption("--zip"):
        addon.install(zip_path.resolve())
    addon.alias()
    addon.enable()
    config.add_cleanup(lambda: addon.is_enabled() and addon.disable())


@pytest.fixture(autouse=True)
def scene():
    from . import kit

    if not kit.addon.is_enabled():
        kit.addon.enable()
    return kit.new_file()


@pytest.fixture(params=["CPU", "GPU"])
def device(request, scene):
    """Runs the test once on numpy and once on GLSL."""
    scene.outline_glow.device = request.param
    return request.param


@pytest.fixture
def gpu_context(scene):
    """Makes the `gpu` module usable outside a render engine."""
    from . import kit

    kit.start_gpu()
