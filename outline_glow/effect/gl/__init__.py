"""The GLSL device. It runs on any `Backend`: Blender's `gpu` module, or moderngl in tests."""

from .device import GlslDevice, Screen

__all__ = ["GlslDevice", "Screen"]
