"""Every test here starts in an empty file, in the bpy module, with the add-on enabled."""

import os
import shutil
import tempfile

import pytest

from .. import faults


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
def printed(request):
    """The add-on's messages and all tracebacks. A fault among them fails the test."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        output = faults.record(monkeypatch)
        yield output
    allowed = [fault for mark in request.node.iter_markers("allow") for fault in mark.args]
    faults.assert_none("\n".join(output), allowed)


@pytest.fixture(autouse=True)
def scene(printed):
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
