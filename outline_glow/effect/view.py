"""A camera as plain values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .rect import Rect


class FrameGeometry(NamedTuple):
    """The fields of a `View` that stay as they are while its camera moves."""

    frame: tuple[float, float, float, float]
    pixel_aspect: tuple[float, float]
    pixel_scale: float


@dataclass(frozen=True, eq=False)
class View:
    """How the world maps to a frame of pixels.

    Depth is kept as *nearness*: 1 at the near clip plane, falling to 0 for nothing at all. It is
    linear across any flat surface on screen, and float32 holds it precisely at every distance.
    """

    size: tuple[int, int]
    world_to_camera: Array
    projection: Array  # 4x4, OpenGL conventions, onto the whole frame
    pixel_aspect: tuple[float, float] = (1.0, 1.0)  # a pixel's sides; the shorter one is 1
    pixel_scale: float = 1.0  # output pixels in one `PIXELS` unit
    camera_frame: tuple[float, float, float, float] | None = None  # see `frame`

    @property
    def rect(self) -> Rect:
        return Rect(0, 0, *self.size)

    @property
    def frame(self) -> tuple[float, float, float, float]:
        """Left, bottom, width and height of the render's frame: in a camera view, its border."""
        return self.camera_frame or (0.0, 0.0, *self.size)

    @cached_property
    def framing(self) -> FrameGeometry:
        return FrameGeometry(self.frame, self.pixel_aspect, self.pixel_scale)

    @cached_property
    def is_perspective(self) -> bool:
        return bool(self.projection[3, 3] == 0)

    @cached_property
    def near(self) -> float:
        offset = -1 if self.is_perspective else 0
        depth_row = self.projection[2]
        return float((depth_row[3] + 1 + offset) / (depth_row[2] + offset))

    @cached_property
    def far_nearness(self) -> float:
        """Nearness of the far clip plane."""
        slope = float(self.projection[2, 2])
        return max((slope + 1) / (slope - 1), 0.0) if self.is_perspective else 0.0

    @cached_property
    def world_to_raster(self) -> Array:
        """4x4 matrix that gives x, y (pixels) and nearness, each times w, and w."""
        (x, y, z, w), (width, height) = self.projection.tolist(), self.size
        nearness = [(b - a) / 2 for a, b in zip(z, w, strict=True)]
        rows = [
            [(a + b) * (width / 2) for a, b in zip(x, w, strict=True)],
            [(a + b) * (height / 2) for a, b in zip(y, w, strict=True)],
            [0, 0, 0, self.near] if self.is_perspective else nearness,
            w,
        ]
        return np.array(rows, np.float64) @ self.world_to_camera

    @cached_property
    def pixels_per_unit(self) -> tuple[float, float]:
        """`(a, b)`: a scene unit at nearness `n` spans `a * n + b` pixels."""
        focal = abs(float(self.projection[1, 1])) * self.size[1] / 2 * self.pixel_aspect[1]
        return (focal / self.near, 0.0) if self.is_perspective else (0.0, focal)

    @cached_property
    def nearness_per_pixel(self) -> tuple[float, float]:
        """`(a, b)`: coming nearer by one pixel's width changes nearness `n` by `a * n + b`."""
        slope, constant = self.pixels_per_unit
        if self.is_perspective:
            return 1 / (slope * self.near), 0.0
        return 0.0, abs(float(self.projection[2, 2])) / 2 / constant

    def ending_at(self, nearness: float) -> "View":
        """An orthographic view with its far plane moved up to this nearness."""
        projection = np.array(self.projection, np.float64)
        projection[2] = (projection[2] + nearness * projection[3]) / (1 - nearness)
        return replace(self, projection=projection)

    def pixel_depth(self, nearness: Array) -> Array:
        """The change of nearness over one pixel's width."""
        slope, constant = self.nearness_per_pixel
        return nearness * np.float32(slope) + np.float32(constant)

    def nearness(self, depth: Array) -> Array:
        """Nearness at distances along the camera's axis."""
        if self.is_perspective:
            return self.near / np.maximum(depth, self.near)
        return 1 - (depth - self.near) * abs(float(self.projection[2, 2])) / 2
