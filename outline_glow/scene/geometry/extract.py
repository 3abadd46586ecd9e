"""A render's evaluated scene as the effect's parts."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...effect import layout
from ...effect.arrays import Array
from ...effect.geometry import Part
from ...effect.view import View
from ...host import attributes
from .. import render_cache
from ..groups import Group
from ..materials.stencils import Stencils
from .instances import Source, Ticks, copy_boxes, owner_color, scan
from .meshes import Surface
from .shapes import Copies, Reader, gather

PERSISTENT_ID_LENGTH = 8


@dataclass(frozen=True, eq=False)
class Geometry:
    parts: list[Part]
    keys: list[Hashable]  # for each part; equal for the same part at another time
    # The rest is indexed by `Part.ids`.
    object_colors: Array
    owners: Array  # `session_uid` of the original object that places the copy
    names: list[str]  # of the object whose geometry it is
    copy_keys: Array  # with motion blur on, equal for the same copy at another time


def extract(
    depsgraph: bpy.types.Depsgraph, groups: Sequence[Group], views: Sequence[View]
) -> Geometry:
    """The groups' objects and what may hide them in one of the views; with no view, everything."""
    reader, ticks = Reader(depsgraph, Stencils(render_cache.images)), Ticks(groups)
    sources = scan(depsgraph) if groups else []
    keys = {source: ticks.of(source) for source in sources}

    def read(source: Source, chosen: Array | slice) -> Copies:
        look = reader.look(source)
        matters = look.occludes or (look.shows and keys[source])
        surfaces = reader.surfaces(source) if matters else []
        return Copies(surfaces, look, keys[source], source.matrices[chosen], source.rows[chosen])

    taken = {source: read(source, slice(None)) for source in sources if keys[source]}
    others = [source for source in sources if not keys[source]]
    subjects = [part for _, part in gather(taken.values()) if part.groups]
    if subjects and others and any(group.style.needs_occluders for group in groups):
        styles = {group.key: group.style for group in groups}
        boxes = copy_boxes(others)
        # A box with a NaN in it tells nothing about the finite vertices.
        may_hide: Any = ~np.isfinite(boxes).all(axis=(1, 2)) | (not views)
        for view in views:
            may_hide |= layout.may_hide(view, styles, subjects, boxes)
        edges = np.cumsum([0, *(len(source.rows) for source in others)])
        for index in np.flatnonzero(np.logical_or.reduceat(may_hide, edges[:-1])):
            taken[others[index]] = read(others[index], may_hide[edges[index] : edges[index + 1]])
    return describe(depsgraph, taken)


def describe(depsgraph: bpy.types.Depsgraph, taken: dict[Source, Copies]) -> Geometry:
    """Number the copies from 1, in place of their rows, and say what each is."""
    rows = np.unique(np.concatenate([[-1], *(copies.ids for copies in taken.values())]))
    colors = np.zeros((len(rows), 3), np.float32)
    owners, names = np.zeros(len(rows), np.int64), np.full(len(rows), "", object)
    numbered = []
    labels: dict[Surface, Hashable] = {}
    for source, copies in taken.items():
        ids = np.searchsorted(rows, copies.ids).astype(np.int32)
        numbered.append(copies._replace(ids=ids))
        colors[ids] = owner_color(source, depsgraph)
        owners[ids], names[ids] = source.key.owner, source.obj.name
        for index, surface in enumerate(copies.surfaces):
            if surface not in labels:
                labels[surface] = (geometry_label(source), index)

    parts = []
    keys: list[Hashable] = []
    repeats: Counter[Hashable] = Counter()
    for surface, part in gather(numbered):
        key = (labels[surface], part.groups, part.occludes)
        repeats[key] += 1
        keys.append((*key, repeats[key]))
        parts.append(part)
    return Geometry(parts, keys, colors, owners, names.tolist(), copy_keys(depsgraph, rows, owners))


def geometry_label(source: Source) -> Hashable:
    """The same whichever of the objects that share the geometry comes first."""
    if source.made:
        return source.key
    holder = source.obj if source.obj.modifiers else source.obj.data
    return holder.session_uid, source.key.hair


def copy_keys(depsgraph: bpy.types.Depsgraph, rows: Array, owners: Array) -> Array:
    if not depsgraph.scene_eval.render.use_motion_blur or len(rows) == 1:
        return rows
    paths = attributes.read(
        depsgraph.object_instances, "persistent_id", np.int32, PERSISTENT_ID_LENGTH
    )
    keys = owners
    for step in paths[rows].T:
        keys = keys * 1_000_000_007 + step
    return keys
