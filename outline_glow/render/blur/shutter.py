"""When a scene's shutter is open. Times are in frames, counted from the frame being rendered."""

import numpy as np
from bpy.types import Scene, ViewLayer

from ...effect.arrays import Array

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

    def sample(self, shares: Array, height: int) -> list[tuple[float, float | Array]]:
        """A time for each of these evenly spaced shares, and its weight or its rows' weights."""
        steps, step = np.linspace(0, 1, CURVE_SAMPLES + 1), 1 / len(shares)
        length = self.closes - self.opens
        if self._row_share == 1 or len(shares) == 1:
            places = np.interp(shares, self._exposed, steps).tolist()
            return [(self.opens + place * length, step) for place in places]
        starts = (1 - self._row_share) * (1 - np.arange(height) / height)  # The top row is first.

        def exposed(place: float) -> Array:
            return np.interp((place - starts) / self._row_share, steps, self._exposed)

        return [
            (self.opens + place * length, exposed(place + step / 2) - exposed(place - step / 2))
            for place in shares.tolist()
        ]
