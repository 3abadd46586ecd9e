"""The GLSL device. It runs on any `Backend`: Blender's `gpu` module, or moderngl in tests."""

from .device import Canvas, GlslDevice

__all__ = ["Canvas", "GlslDevice"]
