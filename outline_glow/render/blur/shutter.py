"""When a scene's shutter is open. Times are in frames, counted from the frame being rendered."""

import numpy as np
from bpy.types import Scene, ViewLayer

from ...effect.arrays import Array

CURVE_SAMPLES = 64
CURVE_STEPS = np.linspace(0, 1, CURVE_SAMPLES + 1)
OPENINGS = {"START": 0.0, "CENTER": -0.5, "END": -1.0}


def shutter_times(scene: Scene, view_layer: ViewLayer) -> list[float]:
    """The opening, the middle and the closing; nothing without motion blur."""
    render = scene.render
    is_blurred = render.use_motion_blur and view_layer.use_motion_blur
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
        # The share of the time for which a rolling shutter exposes each row.
        self._row_share = 1.0
        if (
            self.blurs
            and scene.render.engine == "CYCLES"
            and scene.cycles.rolling_shutter_type == "TOP"
        ):
            self._row_share = max(scene.cycles.rolling_shutter_duration, 1e-3)
        self._exposed = np.concatenate([[0], np.cumsum(openness)]) / openness.sum()

    def is_open(self, time: float) -> bool:
        # Blender keeps time in single precision, which is coarse at high frame numbers.
        return self.opens - 0.02 <= time <= self.closes + 0.02

    @property
    def is_rolling(self) -> bool:
        return self._row_share < 1

    def times(self, shares: Array) -> Array:
        """When these shares of the exposure are over."""
        places = shares if self.is_rolling else np.interp(shares, self._exposed, CURVE_STEPS)
        return self.opens + places * (self.closes - self.opens)

    def weight(self, start: float, end: float, height: int) -> float | Array:
        """How much the time between two shares counts, in the frame or in each of its rows."""
        if not self.is_rolling:
            return end - start
        begins = (1 - self._row_share) * (1 - np.arange(height) / height)  # The top row is first.
        places = (np.array([[start], [end]]) - begins) / self._row_share
        before, after = np.interp(places, CURVE_STEPS, self._exposed)
        return after - before
