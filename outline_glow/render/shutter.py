"""When a scene's shutter is open. Times are in frames, counted from the frame being rendered."""

import numpy as np
from bpy.types import Scene, ViewLayer

from ..effect.arrays import Array

CURVE_SAMPLES = 64
OPENINGS = {"START": 0.0, "CENTER": -0.5, "END": -1.0}


def shutter_times(scene: Scene, view_layer: ViewLayer | None = None) -> list[float]:
    """The opening, the middle and the closing; nothing without motion blur."""
    render = scene.render
    is_blurred = render.use_motion_blur and (view_layer is None or view_layer.use_motion_blur)
    if not is_blurred or render.motion_blur_shutter <= 0 or render.engine == "BLENDER_WORKBENCH":
        return []
    opening = OPENINGS[render.motion_blur_position]
    return [(opening + share) * render.motion_blur_shutter for share in (0, 0.5, 1)]


class Shutter:
    def __init__(self, scene: Scene, view_layer: ViewLayer) -> None:
        times = shutter_times(scene, view_layer) or [0.0]
        self.opens, self.closes = times[0], times[-1]
        self.blurs = self.closes > self.opens
        openness = np.full(CURVE_SAMPLES, 1e-9)
        if self.blurs:
            mapping = scene.render.motion_blur_shutter_curve
            places = (np.arange(CURVE_SAMPLES) + 0.5) / CURVE_SAMPLES
            openness += [max(mapping.evaluate(mapping.curves[0], x), 0) for x in places.tolist()]
        self._exposed = np.concatenate([[0], np.cumsum(openness)]) / openness.sum()

    def is_open(self, time: float) -> bool:
        # Blender keeps time in single precision, which is coarse at high frame numbers.
        return self.opens - 0.02 <= time <= self.closes + 0.02

    def times(self, shares: Array) -> Array:
        """The times by which these shares of the light have come in."""
        steps = np.linspace(self.opens, self.closes, CURVE_SAMPLES + 1)
        return np.interp(shares, self._exposed, steps)
