"""What seeds draw: line and glow, less what stands in front of them."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..group_draw import GroupDraw
from ..palette import GLOW, LINE
from ..tuning import EDGE_SOFTNESS, LINELESS, RIM
from .field import Field, handicaps, search, units
from .ink import COLOR, NEARNESS, Ink, beside, palette_rows, tint
from .mask import Mask
from .nearest import Grid
from .occlusion import Occluder
from .seeds import Seeds
from .strip import Strip
from .sweep import is_crowded, sweep


def falloff(group: GroupDraw, squares: Array, fade: tuple[float, float]) -> Array:
    strength = np.sqrt(squares)
    strength -= fade[0]
    strength *= -fade[1]
    strength.clip(0, 1, out=strength)
    if not group.metrics.falloff_power:
        return np.sign(strength)
    # Powers come in halves, for which this is several times faster than `**`.
    base, (whole, half) = strength, divmod(group.metrics.falloff_power, 1)
    strength = np.sqrt(base) * base if half else base.copy()
    for _ in range(int(whole) - 1):
        strength *= base
    return strength


class Stroke:
    def __init__(self, group: GroupDraw, mask: Mask, seeds: Seeds) -> None:
        self.group, self.metrics, self.mask, self.seeds = group, group.metrics, mask, seeds
        self.fade = self.metrics.fade(self.metrics.outer, self.metrics.glows[0])
        self.units = units(group, seeds)
        self.rows = palette_rows(group, seeds.ids, seeds.is_visible)
        # In pixels from the centre of the target's first pixel.
        self.x = seeds.x - (group.target.left - group.region.left + 0.5)
        self.y = seeds.y - (group.target.bottom - group.region.bottom + 0.5)
        normal = (
            np.array([seeds.normal_x, seeds.normal_y]) / np.array(group.view.pixel_aspect)[:, None]
        )
        length = np.maximum(np.sqrt((normal * normal).sum(axis=0)), 1e-6)
        self.normal_x, self.normal_y = (normal / length).astype(np.float32)
        # A seed stands for a pixel's length of edge; as a point it would leave scallops.
        self.half_length = (length > 1e-3) * np.float32(0.5)

    def draw(self, strip: Strip, classic: Array | None) -> list[Ink]:
        if not len(self.seeds):
            return []
        if classic is not None:
            pixels = np.flatnonzero(classic > 0)
            strength = classic[pixels] * self._glow_showing(strip, pixels)
            return [Ink(pixels, self._glow(strip, pixels, strength))]
        pixels, seed, distance, ramp = self._signed_distances(strip)
        line, beyond = self._bands(seed, distance, ramp)
        line_shown = self._line_showing(strip, pixels, seed)
        values = self._tint(LINE, line * line_shown, seed)
        if not self.metrics.glows[0]:
            return [Ink(pixels, values)]

        squares = self.field.smooth_squares(strip.rows)
        if self.group.separates:
            beyond *= ~self.seeds.is_overlap.take(seed)
        line *= 1 - strip.interior.take(pixels)
        lit = np.flatnonzero(beyond + line * (1 - line_shown) > 0)
        there, beyond, line, line_shown = (v.take(lit) for v in (pixels, beyond, line, line_shown))
        # The glow is hidden later than the line, and fills the band that the line leaves.
        shown = self._glow_showing(strip, there)
        strength = beyond * shown + line * np.maximum(shown - line_shown, 0)
        strength *= falloff(self.group, squares.take(there), self.fade)
        mixed = beside(values.take(lit, 1), self._glow(strip, there, strength))
        for row, new in zip(values, mixed, strict=True):
            row[lit] = new
        is_glow = (squares < self.fade[0] ** 2) & (strip.interior < 0.5)
        is_glow[pixels] = False
        outside = np.flatnonzero(is_glow)
        strength = falloff(self.group, squares.take(outside), self.fade)
        strength *= self._glow_showing(strip, outside)
        return [Ink(pixels, values), Ink(outside, self._glow(strip, outside, strength))]

    def draw_on_objects(self, strip: Strip) -> Ink:
        """The line and glow of overlap seeds, each on the object behind it."""
        assert self.mask.ids is not None
        pixels, seed = self._search(
            strip, self.metrics.reach, self.metrics.outer, self.seeds.beside
        )
        on_it = strip.of(self.mask.ids)[pixels] == self.seeds.beside[seed]
        on_it &= strip.interior[pixels] >= 0.5
        pixels, seed = pixels[on_it], seed[on_it]
        distance, ramp, side = self._distances(seed, *self._offsets(strip, pixels, seed))
        distance = np.where((distance < 1) & (side < 0), -distance, distance)
        showing = self._line_showing(strip, pixels, seed)
        line, beyond = self._bands(seed, distance, ramp)
        squares = (distance / self.units[seed]) ** 2 + self.metrics.field_variance
        glow = falloff(self.group, squares, self.fade) * beyond
        inks = self._tint(LINE, line * showing, seed), self._tint(GLOW, glow * showing, seed)
        return Ink(pixels, beside(*inks))

    @cached_property
    def field(self) -> Field:
        return Field(self.group, self.seeds)

    @cached_property
    def _glow_limits(self) -> Array:
        """For each node, the nearness up to which an occluder leaves the glow around it whole."""
        return self.field.spread(self._limits(self.group.clearances[1]), np.minimum, 0)

    @cached_property
    def _mixes_colors(self) -> Array:
        lowest = self.field.spread(self.rows, np.minimum, np.inf)
        return lowest < self.field.spread(self.rows, np.maximum, 0)

    def _search(
        self, strip: Strip, reach: float, weight: float, keys: Array | None = None
    ) -> tuple[Array, Array]:
        window, handicap = strip.window, self._handicaps(weight)
        grid = Grid((window.left + 0.5, window.bottom + 0.5), (1, 1), *window.size)
        return search(self.group, self.seeds, grid, reach, handicap, keys)

    def _handicaps(self, weight: float) -> Array:
        return handicaps(self.group, self.seeds, weight, self.metrics.lifts[0])

    def _offsets(self, strip: Strip, pixels: Array, seed: Array) -> tuple[Array, Array]:
        """From each pixel's seed to its centre."""
        row, column = strip.split(pixels)
        x, y = column.astype(np.float32), row.astype(np.float32)
        return x - self.x.take(seed), y - self.y.take(seed)

    def _distances(self, seed: Array, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """Distance to the seed's piece of edge, a pixel's size that way, and the signed part."""
        aspect_x, aspect_y = self.group.view.pixel_aspect
        x, y = x * aspect_x, y * aspect_y
        side = x * self.normal_x.take(seed) + y * self.normal_y.take(seed)
        square, across = x * x + y * y, side * side
        along = np.sqrt(np.abs(square - across))
        along -= np.minimum(self.half_length.take(seed), along)
        distance = np.sqrt(across + along * along) - self.seeds.radius.take(seed)
        if aspect_x == aspect_y:
            return distance, np.ones(1, np.float32), side
        ramp = np.sqrt(((x * aspect_x) ** 2 + (y * aspect_y) ** 2 + 1e-9) / (square + 1e-9))
        return distance, ramp, side

    def _line_seeds(self, strip: Strip) -> tuple[Array, Array]:
        """The pixels that the line may touch, and their seeds."""
        metrics, is_inside = self.metrics, strip.interior >= 0.5
        lift = self.group.tests_depth * LINELESS * metrics.lifts[0]
        if metrics.is_world:
            # The overlap on an object is its own edge's, however wide a nearer object's line.
            pixels, seed = self._search(strip, metrics.line_reach, metrics.outer)
            close, close_seed = self._search(strip, math.hypot(metrics.edge_reach, lift), 0)
            is_out, is_in = ~is_inside[pixels], is_inside[close]
            pixels = np.concatenate([pixels[is_out], close[is_in]])
            return pixels, np.concatenate([seed[is_out], close_seed[is_in]])
        depth = metrics.edge_reach + 1
        if is_crowded(self.group, self.seeds, strip.window):
            reaches = metrics.line_reach, min(math.hypot(depth, lift), metrics.line_reach)
            return sweep(self.seeds, strip.window, self._handicaps(0), reaches, is_inside)
        pixels, seed = self._search(strip, metrics.line_reach, 0)
        x, y = self._offsets(strip, pixels, seed)
        kept = np.flatnonzero((x * x + y * y < depth**2) | ~is_inside.take(pixels))
        return pixels.take(kept), seed.take(kept)

    def _signed_distances(self, strip: Strip) -> tuple[Array, Array, Array, Array]:
        """`_line_seeds`, with each pixel's distance and size."""
        pixels, seed = self._line_seeds(strip)
        inside, (x, y) = strip.interior.take(pixels) >= 0.5, self._offsets(strip, pixels, seed)
        distance, ramp, side = self._distances(seed, x, y)
        if self.group.separates:
            # Coverage does not tell the two sides of an overlap apart.
            inside &= ~(self.seeds.is_overlap[seed] & (distance < 1) & (side > 0))
        distance -= (2 * distance + self.seeds.radius.take(seed)) * inside
        return pixels, seed, distance, ramp

    def _bands(self, seed: Array, distance: Array, ramp: Array) -> tuple[Array, Array]:
        """Coverage of the line, and of the glow beyond it."""
        unit = self.units[seed] if self.metrics.is_world else self.units[:1]

        def past(edge: Array) -> Array:
            return ((distance - edge) / (ramp * EDGE_SOFTNESS) + 0.5).clip(0, 1)

        gap, outer = unit * self.group.style.gap, unit * self.metrics.outer
        rim = np.maximum(RIM * ramp - gap, 0)
        line_rim = np.minimum(rim, outer - gap)
        line = past(gap - line_rim) - past(outer)
        return line, np.minimum(past(outer - rim + line_rim), 1 - line)

    def _limits(self, clearance: float) -> Array:
        return self.seeds.nearness + clearance * self.group.view.pixel_depth(self.seeds.nearness)

    def _occluder(self, strip: Strip, pixels: Array) -> Occluder:
        (row, column), region = strip.split(pixels), self.group.region
        bottom, left = (side.start for side in self.group.target.within(region))
        return Occluder(self.group, self.mask, (row + bottom) * region.width + column + left)

    def _showing(self, occluder: Occluder, seed: Array, clearance: float) -> Array:
        """The share of each pixel in which nothing stands well in front of its seed."""
        x, y, nearness = (v.take(seed) for v in (self.seeds.x, self.seeds.y, self.seeds.nearness))
        return 1 - occluder.in_front(x, y, nearness, clearance).mean(axis=0)

    def _line_showing(self, strip: Strip, pixels: Array, seed: Array) -> Array:
        if not self.group.tests_depth:
            return np.ones(len(pixels), np.float32)
        clearance = self.group.clearances[0]
        shown = (2 - 2 / LINELESS * self.seeds.faintness).clip(0, 1)[seed]
        behind = np.flatnonzero(strip.front[pixels] > self._limits(clearance)[seed])
        shown[behind] *= self._showing(
            self._occluder(strip, pixels[behind]), seed[behind], clearance
        )
        return shown

    def _glow_showing(self, strip: Strip, pixels: Array) -> Array:
        shown = np.ones(len(pixels), np.float32)
        if self.group.tests_depth:
            node = self.field.node_below(*strip.split(pixels))
            behind = np.flatnonzero(strip.front[pixels] >= self._glow_limits[node])
            occluder = self._occluder(strip, pixels[behind])
            shown[behind] = sum(
                self._showing(occluder, seed, self.group.clearances[1]) * weight * (seed >= 0)
                for seed, weight in self._around(strip, pixels[behind], 2)
            )
        return shown

    def _lead(self, node: Array) -> Array:
        """The first seed that there is among the 2x2 nodes from each of these; else -1."""
        seeds, width = self.field.seeds, self.field.seeds.shape[1]
        lead = seeds.take(node)
        for step in (1, width, width + 1):
            missing = np.flatnonzero(lead < 0)
            lead[missing] = seeds.take(node[missing] + step)
        return lead

    def _around(self, strip: Strip, pixels: Array, size: int) -> Iterator[tuple[Array, Array]]:
        """`Field.around`, in which a node that has no seed borrows one."""
        if len(pixels):
            row, column = strip.split(pixels)
            lead = self._lead(self.field.node_below(row, column))
            for seed, weight in self.field.around(row, column, size):
                yield np.where(seed < 0, lead, seed), weight

    def _tint(self, ink: int, coverage: Array, seed: Array) -> Array:
        group = self.group
        values = tint(group, ink, coverage, self.rows[seed] if group.varies_color else None)
        if group.is_ordered:
            values[NEARNESS:] = self.seeds.nearness[seed], self.seeds.ids[seed]
        return values

    def _glow(self, strip: Strip, pixels: Array, strength: Array) -> Array:
        """The glow's ink, coloured as the seeds of the nodes around each pixel say."""
        group = self.group
        if not (group.varies_color or group.is_ordered):
            return tint(group, GLOW, strength)
        node = self.field.node_below(*strip.split(pixels))
        lead = self._lead(node)
        strength = strength * (lead >= 0)
        values = self._tint(GLOW, strength, lead)
        if group.varies_color:
            # A wider blend hides the nodes where two colours meet.
            mixed = np.flatnonzero(self._mixes_colors[node])
            values[COLOR, mixed] = sum(
                self._tint(GLOW, strength[mixed], seed)[COLOR] * weight
                for seed, weight in self._around(strip, pixels[mixed], 4)
            )
        return values
