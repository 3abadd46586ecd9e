"""A group's looks, worked out in pixels."""

import math
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Array
from ..group_draw import GroupDraw
from ..layout import Placement
from ..limits import MAX_GROUPS
from ..metrics import Metrics
from ..palette import BLANK_GLOW_CODES, CODES, GLOW, LINE, PLAIN_ROW, make_palette
from ..rect import Rect, around
from ..tuning import FALLOFF_POWERS, RIM
from .bloom import Level, bloom_levels
from .dashes import DashMap, DrawTile, map_dashes
from .noise import FINE_SPEED, TEXELS_PER_BUMP, noise_anchors
from .objects import Objects, find_objects

Pair = tuple[float, float]
Quad = tuple[float, float, float, float]

# A gradient around an object comes back to its first colour over this last share of the way.
GRADIENT_RETURN = 0.1
DOT_RADIUS = 0.3  # in periods
FAINTEST_OWNED = 0.01  # fainter ink does not give its pixel a depth and an object
SHORTEST = 1e-3  # pixels; a length of 0 cannot be divided by
NO_BOXES = np.ones((1, 2, 4), np.float32)
NO_DASHES = DashMap((0, 0), 1, np.zeros((1, 1), np.float32), np.zeros((1, 4), np.float32))


class Numbers(NamedTuple):
    """What the looks' pass reads, under these names in both devices. Lengths are square pixels."""

    has_line: bool  # False for a line that is drawn only as the source of a bloom
    uses_hidden_color: bool
    direction: Pair  # of the reveal and the gradient
    first_turn: float  # the same, in turns
    has_reveal: bool
    reveals_around: bool
    reveal: Quad  # start, length, softness and nothing
    dashes_hidden_only: bool
    dash_share: float  # of a period
    dash_shift: float  # in periods
    gradient_across: Quad  # where it starts and ends, in style units, and the field's variance
    gradient_around: bool
    gradient_along: bool
    gradient_line: Quad
    gradient_glow: Quad
    noise_amount: float
    noise_density: float  # texels of the tile in a pixel
    noise_turns: Quad  # cosine and sine for the two reads
    glow_shift: Pair
    shadow_fades: Quad  # `Metrics.fade` of the outer and the inner glow
    shadow_power: float
    far_square: float  # the coded picture holds this less the squared distance
    full_light: float  # the alpha of the plain glow
    pattern_x: Quad  # the place in a stripe is `x * a + y * b + c`; `d` is periods in a pixel
    pattern_y: Quad
    has_stripes: bool
    has_dots: bool


class _Shared:
    """What all the tiles of a group share."""

    def __init__(self, placement: Placement) -> None:
        angle = placement.metrics.style.reveal_angle
        self._arguments = placement.shot.view, placement.subjects, _direction(angle)
        self.dash_map: DashMap | None = None

    @cached_property
    def objects(self) -> Objects:
        return find_objects(*self._arguments)


_shared_by_placement: WeakKeyDictionary[Placement, _Shared] = WeakKeyDictionary()


