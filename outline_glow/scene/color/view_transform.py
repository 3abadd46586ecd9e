"""A scene's colour management as plain values.

Blender shows `gamma(transform(white balance(exposure(curves(colour)))))`. The transform is measured
from Blender itself. The other steps are arithmetic here, so animating them needs no new measuring.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from mathutils import Color

from ...data import overrides
from ...effect.arrays import Array
from ...host import compat
from .measuring import Transform

Triple = tuple[float, ...]

OUTPUT = "render.image_settings."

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
def white_balance(white: Triple) -> Array:
    """The matrix that turns `white` into (1, 1, 1) at the same luminance."""
    to_xyz = np.array([Color(axis.tolist()).from_scene_linear_to_xyz_d65() for axis in np.eye(3)]).T
    to_cones = BRADFORD @ to_xyz
    source, target = (to_cones @ color / (to_xyz[1] @ color) for color in (white, (1, 1, 1)))
    return np.linalg.solve(to_cones, (target / source)[:, None] * to_cones)


@dataclass(frozen=True)
class Grade:
    """Everything between the composite and the displayed picture."""

    transform: Transform
    exposure: float = 0
    gamma: float = 1
    white: Triple | None = None
    curves: tuple[tuple[float, ...], ...] | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it is Standard and nothing more."""
        return self == Grade(self.transform) and self.transform.is_standard

    @property
    def matrix(self) -> Array:
        return (white_balance(self.white) if self.white else np.eye(3)) * 2**self.exposure

    def to_transform(self, colors: Array) -> Array:
        """What the transform is given for colours (..., 3) of the composite."""
        if self.curves:
            pairs = zip(np.moveaxis(colors, -1, 0), self.curves, strict=True)
            colors = np.stack([np.interp(x, CURVE_INPUTS, curve) for x, curve in pairs], axis=-1)
        return colors @ self.matrix.T

    def from_transform(self, colors: Array) -> Array:
        """The inverse of `to_transform`, as far as the curves reach."""
        # Not a matrix product, whose threads would go on spinning beside the render's own.
        if self.white:
            colors = np.einsum("...j,ij->...i", colors, np.linalg.inv(self.matrix))
        else:
            colors = colors * 2.0**-self.exposure
        if self.curves:
            for channel, curve in enumerate(self.curves):
                outputs, first = np.unique(curve, return_index=True)
                colors[..., channel] = np.interp(colors[..., channel], outputs, CURVE_INPUTS[first])
        return colors


def read_grade(scene: bpy.types.Scene) -> Grade:
    """The colour management that the user has given the scene's output file, or else the scene."""
    owner = settings_path(scene)
    settings: Any = scene.render.image_settings if owner else scene
    view = settings.view_settings

    def setting(name: str) -> Any:
        return overrides.theirs(scene, f"{owner}view_settings.{name}", overrides.EXACT_KEY)

    display = settings.display_settings.display_device
    red = Color((1, 0, 0)).from_scene_linear_to_rec709_linear()
    has_curves = setting("use_curve_mapping")
    may_be_negative = not (has_curves or scene.render.image_settings.has_linear_colorspace)
    is_balanced = compat.HAS_WHITE_BALANCE and setting("use_white_balance")
    return Grade(
        Transform(display, setting("view_transform"), setting("look"), red[:], may_be_negative),
        setting("exposure"),
        max(setting("gamma"), 0.01),
        view.white_balance_whitepoint[:] if is_balanced else None,
        _read_curves(view.curve_mapping) if has_curves else None,
    )


def settings_path(scene: bpy.types.Scene) -> str:
    """What comes before "view_settings" in the data path of those that count."""
    choice = overrides.theirs(scene, f"{OUTPUT}color_management", overrides.EXACT_KEY)
    is_own = choice == "OVERRIDE" and not scene.render.image_settings.has_linear_colorspace
    return OUTPUT if is_own else ""
