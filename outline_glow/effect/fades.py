"""Half-transparent surfaces, as a mix of pictures in each of which they are there or not."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from .geometry import Shape
from .group_draw import GroupDraw

# A ticked surface keeps its whole outline down to this alpha, and has none at the next.
FULL_OUTLINE_ALPHA, NO_OUTLINE_ALPHA = 0.1, 0.01
# Each distinct alpha costs one more picture. Beyond this many pictures, alphas are rounded.
MAX_PICTURES = 8


def split_fades(groups: Sequence[GroupDraw]) -> list[tuple[Sequence[GroupDraw], float]]:
    """The pictures to add up, each with its weight. They all have the same targets."""
    shares = {shape.alpha for group in groups for shape in group.occluders}
    shares |= {_outlined(shape) for group in groups for shape in group.subjects if shape.alpha < 1}
    if shares <= {1}:
        return [(groups, 1.0)]
    shares |= {0, 1}
    if len(shares) > MAX_PICTURES + 1:
        shares = {round(share * MAX_PICTURES) / MAX_PICTURES for share in shares}
    return [
        ([_above(group, (low + high) / 2) for group in groups], high - low)
        for low, high in itertools.pairwise(sorted(shares))
    ]


def _outlined(shape: Shape) -> float:
    share = (shape.alpha - NO_OUTLINE_ALPHA) / (FULL_OUTLINE_ALPHA - NO_OUTLINE_ALPHA)
    return min(max(share, 0), 1)


def _above(group: GroupDraw, level: float) -> GroupDraw:
    return replace(
        group,
        subjects=[shape for shape in group.subjects if _outlined(shape) > level],
        occluders=[shape for shape in group.occluders if shape.alpha > level],
    )
