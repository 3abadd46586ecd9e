"""One layer's colours: line, glow and fill, from its mask and seeds."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..layer import DRAPE_SLACK, EDGE_SOFTNESS, FALLOFF_POWERS, LINE_CLEARANCE, RIM, Layer
from ..palette import FILL, GLOW, LINE
from .classic import classic_strength
from .field import Field, search, units
from .ink import COLOR, NEARNESS, Ink, beside, over, palette_rows, stronger, tint
from .mask import Mask, pixel_depth
from .nearest import Grid
from .seeds import Seeds, backdrops, find_seeds


def shade(layer: Layer, mask: Mask) -> list[Ink]:
    """Inks that share no pixel."""
    metrics = layer.metrics
    strength = classic_strength(layer, mask.shape(layer)) if metrics.is_classic else None
    if strength is not None and layer.is_uniform:
        pixels = np.flatnonzero(strength > 0)
        return [Ink(pixels, tint(layer, GLOW, strength.take(pixels)))]
    seeds = find_seeds(layer, mask)
    stroke = Stroke(layer, mask, seeds)
    inks = stroke.draw(strength)
    if layer.tests_depth and seeds.is_visible.any() and not seeds.is_visible.all():
        # The nearest seed may be hidden where a further one shows.
        for ink in Stroke(layer, mask, seeds.take(seeds.is_visible)).draw(strength):
            inks = _combine(layer, inks, ink, stronger)
    if layer.separates:
        overlaps = Stroke(layer, mask, seeds.take(seeds.is_overlap))
        inks = _combine(layer, inks, overlaps.draw_on_objects(), stronger)
    if layer.has_fill or metrics.glows[1]:
        inks = _combine(layer, inks, stroke.draw_interior(), over)
    return inks


def interior(layer: Layer, mask: Mask) -> Array:
    """Coverage of the shape as the picture shows it, over the layer's target."""
    shown = mask.visible if layer.tests_depth else mask.shape(layer)
    return shown[layer.target.within(layer.region)]


def _combine(
    layer: Layer, inks: list[Ink], new: Ink, mix: Callable[[Array, Array], Array]
) -> list[Ink]:
    slots = np.full(layer.target.width * layer.target.height, -1, np.int32)
    slots[new.pixels] = np.arange(len(new.pixels))
    alone = np.ones(len(new.pixels), bool)
    for ink in inks:
        shared = np.flatnonzero(slots[ink.pixels] >= 0)
        partner = slots[ink.pixels[shared]]
        ink.values[:, shared] = mix(ink.values.take(shared, 1), new.values.take(partner, 1))
        alone[partner] = False
    return [*inks, Ink(new.pixels[alone], new.values.compress(alone, axis=1))]


