"""A whole frame, drawn in tiles so that memory does not grow with its size."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple, Protocol

import numpy as np

from .arrays import Array
from .fades import split_fades
from .geometry import Part, merge_small
from .group_draw import GroupDraw
from .layout import Placement, cut_groups, place_groups
from .rect import EVERYWHERE, Rect, around, spanning
from .shot import Shot
from .smear import Smear

TILE_SIDE = 1100


class Exposure(NamedTuple):
    """One sharp picture, and how it goes into a sum."""

    groups: Sequence[GroupDraw]
    smears: Sequence[Smear]


@dataclass
class Tile:
    rect: Rect
    overlay: Array  # (height, width, 4) float32, premultiplied; added light has no alpha
    alpha: Array | None = None  # (height, width): the alpha with added light, for transparent film
    mask: Array | None = None  # (height, width): coverage of the outlined shapes
    progress: float = 1.0  # share of the frame that is done with this tile
    bounds: Rect = EVERYWHERE  # of all the frame's tiles

    @classmethod
    def empty(cls, rect: Rect, extras: bool) -> "Tile":
        shape = (rect.height, rect.width)
        alpha, mask = (np.zeros(shape, np.float32) if extras else None for _ in range(2))
        return cls(rect, np.zeros((*shape, 4), np.float32), alpha, mask)

    @property
    def planes(self) -> list[Array]:
        return [plane for plane in (self.overlay, self.alpha, self.mask) if plane is not None]


class Device(Protocol):
    def draw_tile(self, groups: Sequence[GroupDraw], extras: bool) -> Tile:
        """The groups composited, over the smallest rectangle that holds their targets."""

    def draw_sum(self, exposures: Sequence[Exposure], rect: Rect, extras: bool) -> Tile:
        """All the smears of all the exposures, added up within `rect`."""


def covering(groups: Sequence[GroupDraw]) -> Rect:
    return spanning([group.target for group in groups])


def draw_frame(
    shots: Sequence[Shot], device: Device, window: Rect, extras: bool = False
) -> Iterator[Tile]:
    """The shots within `window`, the sharp over the blurred. Tiles never overlap or repeat."""
    alike: dict[object, list[Shot]] = defaultdict(list)
    for shot in sorted(shots, key=lambda shot: not shot.smears):
        alike[shot.foreground, bool(shot.smears)].append(shot)
    sums = [_Sum(each) for each in alike.values()]
    bounds = around(each.reach(window) for each in sums)
    if bounds.is_empty:
        return
    # A tile much smaller than its margins would spend its time on them.
    rects = bounds.split(max(max(TILE_SIDE + 2 * s.bloom_reach, 2 * s.margin) for s in sums))
    for done, rect in enumerate(rects, start=1):
        drawn = ((each.draw(device, rect, extras), each.is_blurred) for each in sums)
        if tile := reduce(_combined, drawn, None):
            if sums[0].is_blurred:
                _limit(tile)
            if shots[0].image_circle:
                _clear_beyond(tile, *shots[0].image_circle)
            tile.progress, tile.bounds = done / len(rects), bounds
            yield tile


class _Sum:
    """Shots that add up to one picture, and the foreground that hides it."""

    def __init__(self, shots: Sequence[Shot]) -> None:
        self.is_blurred = bool(shots[0].smears)
        self._foreground = _Sum(shots[0].foreground) if shots[0].foreground else None
        self._placed: list[tuple[list[Placement], Sequence[Smear]]] = [
            (place_groups(shot, exact=True), shot.smears or [Smear(1 / len(shots))])
            for shot in _with_merged_parts(shots)
        ]

    @property
    def margin(self) -> int:
        return max(
            max((placement.metrics.margin for placement in placements), default=0)
            + max(max(smear.kernel.shape) * smear.scale // 2 for smear in smears)
            for placements, smears in self._placed
        )

    @property
    def bloom_reach(self) -> int:
        """Pixels that have only light take little memory, so a tile can hold them besides."""
        reaches = (each.metrics.bloom_reach for placed, _ in self._placed for each in placed)
        return int(max(reaches, default=0))

    def reach(self, window: Rect) -> Rect:
        return around(
            smear.reach(placement.extent).overlap(window)
            for placements, smears in self._placed
            for placement in placements
            for smear in smears
        )

    def draw(self, device: Device, window: Rect, extras: bool) -> Tile | None:
        if (rect := self.reach(window)).is_empty:
            return None
        exposures = [
            Exposure(picture, [smear.times(share) for smear in smears])
            for placements, smears in self._placed
            if (groups := cut_groups(placements, around(smear.needs(rect) for smear in smears)))
            for picture, share in split_fades(groups)
        ]
        if not exposures:
            return None
        if not self.is_blurred and len(self._placed) == len(exposures) == 1:
            tile = device.draw_tile(exposures[0].groups, extras)
        else:
            tile = device.draw_sum(exposures, rect, extras)
        if self._foreground and (front := self._foreground.draw(device, tile.rect, False)):
            for plane in tile.planes:
                np.atleast_3d(plane)[front.rect.within(tile.rect)] *= (
                    1 - front.overlay[..., 3:]
                ).clip(0)
        return tile


def _combined(total: Tile | None, new: tuple[Tile | None, bool]) -> Tile | None:
    """A blurred tile adds to those before it, and a sharp one goes over them."""
    tile, is_blurred = new
    if total is None or tile is None:
        return total or tile
    result = Tile.empty(total.rect.union(tile.rect), total.alpha is not None)
    for plane, below, above in zip(result.planes, total.planes, tile.planes, strict=True):
        plane[total.rect.within(result.rect)] = below
        window, above = np.atleast_3d(plane)[tile.rect.within(result.rect)], np.atleast_3d(above)
        window *= 1 if is_blurred else 1 - above[..., -1:]
        window += above
    return result


def _limit(tile: Tile) -> None:
    """Where parts cross, their smears can add up to more than all of a pixel."""
    alpha = tile.overlay[..., 3]
    over = np.divmod(np.flatnonzero(alpha > 1), tile.rect.width)  # `nonzero` is slow in 2D.
    tile.overlay[over] /= alpha[over][:, None]
    for plane in tile.planes[1:]:
        np.minimum(plane, 1, out=plane)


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