class Looks:
    def __init__(self, group: GroupDraw) -> None:
        self.group, self.metrics, self.style = group, group.metrics, group.style
        if group.placement not in _shared_by_placement:
            _shared_by_placement[group.placement] = _Shared(group.placement)
        self._shared = _shared_by_placement[group.placement]

    @cached_property
    def coded(self) -> GroupDraw:
        """The group without its looks, in the colours of `CODES`, as far as they read it."""
        return self.coded_within(self.sources(self.group.target, self.metrics.spread))

    def sources(self, rect: Rect, spread: int) -> Rect:
        """Where ink comes from. Of `spread`, the glow's offset goes one way only."""
        (x, y), unit = self.style.glow_offset, self.metrics.mean_unit
        near, aspect = (
            rect.grown(spread - int(math.hypot(x, y) * unit)),
            self.group.view.pixel_aspect,
        )
        x, y = -x * unit / aspect[0], -y * unit / aspect[1]
        return around([near, *(near.moved(f(x), f(y)) for f in (math.floor, math.ceil))])

    def coded_within(self, rect: Rect) -> GroupDraw:
        group, own, metrics = self.group, self.metrics, _coded_metrics(self.metrics)
        extent = group.silhouette.grown(math.ceil(metrics.reach) + 2).overlap(group.region)
        target = rect.overlap(extent)
        by_object = group.palette.object_rows is not None or len(self.boxes) > 1
        return replace(
            group,
            metrics=metrics,
            palette=CODES if any(own.glows) or own.is_classic else BLANK_GLOW_CODES,
            target=target,
            region=target.grown(metrics.margin).overlap(extent),
            is_ordered=group.is_ordered or by_object,
            keeps_distance=metrics.shadow_radius > 0 or self.style.gradient == "ACROSS",
        )

    @cached_property
    def boxes(self) -> Array:
        """(ids, 2, 4): an object's centre and half size, then its wipe's start and length.

        The last entry stands for all higher ids.
        """
        if not self.style.uses_objects:
            return NO_BOXES
        objects, metrics = self._shared.objects, self.metrics
        beyond = (metrics.outer + metrics.glows[0] / 2) * metrics.mean_unit + SHORTEST
        low, sizes = objects.low - beyond, objects.sizes + 2 * beyond
        rows = np.zeros((len(low), 2, 4), np.float32)
        rows[:, 0, :2], rows[:, 0, 2:] = objects.centres[:, :2], sizes[:, :2] / 2
        rows[:, 1, 0], rows[:, 1, 1] = low[:, 2], sizes[:, 2]
        if len(rows) <= 1:
            return rows
        return rows[np.searchsorted(objects.ids, np.arange(objects.ids[-1] + 1))]

    @cached_property
    def anchors(self) -> Array:
        if not self.style.noise_amount:
            return NO_BOXES
        return noise_anchors(self._shared.objects, self.metrics.reach - self.metrics.bloom_reach)

    def dash_map(self, draw_tile: DrawTile) -> DashMap:
        shared = self._shared
        is_all_shown = self.numbers.dashes_hidden_only and not self.group.occluders
        if is_all_shown or not self.style.has_dashes:
            return NO_DASHES
        if shared.dash_map is None:
            largest = shared.objects.sizes[:, :2].sum(axis=1).argmax()
            anchor = shared.objects.centres[largest, :2] / self.group.view.pixel_aspect
            shared.dash_map = map_dashes(self.group.placement, anchor, draw_tile)
        return shared.dash_map

    @property
    def wobble(self) -> int:
        """How many pixels the noise can move ink."""
        return math.ceil(self.style.noise_amount * self.metrics.mean_unit)

    @cached_property
    def lines(self) -> Rect:
        """The pixels that the lines can be moved to."""
        return self.coded.target.grown(self.wobble)

    @cached_property
    def levels(self) -> list[Level]:
        """The bloom's, if there is any."""
        metrics, style = self.metrics, self.coded.style
        if not metrics.bloom_radius:
            return []
        unit = metrics.mean_unit
        width = (style.width or style.inner_width) * unit
        rim = min(max(RIM - style.gap * unit, 0), style.width * unit)
        shift = math.ceil(max(map(abs, self.numbers.glow_shift)))
        area = self.lines.union(self.group.target.grown(shift))
        return bloom_levels(metrics.bloom_radius, width, rim, self.group.view.pixel_aspect, area)

    @cached_property
    def numbers(self) -> Numbers:
        group, style, metrics, coded = self.group, self.style, self.metrics, self.coded.metrics
        unit, seconds = metrics.mean_unit, style.seconds
        turns = [math.pi * style.noise_speed * seconds * each for each in (1, FINE_SPEED)]
        glow_radius = style.glow_radius if metrics.bloom_radius else metrics.glows[0]
        across = style.gap, metrics.outer + glow_radius / 2 + SHORTEST / unit
        fades = coded.fade(coded.outer, metrics.glows[0]) + coded.fade(0, metrics.glows[1])
        line, glow = _gradient_colors(group)[[LINE, GLOW]].tolist()
        return Numbers(
            has_line=self.coded.style.width == style.width,
            uses_hidden_color=style.use_hidden_color,
            direction=_direction(style.reveal_angle),
            first_turn=style.reveal_angle / math.tau % 1,
            has_reveal=style.has_reveal,
            reveals_around=style.reveal_mode == "AROUND",
            reveal=(
                (style.reveal_start + style.reveal_offset) % 1,
                min(max(style.reveal_end - style.reveal_start, 0), 1),
                style.reveal_softness,
                0,
            ),
            dashes_hidden_only=style.dash_hidden_only and style.occlusion != "HIDDEN",
            dash_share=style.dash_length / max(style.dash_length + style.dash_gap, 1e-20),
            dash_shift=style.dash_speed * seconds % 1,
            gradient_across=(*across, coded.field_variance, 0)
            if style.gradient == "ACROSS"
            else (0, 0, 0, 0),
            gradient_around=style.gradient == "AROUND",
            gradient_along=style.gradient == "ALONG",
            gradient_line=tuple(line),
            gradient_glow=tuple(glow),
            noise_amount=style.noise_amount * unit,
            noise_density=TEXELS_PER_BUMP / max(style.noise_scale * unit, 1),
            noise_turns=(*_direction(turns[0]), *_direction(turns[1])),
            glow_shift=(style.glow_offset[0] * unit, style.glow_offset[1] * unit),
            shadow_fades=fades if coded.shadow_radius else (0, 0, 0, 0),
            shadow_power=FALLOFF_POWERS[style.glow_falloff],
            far_square=coded.field_ceiling,
            full_light=max(float(group.palette.colors[PLAIN_ROW, GLOW, 3]), 1e-9),
            pattern_x=_pattern_plane(metrics, math.pi / 2, 0),
            pattern_y=_pattern_plane(metrics, 0, style.pattern_speed * seconds),
            has_stripes=style.fill_pattern == "STRIPES",
            has_dots=style.fill_pattern == "DOTS",
        )


