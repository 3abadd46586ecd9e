"""Compiling shaders, and asking another process about the driver."""

import pytest

from outline_glow.effect.gl.programs import Program
from outline_glow.effect.limits import OutlineError
from outline_glow.host import devices
from outline_glow.host.gpu_backend import BlenderBackend


@pytest.mark.main_path
def test_a_broken_shader_is_compiled_once(gpu_context, capfd):
    broken = Program("void main() { no_such_function(); }", ())
    for is_first in (True, False, False):
        with pytest.raises(RuntimeError, match=r"(?i)compile"):
            BlenderBackend().compile(broken)
        assert ("no_such_function" in "".join(capfd.readouterr())) == is_first


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("blender -b shot.blend", "--gpu-backend vulkan"),
        ("blender --gpu-backend opengl -b", "--gpu-backend opengl"),
        ("blender --gpu-device 1", "--gpu-backend vulkan --gpu-device 1"),
        ("blender -- --gpu-backend metal", "--gpu-backend vulkan"),
    ],
)
def test_the_probe_takes_the_command_line_or_else_the_preferences(arguments, expected):
    assert devices.backend_options(arguments.split(), "VULKAN") == expected.split()


def test_a_texture_over_the_drivers_limit_is_refused_with_a_reason(gpu_context):
    backend = BlenderBackend()
    assert backend.texture((backend.max_texture_side, 1), "R16F").width >= 4096
    with pytest.raises(OutlineError, match="graphics card"):
        backend.texture((1, backend.max_texture_side + 1), "R16F")
