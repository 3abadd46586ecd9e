"""Divides the work between a rendered mask and its objects' triangles, for one frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Part
from ...scene.camera import Camera
from ...scene.geometry.extract import Geometry
from ...scene.groups import Group
from .mask_scene import MaskScene


@dataclass(frozen=True, eq=False)
class Share:
    """A picture of whole objects is of no use to a group that takes some faces, or unseen ones."""

    owners: Array  # `session_uid` of the objects in the picture
    served: frozenset[int]  # the groups for which the picture replaces their triangles
    left: frozenset[int]  # all other groups
    takes_rims: frozenset[int]  # those of `served` that draw rimmed surfaces from triangles
    ignored_by: frozenset[int]
    occludes: bool

    @classmethod
    def of(cls, mask_scene: MaskScene, groups: Sequence[Group], camera: Camera) -> "Share":
        mask_set = mask_scene.mask_set
        keys = frozenset(group.key for group in groups)
        left = mask_set.groups & {
            group.key
            for group in groups
            if (group.faces and not mask_set.faces)
            or (group.style.show_invisible and not camera.is_panoramic)  # which takes no triangles
        }
        if mask_set.faces:
            left |= keys - mask_set.groups
        ignored_by = left | mask_set.ignored_by
        unasked = {g.key for g in groups if g.mask != "RENDERED" and not camera.is_panoramic}
        served = keys - left
        return cls(
            mask_scene.owners, served, left, served & unasked, ignored_by, not mask_set.faces
        )

    @property
    def is_plain(self) -> bool:
        return not self.left and self.occludes

    def parts(self, geometry: Geometry) -> list[Part]:
        """The copies in the picture. They say who is in it, and where."""
        is_own = np.isin(geometry.owners, self.owners)
        parts = []
        for part in geometry.parts:
            rims = self._rim_groups(part, geometry)
            groups, occludes = (part.groups & self.served) - rims, part.occludes and self.occludes
            if (groups or occludes) and (rows := is_own[part.ids]).any():
                role = groups, occludes, part.alpha, part.ignored_by | self.ignored_by | rims
                parts.append(Part(part.mesh, part.matrices[rows], part.ids[rows], *role))
        return parts

    def rows(self, geometry: Geometry) -> list[int]:
        """Which of the geometry's parts have a copy in the picture."""
        is_own = np.isin(geometry.owners, self.owners)
        return [
            row
            for row, part in enumerate(geometry.parts)
            if (part.groups & self.served or (part.occludes and self.occludes))
            and is_own[part.ids].any()
        ]

    def remainder(self, part: Part, geometry: Geometry) -> list[Part]:
        """What is left of a part for its triangles to do."""
        is_own = np.isin(geometry.owners[part.ids], self.owners)
        if not is_own.any() or not (self.occludes or part.groups & self.served):
            return [part]
        others, own = (
            replace(part, matrices=part.matrices[rows], ids=part.ids[rows])
            for rows in (~is_own, is_own)
        )
        groups = (part.groups - self.served) | self._rim_groups(part, geometry)
        own = replace(own, groups=groups, ignored_by=part.ignored_by | self.served)
        pieces = [others, own] if groups or self.left else [others]
        return [piece for piece in pieces if len(piece.ids)]

    def _rim_groups(self, part: Part, geometry: Geometry) -> frozenset[int]:
        return part.groups & self.takes_rims if part.mesh in geometry.rimmed else frozenset()
