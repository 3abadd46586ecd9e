"""Bloom is a sum of blurs, each twice as wide as the last and on a grid half as fine.

The grids' spacing follows the radius, so the light is the same at any resolution. Every step
between grids weighs by a cubic B-spline, which is wide enough that thin lines do not flicker.
"""

from functools import lru_cache
from math import erf, floor, sqrt
from typing import NamedTuple

from ..limits import MAX_GROUPS
from ..rect import Rect

# What each blur adds beside a straight line, from the finest to the widest.
STRENGTHS = (0.48, 0.25, 0.13, 0.07, 0.04, 0.025)
FINEST_CELLS_PER_RADIUS = 40
# A blur finer than a pixel, or than this share of the line, would not show. As its cell shrinks
# to 0.7 of that, it hands its light on to the next.
LEAST_LINE_SHARE = 0.3
SMALLEST_CELL = 0.7


class Level(NamedTuple):
    cell: tuple[float, float]  # in pixels; texel (i, j) is centred on (i + 0.5, j + 0.5) cells
    rect: Rect  # its texels
    gain: float


def bloom_levels(
    radius: float, line_width: float, rim: float, aspect: tuple[float, float], area: Rect
) -> list[Level]:
    """From the finest. `area` holds the lines and the pixels to light.

    The lines are drawn `rim` wider than they are meant, which must not add to their light.
    """
    levels, (left, bottom, right, top) = [], area
    for (x, y), gain in _blurs(radius, line_width, rim, aspect):
        rect = Rect(
            floor(left / x) - 5, floor(bottom / y) - 5, floor(right / x) + 5, floor(top / y) + 5
        )
        levels.append(Level((x, y), rect, gain))
    return levels


@lru_cache(maxsize=MAX_GROUPS)
def _blurs(
    radius: float, line_width: float, rim: float, aspect: tuple[float, float]
) -> list[tuple[tuple[float, float], float]]:
    """The cell and the gain of each."""
    blurs, handed_on, variance = [], 0.0, 0.0
    finest = max(radius / FINEST_CELLS_PER_RADIUS, 1 / 2 ** (len(STRENGTHS) - 1))
    least = min(max(line_width * LEAST_LINE_SHARE, 1), finest * 2 ** (len(STRENGTHS) - 1))
    for index, strength in enumerate(STRENGTHS):
        cell = finest * 2**index
        variance += 2 / 3 * cell**2
        beside_line = erf(line_width / sqrt(2 * variance)) / 2
        gain = strength / beside_line * line_width / (line_width + rim) + handed_on
        kept = min(max((cell / least - SMALLEST_CELL) / (1 - SMALLEST_CELL), 0), 1)
        handed_on = gain * (1 - kept)
        if kept:
            x, y = (max(cell / side, 1) for side in aspect)
            blurs.append(((x, y), gain * kept))
    return blurs
