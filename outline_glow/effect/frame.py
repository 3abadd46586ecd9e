"""A whole frame, drawn in tiles so that memory does not grow with its size."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Protocol

import numpy as np

from .arrays import Array
from .geometry import Part, merge_small
from .layer import GroupDraw
from .layout import cut_layers, margin, place_groups
from .palette import Palette
from .rect import Rect
from .shot import Shot

TILE_SIDE = 1100

Exposure = tuple[Sequence[GroupDraw], float | Array]  # one shot's layers, and its weight


@dataclass
class Tile:
    rect: Rect
    overlay: Array  # (height, width, 4) float32, premultiplied; added light has no alpha
    alpha: Array | None = None  # (height, width): the alpha with added light, for transparent film
    mask: Array | None = None  # (height, width): coverage of the outlined shapes
    progress: float = 1.0  # share of the frame that is done with this tile

    @classmethod
    def empty(cls, rect: Rect, extras: bool) -> "Tile":
        shape = (rect.height, rect.width)
        alpha, mask = (np.zeros(shape, np.float32) if extras else None for _ in range(2))
        return cls(rect, np.zeros((*shape, 4), np.float32), alpha, mask)

    @property
    def planes(self) -> list[Array]:
        return [plane for plane in (self.overlay, self.alpha, self.mask) if plane is not None]


class Device(Protocol):
    def draw_tile(self, layers: Sequence[GroupDraw], extras: bool) -> Tile:
        """The layers composited, over the smallest rectangle that holds their targets."""


def covering(layers: Sequence[GroupDraw]) -> Rect:
    return reduce(Rect.union, (layer.target for layer in layers))


def draw_frame(
    shots: Sequence[Shot], device: Device, window: Rect, extras: bool = False
) -> Iterator[Tile]:
    """The weighted sum of the shots within `window`. Tiles never overlap; the rest is clear."""
    placed = [place_groups(shot, exact=True) for shot in _with_merged_parts(shots)]
    shown = [
        p for placements in placed for p in placements if not p.extent.overlap(window).is_empty
    ]
    if not shown:
        return
    bounds = reduce(Rect.union, (placement.extent.overlap(window) for placement in shown))
    # A tile much smaller than its margins would spend its time on them.
    side = max(TILE_SIDE, 2 * max(margin(placement.metrics) for placement in shown))
    rects = _split(bounds, side)
    for done, rect in enumerate(rects, start=1):
        exposures = [
            (layers, 1 / len(shots) if shot.weight is None else shot.weight)
            for shot, placements in zip(shots, placed, strict=True)
            if (layers := cut_layers(placements, rect))
        ]
        if not exposures:
            continue
        tile = _weighted_sum(exposures, device, extras)
        if shots[0].image_circle:
            _clear_beyond(tile, *shots[0].image_circle)
        tile.progress = done / len(rects)
        yield tile


def _weighted_sum(exposures: Sequence[Exposure], device: Device, extras: bool) -> Tile:
    if len(exposures) == 1 and np.all(exposures[0][1] == 1):
        return device.draw_tile(exposures[0][0], extras)
    tile = Tile.empty(reduce(Rect.union, (covering(layers) for layers, _ in exposures)), extras)
    by_palette: dict[Palette, list[Exposure]] = defaultdict(list)
    for layers, weight in exposures:
        # A matched colour is so bright that a thin smear of it would still display as solid. So
        # where one set of colours serves, coverage is summed first and painted afterwards.
        palette = layers[0].palette
        if len(layers) == 1 and not layers[0].varies_color and not all(palette.is_linear):
            by_palette[palette].append(([replace(layers[0], palette=palette.coverages)], weight))
        else:
            _add(tile, device.draw_tile(layers, extras), weight)
    for palette, unpainted in by_palette.items():
        total = Tile.empty(covering([layers[0] for layers, _ in unpainted]), extras)
        for layers, weight in unpainted:
            _add(total, device.draw_tile(layers, extras), weight)
        total.overlay[..., :3] = palette.paint(total.overlay[..., :3])
        _add(tile, total, 1)
    return tile


def _add(total: Tile, tile: Tile, weight: float | Array) -> None:
    share = np.array(weight, np.float32)
    share = share[tile.rect.bottom : tile.rect.top, None, None] if share.ndim else share
    for sums, plane in zip(total.planes, tile.planes, strict=True):
        np.atleast_3d(sums)[tile.rect.within(total.rect)] += np.atleast_3d(plane) * share


def _clear_beyond(tile: Tile, x: float, y: float, radius_x: float, radius_y: float) -> None:
    rows, columns = np.ogrid[tile.rect.bottom : tile.rect.top, tile.rect.left : tile.rect.right]
    outward = np.hypot((columns + 0.5 - x) / radius_x, (rows + 0.5 - y) / radius_y)
    inside = ((1 - outward) * min(radius_x, radius_y) + 0.5).clip(0, 1)
    for plane in tile.planes:
        np.atleast_3d(plane)[...] *= inside[..., None]


def _with_merged_parts(shots: Sequence[Shot]) -> Iterator[Shot]:
    merged: dict[tuple[Part, ...], list[Part]] = {}
    for shot in shots:
        parts = tuple(shot.parts)
        if parts not in merged:
            merged[parts] = merge_small(parts)
        yield replace(shot, parts=merged[parts])


def _split(rect: Rect, side: int) -> list[Rect]:
    def spans(start: int, length: int) -> Iterator[tuple[int, int]]:
        count = math.ceil(length / side)
        return itertools.pairwise(start + length * i // count for i in range(count + 1))

    return [
        Rect(left, bottom, right, top)
        for bottom, top in spans(rect.bottom, rect.height)
        for left, right in spans(rect.left, rect.width)
    ]
