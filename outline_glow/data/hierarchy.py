"""A rig or a parent empty has no surface of its own, so it stands for those of its descendants."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from bpy.types import Object, Scene

from .objects import can_show


def _parent_uid(obj: Object) -> int | None:
    parent = obj.parent
    return parent.session_uid if parent else None


class Hierarchy:
    """By `session_uid`. Blender's `children` searches the whole file at each call."""

    def __init__(self, objects: Iterable[Object]) -> None:
        self._parents: dict[int, int | None] = {}
        self.surfaces: set[int] = set()
        self._children: dict[int | None, list[int]] = defaultdict(list)
        self._below: dict[int, frozenset[int]] = {}
        for obj in objects:
            uid = obj.session_uid
            self._parents[uid] = _parent_uid(obj)
            self._children[self._parents[uid]].append(uid)
            if can_show(obj):
                self.surfaces.add(uid)

    def agrees_with(self, obj: Object) -> bool:
        known = self._parents.get(obj.session_uid), obj.session_uid in self.surfaces
        return known == (_parent_uid(obj), can_show(obj))

    @cached_property
    def showing(self) -> set[int]:
        """The objects whose tick outlines something."""
        found: set[int] = set()
        uid: int | None
        for uid in self.surfaces:
            while uid is not None and uid not in found:
                found.add(uid)
                uid = self._parents.get(uid)
        return found

    def stands_for(self, uid: int) -> frozenset[int]:
        """The object itself, unless only its descendants have a surface."""
        if uid not in self._below:
            self._below[uid] = frozenset(self.resolve([uid]))
        return self._below[uid]

    def resolve(self, uids: Iterable[int]) -> set[int]:
        """What these objects stand for together."""
        chosen = set(uids)
        pending = list(chosen - self.surfaces)
        reached = set(pending)
        while pending:
            children = set(self._children.get(pending.pop(), ())) - reached
            reached |= children
            pending += children
        return ((chosen | reached) & self.surfaces) | (chosen - self.showing)


def tick_targets(scene: Scene, objects: list[Object]) -> list[Object]:
    if all(map(can_show, objects)):
        return objects
    candidates = list(dict.fromkeys([*objects, *scene.objects]))
    wanted = Hierarchy(candidates).resolve(obj.session_uid for obj in objects)
    return [obj for obj in candidates if obj.session_uid in wanted]
