"""Cuts layers up so that no mask exceeds a set size, however large the picture or the glow."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..frame import covering
from ..layer import GroupDraw
from ..layout import margin, shapes_within
from ..rect import Rect, around
from .pages import SLOT_ALIGNMENT, WINDOW_MARGIN, Page, paginate


def plan_pages(layers: Sequence[GroupDraw], side: int, largest_side: int) -> Iterator[Page]:
    """The pages to draw, in order. Only a classic recipe's can exceed `side`."""

    def is_wide(layer: GroupDraw) -> bool:
        return not layer.region.fits(side) and 4 * margin(layer.metrics) > side

    for are_wide, run in itertools.groupby(layers, is_wide):
        if not are_wide:
            yield from _tiled(list(run), side)
            continue
        for layer in run:
            # A recipe reads the mask as far as it reaches.
            is_classic = layer.metrics.is_classic
            yield from _tiled([layer], largest_side) if is_classic else _windowed(layer, side)


def cut_for_looks(layer: GroupDraw, side: int) -> list[GroupDraw]:
    """Into pieces, since the looks keep several textures of each, with its margins."""
    spread = layer.metrics.spread
    if layer.silhouette.overlap(layer.target).fits(side):
        return [layer]
    return [replace(layer, target=tile) for tile in layer.target.split(max(side, 4 * spread))]


def _tiled(layers: list[GroupDraw], side: int) -> Iterator[Page]:
    """Each tile has the mask of all that reaches into it."""
    if around(layer.region for layer in layers).fits(side):
        yield from paginate(layers, side)
        return
    margins = [margin(layer.metrics) for layer in layers]
    for tile in covering(layers).split(max(side - 2 * max(margins), side // 8)):
        pieces = [
            _piece(layer, target, target.grown(extra).overlap(layer.region))
            for layer, extra in zip(layers, margins, strict=True)
            if not (target := layer.target.overlap(tile)).is_empty
        ]
        yield from paginate(pieces, side)


def _windowed(layer: GroupDraw, side: int) -> Iterator[Page]:
    """Only the seeds are held whole. The mask is drawn a window at a time, and twice over:
    first to find the seeds, then to shade."""
    room = side * 3 // 5 - 2 * WINDOW_MARGIN  # less than a tile has, to make up for the seeds
    step = max(room // SLOT_ALIGNMENT, 2) * SLOT_ALIGNMENT
    edges = layer.silhouette.grown(2).overlap(layer.region)
    width, height = (max(-(-n // SLOT_ALIGNMENT), 1) * SLOT_ALIGNMENT for n in edges.size)
    seeded = Rect(edges.left, edges.bottom, edges.left + width, edges.bottom + height)
    seed_windows = [
        Rect(left, bottom, left + step, bottom + step).overlap(seeded)
        for bottom in range(seeded.bottom, seeded.top, step)
        for left in range(seeded.left, seeded.right, step)
    ]
    for is_shaded, windows in ((False, seed_windows), (True, layer.target.split(step))):
        for window in windows:
            page = Page(side, seeded, is_shaded)
            page.add(_piece(layer, window, window.grown(WINDOW_MARGIN)))
            yield page


def _piece(layer: GroupDraw, target: Rect, region: Rect) -> GroupDraw:
    (occluders,) = shapes_within(layer.view, layer.occluders, [region], [0.0])
    # One is kept in any case, since having none would change the shaders.
    return replace(layer, target=target, region=region, occluders=occluders or layer.occluders[:1])
