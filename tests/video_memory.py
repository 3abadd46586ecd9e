"""Counts the textures that a backend has made and that are still in use."""

import re
import sys
from contextlib import nullcontext

import numpy as np

from outline_glow.effect.gl import GlslDevice


class VideoMemory:
    """Stands in for a backend's `texture` method. Figures are in megabytes."""

    def __init__(self, make_texture):
        self._make = make_texture
        self._entries = []
        self.peak = 0.0

    def __call__(self, size, format, data=None):
        channels, bits = re.match(r"(\D+)(\d+)", format.replace("DEPTH_COMPONENT", "R")).groups()
        texture = self._make(size, format, data)
        self._entries.append((texture, size[0] * size[1] * len(channels) * int(bits) / 8e6))
        self.peak = max(self.peak, self.in_use())
        return texture

    def in_use(self):
        # Blender's textures take no weak references. Two references are the entry's and the call's.
        self._entries = [entry for entry in self._entries if sys.getrefcount(entry[0]) > 2]
        return sum(megabytes for _, megabytes in self._entries)


def dry_device(*arguments):
    """A device that draws nothing, and the memory that it asks for. It is quick at any size."""
    memory = VideoMemory(lambda size, *_: np.broadcast_to(np.float32(0), (*size[::-1], 4)))

    class Backend:
        max_texture_side, texture = 16384, memory
        drawing_into = staticmethod(lambda *_, **__: nullcontext())

        def __getattr__(self, _name):
            return lambda *_: None

    return GlslDevice(Backend(), *arguments), memory
