"""Cuts groups up so that no mask exceeds a set size, however large the picture or the glow."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..cast import Cast
from ..frame import covering
from ..group_draw import GroupDraw
from ..layout import shapes_within
from ..rect import Rect, around
from .pages import SLOT_ALIGNMENT, WINDOW_MARGIN, Page, paginate


def plan_pages(groups: Sequence[GroupDraw], side: int, largest_side: int) -> Iterator[Page]:
    """The pages to draw, in order. Only a classic recipe's can exceed `side`."""

    def is_wide(group: GroupDraw) -> bool:
        return not group.region.fits(side) and 4 * group.metrics.margin > side

    for are_wide, run in itertools.groupby(groups, is_wide):
        if not are_wide:
            yield from _tiled(list(run), side)
            continue
        for group in run:
            # A recipe reads the mask as far as it reaches.
            is_classic = group.metrics.is_classic
            yield from _tiled([group], largest_side) if is_classic else _windowed(group, side)


def cut_for_looks(group: GroupDraw, side: int) -> list[GroupDraw]:
    """Into pieces, since the looks keep several textures of each, with its margins."""
    spread = group.metrics.spread
    if group.silhouette.overlap(group.target).fits(side):
        return [group]
    return [replace(group, target=tile) for tile in group.target.split(max(side, 4 * spread))]


def _tiled(groups: list[GroupDraw], side: int) -> Iterator[Page]:
    """Each tile has the mask of all that reaches into it."""
    if around(group.region for group in groups).fits(side):
        yield from paginate(groups, side)
        return
    margins = [group.metrics.margin for group in groups]
    for tile in covering(groups).split(max(side - 2 * max(margins), side // 8)):
        pieces = [
            _piece(group, target, target.grown(extra).overlap(group.region))
            for group, extra in zip(groups, margins, strict=True)
            if not (target := group.target.overlap(tile)).is_empty
        ]
        yield from paginate(pieces, side)


def _windowed(group: GroupDraw, side: int) -> Iterator[Page]:
    """Only the seeds are held whole. The mask is drawn a window at a time, and twice over:
    first to find the seeds, then to shade."""
    room = side * 3 // 5 - 2 * WINDOW_MARGIN  # less than a tile has, to make up for the seeds
    step = max(room // SLOT_ALIGNMENT, 2) * SLOT_ALIGNMENT
    edges = group.silhouette.grown(2).overlap(group.region)
    width, height = (max(-(-n // SLOT_ALIGNMENT), 1) * SLOT_ALIGNMENT for n in edges.size)
    seeded = Rect(edges.left, edges.bottom, edges.left + width, edges.bottom + height)
    seed_windows = [
        Rect(left, bottom, left + step, bottom + step).overlap(seeded)
        for bottom in range(seeded.bottom, seeded.top, step)
        for left in range(seeded.left, seeded.right, step)
    ]
    for is_shaded, windows in ((False, seed_windows), (True, group.target.split(step))):
        for window in windows:
            page = Page(side, seeded, is_shaded)
            page.add(_piece(group, window, window.grown(WINDOW_MARGIN)))
            yield page


def _piece(group: GroupDraw, target: Rect, region: Rect) -> GroupDraw:
    (occluders,) = shapes_within(group.view, Cast(group.occluders), [region], [0.0])
    # One is kept in any case, since having none would change the shaders.
    return replace(group, target=target, region=region, occluders=occluders or group.occluders[:1])
