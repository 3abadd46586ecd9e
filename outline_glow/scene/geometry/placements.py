"""Where the evaluated scene puts its geometry, as arrays with a row for each copy."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...host import compat
from ..materials.visibility import hair_modifiers
from .strands import hair_box

# Curves, text, surfaces and metaballs are absent: each comes as an instance of a mesh.
DRAWN_TYPES = {"MESH", "CURVES", "POINTCLOUD", "VOLUME", compat.PENCIL_TYPE}
MESH_MAKING_TYPES = {"CURVE", "FONT", "SURFACE", "META"}
PATH_FACTOR = 1_000_000_007


class Made(NamedTuple):
    """Evaluated geometry that is not an object's data. It is invalid after any evaluation."""

    data: Any
    kind: str  # as `Object.type`
    holder: Any = None  # the geometry set that it would be freed with


class Shape(NamedTuple):
    """One piece of geometry."""

    obj: Any  # the evaluated object whose geometry it is
    piece: int  # 0 for the object itself, -1 for instances of it, from 1 for geometry that it made
    box: Array  # (2, 3) in object space
    made: Made | None = None
    hair: int | None = None  # the index of a particle modifier


class Rows(NamedTuple):
    owners: Array  # which object of the view layer places each copy, as an index
    matrices: Array  # (copies, 4, 4) transposed, as Blender stores them
    paths: Array  # with motion blur on, equal for the same copy at another time

    def take(self, chosen: Array | slice) -> "Rows":
        return Rows(self.owners[chosen], self.matrices[chosen], self.paths[chosen])


class Instances:
    """What one way of reading the scene's instances has found."""

    def __init__(self, is_render: bool) -> None:
        self.is_render = is_render
        # The shapes of one entry are one object, such as an emitter and its hair.
        self.found: list[tuple[list[Shape], Rows]] = []
        self._pieces: Counter[Any] = Counter()

    def of_object(self, obj: Any, shows_self: bool, piece: int = -1) -> list[Shape]:
        # The viewport lists the instances of an object that is disabled in it, but draws none.
        if obj.type not in DRAWN_TYPES or (obj.hide_viewport and not self.is_render):
            return []
        own = [Shape(obj, piece, object_box(obj))] if shows_self else []
        return [*own, *self._hair(obj, piece)]

    def of_made(self, obj: Any, made: Made, box: Array) -> list[Shape]:
        self._pieces[obj] += 1
        is_drawn = made.kind in DRAWN_TYPES and (self.is_render or not obj.hide_viewport)
        return [Shape(obj, self._pieces[obj], box, made)] if is_drawn else []

    def shows_self(self, obj: Any) -> bool:
        """Whether an object that has instances or particles is drawn too."""
        return obj.show_instancer_for_render if self.is_render else obj.show_instancer_for_viewport

    def _hair(self, obj: Any, piece: int) -> Iterator[Shape]:
        for index, modifier in hair_modifiers(obj):
            system = modifier.particle_system
            is_displayed = modifier.show_viewport and system.settings.display_method == "RENDER"
            if modifier.show_render if self.is_render else is_displayed:
                yield Shape(obj, piece, hair_box(obj, system, self.is_render), hair=index)


def object_box(obj: Any) -> Array:
    corners = obj.bound_box
    return np.array((corners[0][:], corners[6][:]))
