"""A render's evaluated scene as the effect's parts."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ...effect import layout
from ...effect.arrays import Array
from ...effect.geometry import Mesh, Part
from ...effect.view import View
from .. import render_cache
from ..groups import Group
from ..materials.stencils import Stencils
from .instances import Census, Source, owner_color
from .kept_meshes import KeptMeshes
from .meshes import Surface
from .parts import Copies, gather
from .shapes import Reader
from .ticks import Ticks


@dataclass(frozen=True, eq=False)
class Geometry:
    parts: list[Part]
    keys: list[Hashable]  # for each part; equal for the same part at another time
    origins: list[tuple[Source, Surface]]  # for each part; see `Made`
    rimmed: set[Mesh]  # see `Visibility.has_rim`
    # The rest is indexed by `Part.ids`.
    object_colors: Array
    owners: Array  # `session_uid` of the original object that places the copy
    names: list[str]  # of the object whose geometry it is
    copy_keys: Array  # with motion blur on, equal for the same copy at another time


def extract(
    depsgraph: bpy.types.Depsgraph, groups: Sequence[Group], views: Sequence[View]
) -> Geometry:
    """The groups' objects and what may hide them in one of the views; with no view, everything."""
    kept = KeptMeshes(render_cache.meshes.setdefault(depsgraph.view_layer.name, {}))
    reader = Reader(depsgraph, Stencils(render_cache.images), kept=kept)
    census, ticks = Census(depsgraph), Ticks(groups)
    hidden = frozenset(group.key for group in groups if group.style.needs_occluders)

    def read(source: Source) -> Copies:
        seen, membership = reader.visibility(source), ticks.of(source)
        hides = seen.occludes and not hidden <= membership.ignored_by
        matters = hides or membership.shown_invisible or (seen.shows and membership.groups)
        surfaces = reader.surfaces(source, membership.detail) if matters else []
        return Copies(surfaces, seen, membership, source.matrices, census.numbers[source.rows])

    candidates = census.sources(np.flatnonzero(census.involving(ticks.uids)))
    taken = {source: read(source) for source in candidates if ticks.of(source).groups}
    is_other = np.ones(len(census), bool)
    for source in taken:
        is_other[source.rows] = False
    subjects = [part for _, part in gather(taken.values()) if part.groups]
    if subjects and hidden and is_other.any():
        styles, boxes = {group.key: group.style for group in groups}, census.boxes()
        # A box with a NaN in it tells nothing about the finite vertices.
        may_hide = np.full(len(boxes), not views)
        may_hide[np.flatnonzero(~np.isfinite(boxes)) // 6] = True
        for view in views:
            may_hide |= layout.may_hide(view, styles, subjects, boxes)
        taken |= {each: read(each) for each in census.sources(np.flatnonzero(may_hide & is_other))}
    return describe(depsgraph, census, {source: c for source, c in taken.items() if c.surfaces})


def describe(
    depsgraph: bpy.types.Depsgraph, census: Census, taken: dict[Source, Copies]
) -> Geometry:
    """Number the copies from 1, and say what each is."""
    is_taken = np.zeros(census.numbers.max(initial=0) + 1, bool)
    for copies in taken.values():
        is_taken[copies.ids] = True
    new_ids, count = np.cumsum(is_taken, dtype=np.int32), np.count_nonzero(is_taken) + 1
    colors = np.zeros((count, 3), np.float32)
    owners, copy_keys = np.zeros((2, count), np.int64)
    names = np.full(count, "", object)
    numbered = []
    first_uses: dict[Surface, tuple[Source, int]] = {}
    for source, copies in taken.items():
        ids = new_ids[copies.ids]
        numbered.append(copies._replace(ids=ids))
        colors[ids], copy_keys[ids] = owner_color(source, depsgraph), census.paths(source.rows)
        owners[ids], names[ids] = source.key.owner, source.obj.name
        for index, surface in enumerate(copies.surfaces):
            first_uses.setdefault(surface, (source, index))

    parts, origins = [], []
    keys: list[Hashable] = []
    repeats: Counter[Hashable] = Counter()
    for surface, part in gather(numbered):
        source, index = first_uses[surface]
        origins.append((source, surface))
        key = (source.label, index, part.groups, part.occludes)
        repeats[key] += 1
        keys.append((*key, repeats[key]))
        parts.append(part)
    rimmed = {surface.mesh for surface in first_uses if surface.visibility.has_rim}
    return Geometry(parts, keys, origins, rimmed, colors, owners, names.tolist(), copy_keys)
