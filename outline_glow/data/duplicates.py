"""Finds what new objects were duplicated from, which Blender does not tell add-ons."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from bpy.types import ID, Object

from .objects import stem


def match(copies: Iterable[Object], candidates: Iterable[Object]) -> dict[int, int]:
    """Each copy's source, as `session_uid`. A copy is first seen before it has been moved."""
    by_place: dict[Hashable, list[Object]] = defaultdict(list)
    for candidate in candidates:
        by_place[_place(candidate)].append(candidate)
    sources = {}
    for copy in copies:
        alike = by_place[_place(copy)]
        if source := next((obj for obj in alike if _same_content(obj, copy)), None):
            # Copies are made in their sources' order, which settles it for twins.
            alike.remove(source)
            sources[copy.session_uid] = source.session_uid
    return sources


def _place(obj: Object) -> Hashable:
    # Blender shortens a long name to make room for the number.
    name = stem(obj.name).encode()[:48]
    return name, obj.type, obj.instance_collection is None, obj.matrix_basis.copy().freeze()


def _same_content(source: Object, copy: Object) -> bool:
    """Tells a copy from a newly added object of the same kind, name and place."""
    if source.type == "EMPTY":
        return _instanced(source) == _instanced(copy)
    if source.data == copy.data:
        return True
    if source.type == "MESH":
        return _normals_address(source.data) == _normals_address(copy.data)
    # All metaballs of a family report their size on the first one.
    return source.type == "META" or (source.dimensions - copy.dimensions).length < 1e-4


def _instanced(empty: Object) -> str | None:
    return stem(empty.instance_collection.name) if empty.instance_collection else None


def _normals_address(mesh: ID) -> int | None:
    """A copied mesh shares its source's cache of normals until one of them is edited."""
    normals = mesh.vertex_normals
    return normals[0].as_pointer() if normals else None
