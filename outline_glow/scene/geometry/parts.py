"""Gathers the copies of surfaces into the effect's parts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Mesh, Part
from ..materials.visibility import FAINTEST, Visibility
from .meshes import Surface
from .ticks import NONE, Membership

Role = tuple[frozenset[int], bool, float, frozenset[int]]  # as `Part.role`


class Copies(NamedTuple):
    """Some copies of a source, ready to become parts."""

    surfaces: Sequence[Surface]
    visibility: Visibility  # the object's own
    membership: Membership
    matrices: Array
    ids: Array


def gather(all_copies: Iterable[Copies]) -> list[tuple[Surface, Part]]:
    """One part for each surface and role, however many objects share it."""
    sharing: dict[tuple[Surface, Visibility, Membership], list[Copies]] = defaultdict(list)
    for copies in all_copies:
        for surface in copies.surfaces:
            sharing[surface, copies.visibility, copies.membership].append(copies)
    parts = []
    for (surface, visibility, membership), alike in sharing.items():
        matrices = np.concatenate([copies.matrices for copies in alike])
        ids = np.concatenate([copies.ids for copies in alike])
        if surface.placements is not None:
            with np.errstate(invalid="ignore", over="ignore"):
                matrices = (matrices[:, None] @ surface.placements).reshape(-1, 4, 4)
            ids = ids.repeat(len(surface.placements))
        is_finite = np.isfinite(matrices)
        if not is_finite.all():
            kept = is_finite.all(axis=(1, 2))
            matrices, ids = matrices[kept], ids[kept]
        for mesh, role in roles(surface, visibility, membership) if len(ids) else ():
            parts.append((surface, Part(mesh, matrices, ids, *role)))
    return parts


def roles(surface: Surface, obj: Visibility, membership: Membership) -> Iterator[tuple[Mesh, Role]]:
    """Its role as the camera sees it, and a second one for the groups with Show Invisible."""
    material, alpha = surface.visibility, surface.visibility.alpha_on(obj)
    groups = membership.groups - surface.left_out
    ghosts = groups & membership.shown_invisible
    seen_in = groups - ghosts if obj.shows and material.shows else NONE
    occludes = obj.occludes and material.occludes
    # A group's rendered mask holds only its chosen faces. The object's other faces would hide the
    # line even where their material is clear, so they hide nothing if only a render knows where.
    guessed = NONE if material.is_exact else membership.groups & surface.left_out
    if (seen_in or occludes) and alpha > FAINTEST:
        yield surface.mesh, (seen_in, occludes, alpha, membership.ignored_by | ghosts | guessed)
    if ghosts:
        yield surface.uncut_mesh, (ghosts, False, 1.0, NONE)
