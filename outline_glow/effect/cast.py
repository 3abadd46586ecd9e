"""A shot's shapes, sorted in the ways that no view changes."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array
from .geometry import Part, RenderedMask, Shape


class Cast(list[Any]):
    """It never changes. Devices refer to it weakly, which a tuple would not allow."""

    @cached_property
    def members(self) -> dict[int, list[Shape]]:
        """Each group's subjects."""
        members = defaultdict(list)
        for shape in self:
            for key in shape.groups:
                members[key].append(shape)
        return dict(members)

    @cached_property
    def key_numbers(self) -> dict[int, int]:
        """The groups, numbered from 0."""
        return {key: number for number, key in enumerate(self.members)}

    @cached_property
    def opaque(self) -> "Cast":
        return Cast(shape for shape in self if shape.occludes)

    @cached_property
    def shared_groups(self) -> frozenset[int]:
        """The groups that have all of the shapes."""
        return frozenset.intersection(*(shape.groups for shape in self)) if self else frozenset()

    @cached_property
    def parts(self) -> list[Part]:
        return [shape for shape in self if isinstance(shape, Part)]

    @cached_property
    def rendered_masks(self) -> list[RenderedMask]:
        return [shape for shape in self if isinstance(shape, RenderedMask)]

    @cached_property
    def boxes(self) -> Array:
        """(parts, 2, 3)"""
        return np.array([part.box for part in self.parts])

    @cached_property
    def hulls(self) -> tuple[list[Part], Array]:
        """The ticked parts that have triangles, and (parts, 4, 8) corners around them."""
        parts = [part for part in self.parts if part.groups and part.triangle_count]
        corners = np.ones((len(parts), 4, 8))
        for each, part in zip(corners, parts, strict=True):
            each[:3] = part.hull.T
        return parts, corners
