"""What an object's name, type and children say about what its tick outlines."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from bpy.types import Object, Scene

# An empty can still show what it instances.
WITHOUT_SURFACE = {"EMPTY", "CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER", "ARMATURE", "LATTICE"}


def can_show(obj: Object) -> bool:
    return obj.type not in WITHOUT_SURFACE or obj.instance_type == "COLLECTION"


def stem(name: str) -> str:
    """The name without the number that Blender gives to copies."""
    start, dot, number = name.rpartition(".")
    return start if dot and number.isdigit() else name


def family_of(obj: Object) -> str | None:
    """Metaballs of one family melt into a single surface."""
    return stem(obj.name) if obj.type == "META" else None


def _parent_uid(obj: Object) -> int | None:
    parent = obj.parent
    return parent.session_uid if parent else None


class Hierarchy:
    """A rig or a parent empty has no surface, so it stands for those of its descendants.

    Objects go by `session_uid`. Blender's own `children` searches the whole file at each call.
    """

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
