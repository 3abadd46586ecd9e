"""What the groups make of each object."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import bpy

from ...data.objects import family_of
from ..groups import FaceChoice, Group
from .instances import Source

NONE: frozenset[int] = frozenset()


class Detail(NamedTuple):
    """What the groups need to have read of an object beyond its triangles."""

    faces: tuple[tuple[int, FaceChoice], ...] = ()  # by key, for the groups that take only some
    with_marks: bool = False  # for inner lines


class Membership(NamedTuple):
    """All but `detail` are sets of group keys."""

    groups: frozenset[int] = NONE
    ignored_by: frozenset[int] = NONE
    shown_invisible: frozenset[int] = NONE
    detail: Detail = Detail()


class Ticks:
    """Looks up memberships. An instance belongs to the groups of the object that places it."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = groups
        self._members = keys_by_uid((group.key, group.members) for group in groups)
        self._ignored = keys_by_uid((group.key, group.ignored) for group in groups)
        self._known: dict[tuple[frozenset[int], frozenset[int]], Membership] = {}

    def are_those_of(self, groups: Sequence[Group]) -> bool:
        return list(map(choices, groups)) == list(map(choices, self._groups))

    @property
    def uids(self) -> list[int]:
        return list(self._members)

    def of(self, source: Source) -> Membership:
        owner, obj = source.key[:2]
        keys = self._keys(source)
        ignored_by = self._ignored.get(owner, NONE) | self._ignored.get(obj, NONE)
        if (keys, ignored_by) not in self._known:
            groups = [group for group in self._groups if group.key in keys]
            ghosts = frozenset(group.key for group in groups if group.style.show_invisible)
            faces = tuple((group.key, group.faces) for group in groups if group.faces)
            detail = Detail(faces, any(group.style.has_inner_lines for group in groups))
            self._known[keys, ignored_by] = Membership(keys, ignored_by, ghosts, detail)
        return self._known[keys, ignored_by]

    def _keys(self, source: Source) -> frozenset[int]:
        keys, owner = self._members.get(source.key.owner, NONE), source.owner
        if source.key.piece == 0:
            return keys
        # The child of a vertex or face instancer appears only as its copies.
        if source.obj.parent == owner and owner.instance_type in {"VERTS", "FACES"}:
            return keys | self._members.get(source.key.obj, NONE)
        # Metaballs of one name melt into a single surface, which the first of them holds.
        if owner.type == "META":
            family = (ball for ball in bpy.data.objects if family_of(ball) == family_of(owner))
            return keys.union(*(self._members.get(ball.session_uid, NONE) for ball in family))
        return keys


def choices(group: Group) -> tuple[object, ...]:
    switches = group.style.has_inner_lines, group.style.show_invisible
    return group.key, group.members, group.ignored, group.faces, switches


def keys_by_uid(groups: Iterable[tuple[int, frozenset[int]]]) -> dict[int, frozenset[int]]:
    keys: dict[int, frozenset[int]] = defaultdict(frozenset)
    for key, uids in groups:
        for uid in uids:
            keys[uid] |= {key}
    return keys
