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
        return cls(mask_scene.owners, keys - left, left, ignored_by, not mask_set.faces)

    @property
    def is_plain(self) -> bool:
        return not self.left and self.occludes

    def parts(self, geometry: Geometry) -> list[Part]:
        """The copies in the picture. They say who is in it, and where."""
        is_own = np.isin(geometry.owners, self.owners)
        parts = []
        for part in geometry.parts:
            groups, occludes = part.groups & self.served, part.occludes and self.occludes
            if (groups or occludes) and (rows := is_own[part.ids]).any():
                role = groups, occludes, part.alpha, part.ignored_by | self.ignored_by
                parts.append(Part(part.mesh, part.matrices[rows], part.ids[rows], *role))
        return parts

    def remainder(self, part: Part, geometry: Geometry) -> list[Part]:
        """What is left of a part for its triangles to do."""
        is_own = np.isin(geometry.owners[part.ids], self.owners)
        if not is_own.any() or not (self.occludes or part.groups & self.served):
            return [part]
        others, own = (
            replace(part, matrices=part.matrices[rows], ids=part.ids[rows])
            for rows in (~is_own, is_own)
        )
        own = replace(own, groups=own.groups - self.served, ignored_by=own.ignored_by | self.served)
        return [each for each in (others, own)[: 1 + bool(self.left)] if len(each.ids)]
