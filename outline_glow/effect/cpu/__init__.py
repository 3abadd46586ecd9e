"""The numpy device. Each module is the twin of the shader with the same name."""

from .device import NumpyDevice

__all__ = ["NumpyDevice"]
