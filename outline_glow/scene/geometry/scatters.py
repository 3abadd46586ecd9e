"""Reads instances in bulk, by unfolding each instancer's geometry as Blender's own list does.

It takes meshes, points, objects and collections. For anything else that list is used.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...effect.arrays import Array
from ...effect.geometry import finite_box
from ...host import attributes
from ..layers import layer_objects
from .placements import MESH_MAKING_TYPES, PATH_FACTOR, Instances, Made, Rows, Shape
from .strands import POINT_RADIUS

# Blender stops at a depth of its own, and at an object that instances itself.
MAX_DEPTH = 6
IDENTITY = np.eye(4, dtype=np.float32)[None]
FIRST = np.zeros(1, np.int64)


class UnsupportedError(Exception):
    pass


class Child(NamedTuple):
    thing: Any  # an object, a collection or a geometry set
    matrices: Array  # within its parent, transposed
    ids: Array


class Contents(NamedTuple):
    shapes: list[Shape]
    children: list[Child]


def unfold_instances(
    depsgraph: bpy.types.Depsgraph, objects: list[Any], instancers: list[int]
) -> Instances | None:
    count = len(objects)
    objects += undrawn_instancers(depsgraph, objects)
    owners = np.array([*instancers, *range(count, len(objects))], np.intp)
    matrices = np.array([objects[index].matrix_world.col[:] for index in owners], np.float32)
    unfolder = Unfolder(depsgraph)
    try:
        unfolder.unfold(objects, Rows(owners, matrices, np.zeros(len(owners), np.int64)))
    except UnsupportedError:
        return None
    return unfolder.instances


def undrawn_instancers(depsgraph: bpy.types.Depsgraph, drawn: list[Any]) -> list[Any]:
    """`Depsgraph.objects` leaves out those that show nothing of their own, such as empties."""
    scene, switch = depsgraph.scene, hiding_switch(depsgraph)
    if not scene.background_set and len(depsgraph.view_layer_eval.objects) == len(drawn):
        return []
    missing = layer_objects(scene, depsgraph.view_layer, switch) - {obj.original for obj in drawn}
    evaluated = (obj.evaluated_get(depsgraph) for obj in sorted(missing, key=lambda obj: obj.name))
    return [obj for obj in evaluated if not getattr(obj, switch) and may_generate(obj)]


def hiding_switch(depsgraph: bpy.types.Depsgraph) -> str:
    return "hide_render" if depsgraph.mode == "RENDER" else "hide_viewport"


class Unfolder:
    def __init__(self, depsgraph: bpy.types.Depsgraph) -> None:
        self.instances = Instances(depsgraph.mode == "RENDER")
        self._switch = hiding_switch(depsgraph)
        self._needs_paths = depsgraph.scene_eval.render.use_motion_blur
        self._known: dict[Any, Contents] = {}

    def unfold(self, objects: Sequence[Any], instancers: Rows) -> None:
        # Each thing comes with the object that made it, and the rows of all its copies.
        pending: list[tuple[Any, Any, Rows, int]] = []
        by_collection = defaultdict(list)
        for row, index in enumerate(instancers.owners.tolist()):
            obj = objects[index]
            if collection := instanced_collection(obj):
                by_collection[collection].append(row)
            else:
                rows = instancers.take(slice(row, row + 1))
                pending += self._place(self._generated(obj), obj, rows, 0)
        pending += [
            (each, None, instancers.take(np.array(r)), 1) for each, r in by_collection.items()
        ]
        while pending:
            thing, maker, rows, depth = pending.pop()
            if depth > MAX_DEPTH:
                raise UnsupportedError
            maker = thing if isinstance(thing, Object) else maker
            if thing not in self._known:
                self._known[thing] = self._contents(thing, maker)
            pending += self._place(self._known[thing], maker, rows, depth)

    def _place(self, contents: Contents, maker: Any, rows: Rows, depth: int) -> list[Any]:
        if contents.shapes:
            self.instances.found.append((contents.shapes, rows))
        return [(each.thing, maker, within(rows, each), depth + 1) for each in contents.children]

    def _contents(self, thing: Any, maker: Any) -> Contents:
        if isinstance(thing, Collection):
            return Contents([], list(self._members(thing)))
        if not isinstance(thing, Object):
            return self._geometry(thing, maker, is_own=False)
        # Instanced metaballs melt into those of the scene.
        generates = thing.type != "META" and may_generate(thing)
        shapes, children = self._generated(thing) if generates else Contents([], [])
        shows_self = self.instances.shows_self(thing)
        # Show Instancer hides only what Blender counts as an instancer. In doubt, use its list.
        if not (
            shows_self or thing.is_instancer or thing.particle_systems or thing.type == "EMPTY"
        ):
            raise UnsupportedError
        own = self.instances.of_object(thing, shows_self)
        return (
            Contents(own, []) if getattr(thing, self._switch) else Contents(own + shapes, children)
        )

    def _generated(self, obj: Any) -> Contents:
        """All that an object draws beside its own data."""
        if collection := instanced_collection(obj):
            return Contents([], [Child(collection, IDENTITY, FIRST)])
        if obj.type == "EMPTY":
            return Contents([], [])
        if obj.instance_type != "NONE":
            raise UnsupportedError
        try:
            geometry = obj.evaluated_geometry()
        except (AttributeError, TypeError) as error:  # before Blender 4.5; not evaluated
            raise UnsupportedError from error
        contents = self._geometry(geometry, obj, is_own=True)
        # Particles place an object's data alone, and none of what it generates.
        things = (child.thing for child in contents.children if obj.particle_systems)
        if any(not isinstance(thing, Object) or may_generate(thing) for thing in things):
            raise UnsupportedError
        return contents

    def _geometry(self, geometry: Any, maker: Any, is_own: bool) -> Contents:
        # Curves are absent: no engine draws any but a hair object's own.
        own = maker.type if is_own else ""
        others = (("VOLUME", geometry.volume), ("GREASEPENCIL", geometry.grease_pencil))
        if any(data and kind != own for kind, data in others):
            raise UnsupportedError
        shapes = []
        for kind in ("MESH", "POINTCLOUD"):
            if kind != own and (data := getattr(geometry, kind.lower())):
                made = Made(data, kind, geometry)
                shapes += self.instances.of_made(maker, made, box_of(data, kind))
        return Contents(shapes, list(self._references(geometry)))

    def _references(self, geometry: Any) -> Iterator[Child]:
        if (cloud := geometry.instances_pointcloud()) is None or not (count := len(cloud.points)):
            return
        transforms = cloud.attributes["instance_transform"].data
        matrices = attributes.read(transforms, "value", np.float32, 16).reshape(-1, 4, 4)
        ids = np.arange(count)
        if self._needs_paths and "id" in cloud.attributes:
            given = attributes.numbers(cloud, "id", count, 0)
            ids = given if len(np.unique(given)) == count else ids
        references = geometry.instance_references()
        shares: list[Any] = [slice(None)]
        if len(references) > 1:
            indices = attributes.numbers(cloud, ".reference_index", count, 0)
            ends = np.cumsum(np.bincount(indices, minlength=len(references)))
            shares = np.split(np.argsort(indices, kind="stable"), ends[:-1])
        for thing, share in zip(references, shares, strict=True):
            if thing is not None and len(own := ids[share]):
                yield Child(thing, matrices[share], own)

    def _members(self, collection: Any) -> Iterator[Child]:
        switch, branches = self._switch, [collection]
        members: dict[Any, None] = {}
        for branch in branches:
            if not getattr(branch, switch):
                branches += branch.children
                members.update(dict.fromkeys(o for o in branch.objects if not getattr(o, switch)))
        for index, obj in enumerate(members):
            matrix = np.array(obj.matrix_world, np.float32).T
            matrix[3, :3] -= collection.instance_offset[:]
            yield Child(obj, matrix[None], FIRST + index)


def box_of(data: Any, kind: str) -> Array:
    positions, radius = attributes.positions(data), 0.0
    if kind == "POINTCLOUD":
        radius = attributes.numbers(data, "radius", len(positions), POINT_RADIUS).max(initial=0)
    return finite_box(positions) + np.array([[-radius], [radius]])


def instanced_collection(obj: Any) -> Any:
    is_instancer = obj.type == "EMPTY" and obj.instance_type == "COLLECTION"
    return obj.instance_collection if is_instancer else None


def may_generate(obj: Any) -> bool:
    """Whether an object might draw anything but its own data and hair."""
    if obj.is_instancer or obj.type in MESH_MAKING_TYPES:
        return True
    return any(modifier.type == "NODES" for modifier in obj.modifiers)


def within(parents: Rows, child: Child) -> Rows:
    """The rows of a child's copies in all the copies of its parent."""
    count = len(child.ids)
    paths = (parents.paths[:, None] * PATH_FACTOR + child.ids + 1).ravel()
    if count == 1 and (child.matrices == IDENTITY).all():
        return parents._replace(paths=paths)
    with np.errstate(invalid="ignore", over="ignore"):
        matrices = child.matrices.reshape(-1, 4) @ parents.matrices  # One product a parent.
    return Rows(parents.owners.repeat(count), matrices.reshape(-1, 4, 4), paths)
