"""The blurs of some blooms. Their grids lie side by side, in one texture for each level."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..looks.bloom import Level
from ..rect import NO_RECT, Rect
from .backend import Handle
from .pages import Point, Shelves
from .programs import Program, source
from .resources import LIGHTS, Resources

Grid = tuple[Level, Point]  # with its place in the texture


@cache
def bloom_program() -> Program:
    textures = "light_source", "bloom_steps", "light_image"
    return Program(source("resample bloom"), textures, (("float", "first_slot"),), (8, 8))


class Light:
    def __init__(self, resources: Resources, blooms: Sequence[Sequence[Level]], side: int) -> None:
        """A bloom may have no levels."""
        self._resources = resources
        self._shelves = [Shelves(side >> index) for index in range(max(map(len, blooms)))]
        self._grids = [
            [
                (level, shelves.add(level.rect))
                for level, shelves in zip(levels, self._shelves, strict=False)
            ]
            for levels in blooms
        ]
        for name, shelves in zip(LIGHTS, self._shelves, strict=False):
            resources.reserve(name, shelves.size, most=side**2 // 4)
        self._is_dark, self._is_spread = True, not self._shelves

    @property
    def texture(self) -> Handle:
        return self._resources.textures[LIGHTS[0]]

    @property
    def finest(self) -> list[tuple[float, ...]]:
        """Each bloom's first texel, its cell's size, and its rectangle in `texture`."""
        firsts = (
            grids[0] if grids else (Level((1, 1), NO_RECT, 0), (0, 0)) for grids in self._grids
        )
        return [(*rect[:2], *cell, *origin, *rect.size) for (cell, rect, _), origin in firsts]

    def gather(self, texture: Handle, sources: Sequence[tuple[Rect, Point]]) -> None:
        """Add the light of some pixels of each bloom, which lie at these places in the texture."""
        steps = [
            _step((Level((1, 1), rect, 0), origin), grids[0], not self._is_dark, _gain(grids, 0))
            for (rect, origin), grids in zip(sources, self._grids, strict=True)
            if grids
        ]
        self._run([(texture, 0, steps)])
        self._is_dark = False

    def spread(self) -> None:
        """From the finest grids to the coarsest, and back with the sum."""
        if self._is_spread:
            return
        self._is_spread, down, up = True, [], []
        for index in range(1, len(self._shelves)):
            having = [grids for grids in self._grids if len(grids) > index]
            finer, coarser = (self._resources.textures[LIGHTS[i]] for i in (index - 1, index))
            steps = [_step(each[index - 1], each[index], 0, _gain(each, index)) for each in having]
            down.append((finer, index, steps))
            steps = [
                _step(each[index], each[index - 1], each[index - 1][0].gain, 1) for each in having
            ]
            up.append((coarser, index - 1, steps))
        if down:
            self._run(down + up[::-1])

    def _run(self, passes: Sequence[tuple[Handle, int, list[tuple[float, ...]]]]) -> None:
        """Each has its source, the level that it writes, and a step for each bloom."""
        resources, first = self._resources, 0
        rows = np.array([step for _, _, steps in passes for step in steps], np.float32)
        table = resources.table(rows.reshape(-1, 4))
        for given, index, steps in passes:
            resources.run(
                bloom_program(),
                self._shelves[index].largest,
                None,
                range(first, first := first + len(steps)),
                light_source=given,
                bloom_steps=table,
                light_image=resources.textures[LIGHTS[index]],
            )


def _gain(grids: Sequence[Grid], index: int) -> float:
    """On the way down. The others get theirs on the way back."""
    return grids[index][0].gain if index == len(grids) - 1 else 1


def _step(given: Grid, made: Grid, kept: float, gain: float) -> tuple[float, ...]:
    """Four rows, as bloom.glsl reads them."""
    ((old_x, old_y), old, _), source_origin = given
    ((new_x, new_y), new, _), origin = made
    x, y = new_x / old_x, new_y / old_y
    mapping = new[0] * x - old[0], new[1] * y - old[1], x, y
    return *mapping, *source_origin, *old.size, *origin, *new.size, kept, gain, 0, 0
