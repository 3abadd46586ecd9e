"""Finds what new objects were made from, which Blender does not tell add-ons. Only reads.

Each of Blender's operators leaves a pattern of its own. Nothing else counts, so that an object
that is newly added, or made by a script, is never taken for a copy.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import cast

import bpy
import numpy as np
from bpy.types import ID, Collection, Depsgraph, Object, ViewLayer
from mathutils import Matrix, Vector
from mathutils.kdtree import KDTree

from ..host.attributes import read, uids
from .objects import family_of, stem

Pairs = Iterator[tuple[Object, Object]]  # a new object, and one that it was made from

CLIPBOARD = "copybuffer.blend"
SAME_SIZE = 1e-4


@dataclass
class Selection:
    """A view layer's selection at one moment, by `session_uid`."""

    objects: list[int] = field(default_factory=list)
    # The instancers among them, with the collection if it is one that they instance.
    instancers: dict[int, int | None] = field(default_factory=dict)

    @classmethod
    def of(cls, view_layer: ViewLayer) -> "Selection":
        selected = view_layer.objects.selected
        flags = read(selected, "is_instancer", np.bool_)
        instancers = {
            obj.session_uid: getattr(obj.instance_collection, "session_uid", None)
            for obj in (compress(selected, flags) if flags.any() else ())
        }
        return cls(uids(selected).tolist(), instancers)


def find(
    new: set[int], holders: list[ID], before: Selection, depsgraph: Depsgraph | None
) -> dict[int, set[int]]:
    """The sources of the `new` objects. `holders` are the new collections and scenes."""
    objects = {obj.session_uid: obj for obj in bpy.data.objects}
    old = [obj for uid, obj in objects.items() if uid not in new and obj.users]
    made = [objects[uid] for uid in sorted(new)]
    # Duplicating a collection or a scene puts the copies into a new one.
    held = {obj for holder in holders for obj in holder.objects}
    pairs = [
        *_overridden(made, holders, old),
        *_duplicated([obj for obj in made if obj in held and not obj.override_library], old),
        *_pasted(made, old),
    ]
    if depsgraph:
        chosen = [objects[uid] for uid in before.objects if uid in objects and uid not in new]
        selected = set(uids(depsgraph.view_layer.objects.selected).tolist())
        results = [obj for obj in made if obj.session_uid in selected]
        # Duplicate and Convert move the selection from the sources to what they make.
        left = [obj for obj in chosen if obj.session_uid not in selected] if results else []
        pairs += [*_duplicated(results, left), *_converted(results, left, depsgraph)]
        pairs += list(_melted(pairs, old))
        paired = {obj for obj, _ in pairs}
        rest = [obj for obj in results if obj not in paired]
        pairs += _separated(rest, selected, depsgraph)
        pairs += _made_real(rest, chosen, before, depsgraph)
    sources = defaultdict(set)
    for obj, source in pairs:
        sources[obj.session_uid].add(source.session_uid)
    return dict(sources)


def _duplicated(copies: list[Object], candidates: list[Object]) -> Pairs:
    """A copy is first seen before it has been moved."""
    by_place = _grouped(candidates if copies else ())
    for copy in copies:
        alike = by_place[_place(copy)]
        if source := next((obj for obj in alike if _same_content(obj, copy)), None):
            # Copies are made in their sources' order, which settles it for twins.
            alike.remove(source)
            yield copy, source


def _overridden(made: list[Object], holders: list[ID], old: list[Object]) -> Pairs:
    """Make Library Override also replaces a collection's instance with overrides of its objects."""
    for obj in made:
        if obj.override_library:
            yield obj, cast(Object, obj.override_library.reference)
    for holder in holders:
        if isinstance(holder, Collection) and holder.override_library:
            for empty in old:
                is_instance = empty.instance_collection == holder.override_library.reference
                if is_instance and not empty.users_scene:
                    yield from ((obj, empty) for obj in holder.all_objects)


def _pasted(made: list[Object], old: list[Object]) -> Pairs:
    """Pasted data says that it came from the clipboard's file, and under which name."""
    origins = {obj: obj.data.library_weak_reference for obj in made if obj.data}
    pasted = {obj: at.id_name[2:] for obj, at in origins.items() if at and CLIPBOARD in at.filepath}
    by_name = defaultdict(list)
    for obj in old if pasted else ():
        if obj.data:
            by_name[stem(obj.name), obj.type, obj.data.name].append(obj)
    for copy, data_name in pasted.items():
        namesakes = by_name[stem(copy.name), copy.type, data_name]
        if alike := [obj for obj in namesakes if (_size(obj) - _size(copy)).length < SAME_SIZE]:
            yield copy, min(alike, key=lambda obj: (obj.location - copy.location).length)


