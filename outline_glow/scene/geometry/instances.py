"""Every copy of geometry in the evaluated scene, and the sources that they are read by."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import transformed_boxes
from ...host import attributes, compat
from .listing import list_instances
from .placements import (
    DRAWN_TYPES,
    MESH_MAKING_TYPES,
    PATH_FACTOR,
    Instances,
    Made,
    Rows,
    Shape,
    object_box,
)
from .scatters import may_generate, unfold_instances

OWN_DATA = -1


class SourceKey(NamedTuple):
    """Names a source from one evaluation to the next."""

    owner: int  # `session_uid`s
    obj: int
    piece: int  # as in `Shape`
    hair: int | None = None


@dataclass(eq=False)
class Source:
    """All copies of one piece of geometry that one object of the view layer places."""

    key: SourceKey
    owner: bpy.types.Object  # original, like `obj`
    obj: bpy.types.Object  # whose geometry it is; the owner itself unless it instances others
    made: Made | None
    kind: str  # of what is drawn, as `Object.type`
    matrices: Array
    box: Array  # (2, 3) in object space
    rows: Array | None = None  # in the `Census`

    @property
    def label(self) -> Hashable:
        """Names the geometry from one evaluation to the next, whichever object shares it."""
        if self.key.piece > 0:
            return self.key
        holder = self.obj if self.obj.modifiers else self.obj.data
        return holder.session_uid, self.key.hair


class Census:
    """A row for each copy, in arrays. A `Source` costs far more, so it is made on demand."""

    def __init__(self, depsgraph: bpy.types.Depsgraph) -> None:
        listed = depsgraph.objects
        self._objects: list[Any] = list(listed)
        count = len(self._objects)
        matrices = attributes.read(listed, "matrix_world", np.float32, 16).reshape(-1, 4, 4)
        own = Rows(np.arange(count), matrices, np.zeros(count, np.int64))
        kinds = attributes.read(listed, "type", np.intc)
        is_drawn, is_made = (is_one_of(kinds, "type", k) for k in (DRAWN_TYPES, MESH_MAKING_TYPES))
        generates = is_made | attributes.read(listed, "is_instancer", np.bool_)
        emitters = []
        for index, obj in enumerate(self._objects):
            if obj.modifiers:
                generates[index] |= may_generate(obj)
                emitters += [index] if obj.particle_systems else []

        instances = find_instances(depsgraph, self._objects, np.flatnonzero(generates).tolist())
        for index in emitters:
            obj, is_drawn[index] = self._objects[index], False
            shapes = instances.of_object(obj, instances.shows_self(obj), piece=0)
            instances.found.append((shapes, own.take(slice(index, index + 1))))
        corners = attributes.read(listed, "bound_box", np.float32, 24).reshape(-1, 8, 3)
        self._tabulate(own.take(is_drawn), corners[is_drawn][:, (0, 6)], instances)

    def _tabulate(self, own: Rows, own_boxes: Array, instances: Instances) -> None:
        indices: dict[int, int] = {}  # of each shape, by its `id`
        self._shapes: list[Shape] = []
        chunks, shape_of, numbers = [own], [OWN_DATA], [np.arange(total := len(own.owners))]
        for shapes, rows in instances.found:
            copies = np.arange(total, total := total + len(rows.owners))
            for shape in shapes:
                if indices.setdefault(id(shape), len(self._shapes)) == len(self._shapes):
                    self._shapes.append(shape)
                chunks.append(rows)
                shape_of.append(indices[id(shape)])
                numbers.append(copies)
        self._rows = Rows(*map(np.concatenate, zip(*chunks, strict=True)))
        self._shape_of = np.repeat(shape_of, [len(each) for each in numbers])
        self._own_boxes = own_boxes
        self.numbers = np.concatenate(numbers)  # equal for an emitter and its hair

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def _uids(self) -> Array:
        return np.array([obj.original.session_uid for obj in self._objects], np.int64)

    def paths(self, rows: Array) -> Array:
        """With motion blur on, equal for the same copy at another time."""
        return self._rows.paths[rows] * PATH_FACTOR + self._uids[self._rows.owners[rows]]

    def involving(self, uids: Sequence[int]) -> Array:
        """Which rows belong to one of these objects or copy one. Metaballs are always in."""
        shapes = [shape.obj for shape in self._shapes]
        is_copied = np.isin([obj.original.session_uid for obj in shapes], uids)
        is_copied |= np.array([obj.type == "META" for obj in shapes], bool)
        is_owned = np.isin(self._uids, uids)[self._rows.owners]
        return is_owned | np.append(is_copied, False)[self._shape_of]

    def boxes(self) -> Array:
        """(rows, 2, 3) in world space."""
        shared = np.array([shape.box for shape in self._shapes], np.float32).reshape(-1, 2, 3)
        instanced = shared.take(self._shape_of[len(self._own_boxes) :], axis=0)
        boxes = np.concatenate([self._own_boxes, instanced])
        return transformed_boxes(boxes, self._rows.matrices.transpose(0, 2, 1))

    def sources(self, rows: Array) -> list[Source]:
        keys = self._rows.owners[rows] * (len(self._shapes) + 1) + self._shape_of[rows] - OWN_DATA
        order = np.argsort(keys, kind="stable")
        rows, starts = rows[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
        owners, shape_of = self._rows.owners[rows], self._shape_of[rows]
        matrices = self._rows.matrices.take(rows, axis=0).transpose(0, 2, 1)
        sources = []
        for start, end in zip(starts.tolist(), [*starts[1:].tolist(), len(rows)], strict=False):
            owner, index = self._objects[owners[start]], shape_of[start]
            is_own = index == OWN_DATA
            shape = Shape(owner, 0, self._own_boxes[rows[start]]) if is_own else self._shapes[index]
            sources.append(new_source(owner, shape, matrices[start:end], rows[start:end]))
        return sources


def find_instances(
    depsgraph: bpy.types.Depsgraph, objects: list[Any], instancers: list[int]
) -> Instances:
    """In bulk where possible. Adds to `objects` the instancers that are not drawn themselves."""
    # Whether the child of such an instancer is drawn is best left to Blender.
    modes = attributes.read(bpy.data.objects, "instance_type", np.intc)
    has_children = is_one_of(modes, "instance_type", {"VERTS", "FACES"}).any()
    instances = None if has_children else unfold_instances(depsgraph, objects, instancers)
    return instances or list_instances(depsgraph, objects)


def is_one_of(values: Array, name: str, identifiers: set[str]) -> Array:
    """For the numbers that `foreach_get` gives of an enum property of objects."""
    items = bpy.types.Object.bl_rna.properties[name].enum_items
    return np.isin(values, [item.value for item in items if item.identifier in identifiers])


def new_source(owner: Any, shape: Shape, matrices: Array, rows: Array | None = None) -> Source:
    owner, obj, made = owner.original, shape.obj.original, shape.made
    key = SourceKey(owner.session_uid, obj.session_uid, shape.piece, shape.hair)
    kind = made.kind if made else obj.type if shape.hair is None else "CURVES"
    return Source(key, owner, obj, made, kind, matrices, shape.box, rows)


def scan(depsgraph: bpy.types.Depsgraph) -> list[Source]:
    census = Census(depsgraph)
    return census.sources(np.arange(len(census)))


def lone_source(obj: Any) -> Source:
    """What `scan` finds for a visible evaluated object that has no instances or hair."""
    return new_source(obj, Shape(obj, 0, object_box(obj)), np.array([obj.matrix_world], np.float32))


def may_instance(obj: Any) -> bool:
    """Whether the evaluated object might draw anything but its own data."""
    if obj.is_instancer or obj.type in MESH_MAKING_TYPES:
        return True
    kinds = {modifier.type for modifier in obj.modifiers}
    return "PARTICLE_SYSTEM" in kinds or ("NODES" in kinds and compat.nodes_may_instance(obj))


def owner_color(source: Source, depsgraph: bpy.types.Depsgraph) -> tuple[float, ...]:
    owner: Any = source.owner.evaluated_get(depsgraph)
    return owner.color[:3]


def copy_boxes(sources: Sequence[Source]) -> Array:
    """(copies, 2, 3) world-space boxes of all copies, source after source."""
    counts = [len(source.matrices) for source in sources]
    boxes = np.repeat([source.box for source in sources], counts, axis=0)
    return transformed_boxes(boxes, np.concatenate([source.matrices for source in sources]))
