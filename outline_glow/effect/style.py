"""A group's look on one frame, as plain values."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import Literal, get_args

Color = tuple[float, float, float, float]

# AgX can show it, and it is unlike the orange of Blender's own selection.
BLUE = (0.1, 0.45, 0.8)
SIGNED_NAMES = {"seconds", "reveal_offset", "reveal_angle", "pattern_angle"}
SIGNED_NAMES |= {"dash_speed", "pattern_speed"}


@dataclass(frozen=True)
class Style:
    """The settings that decide pixels. Colours are scene-linear RGB with straight alpha."""

    opacity: float = 1.0
    method: Literal["DISTANCE", "BLUR", "BOX"] = "DISTANCE"
    color: Color = (*BLUE, 1.0)
    width: float = 3.0
    gap: float = 0.0
    glow_radius: float = 16.0
    glow_color: Color = (*BLUE, 0.5)
    glow_intensity: float = 1.0
    glow_falloff: Literal["SMOOTH", "LINEAR", "SHARP", "BLOOM"] = "SMOOTH"
    blend: Literal["OVER", "ADD"] = "OVER"
    inner_glow_radius: float = 0.0
    fill_color: Color = (*BLUE, 0.0)
    units: Literal["PIXELS", "RELATIVE", "WORLD"] = "PIXELS"
    occlusion: Literal["DEPTH", "VISIBLE", "XRAY", "HIDDEN"] = "DEPTH"
    hidden_color: Color = (0.045, 0.2, 0.36, 1.0)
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
    glow_offset: tuple[float, float] = (0.0, 0.0)
    reveal_start: float = 0.0
    reveal_end: float = 1.0
    reveal_offset: float = 0.0
    reveal_softness: float = 0.02
    reveal_mode: Literal["AROUND", "ALONG"] = "AROUND"
    reveal_angle: float = 0.0
    dash_length: float = 0.0
    dash_gap: float = 6.0
    dash_speed: float = 0.0
    dash_hidden_only: bool = False
    gradient: Literal["NONE", "ACROSS", "AROUND", "ALONG"] = "NONE"
    gradient_color: Color = (1.0, 1.0, 1.0, 1.0)
    noise_amount: float = 0.0
    noise_scale: float = 20.0
    noise_speed: float = 1.0
    fill_pattern: Literal["SOLID", "STRIPES", "DOTS"] = "SOLID"
    pattern_size: float = 8.0
    pattern_angle: float = 0.0
    pattern_speed: float = 0.0
    blur_sample: float = 0.25
    blur_spread: float = 0.5
    blur_iterations: int = 2
    blur_intensity: float = 1.0
    box_width: float = 4.0
    box_iterations: int = 3
    seconds: float = 0.0  # since frame 1; what the speeds multiply

    def __post_init__(self) -> None:
        # Styles are compared and hashed, which lists and arrays do not allow.
        for name in VECTOR_NAMES:
            object.__setattr__(self, name, tuple(map(float, getattr(self, name))))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, since a redraw looks up much by the style."""
        return hash(_values(self))

    @cached_property
    def _unfaded(self) -> "Style":
        return replace(self, opacity=1.0)

    @property
    def unfaded(self) -> "Style":
        """At full opacity. Nothing but its palette depends on that."""
        return self if self.opacity == 1 else self._unfaded

    def faded(self, opacity: float) -> "Style":
        """As `replace` would make it, but far sooner: a fade needs one on each frame."""
        if opacity == self.opacity:
            return self
        copy = object.__new__(Style)
        vars(copy).update(vars(self), opacity=opacity, _unfaded=self.unfaded)
        vars(copy).pop("_hash", None)
        return copy

    @cached_property
    def needs_occluders(self) -> bool:
        dashes_hidden = self.has_dashes and self.dash_hidden_only
        return self.occlusion != "XRAY" or self.use_hidden_color or dashes_hidden

    @property
    def has_bloom(self) -> bool:
        return self.glow_falloff == "BLOOM" and self.glow_radius > 0

    @property
    def has_reveal(self) -> bool:
        return self.reveal_end - self.reveal_start < 1

    @property
    def has_dashes(self) -> bool:
        if self.dash_hidden_only and self.occlusion in ("DEPTH", "VISIBLE"):
            return False
        return self.dash_length > 0 and self.dash_gap > 0

    @property
    def has_pattern(self) -> bool:
        return self.fill_pattern != "SOLID" and self.fill_color[3] > 0

    @property
    def uses_objects(self) -> bool:
        """Whether it matters where on its object a pixel is."""
        return self.has_reveal or self.gradient in ("AROUND", "ALONG")

    @property
    def tells_objects_apart(self) -> bool:
        return self.separate or self.use_object_color or self.uses_objects or self.noise_amount > 0

    @cached_property
    def moves(self) -> bool:
        """Whether `seconds` matters."""
        dashes, pattern = self.has_dashes * self.dash_speed, self.has_pattern * self.pattern_speed
        return bool(dashes or pattern or self.noise_amount * self.noise_speed)

    @cached_property
    def has_looks(self) -> bool:
        """Whether it needs the pass that `effect.looks` describes."""
        is_moved = self.noise_amount > 0 or (self.glow_radius > 0 and any(self.glow_offset))
        is_cut = self.has_dashes or self.has_pattern
        is_colored = self.has_bloom or self.gradient != "NONE"
        return self.has_reveal or (self.method == "DISTANCE" and (is_moved or is_cut or is_colored))

    @property
    def plain(self) -> "Style":
        """Without the settings that `has_looks` checks."""
        return replace(
            self,
            glow_radius=0 if self.has_bloom else self.glow_radius,
            glow_offset=(0, 0),
            reveal_start=0,
            reveal_end=1,
            dash_length=0,
            gradient="NONE",
            noise_amount=0,
            fill_pattern="SOLID",
            seconds=0,
        )

    @property
    def has_inner_lines(self) -> bool:
        return self.inner_width > 0 and self.method == "DISTANCE"

    @property
    def invalid_setting(self) -> str | None:
        """The name of a setting that is out of range or not one of its choices."""
        return self.unfaded._invalid_setting if 0 <= self.opacity < math.inf else "opacity"

    @cached_property
    def _invalid_setting(self) -> str | None:
        for (name, default, choices), value in zip(_FIELDS, _values(self), strict=True):
            if choices:
                is_valid = value in choices
            elif isinstance(default, tuple):
                is_valid = len(value) == len(default) and all(map(math.isfinite, value))
            else:
                is_valid = math.isfinite(value) and (value >= 0 or name in SIGNED_NAMES)
            if not is_valid:
                return name
        return None


_FIELDS = [
    (field.name, field.default, get_args(field.type) if isinstance(field.default, str) else ())
    for field in fields(Style)
]
_values = attrgetter(*(name for name, _, _ in _FIELDS))
VECTOR_NAMES = [name for name, default, _ in _FIELDS if isinstance(default, tuple)]
