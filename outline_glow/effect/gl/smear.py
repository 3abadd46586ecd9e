"""Sums smeared pictures on the GPU."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..rect import Rect
from ..smear import Smear
from . import programs
from .backend import Handle
from .resources import Resources

SUM_BYTES = 16  # for a pixel


class Picture(NamedTuple):
    texture: Handle
    rect: Rect  # what it holds, from its first texel on


def empty_sum(resources: Resources, rect: Rect) -> Picture:
    total, nothing = _new_picture(resources, rect), resources.table(np.zeros((1, 1)))
    _run(resources, "CLEAR", Picture(nothing, rect), total, rect, nothing)
    return total


def add_smeared(
    resources: Resources, total: Picture, picture: Picture, smears: Sequence[Smear]
) -> None:
    jobs = []
    for smear in smears:
        if smear.is_copy:
            if not (shown := picture.rect.overlap(total.rect)).is_empty:
                rows = np.full((shown.height, 1), smear.weight)
                _run(resources, "ADD", picture, total, shown, resources.table(rows), 1)
            continue
        taken = smear.needs(total.rect).overlap(picture.rect)
        if not taken.is_empty and not (shown := smear.reach(taken).overlap(total.rect)).is_empty:
            jobs.append((smear, smear.texels(taken), smear.texels(shown), shown))
    largest = np.max([(1, 1), *(rect.size for job in jobs for rect in job[1:3])], axis=0).tolist()
    scratch = [_new_picture(resources, Rect(0, 0, *largest)).texture for _ in range(2)]
    for smear, taken, convolved, shown in jobs:
        texels, spread = Picture(scratch[0], taken), Picture(scratch[1], convolved)
        height, width = smear.shares.shape
        shares = resources.backend.texture((width, height), "R32F", smear.shares.copy())
        cells = (*smear.origin, smear.cell)
        _run(resources, "TAKE", picture, texels, texels.rect, shares, smear.scale, cells)

        y, x = np.nonzero(smear.kernel)
        taps = np.column_stack([x + smear.shift[0], y + smear.shift[1], smear.kernel[y, x], 0 * x])
        _run(resources, "CONVOLVE", texels, spread, spread.rect, resources.table(taps), len(taps))

        weight = np.array(smear.weight)
        rows = weight[shown.bottom : shown.top] if weight.ndim else weight.repeat(shown.height)
        _run(resources, "ADD", spread, total, shown, resources.table(rows[:, None]), smear.scale)


def _new_picture(resources: Resources, rect: Rect) -> Picture:
    format = programs.IMAGE_FORMATS["smear_image"]
    return Picture(resources.backend.texture((rect.width, rect.height), format), rect)


def _run(
    resources: Resources,
    step: str,
    source: Picture,
    target: Picture,
    written: Rect,
    table: Handle,
    amount: int = 0,
    cells: tuple[int, int, int] = (0, 0, 1),
) -> None:
    constants = {
        "source_rect": source.rect,
        "written_rect": written,
        "smear_step": (*target.rect[:2], programs.SMEAR_STEPS.index(step), amount),
        "share_cells": (*cells, 0),
    }
    textures = {"smear_source": source.texture, "smear_table": table, "smear_image": target.texture}
    resources.run(programs.smear(), (written.width, written.height), constants, **textures)
