"""Where the evaluated scene puts its geometry. Nothing here reads a vertex."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...data.objects import family_of
from ...effect.arrays import Array
from ...effect.geometry import transformed_boxes
from ...host import compat
from ..groups import Group
from ..materials.visibility import hair_modifiers
from .strands import hair_box

# Curves, text, surfaces and metaballs are absent: each comes as an instance of a mesh.
DRAWN_TYPES = {"MESH", "CURVES", "POINTCLOUD", "VOLUME", compat.PENCIL_TYPE}


class SourceKey(NamedTuple):
    """Names a source from one evaluation to the next."""

    owner: int  # `session_uid`s
    obj: int
    piece: int  # 0 for the object itself, -1 for instances of it, from 1 for geometry that it made
    hair: int | None = None  # the index of a particle modifier


@dataclass(eq=False)
class Source:
    """All copies of one piece of geometry that one object of the view layer places."""

    key: SourceKey
    owner: bpy.types.Object  # original, like `obj`
    obj: bpy.types.Object  # whose geometry it is; the owner itself unless it instances others
    made: Any  # evaluated geometry that is not the object's data; invalid after any evaluation
    rows: Array  # the copies' places in `Depsgraph.object_instances`
    matrices: Array
    box: Array  # (2, 3) in object space


def scan(depsgraph: bpy.types.Depsgraph) -> list[Source]:
    is_render = depsgraph.mode == "RENDER"
    found: list[tuple[Source, list[int]]] = []
    known: dict[tuple[int, int, int], list[int]] = {}
    pieces: Counter[tuple[int, int]] = Counter()
    row = -1
    # This loop runs for every instance in the scene, so a repeat does as little as possible.
    for row, instance in enumerate(depsgraph.object_instances):
        drawn, parent = instance.object, instance.parent
        if parent is None:
            sources = own_sources(drawn, is_render, instance.show_self, instance.show_particles)
            found += [(source, [row]) for source in sources]
            continue
        identity = (hash(parent), hash(instance.instance_object), hash(drawn.data))
        rows = known.get(identity)
        if rows is None:
            rows = known[identity] = []
            pieces[identity[:2]] += 1
            sources = instanced_sources(instance, pieces[identity[:2]], is_render)
            found += [(source, rows) for source in sources]
        rows.append(row)

    matrices = np.empty((row + 1, 4, 4), np.float32)
    depsgraph.object_instances.foreach_get("matrix_world", matrices.reshape(-1))
    for source, rows in found:
        source.rows = np.array(rows)
        source.matrices = matrices[source.rows].transpose(0, 2, 1)
    return [source for source, _ in found]


def lone_source(obj: Any) -> Source:
    """What `scan` finds for a visible evaluated object that has no instances or hair."""
    source = new_source(obj, obj, 0, None, None, object_box(obj))
    source.matrices = np.array([obj.matrix_world], np.float32)
    return source


def may_instance(obj: Any) -> bool:
    """Whether the evaluated object might draw anything but its own data."""
    if obj.is_instancer or obj.type in {"CURVE", "FONT", "SURFACE", "META"}:
        return True
    kinds = {modifier.type for modifier in obj.modifiers}
    return "PARTICLE_SYSTEM" in kinds or ("NODES" in kinds and compat.nodes_may_instance(obj))


def own_sources(obj: Any, is_render: bool, show_self: bool, show_hair: bool) -> Iterator[Source]:
    # Asking for `obj.data` here would make Blender subdivide on the CPU what it keeps on the GPU.
    if obj.type in DRAWN_TYPES:
        if show_self:
            yield new_source(obj, obj, 0, None, None, object_box(obj))
        if show_hair:
            yield from hair_sources(obj, obj, 0, is_render)


def instanced_sources(instance: Any, piece: int, is_render: bool) -> Iterator[Source]:
    drawn, owner, obj = instance.object, instance.parent, instance.instance_object
    # The viewport lists the instances of an object that is disabled in it, but draws none.
    if drawn.type in DRAWN_TYPES and (is_render or not drawn.hide_viewport):
        made, piece = (None, -1) if drawn.data == obj.data else (drawn.data, piece)
        if instance.show_self:
            yield new_source(owner, obj, piece, None, made, object_box(drawn))
        if instance.show_particles and made is None:
            yield from hair_sources(owner, obj, piece, is_render)


def hair_sources(owner: Any, obj: Any, piece: int, is_render: bool) -> Iterator[Source]:
    for index, modifier in hair_modifiers(obj):
        system = modifier.particle_system
        is_displayed = modifier.show_viewport and system.settings.display_method == "RENDER"
        if modifier.show_render if is_render else is_displayed:
            yield new_source(owner, obj, piece, index, None, hair_box(obj, system, is_render))


def new_source(owner: Any, obj: Any, piece: int, hair: int | None, made: Any, box: Array) -> Source:
    owner, obj = owner.original, obj.original
    key = SourceKey(owner.session_uid, obj.session_uid, piece, hair)
    return Source(key, owner, obj, made, box[:0], box[:0], box)


def object_box(obj: Any) -> Array:
    corners = obj.bound_box
    return np.array((corners[0][:], corners[6][:]))


def owner_color(source: Source, depsgraph: bpy.types.Depsgraph) -> tuple[float, ...]:
    owner: Any = source.owner.evaluated_get(depsgraph)
    return owner.color[:3]


def copy_boxes(sources: Sequence[Source]) -> Array:
    """(copies, 2, 3) world-space boxes of all copies, source after source."""
    counts = [len(source.matrices) for source in sources]
    boxes = np.repeat([source.box for source in sources], counts, axis=0)
    return transformed_boxes(boxes, np.concatenate([source.matrices for source in sources]))


class Ticks:
    """Tells which groups a source belongs to. As with selection, copies follow their owner."""

    def __init__(self, groups: Iterable[Group]) -> None:
        self._keys: dict[int, frozenset[int]] = defaultdict(frozenset)
        for group in groups:
            for uid in group.members:
                self._keys[uid] |= {group.key}

    def of(self, source: Source) -> frozenset[int]:
        keys, owner, obj = self._keys[source.key.owner], source.owner, source.obj
        if source.key.piece == 0:
            return keys
        # The child of a vertex or face instancer appears only as its copies.
        if obj.parent == owner and owner.instance_type in {"VERTS", "FACES"}:
            return keys | self._keys[source.key.obj]
        # Metaballs of one name melt into a single surface, which the first of them holds.
        if owner.type == "META":
            family = (ball for ball in bpy.data.objects if family_of(ball) == family_of(owner))
            return keys.union(*(self._keys[ball.session_uid] for ball in family))
        return keys