def _converted(results: list[Object], sources: list[Object], depsgraph: Depsgraph) -> Pairs:
    """Convert makes an object of another type, and the same name unless it replaces the source."""
    in_scene = set(uids(depsgraph.scene.objects).tolist()) if sources else set()
    by_location = defaultdict(list)
    for result in results:
        by_location[result.location[:]].append(result)
    for source in sources:
        for result in by_location[source.location[:]] if source.data else ():
            is_named = stem(result.name) == stem(source.name) or source.session_uid not in in_scene
            if is_named and result.type != source.type:
                yield result, source


def _melted(pairs: list[tuple[Object, Object]], old: list[Object]) -> Pairs:
    """Convert makes one mesh of a whole family of metaballs, from a copy of the first."""
    for copy, source in pairs:
        if family := family_of(source):
            yield from ((copy, ball) for ball in old if family_of(ball) == family)


def _separated(pieces: list[Object], selected: set[int], depsgraph: Depsgraph) -> Pairs:
    """Separate changes its source, which stays selected or in Edit mode, and in the same place."""
    updates = depsgraph.updates if pieces else ()
    changed = (u.id.original for u in updates if u.is_updated_geometry and isinstance(u.id, Object))
    new = set(pieces)
    by_place = _grouped(
        obj
        for obj in changed
        if obj not in new and (obj.mode == "EDIT" or obj.session_uid in selected)
    )
    for piece in pieces:
        # Imported parts often differ only by a number, and all have their origin at the centre.
        if alike := by_place[_place(piece)]:
            yield piece, min(alike, key=lambda obj: (_centre(obj) - _centre(piece)).length)


def _made_real(
    results: list[Object], chosen: list[Object], before: Selection, depsgraph: Depsgraph
) -> Pairs:
    """Make Instances Real puts an object of the same name where each instance was."""
    if not results:
        return
    collections = {collection.session_uid: collection for collection in bpy.data.collections}
    instances: list[tuple[str, Vector, Object]] = []
    for owner in chosen:
        if owner.session_uid in before.instancers and not owner.is_instancer:
            if collection := collections.get(before.instancers[owner.session_uid] or 0):
                instances += [(*at, owner) for at in _instances(collection, owner.matrix_world)]
            else:  # It drew its children on its vertices or faces.
                children = {stem(child.name): child for child in owner.children}
                for result in results:
                    if child := children.get(stem(result.name)):
                        yield from ((result, owner), (result, child))
    # Geometry Nodes and particles go on instancing.
    if owners := {
        obj for obj in chosen if {"NODES", "PARTICLE_SYSTEM"} & {m.type for m in obj.modifiers}
    }:
        instances += [
            (each.object.original.name, each.matrix_world.to_translation(), each.parent.original)
            for each in depsgraph.object_instances
            if each.is_instance and each.parent.original in owners
        ]
    tree = KDTree(len(instances))
    for index, (_, position, _) in enumerate(instances):
        tree.insert(position[:], index)
    tree.balance()
    for result in results:
        position = result.matrix_world.translation
        for _, index, _ in tree.find_range(position[:], SAME_SIZE * max(position.length, 1)):
            name, _, owner = instances[index]
            if stem(name) == stem(result.name):
                yield result, owner


def _instances(collection: Collection, matrix: Matrix) -> Iterator[tuple[str, Vector]]:
    for obj in collection.all_objects:
        placed = (
            matrix @ Matrix.Translation(collection.instance_offset[:]).inverted() @ obj.matrix_world
        )
        yield obj.name, placed.to_translation()
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            yield from _instances(obj.instance_collection, placed)


def _grouped(objects: Iterable[Object]) -> dict[Hashable, list[Object]]:
    by_place = defaultdict(list)
    for obj in objects:
        by_place[_place(obj)].append(obj)
    return by_place


def _place(obj: Object) -> Hashable:
    # Blender shortens a long name to make room for the number.
    name = stem(obj.name).encode()[:48]
    return name, obj.type, obj.instance_collection is None, obj.matrix_basis.copy().freeze()


def _size(obj: Object) -> Vector:
    return Vector(obj.bound_box[6]) - Vector(obj.bound_box[0])


def _centre(obj: Object) -> Vector:
    return (Vector(obj.bound_box[6]) + Vector(obj.bound_box[0])) / 2


def _same_content(source: Object, copy: Object) -> bool:
    """Tells a copy from a newly added object of the same kind, name and place."""
    if source.type == "EMPTY":
        return _instanced(source) == _instanced(copy)
    if source.data == copy.data:
        return True
    if source.type == "MESH":
        return _normals_address(source.data) == _normals_address(copy.data)
    # All metaballs of a family report their size on the first one.
    return source.type == "META" or (source.dimensions - copy.dimensions).length < SAME_SIZE


def _instanced(empty: Object) -> str | None:
    return stem(empty.instance_collection.name) if empty.instance_collection else None


def _normals_address(mesh: ID) -> int | None:
    """A copied mesh shares its source's cache of normals until one of them is edited."""
    normals = mesh.vertex_normals
    return normals[0].as_pointer() if normals else None
