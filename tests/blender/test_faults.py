"""A fault that the add-on survives still fails a test."""

import bpy
import pytest

from outline_glow.data import upkeep
from outline_glow.effect.gl import GlslDevice

from .. import faults
from . import kit, stage


def fail(*_):
    raise RuntimeError("on purpose")


def assert_noticed(output, fault):
    with pytest.raises(AssertionError, match="on purpose"):
        faults.assert_none("\n".join(output), {faults.GPU_FAILED, faults.TRACEBACK} - {fault})
    output.clear()


def test_a_fall_back_to_numpy_is_noticed(scene, monkeypatch, printed):
    monkeypatch.setattr(GlslDevice, "draw_tile", fail)
    scene.outline_glow.device = "GPU"
    stage.ringed_disc()
    stage.assert_ring(kit.render())
    assert_noticed(printed, faults.GPU_FAILED)


def test_an_error_in_a_listener_is_noticed(scene, monkeypatch, printed):
    monkeypatch.setattr(upkeep, "after_frame_change", fail)
    scene.frame_set(2)
    assert_noticed(printed, faults.TRACEBACK)


def test_an_error_that_blender_prints_is_noticed(scene, printed):
    bpy.app.handlers.frame_change_pre.append(fail)
    scene.frame_set(2)
    bpy.app.handlers.frame_change_pre.remove(fail)
    assert_noticed(printed, faults.TRACEBACK)


def test_a_fault_in_another_blender_is_noticed():
    with pytest.raises(AssertionError, match="does not allow"):
        kit.run_script("from outline_glow.host import messages; messages.report('the GPU failed')")
