"""Counts the textures that a backend has made and that are still in use."""

import re
import sys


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
