"""A style's lengths in pixels, and how far each pass must reach for them."""

import math
from dataclasses import dataclass
from functools import cached_property

from .style import Style
from .tuning import (
    BLOOM_REACH,
    CELLS_PER_GLOW,
    EDGE_REACH,
    FALLOFF_POWERS,
    FIELD_SUPPORT,
    FIELD_VARIANCE,
    MAX_CELLS_PER_REACH,
)
from .view import FrameGeometry


@dataclass(frozen=True, eq=False)
class Metrics:
    """A style's lengths. `unit` turns style units into pixels along the pixel's shorter side."""

    style: Style
    framing: FrameGeometry
    unit: tuple[float, float]  # (a, b): at nearness n, a style unit is a * n + b pixels
    min_unit: float
    max_unit: float
    # For an offset glow of this radius. The passes then draw a solid glow, which the looks fade.
    shadow_radius: float = 0.0

    @property
    def mean_unit(self) -> float:
        """For the lengths that are the same all over a group."""
        return math.sqrt(self.min_unit * self.max_unit)

    @property
    def falloff_power(self) -> float:
        return 0.0 if self.shadow_radius else FALLOFF_POWERS[self.style.glow_falloff]

    @cached_property
    def is_classic(self) -> bool:
        return self.style.method != "DISTANCE"

    @property
    def is_world(self) -> bool:
        """Lengths change with depth."""
        return self.unit[0] > 0

    @property
    def outer(self) -> float:
        """From the silhouette to the line's outer edge, in style units."""
        return self.style.gap + self.style.width

    @cached_property
    def glows(self) -> tuple[float, float]:
        """The outer and inner glow's radius in style units; 0 for one that would not show."""
        style = self.style
        if self.is_classic or style.glow_intensity * style.glow_color[3] <= 0:
            return 0.0, 0.0
        return 0.0 if style.has_bloom else style.glow_radius, style.inner_glow_radius

    @cached_property
    def bloom_radius(self) -> float:
        """In pixels; 0 for none."""
        style = self.style
        shows = style.has_looks and style.has_bloom and style.glow_intensity * style.glow_color[3]
        return style.glow_radius * self.mean_unit if shows else 0.0

    @property
    def bloom_reach(self) -> float:
        return BLOOM_REACH * self.bloom_radius

    @cached_property
    def spread(self) -> int:
        """How many pixels the looks can carry ink from where it would be."""
        style = self.style
        if not style.has_looks:
            return 0
        moved = (style.noise_amount + math.hypot(*style.glow_offset)) * self.mean_unit
        return math.ceil(moved + self.bloom_reach)

    @cached_property
    def edge_reach(self) -> float:
        return EDGE_REACH * max(self.framing.pixel_aspect)

    @cached_property
    def line_reach(self) -> float:
        return self.outer * self.max_unit + self.edge_reach

    @cached_property
    def blur_texel(self) -> tuple[float, float]:
        """Pixels in a texel of `BLUR`'s small picture."""
        sample = self.style.blur_sample / self.framing.pixel_scale
        # Blender keeps float32, in which 0.7 is a hair less; the recipe means the decimal.
        x, y = (side / max(int(side * sample * (1 + 1e-7)), 1) for side in self.framing.frame[2:])
        return x, y

    @property
    def blur_offsets(self) -> list[float]:
        return [self.style.blur_spread * i + 0.5 for i in range(self.style.blur_iterations)]

    @property
    def box_step(self) -> float:
        return self.style.box_width * self.framing.pixel_scale

    @cached_property
    def reach(self) -> float:
        """Nothing is drawn further outside the silhouette than this many pixels."""
        if self.style.method == "BOX":
            return self.box_step * self.style.box_iterations + 1
        if self.style.method == "BLUR":
            return (sum(map(math.ceil, self.blur_offsets)) + 1) * max(self.blur_texel) + 1
        glow = self.glows[0] * self.max_unit
        return self.line_reach + (glow + self.cell if glow else 0) + self.spread

    @cached_property
    def margin(self) -> int:
        """How far beyond the drawn pixels the mask must go."""
        inner_lines = self.style.inner_width * self.max_unit / 2
        return math.ceil(max(max(self.field_reach, inner_lines) + self.spread, self.reach)) + 4

    @cached_property
    def field_extent(self) -> float:
        """The distance, in style units, out to which the coarse field must be right."""
        if self.is_classic:
            return self.reach * math.sqrt(2) * max(self.framing.pixel_aspect)
        return max(self.outer + self.glows[0], self.glows[1])

    @cached_property
    def cell(self) -> float:
        """Spacing of the coarse field, in pixels."""
        extent = self.field_extent * self.max_unit
        if self.is_classic:
            return max(extent / CELLS_PER_GLOW, 4.0)
        if not any(self.glows):
            # Fine enough that the nodes' seeds are as good as the nearest at the line's edge.
            return max(math.sqrt(extent / 2), 3.0)
        finest = min(filter(None, (*self.glows, self.shadow_radius))) * self.min_unit
        return max(
            finest / CELLS_PER_GLOW, extent / MAX_CELLS_PER_REACH, min(max(extent / 4, 1), 2)
        )

    @cached_property
    def node_step(self) -> tuple[float, float]:
        x, y = self.framing.pixel_aspect
        return self.cell / x, self.cell / y

    @cached_property
    def field_reach(self) -> float:
        support = FIELD_SUPPORT if any(self.glows) else 1.5
        return self.field_extent * self.max_unit + support * self.cell + self.edge_reach

    @property
    def inner_reach(self) -> float:
        """`field_reach` within the shape."""
        if self.style.separate or self.is_classic or self.is_world:
            return self.field_reach
        support = FIELD_SUPPORT * math.sqrt(2) if any(self.glows) else 1.5
        depth = self.glows[1] * self.max_unit + support * self.cell + self.edge_reach
        return min(depth, self.field_reach)

    @property
    def field_ceiling(self) -> float:
        """What the field holds where no seed is near: a squared distance in style units."""
        return (self.field_extent + FIELD_SUPPORT * self.cell / self.min_unit) ** 2

    @property
    def field_variance(self) -> float:
        """What smoothing adds to the squared distance from a straight edge."""
        return FIELD_VARIANCE * (self.cell / self.max_unit) ** 2

    @property
    def field_weight(self) -> float:
        """With `WORLD` units, glows of two sizes meet where each has faded to this distance."""
        return self.outer + self.glows[0] / 2

    @cached_property
    def clearances(self) -> tuple[float, float]:
        """How many pixel widths in front a surface must be to start hiding the line, and the glow.

        The geometric mean of the reach and the frame's size: bumps that a thin line must cross
        grow with the frame, and a pillar must still hide a wide one.
        """
        line, glow = (math.sqrt(max(self.framing.frame[2:]) * reach) for reach in self.crossed)
        return line, glow

    @cached_property
    def crossed(self) -> tuple[float, float]:
        """How many pixels of the surroundings the line, and the bright part of the glow, lie on."""
        if self.is_classic:
            return (self.reach / 2,) * 2
        line = max(self.outer * self.max_unit, 1)
        return line, line + self.glows[0] * self.max_unit / 4

    @property
    def lifts(self) -> tuple[float, float]:
        """The faintest seed counts as lying this far above the picture, for the line and the glow.

        So it yields to other seeds, and its glow shrinks. Its line only fades: any higher, and the
        search would lose the seed before the line's outer edge.
        """
        if self.is_classic:
            return 0.0, 0.0
        return math.sqrt(self.line_reach), self.field_extent * self.max_unit

    def fade(self, start: float, radius: float) -> tuple[float, float]:
        """`(end, scale)`: `(end - sqrt(field)) * scale` falls from 1 to 0 over the radius."""
        if not radius:
            return 0.0, 0.0
        low, high = (math.sqrt(d * d + self.field_variance) for d in (start, start + radius))
        return high, 1 / max(high - low, 1e-12)
