"""Moves, cuts and colours a group's coded picture. Places are square pixels of the frame."""

import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Array, smoothstep
from ..looks.dashes import DashMap
from ..looks.noise import FINE_SCALE, FINE_SHARE, NOISE_SIDE, noise_tile
from ..looks.plan import DOT_RADIUS, FAINTEST_OWNED, GRADIENT_RETURN, Looks
from ..palette import FILL, GLOW, HIDDEN_CODE, HIDDEN_ROW, LINE, PLAIN_ROW
from ..tuning import EDGE_SOFTNESS
from .bloom import bloom, enlarged
from .ink import LIGHT_ALPHA, NEARNESS, Ink, beside, inked, over, palette_rows

# The planes of a coded picture, after the three of `CODES`.
CLOSENESS, INTERIOR, OWNER_NEARNESS, OWNER_ID = range(3, 7)
PIXELS_AT_ONCE = 30_000


class LooksPass:
    def __init__(self, looks: Looks, planes: list[Array], dashes: DashMap) -> None:
        """`planes` are flat over the coded target. The owner's two may be missing."""
        self.looks, self.numbers, self.group, self.dashes = (
            looks,
            looks.numbers,
            looks.group,
            dashes,
        )
        self.planes, self.coded = planes, looks.coded.target
        self.aspect = np.array(self.group.view.pixel_aspect, np.float32)[:, None]
        self.varies_light = (
            self.group.palette.object_rows is not None
            or self.numbers.uses_hidden_color
            or self.group.style.gradient in ("AROUND", "ALONG")
        )
        shape = (4 if self.varies_light else 1, *looks.lines.size[::-1])
        self._emitted = np.zeros(shape, np.float32) if looks.levels else None

    def inks(self) -> Iterator[Ink]:
        """Over the group's target, a few pixels at a time."""
        lines, target = self.looks.lines, self.group.target
        candidates = np.flatnonzero(self._may_have_ink())
        for first in range(0, len(candidates), PIXELS_AT_ONCE):
            index = candidates[first : first + PIXELS_AT_ONCE]
            y, x = np.divmod(index.astype(np.int32), np.int32(lines.width))
            x, y = x + lines.left, y + lines.bottom
            values = self._draw(x, y, index)
            inside = (
                (x >= target.left) & (x < target.right) & (y >= target.bottom) & (y < target.top)
            )
            ink = Ink((y - target.bottom) * target.width + (x - target.left), values)
            yield ink if inside.all() else ink.where(inside)

    def light(self) -> Iterator[tuple[slice, Array]]:
        """After `inks`: the bloom as RGBA, for a few rows of the target at a time."""
        assert self._emitted is not None
        numbers, levels, target = self.numbers, self.looks.levels, self.group.target
        light = bloom(self._emitted, self.looks.lines, levels)
        colors = (
            np.eye(4) if self.varies_light else self.group.palette.colors[PLAIN_ROW, None, GLOW]
        )
        if numbers.gradient_across[1]:
            strength = light[-1:] * np.float32(colors[-1, 3] / numbers.full_light)
            share = np.sqrt(strength.clip(0, 1))
            light = np.concatenate([light * share, strength * (1 - share)])
            colors = np.vstack([colors, numbers.gradient_glow])
        shift = np.divide(numbers.glow_shift, self.group.view.pixel_aspect)
        covering = min(math.hypot(*numbers.glow_shift), 1)
        for rows, rgba in enlarged(light, colors.astype(np.float32), levels[0], target, shift):
            rect = target._replace(bottom=target.bottom + rows.start, top=target.bottom + rows.stop)
            if covering and not (both := self.coded.overlap(rect)).is_empty:
                cover = self._picture(INTERIOR)[both.within(self.coded)]
                rgba[both.within(rect)] *= 1 - covering * cover[..., None]
            yield rows, rgba

    def _may_have_ink(self) -> Array:
        """Over `Looks.lines`."""
        found = self._picture(LINE) + self._picture(GLOW) > 0
        if reach := math.ceil(self.numbers.noise_amount):
            found = np.pad(found, reach)
            for _ in range(2):
                done = 0
                while step := min(done + 1, reach - done):
                    found[step:] |= found[:-step]
                    found[:-step] |= found[step:]
                    done += step
                found = found.T
        if self.group.has_fill:
            found[self.coded.within(self.looks.lines)] |= self._picture(INTERIOR) > 0
        return found

    def _picture(self, plane: int) -> Array:
        return self.planes[plane].reshape(self.coded.size[::-1])

    def _draw(self, x: Array, y: Array, index: Array) -> Array:
        numbers, group = self.numbers, self.group
        pixel: Array = np.array([x - self.coded.left, y - self.coded.bottom], np.float32)
        place = moved = (np.array([x, y], np.float32) + 0.5) * self.aspect
        if numbers.noise_amount:
            own = self._read(pixel.astype(np.int32), range(INTERIOR, len(self.planes)))
            arrows = self._noise(place)
            pixel, moved = pixel + arrows / self.aspect, place + arrows
            coded = self._coded_at(pixel)
        else:
            coded = np.array([plane[index] for plane in self.planes])
            own = coded[INTERIOR:]
        line, glow = coded[LINE], coded[GLOW]
        owner = np.where(line + glow > 0, coded[OWNER_NEARNESS:], own[1:])
        ids = owner[-1].astype(np.intp) if len(owner) else np.zeros(1, np.intp)
        hidden = np.minimum(coded[HIDDEN_CODE] / np.maximum(line + glow, 1e-6), 1)
        position = self._position_on(moved, ids) if group.style.uses_objects else None
        shown = self._revealed(position) if position and numbers.has_reveal else np.float32(1)
        if group.style.has_dashes:
            on = np.flatnonzero(line)
            gaps = line[on] * (1 - self._dashed(moved.take(on, axis=1)))
            gaps *= hidden[on] if numbers.dashes_hidden_only else 1
            line[on] -= gaps
            glow[on] += gaps * (1 - coded[INTERIOR, on]) if group.metrics.glows[0] else 0
        if numbers.shadow_fades[1]:
            glow = glow * self._shadow(pixel, coded)
        line, glow = line * shown, glow * shown
        colors = [self._color_of(ink, ids, hidden) for ink in (LINE, GLOW)]
        light = colors[GLOW]
        if group.style.gradient != "NONE":
            blend, ends = (
                self._gradient(position, coded),
                (numbers.gradient_line, numbers.gradient_glow),
            )
            colors = [
                _mix(color, _column(end), blend) for color, end in zip(colors, ends, strict=True)
            ]
            light = light if numbers.gradient_across[1] else colors[GLOW]
        if self._emitted is not None:
            self._emitted.reshape(len(self._emitted), -1)[:, index] = (
                light if self.varies_light else 1
            ) * line
        values = inked(group, LINE, colors[LINE], line * numbers.has_line)
        if any(group.metrics.glows) or group.metrics.is_classic:
            values = beside(values, inked(group, GLOW, colors[GLOW], glow))
        if group.is_ordered:
            values[NEARNESS:] = owner
        if group.has_fill:
            fill = own[0] * shown * self._patterned(place)
            color = self._color_of(FILL, own[-1].astype(np.intp) if len(owner) else ids, None)
            below = inked(group, FILL, color, fill)
            if group.is_ordered:
                below[NEARNESS:] = own[1:]
            values = over(values, below)
        values[NEARNESS:] *= values[LIGHT_ALPHA] > FAINTEST_OWNED
        return values

    def _read(self, texel: Array, planes: range) -> Array:
        (x, y), (width, height) = texel, self.coded.size
        index, is_held = y * width + x, (x >= 0) & (x < width) & (y >= 0) & (y < height)
        index *= is_held
        return np.array([self.planes[i][index] for i in planes]) * is_held

    def _coded_at(self, pixel: Array) -> Array:
        """Bilinear, but for the owner: that is the strongest corner's."""
        coded = np.zeros((len(self.planes), pixel.shape[1]), np.float32)
        strongest = np.zeros(pixel.shape[1], np.float32)
        for texel, weight in _corners(pixel):
            values = self._read(texel, range(len(coded)))
            coded[:OWNER_NEARNESS] += values[:OWNER_NEARNESS] * weight
            if len(coded) > OWNER_NEARNESS:
                strength = (values[LINE] + values[GLOW]) * weight
                np.copyto(
                    coded[OWNER_NEARNESS:], values[OWNER_NEARNESS:], where=strength > strongest
                )
                strongest = np.maximum(strength, strongest)
        return coded

    def _noise(self, place: Array) -> Array:
        numbers, (first, *others) = self.numbers, self.looks.anchors
        anchor = np.repeat(first[1, :2, None], place.shape[1], axis=1)
        for box, point in others:
            # The places are in rows, from the bottom.
            rows = slice(*np.searchsorted(place[1], box[[1, 3]]))
            is_inside = (place[0, rows] >= box[0]) & (place[0, rows] < box[2])
            np.copyto(anchor[:, rows], point[:2, None], where=is_inside)
        texel = (place - anchor) * np.float32(numbers.noise_density)
        coarse = _arrows(texel, numbers.noise_turns[:2])
        fine = _arrows(texel[::-1] * np.float32(FINE_SCALE), numbers.noise_turns[2:])
        return _mix(coarse, fine, np.float32(FINE_SHARE)) * np.float32(numbers.noise_amount)

    def _position_on(self, place: Array, ids: Array) -> tuple[Array, Array, Array, Array]:
        """How far around and along its object a place is, then what a pixel adds to each."""
        boxes = self.looks.boxes.reshape(-1, 8).T[:6]
        x, y, across, up, start, length = boxes.take(ids, axis=1, mode="clip")
        x, y = place[0] - x, place[1] - y
        around = _fract(np.arctan2(x / across, y / up + 1e-9) / math.tau - self.numbers.first_turn)
        along = (_dot(self.numbers.direction, place) - start) / length
        return around, along.clip(0, 1), 1 / (math.tau * np.sqrt(x * x + y * y).clip(1)), 1 / length

    def _revealed(self, position: tuple[Array, ...]) -> Array:
        (start, length, softness, _), is_around = self.numbers.reveal, self.numbers.reveals_around
        soft = np.maximum(softness, EDGE_SOFTNESS * position[2 if is_around else 3])
        if is_around:
            from_middle = np.abs(_fract(position[0] - (start + length / 2 - 0.5)) - 0.5)
            return smoothstep((length / 2 - from_middle) / soft + length)

        def wiped(edge: float) -> Array:
            return ((position[1] - edge * (1 + soft)) / soft + 1).clip(0, 1)

        return smoothstep(wiped(start) - wiped(start + length) + 1 - wiped(start + length - 1))

    def _dashed(self, place: Array) -> Array:
        (origin, size, rows, planes), numbers = self.dashes, self.numbers
        cell = (place / self.aspect - _column(origin)) / size
        shares, weights = np.full((2, place.shape[1]), 1e-6, np.float32)
        for (x, y), weight in _corners(cell - 0.5):
            row = rows[y.clip(0, len(rows) - 1), x.clip(0, rows.shape[1] - 1)].astype(np.intp)
            plane = planes.take(row, axis=0).T
            density = np.maximum(np.hypot(*(plane[:2] / self.aspect)) / size, 1e-4)
            along = plane[0] * cell[0] + plane[1] * cell[1] + plane[2] - numbers.dash_shift
            shares += _banded(along, numbers.dash_share, density) * plane[3] * weight
            weights += plane[3] * weight
        return shares / weights

    def _patterned(self, place: Array) -> Array | float:
        numbers = self.numbers
        if not (numbers.has_stripes or numbers.has_dots):
            return 1
        x, y = (_dot(plane, place) + plane[2] for plane in (numbers.pattern_x, numbers.pattern_y))
        if numbers.has_stripes:
            return _banded(y, 0.5, numbers.pattern_y[3])
        size, x, y = numbers.pattern_y[3] * EDGE_SOFTNESS, x - np.rint(x), y - np.rint(y)
        share = ((DOT_RADIUS - np.sqrt(x * x + y * y)) / size + 0.5).clip(0, 1)
        # Dots too small to draw become their average.
        return _mix(share, math.pi * DOT_RADIUS**2, float(smoothstep(np.array(size / 0.3 - 1))))

    def _shadow(self, pixel: Array, here: Array) -> Array:
        """The coded glow only tells where a shadow may fall."""
        numbers, planes = self.numbers, range(CLOSENESS, INTERIOR + 1)
        source = pixel - _column(numbers.glow_shift) / self.aspect
        there = np.sum([self._read(texel, planes) * w for texel, w in _corners(source)], axis=0)
        spans = np.sqrt((numbers.far_square - np.array([there[0], here[CLOSENESS]])).clip(0))
        ends, scales = _column(numbers.shadow_fades[::2]), _column(numbers.shadow_fades[1::2])
        outer, inner = ((ends - spans) * scales).clip(1e-6, 1) ** numbers.shadow_power
        return _mix(np.maximum(outer, there[1]), inner, here[INTERIOR])

    def _gradient(self, position: tuple[Array, ...] | None, coded: Array) -> Array:
        start, end, variance, _ = self.numbers.gradient_across
        if end or not position:
            span = np.sqrt((self.numbers.far_square - variance - coded[CLOSENESS]).clip(0)) - start
            return (span / (end - start)).clip(0, 1) * (1 - coded[INTERIOR])
        around = np.minimum(
            position[0] / (1 - GRADIENT_RETURN), (1 - position[0]) / GRADIENT_RETURN
        )
        return around if self.numbers.gradient_around else position[1]

    def _color_of(self, ink: int, ids: Array, hidden: Array | None) -> Array:
        group, colors = self.group, self.group.palette.colors[:, ink].T
        color = colors[:, PLAIN_ROW, None]
        if group.palette.object_rows is not None:
            color = colors.take(palette_rows(group, ids, np.ones(1, bool)), axis=1)
        if hidden is not None and group.shows_hidden_color and self.numbers.uses_hidden_color:
            return _mix(color, colors[:, HIDDEN_ROW, None], hidden)
        return color


