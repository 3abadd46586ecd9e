"""Numbers in a shader: constant, read from one image, or known only to lie within bounds."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Flag, auto
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...effect.arrays import Array

LEVELS = np.linspace(0, 1, 1025)
LUMINANCE = (0.2126, 0.7152, 0.0722)
HUGE = 1e9


@dataclass(frozen=True)
class Sampler:
    """One channel of an image, and where on a surface it is read."""

    image: bpy.types.Image
    channel: str  # "Alpha", "Color", "Red", "Green" or "Blue"
    extension: str
    interpolation: str
    coordinates: str  # "UV", "Generated" or "Object"
    uv_map: str  # empty for the one that is active in renders
    mapping: Matrix


@dataclass(frozen=True, eq=False)
class Cutout:
    """A surface's alpha, as a share of its highest, at each of an image's `LEVELS`."""

    sampler: Sampler
    table: Array

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Cutout):
            return False
        return self.sampler == other.sampler and np.allclose(self.table, other.table)

    def __hash__(self) -> int:
        return hash(self.sampler)


class Needs(Flag):
    """What a value hangs on. This follows from the links alone, so it is the same on all frames."""

    NOTHING = 0
    SETTING = auto()
    KEYS = auto()  # keyframes or a driver
    IMAGE = auto()
    ENGINE = auto()  # a node that is not understood
    VIEW = auto()  # the angle from which the surface is seen


OBJECT_ALPHA = "Object Alpha"


class Value(NamedTuple):
    # With a `variable`, the value at each of its `LEVELS`. If it needs the engine, two bounds.
    # If it hangs on the side that is seen, a row of those values for the front and for the back.
    table: Any
    needs: Needs = Needs.NOTHING
    variable: Hashable = None  # a `Sampler`, `OBJECT_ALPHA`, or a procedural pattern

    @property
    def is_constant(self) -> bool:
        """All over the surface, on this frame."""
        return isinstance(self.table, float)

    @property
    def low(self) -> float:
        return self.table if self.is_constant else float(self.table.min())

    @property
    def high(self) -> float:
        return self.table if self.is_constant else float(self.table.max())

    def on_side(self, side: int) -> "Value":
        if np.ndim(self.table) < 2:
            return self
        row = self.table[side]
        return self._replace(table=row if self.variable else float(row[0]))

    def is_always(self, other: "Value") -> bool:
        """Whether the two are equal everywhere, and on every frame."""
        is_steady = self.is_constant and Needs.KEYS not in self.needs | other.needs
        return self is other or (is_steady and other.is_constant and self.table == other.table)


ZERO, ONE = Value(0.0), Value(1.0)
BY_SIDE = Value(np.array([[0.0], [1.0]]))


def unknown(*values: Value, needs: Needs = Needs.NOTHING) -> Value:
    needs = reduce(or_, (value.needs for value in values), needs | Needs.ENGINE)
    return Value(np.array([-HUGE, HUGE]), needs)


def combine(function: Callable[..., Any], *values: Value, is_monotonic: bool = True) -> Value:
    """`is_monotonic`: in each argument while the others stand still, so that bounds carry over."""
    needs = reduce(or_, (value.needs for value in values))
    variables = [value.variable for value in values if value.variable]
    with np.errstate(all="ignore"):
        if Needs.ENGINE not in needs and all(each is variables[0] for each in variables):
            table = np.asarray(function(*(value.table for value in values)), float)
            table = table if np.isfinite(table).all() else np.nan_to_num(table)
            return Value(table if table.ndim else float(table), needs, *variables[:1])
        if not is_monotonic:
            return unknown(*values)
        corners = function(*np.ix_(*((value.low, value.high) for value in values))) * 1.0
    bounds = np.clip(np.nan_to_num([corners.min(), corners.max()]), -HUGE, HUGE)
    return Value(bounds, needs | Needs.ENGINE)


def clamped(value: Value) -> Value:
    if value.is_constant and 0 <= value.table <= 1:
        return value
    return combine(lambda x: np.clip(x, 0, 1), value)


def mix(factor: Value, a: Value, b: Value) -> Value:
    if a.is_always(b):
        return a
    # A factor that a setting puts at 0 or 1 may be moved by a script, so both sides count.
    if factor.is_constant and not factor.needs and factor.table in {0, 1}:
        return b if factor.table else a
    return combine(lambda share, x, y: x * (1 - share) + y * share, factor, a, b)