class Stroke:
    """What one set of seeds draws."""

    def __init__(self, layer: Layer, mask: Mask, seeds: Seeds) -> None:
        self.layer, self.metrics, self.mask, self.seeds = layer, layer.metrics, mask, seeds
        self.interior = np.ascontiguousarray(interior(layer, mask)).ravel()
        self.units = units(layer, seeds)
        self.rows = palette_rows(layer, seeds.ids, seeds.is_visible)
        self.corner = [layer.target[i] - layer.region[i] for i in (0, 1)]

    def draw(self, classic: Array | None) -> list[Ink]:
        if not len(self.seeds):
            return []
        if classic is not None:
            pixels = np.flatnonzero(classic > 0)
            return [Ink(pixels, self._glow(pixels, classic.take(pixels)))]
        pixels, seed = self._search(self.metrics.line_reach, self.metrics.outer)
        pixels, seed, distance, ramp = self._signed_distances(pixels, seed)
        line, beyond = self._bands(seed, distance, ramp)
        values = self._tint(LINE, line * self._showing(pixels, seed), seed)
        if not self.metrics.glows[0]:
            return [Ink(pixels, values)]

        fade = self.metrics.fade(self.metrics.outer, self.metrics.glows[0])
        beyond *= ~self.seeds.is_overlap[seed]
        lit = np.flatnonzero(beyond)
        strength = self._falloff(self.squares[pixels[lit]], fade) * beyond[lit]
        values[:, lit] = beside(values.take(lit, 1), self._glow(pixels[lit], strength))
        is_glow = (self.squares < fade[0] ** 2) & (self.interior < 0.5)
        is_glow[pixels] = False
        outside = np.flatnonzero(is_glow)
        glow = self._glow(outside, self._falloff(self.squares[outside], fade))
        return [Ink(pixels, values), Ink(outside, glow)]

    def draw_on_objects(self) -> Ink:
        """The line and glow of overlap seeds, each on the object behind it."""
        assert self.mask.ids is not None
        metrics = self.metrics
        pixels, seed = self._search(metrics.reach, metrics.outer, keys=self.seeds.beside)
        on_it = self.mask.ids.take(self._in_region(pixels)) == self.seeds.beside[seed]
        on_it &= self.interior[pixels] >= 0.5
        pixels, seed = pixels[on_it], seed[on_it]
        distance, ramp, side = self._distances(pixels, seed)
        distance = np.where((distance < 1) & (side < 0), -distance, distance)
        showing = self._showing(pixels, seed)
        line, beyond = self._bands(seed, distance, ramp)
        squares = (distance / self.units[seed]) ** 2 + metrics.field_variance
        glow = self._falloff(squares, metrics.fade(metrics.outer, metrics.glows[0])) * beyond
        inks = self._tint(LINE, line * showing, seed), self._tint(GLOW, glow * showing, seed)
        return Ink(pixels, beside(*inks))

    def draw_interior(self) -> Ink:
        """Fill and inner glow."""
        layer, mask = self.layer, self.mask
        fade = self.metrics.fade(0, self.metrics.glows[1])
        inside = self.interior > 0
        pixels = np.flatnonzero(
            inside if layer.has_fill else inside & (self.squares < fade[0] ** 2)
        )
        coverage, place = self.interior[pixels], self._in_region(pixels)
        ids = np.zeros(len(pixels), np.int32) if mask.ids is None else mask.ids.take(place)
        rows = None
        if layer.varies_color:
            rows = palette_rows(layer, ids, mask.visible.take(place) * 2 >= mask.cover.take(place))
        values = tint(layer, FILL, coverage, rows)
        if self.metrics.glows[1]:
            strength = self._falloff(self.squares[pixels], fade) * coverage
            values = over(tint(layer, GLOW, strength, rows), values)
        if layer.is_ordered:
            values[NEARNESS:] = mask.nearness.take(place), ids
        return Ink(pixels, values)

    @cached_property
    def field(self) -> Field:
        return Field(self.layer, self.seeds)

    @cached_property
    def squares(self) -> Array:
        return self.field.smooth_squares().ravel()

    @cached_property
    def is_hidden(self) -> Array:
        window = self.layer.target.within(self.layer.region)
        return (self.mask.cover[window] - self.mask.visible[window] >= 0.5).ravel()

    @cached_property
    def backdrops(self) -> tuple[Array, Array, Array]:
        return backdrops(self.layer, self.mask, self.seeds)

    def _search(
        self, reach: float, weight: float, keys: Array | None = None
    ) -> tuple[Array, Array]:
        target, (left, bottom) = self.layer.target, self.corner
        grid = Grid((left + 0.5, bottom + 0.5), (1, 1), target.width, target.height)
        return search(self.layer, self.seeds, grid, reach, weight, keys)

    def _split(self, pixels: Array) -> tuple[Array, Array]:
        row = pixels // self.layer.target.width
        return row, pixels - row * self.layer.target.width

    def _in_region(self, pixels: Array) -> Array:
        row, column = self._split(pixels)
        return (row + self.corner[1]) * self.layer.region.width + column + self.corner[0]

    def _offsets(self, pixels: Array, seed: Array) -> tuple[Array, Array]:
        """From each pixel's seed to its centre."""
        row, column = self._split(pixels)
        x = column.astype(np.float32) - (self.seeds.x - (self.corner[0] + 0.5))[seed]
        return x, row.astype(np.float32) - (self.seeds.y - (self.corner[1] + 0.5))[seed]

    def _distances(self, pixels: Array, seed: Array) -> tuple[Array, Array | float, Array]:
        """Distance to the seed's piece of edge, a pixel's size that way, and the signed part."""
        seeds, (aspect_x, aspect_y) = self.seeds, self.layer.view.pixel_aspect
        x, y = self._offsets(pixels, seed)
        normal_x, normal_y = seeds.normal_x / aspect_x, seeds.normal_y / aspect_y
        length = np.maximum(np.hypot(normal_x, normal_y), 1e-6)
        x, y = x * aspect_x, y * aspect_y
        side = x * (normal_x / length)[seed] + y * (normal_y / length)[seed]
        square = x * x + y * y
        # A seed stands for a pixel's length of edge; as a point it would leave scallops.
        along = np.sqrt(np.maximum(square - side * side, 0))
        along = np.maximum(along - np.where(length > 1e-3, np.float32(0.5), np.float32(0))[seed], 0)
        distance = np.sqrt(side * side + along * along) - seeds.radius[seed]
        if aspect_x == aspect_y:
            return distance, 1.0, side
        ramp = np.sqrt(((x * aspect_x) ** 2 + (y * aspect_y) ** 2 + 1e-9) / (square + 1e-9))
        return distance, ramp, side

    def _signed_distances(self, pixels: Array, seed: Array) -> tuple[Array, Array, Array, Array]:
        """Leaves out the pixels too deep inside the shape for the line to touch."""
        inside = self.interior[pixels] >= 0.5
        distance, ramp, side = self._distances(pixels, seed)
        kept = np.flatnonzero(~inside | (distance < self.metrics.edge_reach))
        ramp = np.broadcast_to(np.float32(ramp), distance.shape)
        pixels, seed, distance, ramp, side, inside = (
            array[kept] for array in (pixels, seed, distance, ramp, side, inside)
        )
        inside |= self._is_covered(pixels, seed)
        inside = np.where(distance < 1, side < 0, inside)
        return pixels, seed, np.where(inside, -distance, distance), ramp

    def _is_covered(self, pixels: Array, seed: Array) -> Array:
        """Pixels on a hidden part of the shape that lie inward of their seed."""
        covered = np.zeros(len(pixels), bool)
        if self.layer.tests_depth:
            hidden = np.flatnonzero(self.is_hidden[pixels])
            covered[hidden] = self._distances(pixels[hidden], seed[hidden])[2] < 0
        return covered

    def _bands(self, seed: Array, distance: Array, ramp: Array | float) -> tuple[Array, Array]:
        """Coverage of the line, and of the glow's ground beyond it."""
        style, unit = self.layer.style, self.units[seed]

        def past(edge: Array) -> Array:
            return ((distance - edge) / (ramp * EDGE_SOFTNESS) + 0.5).clip(0, 1)

        gap, outer = unit * style.gap, unit * self.metrics.outer
        rim = np.maximum(RIM * ramp - gap, 0)
        line_rim = np.minimum(rim, outer - gap)
        line = past(gap - line_rim) - past(outer)
        return line, np.minimum(past(outer - rim + line_rim), 1 - line)

    def _showing(self, pixels: Array, seed: Array) -> Array:
        """The share of each pixel in which nothing stands in front of its seed's outline."""
        showing = np.ones(len(pixels), np.float32)
        if not self.layer.tests_depth or self.mask.occluders is None:
            return showing
        nearness = self.seeds.nearness
        clearance = LINE_CLEARANCE * pixel_depth(self.layer.view, nearness)
        samples = self.mask.occluders.reshape(len(self.mask.occluders), -1)
        place = self._in_region(pixels)
        doubtful = np.flatnonzero(self.mask.front.take(place) > (nearness + clearance)[seed])
        pixels, seed, place = pixels[doubtful], seed[doubtful], place[doubtful]
        x, y = self._offsets(pixels, seed)
        base, slope_x, slope_y = (array[seed] for array in self.backdrops)
        draped = base + DRAPE_SLACK * np.maximum(slope_x * x + slope_y * y, 0)
        limit = np.maximum(nearness[seed], draped) + clearance[seed]
        passed = (samples.take(place, axis=1) <= limit).sum(axis=0, dtype=np.uint8)
        showing[doubtful] = passed / len(samples)
        return showing

    def _falloff(self, squares: Array, fade: tuple[float, float]) -> Array:
        strength = ((fade[0] - np.sqrt(squares)) * fade[1]).clip(0, 1)
        for _ in range(int(FALLOFF_POWERS[self.layer.style.glow_falloff]).bit_length() - 1):
            strength *= strength
        return strength

    def _tint(self, ink: int, coverage: Array, seed: Array) -> Array:
        values = tint(
            self.layer, ink, coverage, self.rows[seed] if self.layer.varies_color else None
        )
        if self.layer.is_ordered:
            values[NEARNESS:] = self.seeds.nearness[seed], self.seeds.ids[seed]
        return values

    def _glow(self, pixels: Array, strength: Array) -> Array:
        """The glow's ink, coloured and hidden as the seeds of the nodes around each pixel say."""
        layer = self.layer
        if not (layer.tests_depth or layer.varies_color or layer.is_ordered):
            return tint(layer, GLOW, strength)
        field, (row, column) = self.field, self._split(pixels)
        node, width = field.node_below(row, column), field.seeds.shape[1]
        lead = field.seeds.take(node)
        for step in (1, width, width + 1):
            missing = np.flatnonzero(lead < 0)
            lead[missing] = field.seeds.take(node[missing] + step)
        strength = strength * (lead >= 0)

        def around(chosen: Array, size: int) -> Iterator[tuple[Array, Array]]:
            for seed, weight in field.around(row[chosen], column[chosen], size):
                yield np.where(seed < 0, lead[chosen], seed), weight

        if layer.tests_depth:
            farthest = field.spread(self.seeds.nearness, np.minimum, 1)[node]
            in_front = self.mask.front.take(self._in_region(pixels)) > farthest
            doubtful = np.flatnonzero(in_front | self.is_hidden[pixels])
            there = pixels[doubtful]
            strength[doubtful] *= sum(
                weight * self._showing(there, seed) * ~self._is_covered(there, seed)
                for seed, weight in around(doubtful, 2)
            )
        values = self._tint(GLOW, strength, lead)
        if layer.varies_color:
            # A wider blend hides the nodes where two colours meet.
            lowest = field.spread(self.rows, np.minimum, np.inf)
            mixed = np.flatnonzero((lowest < field.spread(self.rows, np.maximum, 0))[node])
            values[COLOR, mixed] = sum(
                self._tint(GLOW, strength[mixed], seed)[COLOR] * weight
                for seed, weight in around(mixed, 4)
            )
        return values
