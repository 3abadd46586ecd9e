"""A scene's colour management as plain values.

Blender shows `gamma(transform(white balance(exposure(curves(colour)))))`. The transform is measured
from Blender itself. The other steps are arithmetic here, so animating them needs no new measuring.
"""

import tempfile
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import bpy
import numpy as np
from mathutils import Color

from ...effect.arrays import Array
from ...host import compat
from .table import Table, cube

Triple = tuple[float, ...]

CURVE_INPUTS = np.concatenate([np.linspace(0, 1, 129) ** 2, np.geomspace(1.05, 2**20, 48)])
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def srgb_encode(linear: Array) -> Array:
    linear = np.clip(linear, 0, 1)
    return np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def srgb_decode(shown: Array) -> Array:
    return np.where(shown < 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)


@dataclass(frozen=True)
class Transform:
    display: str
    view: str
    look: str
    red: Triple  # pure red in Rec. 709, which tells the working spaces of Blender 5 apart

    @property
    def is_standard(self) -> bool:
        return self.view == "Standard" and self.look == "None"

    @property
    def is_srgb(self) -> bool:
        return self.is_standard and self.display == "sRGB" and abs(self.red[0] - 1) < 1e-3

    def apply(self, colors: Array) -> Array:
        """Exactly what Blender displays for colours (n, 3). Main thread; about 2 ms."""
        return srgb_encode(colors) if self.is_srgb else _measure(self, colors)


@lru_cache(maxsize=4)
def table(transform: Transform) -> Table:
    return Table(transform.apply(cube()))


def _measure(transform: Transform, colors: Array) -> Array:
    """Saving an image is the one way to run the transform that every Blender has."""
    side = int(len(colors) ** 0.5) + 1
    pixels = np.ones((side * side, 4), np.float32)
    pixels[: len(colors), :3] = colors
    with compat.temp_data() as data, tempfile.TemporaryDirectory() as folder:
        scene = data.scenes.new("Transform")
        scene.display_settings.display_device = transform.display
        scene.view_settings.view_transform = transform.view
        scene.view_settings.look = transform.look
        scene.render.dither_intensity = 0
        settings = scene.render.image_settings
        compat.set_file_format(settings, "TIFF")
        settings.color_mode, settings.color_depth, settings.tiff_codec = "RGB", "16", "NONE"
        path = str(Path(folder, "colors.tif"))
        image = data.images.new("Colors", side, side, float_buffer=True)
        image.pixels.foreach_set(pixels.ravel())
        image.save_render(path, scene=scene)
        image = data.images.load(path)
        image.colorspace_settings.is_data = True
        image.pixels.foreach_get(pixels.ravel())
    return pixels[: len(colors), :3].copy()


@dataclass(frozen=True)
class Curves:
    shape: tuple[object, ...]
    mapping: bpy.types.CurveMapping = field(compare=False, repr=False)


@lru_cache(maxsize=4)
def _sample_curves(curves: Curves) -> tuple[tuple[float, ...], ...]:
    mapping = curves.mapping
    mapping.initialize()
    *channels, combined = mapping.curves
    levels = zip(channels, mapping.black_level[:], mapping.white_level[:], strict=True)
    return tuple(
        tuple(
            mapping.evaluate(combined, mapping.evaluate(channel, value))
            for value in (CURVE_INPUTS - black) / max(white - black, 1e-5)
        )
        for channel, black, white in levels
    )


def _read_curves(mapping: bpy.types.CurveMapping) -> tuple[tuple[float, ...], ...]:
    """Each channel's output for CURVE_INPUTS."""
    points = tuple(
        tuple((point.location[:], point.handle_type) for point in curve.points)
        for curve in mapping.curves
    )
    shape = (points, mapping.black_level[:], mapping.white_level[:], mapping.extend)
    return _sample_curves(Curves(shape, mapping))


@lru_cache(maxsize=4)
def _white_balance(white: Triple) -> Array:
    """The matrix that turns `white` into (1, 1, 1) at the same luminance."""
    to_xyz = np.array([Color(axis.tolist()).from_scene_linear_to_xyz_d65() for axis in np.eye(3)]).T
    to_cones = BRADFORD @ to_xyz
    source, target = (to_cones @ color / (to_xyz[1] @ color) for color in (white, (1, 1, 1)))
    return np.linalg.solve(to_cones, (target / source)[:, None] * to_cones)


@dataclass(frozen=True)
class Grade:
    """Everything between the composite and the displayed picture."""

    transform: Transform
    exposure: float
    gamma: float
    white: Triple | None
    curves: tuple[tuple[float, ...], ...] | None

    @property
    def matrix(self) -> Array:
        return (_white_balance(self.white) if self.white else np.eye(3)) * 2**self.exposure

    def to_transform(self, colors: Array) -> Array:
        """What the transform is given for colours (..., 3) of the composite."""
        if self.curves:
            pairs = zip(np.moveaxis(colors, -1, 0), self.curves, strict=True)
            colors = np.stack([np.interp(x, CURVE_INPUTS, curve) for x, curve in pairs], axis=-1)
        return colors @ self.matrix.T

    def from_transform(self, colors: Array) -> Array:
        """The inverse of `to_transform`, as far as the curves reach."""
        colors = colors @ np.linalg.inv(self.matrix).T
        if self.curves:
            for channel, curve in enumerate(self.curves):
                outputs, first = np.unique(curve, return_index=True)
                colors[..., channel] = np.interp(colors[..., channel], outputs, CURVE_INPUTS[first])
        return colors

    def shown(self, colors: Array) -> Array:
        """What the display shows for colours (..., 3) of the composite, from 0 to 1."""
        values = self.transform.apply(self.to_transform(colors).reshape(-1, 3))
        return values.reshape(colors.shape) ** (1 / self.gamma)


def read_grade(scene: bpy.types.Scene) -> Grade:
    """The colour management of the scene's output file, or else of the scene."""
    output = scene.render.image_settings
    overrides = output.color_management == "OVERRIDE" and not output.has_linear_colorspace
    owner = output if overrides else scene
    view = owner.view_settings
    red = Color((1, 0, 0)).from_scene_linear_to_rec709_linear()
    return Grade(
        Transform(owner.display_settings.display_device, view.view_transform, view.look, red[:]),
        view.exposure,
        max(view.gamma, 0.01),
        compat.white_point(view),
        _read_curves(view.curve_mapping) if view.use_curve_mapping else None,
    )
