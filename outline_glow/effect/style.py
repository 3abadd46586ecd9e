"""A group's look on one frame, as plain values."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Literal, get_args

Color = tuple[float, float, float, float]

ORANGE = (1.0, 0.35, 0.02)


@dataclass(frozen=True)
class Style:
    """The settings that decide pixels. Colours are scene-linear RGB with straight alpha."""

    opacity: float = 1.0
    method: Literal["DISTANCE", "BLUR", "BOX"] = "DISTANCE"
    color: Color = (*ORANGE, 1.0)
    width: float = 3.0
    gap: float = 0.0
    glow_radius: float = 16.0
    glow_color: Color = (*ORANGE, 0.5)
    glow_intensity: float = 1.0
    glow_falloff: Literal["SMOOTH", "LINEAR", "SHARP"] = "SMOOTH"
    blend: Literal["OVER", "ADD"] = "OVER"
    inner_glow_radius: float = 0.0
    fill_color: Color = (*ORANGE, 0.0)
    units: Literal["PIXELS", "RELATIVE", "WORLD"] = "PIXELS"
    occlusion: Literal["DEPTH", "VISIBLE", "XRAY", "HIDDEN"] = "DEPTH"
    hidden_color: Color = (0.45, 0.16, 0.01, 1.0)
    use_hidden_color: bool = False
    use_object_color: bool = False
    separate: bool = False
    show_invisible: bool = False
    use_blur: bool = True
    match_swatch: bool = True
    inner_width: float = 0.0
    use_contours: bool = True
    use_creases: bool = True
    crease_angle: float = math.radians(40)
    use_material_borders: bool = False
    blur_sample: float = 0.25
    blur_spread: float = 0.5
    blur_iterations: int = 2
    blur_intensity: float = 1.0
    box_width: float = 4.0
    box_iterations: int = 3

    def __post_init__(self) -> None:
        # Styles are compared and hashed, which lists and arrays do not allow.
        for name in VECTOR_NAMES:
            object.__setattr__(self, name, tuple(map(float, getattr(self, name))))

    @property
    def needs_occluders(self) -> bool:
        return self.occlusion != "XRAY" or self.use_hidden_color

    @property
    def has_inner_lines(self) -> bool:
        return self.inner_width > 0 and self.method == "DISTANCE"

    @cached_property
    def invalid_setting(self) -> str | None:
        """The name of a setting that is negative, not finite or not one of its choices."""
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, str):
                is_valid = value in get_args(field.type)
            elif field.type is Color:
                is_valid = len(value) == 4 and all(map(math.isfinite, value))
            else:
                is_valid = 0 <= value < math.inf
            if not is_valid:
                return field.name
        return None


VECTOR_NAMES = [field.name for field in fields(Style) if isinstance(field.default, tuple)]
