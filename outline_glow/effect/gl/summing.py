"""The GLSL device, with sums of smeared pictures."""

from collections.abc import Sequence

import numpy as np

from ..frame import Exposure, Tile, covering
from ..rect import Rect
from ..samples import SAMPLE_OFFSETS
from . import device
from .smear import Picture, add_smeared, empty_sum


class GlslDevice(device.GlslDevice):
    def draw_sum(self, exposures: Sequence[Exposure], rect: Rect, extras: bool) -> Tile:
        resources = self.resources
        totals: list[Picture] = []
        for layers, smears in exposures:
            canvas = self.new_canvas(covering(layers), covering(layers).size)
            self.draw_layers(layers, canvas, len(SAMPLE_OFFSETS), extras)
            totals = totals or [empty_sum(resources, rect) for _ in range(1 + extras)]
            textures = canvas.texture, resources.textures["extras"]
            for total, texture in zip(totals, textures, strict=False):
                add_smeared(resources, total, Picture(texture, canvas.rect), smears)
        overlay, *planes = (resources.read(total.texture, rect.size, "RGBA32F") for total in totals)
        return Tile(rect, overlay, *(np.array(each[..., i]) for each in planes for i in (0, 1)))