@lru_cache(maxsize=2 * MAX_GROUPS)
def _coded_metrics(metrics: Metrics) -> Metrics:
    style, (outer_glow, inner_glow) = metrics.style, metrics.glows
    # A bloom needs a line to come from, and a gradient a glow's field to take the distance from.
    needs_line = metrics.bloom_radius > 0 and not (style.width or style.inner_width)
    needs_field = style.gradient == "ACROSS" and not any(metrics.glows)
    shift = math.hypot(*style.glow_offset) if outer_glow else 0
    plain = replace(
        style.plain,
        width=1 / metrics.mean_unit if needs_line else style.width,
        glow_radius=outer_glow + shift,
        inner_glow_radius=metrics.outer if needs_field else inner_glow,
        glow_color=(1, 1, 1, 1),
        glow_intensity=1,
    )
    return replace(metrics, style=plain, shadow_radius=outer_glow if shift else 0)


def _direction(angle: float) -> Pair:
    """Clockwise from straight up."""
    return math.sin(angle), math.cos(angle)


def _gradient_colors(group: GroupDraw) -> Array:
    """Each ink at the gradient's far end."""
    style = group.style
    if style.gradient == "NONE":
        return group.palette.colors[PLAIN_ROW]
    *rgb, alpha = style.gradient_color
    far = {
        name: (*rgb, alpha * getattr(style, name)[3])
        for name in ("color", "glow_color", "hidden_color")
    }
    plain = replace(style.plain, **far)  # type: ignore[arg-type]
    placement = group.placement
    return make_palette(plain, placement.shot.paint, None, placement.opacity).colors[PLAIN_ROW]


def _pattern_plane(metrics: Metrics, turn: float, shift: float) -> Quad:
    """Patterns are pinned to the frame's centre, so they run on from one object to the next."""
    (left, bottom, width, height), aspect, _ = metrics.framing
    density = 1 / max(metrics.style.pattern_size * metrics.mean_unit, SHORTEST)
    x, y = (density * each for each in _direction(metrics.style.pattern_angle + turn))
    centre = x * (left + width / 2) * aspect[0] + y * (bottom + height / 2) * aspect[1]
    return x, y, (-centre - shift) % 1, density
