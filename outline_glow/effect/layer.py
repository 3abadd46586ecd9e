"""One group on one picture, with its style worked out in pixels. Both devices draw from this."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .arrays import Array
from .geometry import Part, RenderedMask
from .palette import Palette
from .rect import Rect
from .style import Style
from .view import FrameGeometry, View

if TYPE_CHECKING:
    from .layout import Placement

Shape = Part | RenderedMask

# Anti-aliasing ramp of the line's edges, in pixels: about as soft as the render engines' filter.
EDGE_SOFTNESS = 1.25
# The line reaches this far over the object, to cover the render's own anti-aliased edge.
RIM = 1.0
# How far beyond an edge a seed can still colour a pixel: softness, rim and a thin seed's radius.
EDGE_REACH = 2.0
# No seed lies further than this from its pixel's centre, along either axis.
SEED_OFFSET = 0.75
# Up to this reach, the GPU looks for seeds directly, without the coarse field.
CLOSE_REACH = 11.5

# The glow is read from squared distances on a coarse grid, blurred so that it has no creases.
CELLS_PER_GLOW = 8
MAX_CELLS_PER_REACH = 48
FIELD_SUPPORT = 3.5  # cells: a 5-tap binomial blur, then a quadratic B-spline
FIELD_VARIANCE = 1.25  # of those two, in cells squared

# Depth tolerances, in pixel widths at the depth in question.
COPLANAR = 0.25  # a surface this close in front does not hide the object
DEPTH_DOUBT = 0.4  # pixels from a texel's centre at which an engine may have taken its depth
ID_SCATTER = 0.618034  # ids times this, less whole numbers, are far apart; it orders coplanar faces
TOUCHING = 6.0  # objects this close have no clear order
APART = 18.0  # and from here on, they do
# See `GroupDraw.clearances`. With less, rough ground tears the outline.
CLEARANCE_PER_SIZE, CLEARANCE_PER_LINE, CLEARANCE_PER_GLOW = 1 / 6, 8.0, 4.0

# A seed draws in full where this many square pixels of its subject show in the window around it:
WINDOW = 9
SPECK_AREA = 5.0  # beside something that the subject touches
SLIVER_AREA = 16.0  # beside something well in front
LINELESS = 0.8  # A seed this faint draws no line, and one half as faint all of it.

# The glow is the linear ramp from the line to the radius, raised to this power. Displays lift
# dark values by about 2.2, so a tail looks soft only above that.
FALLOFF_POWERS = {"LINEAR": 1.0, "SMOOTH": 2.5, "SHARP": 5.0, "BLOOM": 5.0}
# This many radii out, a bloom is too faint to show even on black.
BLOOM_REACH = 3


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


@dataclass(frozen=True, eq=False)
class GroupDraw:
    placement: Placement  # the same group on the whole frame
    key: int  # of `Shot.styles`
    view: View
    metrics: Metrics
    palette: Palette
    subjects: Sequence[Shape]
    occluders: Sequence[Shape]
    target: Rect  # the pixels to draw
    region: Rect  # the pixels that the mask covers: `target` and all that can reach into it
    extent: Rect  # all that the group draws, unclipped
    silhouette: Rect  # no subject lies outside it
    nearest: float  # no subject has a higher nearness
    is_ordered: bool = False  # other layers draw on the same pixels
    keeps_distance: bool = False  # store `field_ceiling` minus the field as the light's alpha

    @property
    def style(self) -> Style:
        return self.metrics.style

    @property
    def tests_depth(self) -> bool:
        return self.style.occlusion == "DEPTH" and bool(self.occluders)

    @property
    def separates(self) -> bool:
        return self.style.separate and not self.metrics.is_classic

    @property
    def shows_hidden_color(self) -> bool:
        return self.style.occlusion == "XRAY" and bool(self.occluders)

    @property
    def varies_color(self) -> bool:
        return self.shows_hidden_color or self.palette.object_rows is not None

    @property
    def needs_ids(self) -> bool:
        return self.separates or self.is_ordered or self.palette.object_rows is not None

    @property
    def is_uniform(self) -> bool:
        """Only the distance to a seed matters, not which seed it is."""
        return not (
            self.tests_depth or self.varies_color or self.needs_ids or self.metrics.is_world
        )

    @property
    def is_additive(self) -> bool:
        style = self.style
        return style.method == "BLUR" or (style.method == "DISTANCE" and style.blend == "ADD")

    @property
    def has_fill(self) -> bool:
        return self.style.fill_color[3] > 0 and not self.metrics.is_classic

    @property
    def has_inner_lines(self) -> bool:
        return self.style.has_inner_lines

    @cached_property
    def clearances(self) -> tuple[float, float]:
        """`Metrics.clearances`, but less for a small subject: grass that stands the subject's own
        size before it is well in front, however few pixels that is."""
        (line, glow), most = self.metrics.crossed, self.metrics.clearances
        cap = max(CLEARANCE_PER_SIZE * max(self.silhouette.size), CLEARANCE_PER_LINE * line)
        return min(most[0], cap), min(most[1], max(cap, CLEARANCE_PER_GLOW * glow))

    @property
    def shape_weights(self) -> tuple[float, float]:
        """The outlined shape is `a * cover + b * visible`."""
        return {"XRAY": (1.0, 0.0), "HIDDEN": (1.0, -1.0)}.get(self.style.occlusion, (0.0, 1.0))

    @cached_property
    def object_sizes(self) -> Array:
        """A size for each id that `separate` may meet; the last entry stands for all higher ids."""
        pairs = [s.object_sizes for s in self.subjects if isinstance(s, Part) and self.separates]
        table = np.zeros(
            max((int(ids.max(initial=0)) for ids, _ in pairs), default=0) + 2, np.float32
        )
        for ids, sizes in pairs:
            table[ids] = np.fmax(table[ids], sizes)
        return table

    @cached_property
    def node_step(self) -> tuple[float, float]:
        x, y = self.view.pixel_aspect
        return self.metrics.cell / x, self.metrics.cell / y

    @cached_property
    def nodes(self) -> Rect:
        """The coarse field's nodes. Node (i, j) is at frame pixel (i, j) times `node_step`."""
        (left, bottom, right, top), (x, y) = self.target, self.node_step
        return Rect(*map(math.floor, (left / x - 5, bottom / y - 5, right / x + 5, top / y + 5)))

    @cached_property
    def blur_texels(self) -> Rect:
        """The texels of `BLUR`'s small picture that lie in `region`."""
        origin, size = self.view.frame[:2] * 2, self.metrics.blur_texel * 2
        left, bottom, right, top = ((self.region[i] - origin[i]) / size[i] for i in range(4))
        slack = 1e-6
        low = (math.floor(left + slack), math.floor(bottom + slack))
        return Rect(*low, math.ceil(right - slack), math.ceil(top - slack))
