"""What seeds draw: line and glow, less what stands in front of them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..layer import EDGE_SOFTNESS, FALLOFF_POWERS, LINE_CLEARANCE, RIM, GroupDraw
from ..palette import GLOW, LINE
from .field import Field, search, units
from .ground import Ground
from .ink import COLOR, NEARNESS, Ink, beside, palette_rows, tint
from .mask import Mask
from .nearest import Grid
from .seeds import Seeds
from .strip import Strip


def falloff(layer: GroupDraw, squares: Array, fade: tuple[float, float]) -> Array:
    strength = np.sqrt(squares)
    strength -= fade[0]
    strength *= -fade[1]
    strength.clip(0, 1, out=strength)
    # Powers come in halves, for which this is several times faster than `**`.
    base, (whole, half) = strength, divmod(FALLOFF_POWERS[layer.style.glow_falloff], 1)
    strength = np.sqrt(base) * base if half else base.copy()
    for _ in range(int(whole) - 1):
        strength *= base
    return strength


class Stroke:
    def __init__(self, layer: GroupDraw, mask: Mask, seeds: Seeds) -> None:
        self.layer, self.metrics, self.mask, self.seeds = layer, layer.metrics, mask, seeds
        self.fade = self.metrics.fade(self.metrics.outer, self.metrics.glows[0])
        self.units = units(layer, seeds)
        self.rows = palette_rows(layer, seeds.ids, seeds.is_visible)
        # In pixels from the centre of the target's first pixel.
        self.x = seeds.x - (layer.target.left - layer.region.left + 0.5)
        self.y = seeds.y - (layer.target.bottom - layer.region.bottom + 0.5)
        normal = (
            np.array([seeds.normal_x, seeds.normal_y]) / np.array(layer.view.pixel_aspect)[:, None]
        )
        length = np.maximum(np.hypot(*normal), 1e-6)
        self.normal_x, self.normal_y = (normal / length).astype(np.float32)
        # A seed stands for a pixel's length of edge; as a point it would leave scallops.
        self.half_length = (length > 1e-3) * np.float32(0.5)

    def draw(self, strip: Strip, classic: Array | None) -> list[Ink]:
        if not len(self.seeds):
            return []
        if classic is not None:
            pixels = np.flatnonzero(classic > 0)
            return [Ink(pixels, self._glow(strip, pixels, classic[pixels]))]
        pixels, seed, distance, ramp = self._signed_distances(strip)
        line, beyond = self._bands(seed, distance, ramp)
        values = self._tint(LINE, line * self._showing(strip, pixels, seed), seed)
        if not self.metrics.glows[0]:
            return [Ink(pixels, values)]

        squares = self.field.smooth_squares(strip.rows)
        lit = np.flatnonzero(beyond > 0)
        lit = lit[~self.seeds.is_overlap[seed[lit]]]
        strength = falloff(self.layer, squares[pixels[lit]], self.fade) * beyond[lit]
        values[:, lit] = beside(values.take(lit, 1), self._glow(strip, pixels[lit], strength))
        is_glow = (squares < self.fade[0] ** 2) & (strip.interior < 0.5)
        is_glow[pixels] = False
        outside = np.flatnonzero(is_glow)
        glow = self._glow(strip, outside, falloff(self.layer, squares[outside], self.fade))
        return [Ink(pixels, values), Ink(outside, glow)]

    def draw_on_objects(self, strip: Strip) -> Ink:
        """The line and glow of overlap seeds, each on the object behind it."""
        assert self.mask.ids is not None
        pixels, seed = self._search(strip, self.metrics.reach, keys=self.seeds.beside)
        on_it = strip.of(self.mask.ids)[pixels] == self.seeds.beside[seed]
        on_it &= strip.interior[pixels] >= 0.5
        pixels, seed = pixels[on_it], seed[on_it]
        distance, ramp, side = self._distances(strip, pixels, seed)
        distance = np.where((distance < 1) & (side < 0), -distance, distance)
        showing = self._showing(strip, pixels, seed)
        line, beyond = self._bands(seed, distance, ramp)
        squares = (distance / self.units[seed]) ** 2 + self.metrics.field_variance
        glow = falloff(self.layer, squares, self.fade) * beyond
        inks = self._tint(LINE, line * showing, seed), self._tint(GLOW, glow * showing, seed)
        return Ink(pixels, beside(*inks))

    @cached_property
    def field(self) -> Field:
        return Field(self.layer, self.seeds)

    @cached_property
    def _farthest_around(self) -> Array:
        return self.field.spread(self.seeds.nearness, np.minimum, 1)

    @cached_property
    def _mixes_colors(self) -> Array:
        lowest = self.field.spread(self.rows, np.minimum, np.inf)
        return lowest < self.field.spread(self.rows, np.maximum, 0)

    def _search(self, strip: Strip, reach: float, keys: Array | None = None) -> tuple[Array, Array]:
        rect, region = strip.rect, self.layer.region
        origin = rect.left - region.left + 0.5, rect.bottom - region.bottom + 0.5
        grid = Grid(origin, (1, 1), rect.width, rect.height)
        return search(self.layer, self.seeds, grid, reach, self.metrics.outer, keys)

    def _offsets(self, strip: Strip, pixels: Array, seed: Array) -> tuple[Array, Array]:
        """From each pixel's seed to its centre."""
        row, column = strip.split(pixels)
        return column.astype(np.float32) - self.x[seed], row.astype(np.float32) - self.y[seed]

    def _distances(self, strip: Strip, pixels: Array, seed: Array) -> tuple[Array, Array, Array]:
        """Distance to the seed's piece of edge, a pixel's size that way, and the signed part."""
        aspect_x, aspect_y = self.layer.view.pixel_aspect
        x, y = self._offsets(strip, pixels, seed)
        x, y = x * aspect_x, y * aspect_y
        side = x * self.normal_x[seed] + y * self.normal_y[seed]
        square = x * x + y * y
        along = np.sqrt(np.maximum(square - side * side, 0))
        along = np.maximum(along - self.half_length[seed], 0)
        distance = np.sqrt(side * side + along * along) - self.seeds.radius[seed]
        if aspect_x == aspect_y:
            return distance, np.ones(1, np.float32), side
        ramp = np.sqrt(((x * aspect_x) ** 2 + (y * aspect_y) ** 2 + 1e-9) / (square + 1e-9))
        return distance, ramp, side

    def _signed_distances(self, strip: Strip) -> tuple[Array, Array, Array, Array]:
        """The pixels that the line may touch, with their seeds, distances and sizes."""
        pixels, seed = self._search(strip, self.metrics.line_reach)
        inside = strip.interior[pixels] >= 0.5
        x, y = self._offsets(strip, pixels, seed)
        kept = np.flatnonzero(~inside | (x * x + y * y < (self.metrics.edge_reach + 1) ** 2))
        pixels, seed, inside = pixels[kept], seed[kept], inside[kept]
        distance, ramp, side = self._distances(strip, pixels, seed)
        inside |= self._is_covered(strip, pixels, seed)
        if self.layer.separates:
            # Coverage does not tell the two sides of an overlap apart.
            inside &= ~(self.seeds.is_overlap[seed] & (distance < 1) & (side > 0))
        return pixels, seed, np.where(inside, -distance - self.seeds.radius[seed], distance), ramp

    def _is_covered(self, strip: Strip, pixels: Array, seed: Array) -> Array:
        """Pixels on a hidden part of the shape that lie inward of their seed."""
        covered = np.zeros(len(pixels), bool)
        if self.layer.tests_depth and len(hidden := np.flatnonzero(strip.is_hidden[pixels])):
            covered[hidden] = self._distances(strip, pixels[hidden], seed[hidden])[2] < 0
            strip.obstructed[pixels[covered]] = True
        return covered

    def _bands(self, seed: Array, distance: Array, ramp: Array) -> tuple[Array, Array]:
        """Coverage of the line, and of the glow's ground beyond it."""
        unit = self.units[seed] if self.metrics.is_world else self.units[:1]

        def past(edge: Array) -> Array:
            return ((distance - edge) / (ramp * EDGE_SOFTNESS) + 0.5).clip(0, 1)

        gap, outer = unit * self.layer.style.gap, unit * self.metrics.outer
        rim = np.maximum(RIM * ramp - gap, 0)
        line_rim = np.minimum(rim, outer - gap)
        line = past(gap - line_rim) - past(outer)
        return line, np.minimum(past(outer - rim + line_rim), 1 - line)

    def _showing(self, strip: Strip, pixels: Array, seed: Array) -> Array:
        """The share of each pixel in which nothing stands in front of its seed's outline."""
        showing = np.ones(len(pixels), np.float32)
        if not self.layer.tests_depth:
            return showing
        nearness = self.seeds.nearness
        limits = nearness + LINE_CLEARANCE * self.layer.view.pixel_depth(nearness)
        behind = np.flatnonzero(strip.front[pixels] > limits[seed])
        pixels, seed = pixels[behind], seed[behind]
        (row, column), corner = strip.split(pixels), self.layer.target.within(self.layer.region)
        place = row + corner[0].start, column + corner[1].start
        offsets = self._offsets(strip, pixels, seed)
        passed = strip.occluders.take(pixels, axis=1) <= limits[seed]
        ground = Ground(self.layer, self.mask, *place).share(*offsets, nearness[seed])
        showing[behind] = np.maximum(passed.sum(axis=0, dtype=np.uint8) / len(passed), ground)
        strip.obstructed[pixels[showing[behind] < 1]] = True
        return showing

    def _tint(self, ink: int, coverage: Array, seed: Array) -> Array:
        layer = self.layer
        values = tint(layer, ink, coverage, self.rows[seed] if layer.varies_color else None)
        if layer.is_ordered:
            values[NEARNESS:] = self.seeds.nearness[seed], self.seeds.ids[seed]
        return values

    def _glow(self, strip: Strip, pixels: Array, strength: Array) -> Array:
        """The glow's ink, coloured and hidden as the seeds of the nodes around each pixel say."""
        layer = self.layer
        if not (layer.tests_depth or layer.varies_color or layer.is_ordered):
            return tint(layer, GLOW, strength)
        field, (row, column) = self.field, strip.split(pixels)
        node, width = field.node_below(row, column), field.seeds.shape[1]
        lead = field.seeds.take(node)
        for step in (1, width, width + 1):
            missing = np.flatnonzero(lead < 0)
            lead[missing] = field.seeds.take(node[missing] + step)
        strength = strength * (lead >= 0)

        def around(chosen: Array, size: int) -> Iterator[tuple[Array, Array]]:
            if len(chosen):
                for seed, weight in field.around(row[chosen], column[chosen], size):
                    yield np.where(seed < 0, lead[chosen], seed), weight

        if layer.tests_depth:
            in_front = strip.front[pixels] > self._farthest_around[node]
            doubtful = np.flatnonzero(in_front | strip.is_hidden[pixels])
            there = pixels[doubtful]
            strength[doubtful] *= sum(
                weight * self._showing(strip, there, seed) * ~self._is_covered(strip, there, seed)
                for seed, weight in around(doubtful, 2)
            )
        values = self._tint(GLOW, strength, lead)
        if layer.varies_color:
            # A wider blend hides the nodes where two colours meet.
            mixed = np.flatnonzero(self._mixes_colors[node])
            values[COLOR, mixed] = sum(
                self._tint(GLOW, strength[mixed], seed)[COLOR] * weight
                for seed, weight in around(mixed, 4)
            )
        return values