def _corners(texel: Array) -> Iterator[tuple[Array, Array]]:
    """The texels around each point, with their bilinear weights."""
    low = np.floor(texel)
    (x, y), corner = texel - low, low.astype(np.int32)
    for step, weight in enumerate(((1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y)):
        if weight.any():
            yield corner + np.array([[step & 1], [step >> 1]], np.int32), weight


def _arrows(texel: Array, turn: tuple[float, ...]) -> Array:
    tile = noise_tile().reshape(-1, 4).view(np.complex64)
    arrows = tile[:, 0] * np.float32(turn[0]) + tile[:, 1] * np.float32(turn[1])
    last = NOISE_SIDE - 1
    total = sum(
        arrows.take((y & last) * NOISE_SIDE + (x & last)) * w for (x, y), w in _corners(texel)
    )
    return np.array([total.real, total.imag])


def _banded(place: Array, width: float, density: Array | float) -> Array:
    """The share of a pixel in bands of this width around whole numbers; `density` is its size."""
    size, middle = density * EDGE_SOFTNESS, _fract(place + width / 2)
    low, high = (
        np.floor(end) * width + np.minimum(_fract(end), width)
        for end in (middle - size / 2, middle + size / 2)
    )
    return (high - low) / size


def _column(values: tuple[float, ...]) -> Array:
    return np.array(values, np.float32)[:, None]


def _dot(factors: tuple[float, ...], place: Array) -> Array:
    return place[0] * factors[0] + place[1] * factors[1]


def _fract(values: Array) -> Array:
    return values - np.floor(values)


def _mix(first: Array, second: Array | float, share: Array | float | np.float32) -> Array:
    return first + (second - first) * share
