"""Cuts groups up so that no mask exceeds a set size, however large the picture or the glow."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..cast import Cast
from ..frame import covering
from ..group_draw import GroupDraw
from ..layout import shapes_within
from ..rect import EVERYWHERE, Rect, spanning
from .budget import RECIPE_BYTES, SEED_BYTES, Budget, is_wide
from .pages import SLOT_ALIGNMENT, WINDOW_MARGIN, Page, Window, paginate
from .programs import BLOCK

# All seeds are kept at least this many pixels around what is drawn.
LEAST_NEAR = 256


def plan_pages(groups: Sequence[GroupDraw], budget: Budget) -> Iterator[Page]:
    """The pages to draw, in order."""
    side = budget.side
    if spanning([group.region for group in groups]).fits(side):
        yield from paginate(groups, side)
        return
    for are_wide, run in itertools.groupby(groups, lambda group: is_wide(group, side)):
        if are_wide:
            for group in run:
                yield from _windowed(group, budget)
        else:
            yield from _tiled(list(run), side)


def cut_to(groups: Sequence[GroupDraw], tile: Rect) -> list[GroupDraw]:
    """Each piece has the mask of all that reaches into the tile."""
    touched = [(g, t) for g in groups if not (t := g.target.overlap(tile)).is_empty]
    cuts = [
        (group, target, target.grown(group.metrics.margin).overlap(group.region))
        for group, target in touched
        if target != group.target
    ]
    pieces = _pieces(cuts)
    return [group if target == group.target else next(pieces) for group, target in touched]


def _tiled(groups: list[GroupDraw], side: int) -> Iterator[Page]:
    # Those with wider margins fit a page whole.
    margin = min(max(group.metrics.margin for group in groups), side // 4)
    for tile in covering(groups).split(side - 2 * margin):
        yield from paginate(cut_to(groups, tile), side)


def _windowed(group: GroupDraw, budget: Budget) -> Iterator[Page]:
    """The mask is drawn a window at a time, and twice over: to find the seeds, then to shade."""
    target, is_classic = group.target, group.metrics.is_classic
    edges = group.region if is_classic else group.silhouette.grown(2).overlap(group.region)
    seeded = _in_tiles(edges, edges)
    room = (budget.wide_bytes - is_classic * RECIPE_BYTES * seeded.area) / SEED_BYTES
    near, reach = seeded, group.metrics.margin
    if seeded.area > room:
        room -= seeded.area / (BLOCK[0] * BLOCK[1])
        while near.area > room and reach > LEAST_NEAR:
            reach = max(reach - 4 * SLOT_ALIGNMENT, LEAST_NEAR)
            near = _in_tiles(target.grown(reach).overlap(seeded), seeded)
        if near.area > room and not target.fits(2 * LEAST_NEAR):
            for half in target.halves():
                yield from _windowed(cut_to([group], half)[0], budget)
            return
    step = max(budget.side // SLOT_ALIGNMENT - 2, 2) * SLOT_ALIGNMENT
    parts = [
        Rect(left, bottom, left + step, bottom + step).overlap(seeded)
        for bottom in range(seeded.bottom, seeded.top, step)
        for left in range(seeded.left, seeded.right, step)
    ]
    # A classic recipe knows nothing beyond the frame.
    known = group.region if is_classic else EVERYWHERE

    def page(window: Window, rect: Rect | None = None) -> Page:
        made = Page(budget.side, window)
        made.add(
            next(_pieces([(group, rect, rect.grown(WINDOW_MARGIN).overlap(known))]))
            if rect
            else group
        )
        return made

    yield from (page(Window("FIND", group, seeded, near), part) for part in parts)
    yield page(Window("JOIN", group, seeded, near))
    yield from (page(Window("SHADE", group, seeded, near), part) for part in target.split(step))


def _in_tiles(rect: Rect, grid: Rect) -> Rect:
    """Grown to whole tiles of seeds, which start at the corner of `grid`; at least to one."""
    step = SLOT_ALIGNMENT
    left, bottom = (rect[i] - (rect[i] - grid[i]) % step for i in (0, 1))
    width, height = (max(-(-n // step), 1) * step for n in (rect[2] - left, rect[3] - bottom))
    return Rect(left, bottom, left + width, bottom + height)


def _pieces(cuts: Sequence[tuple[GroupDraw, Rect, Rect]]) -> Iterator[GroupDraw]:
    """Groups with a smaller target and region, and only the occluders that reach into that."""
    shapes = Cast(dict.fromkeys(shape for group, _, _ in cuts for shape in group.occluders))
    regions = [region for _, _, region in cuts]
    nearby = shapes_within(cuts[0][0].view, shapes, regions, [0.0] * len(cuts))
    for (group, target, region), near in zip(cuts, map(set, nearby), strict=True):
        # One is kept in any case, since having none would change the shaders.
        occluders = [shape for shape in group.occluders if shape in near] or group.occluders[:1]
        yield replace(group, target=target, region=region, occluders=occluders)
