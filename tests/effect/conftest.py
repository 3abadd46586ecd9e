import pytest

from outline_glow.effect.cpu import NumpyDevice
from outline_glow.effect.gl import GlslDevice

from ..conftest import unavailable
from .moderngl_backend import ModernglBackend


@pytest.fixture(scope="session")
def glsl():
    try:
        backend = ModernglBackend()
    except Exception as error:  # moderngl raises the base class
        unavailable(f"no OpenGL 4.3 driver: {error}")
    return GlslDevice(backend)


@pytest.fixture(scope="session", params=["numpy", "glsl"])
def device(request):
    return NumpyDevice() if request.param == "numpy" else request.getfixturevalue("glsl")
