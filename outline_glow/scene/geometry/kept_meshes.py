"""Keeps a render's meshes for its next frame, with all that a device has made of them.

Without Persistent Data, Blender evaluates each frame from nothing and reports everything as
changed. Comparing a mesh's arrays costs far less than triangulating and uploading it.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...host import attributes
from ..materials.stencils import Stencils
from .marks import marked_corners
from .meshes import FaceKind, Surface, corner_vertices, face_slots, face_starts, mesh_surfaces

# A smaller mesh is read anew sooner than it is compared.
MIN_FACES = 1000


class Kept(NamedTuple):
    slots: Sequence[FaceKind]
    arrays: tuple[Array, ...]
    surfaces: list[Surface]


class KeptMeshes:
    """For one evaluation. What it does not ask for is dropped."""

    def __init__(self, store: dict[Hashable, Kept]) -> None:
        self._earlier, self._store = store.copy(), store
        store.clear()

    def earlier(self, label: Hashable) -> Sequence[Surface]:
        return self._earlier[label].surfaces if label in self._earlier else ()

    def keep(self, label: Hashable, surfaces: list[Surface]) -> None:
        self._store[label] = Kept((), (), surfaces)

    def surfaces(
        self,
        label: Hashable,
        data: Any,
        slots: Sequence[FaceKind],
        stencils: Stencils,
        with_marks: bool,
    ) -> list[Surface]:
        is_quick = len(data.polygons) < MIN_FACES
        if (
            is_quick
            or "velocity" in data.attributes
            or any(slot.visibility.cutout for slot in slots)
        ):
            return mesh_surfaces(data, slots, stencils, with_marks=with_marks)
        arrays: tuple[Array, ...]
        arrays = attributes.positions(data), corner_vertices(data), face_starts(data)
        arrays += (face_slots(data),) if len(set(slots)) > 1 or with_marks else ()
        arrays += (marked_corners(data),) if with_marks else ()
        label = label, with_marks
        kept = self._earlier.get(label)
        if not (kept and kept.slots == slots and all(map(np.array_equal, kept.arrays, arrays))):
            kept = Kept(slots, arrays, mesh_surfaces(data, slots, stencils, with_marks=with_marks))
        self._store[label] = kept
        return kept.surfaces
