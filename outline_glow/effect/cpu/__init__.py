"""The numpy device. Where a module is named like a shader, the two are twins."""

from .device import NumpyDevice

__all__ = ["NumpyDevice"]
