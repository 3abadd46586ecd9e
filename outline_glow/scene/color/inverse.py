"""For colours as Standard would show them, the ones that look the same through a scene's grade."""

from functools import lru_cache

import numpy as np

from ...effect.arrays import Array
from . import measuring
from .measuring import Transform
from .view_transform import srgb_decode, srgb_encode

LEVELS = 255
REMEMBERED_COLORS = 500_000


class Inverse:
    """Of a measured transform and a gamma.

    Exposure and the like come before the transform, so animating them reuses these results.
    """

    def __init__(self, transform: Transform, gamma: float) -> None:
        self.table, self.gamma = measuring.table(transform), gamma
        self.standard = measuring.table(transform.standard)
        self.is_standard = transform.is_standard
        self._known = self._nothing_known()

    def shown(self, inputs: Array) -> Array:
        """What the display shows, from 0 to 1, when the transform is given colours (n, 3)."""
        return (self.table.look_up(inputs) if self.table else srgb_encode(inputs)) ** (
            1 / self.gamma
        )

    def standard_shows(self, colors: Array) -> Array:
        return self.standard.look_up(colors) if self.standard else srgb_encode(colors)

    def under_standard(self, shown: Array) -> Array:
        """The colours that Standard displays as these values."""
        return self.standard.nearest(shown) if self.standard else srgb_decode(shown)

    def inputs(self, colors: Array) -> Array:
        """What the transform must be given to come nearest to colours (n, 3) from 0 to 1."""
        if self.is_standard:
            return colors if self.gamma == 1 else self.under_standard(self._wanted(colors))
        # A picture has many pixels but few colours, once they are rounded as a display does.
        levels = (np.sqrt(colors) * LEVELS + 0.5).astype(np.intc)
        keys = levels[:, 0] << 16 | levels[:, 1] << 8 | levels[:, 2]
        known_keys, known_inputs = self._known
        rows = np.searchsorted(known_keys, keys)
        if (is_new := known_keys[rows] != keys).any():
            if len(known_keys) > REMEMBERED_COLORS:
                self._known = self._nothing_known()
                return self.inputs(colors)
            new = np.unique(keys[is_new])
            places = np.searchsorted(known_keys, new)
            known_keys = np.insert(known_keys, places, new)
            known_inputs = np.insert(known_inputs, places, self._solve(new), axis=0)
            self._known, rows = (known_keys, known_inputs), np.searchsorted(known_keys, keys)
        # Scaling by the exact brightness keeps a glow smooth in files of more than 8 bits.
        return known_inputs.T.take(rows, axis=1).T * _brightness(colors)

    def _wanted(self, colors: Array) -> Array:
        return self.standard_shows(colors) ** self.gamma

    def _solve(self, keys: Array) -> Array:
        """The inputs for each unit of brightness."""
        colors = np.square((keys[:, None] >> (16, 8, 0) & LEVELS) / LEVELS)
        return self.table.nearest(self._wanted(colors)) / _brightness(colors)

    @staticmethod
    def _nothing_known() -> tuple[Array, Array]:
        """Black, and a key beyond all others."""
        return np.array([0, 1 << 24], np.intc), np.zeros((2, 3), np.float32)


def _brightness(colors: Array) -> Array:
    return (colors[:, 0] + colors[:, 1] + colors[:, 2])[:, None]


inverse = lru_cache(maxsize=4)(Inverse)
