"""Half-transparent surfaces, as a mix of pictures in each of which they are there or not."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from .layer import GroupDraw, Shape

# A ticked surface keeps its whole outline down to this alpha, and has none at the next.
FULL_OUTLINE_ALPHA, NO_OUTLINE_ALPHA = 0.1, 0.01
# Each distinct alpha costs one more picture. Beyond this many pictures, alphas are rounded.
MAX_PICTURES = 8


def split_fades(layers: Sequence[GroupDraw]) -> list[tuple[Sequence[GroupDraw], float]]:
    """The pictures to add up, each with its weight. They all have the same targets."""
    shares = {shape.alpha for layer in layers for shape in layer.occluders}
    shares |= {_outlined(shape) for layer in layers for shape in layer.subjects if shape.alpha < 1}
    if shares <= {1}:
        return [(layers, 1.0)]
    shares |= {0, 1}
    if len(shares) > MAX_PICTURES + 1:
        shares = {round(share * MAX_PICTURES) / MAX_PICTURES for share in shares}
    return [
        ([_above(layer, (low + high) / 2) for layer in layers], high - low)
        for low, high in itertools.pairwise(sorted(shares))
    ]


def _outlined(shape: Shape) -> float:
    share = (shape.alpha - NO_OUTLINE_ALPHA) / (FULL_OUTLINE_ALPHA - NO_OUTLINE_ALPHA)
    return min(max(share, 0), 1)


def _above(layer: GroupDraw, level: float) -> GroupDraw:
    return replace(
        layer,
        subjects=[shape for shape in layer.subjects if _outlined(shape) > level],
        occluders=[shape for shape in layer.occluders if shape.alpha > level],
    )
