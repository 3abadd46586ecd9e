"""Which objects need the engine's own alpha, and which of them can share a picture."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bpy.types import Material, Object, Scene, ViewLayer

from ...data import groups
from ...data.curves import Keyed
from ...data.objects import can_show, family_of
from ...host import compat, events
from ...scene.camera import is_panoramic, scene_cameras
from ...scene.geometry.ticks import NONE, keys_by_uid
from ...scene.groups import read_face_choice
from ...scene.layers import layer_objects
from ...scene.materials import needs_render
from ...scene.materials.visibility import VisibilityRules
from .chosen_faces import can_choose_faces


class MaskCondition(NamedTuple):
    """Says on which frames a set is needed, where that hangs on a keyed `mask`."""

    styles: frozenset[int]  # indices in the scene's list
    is_inexact: bool

    def is_met(self, scene: Scene) -> bool:
        wishes = {scene.outline_glow.styles[index].mask for index in self.styles}
        return "RENDERED" in wishes or (self.is_inexact and wishes != {"GEOMETRY"})


@dataclass(eq=False)
class MaskSet:
    """Objects in the same groups, so that none hides a silhouette that another group needs."""

    groups: frozenset[int]
    ignored_by: frozenset[int]
    occludes: bool  # on some frame
    condition: MaskCondition | None  # None if it is needed on every frame
    # The material and vertex group, if the picture is of one group's chosen faces.
    faces: tuple[Material | None, str] | None = None
    objects: list[Object] = field(default_factory=list)
    holdouts: set[Object] = field(default_factory=set)  # on some frame
    is_inexact: bool = False  # its triangles may not be what the engine shows
    displaces: bool = False  # its geometry does not say where it will be in the picture
    uses_window: bool = False  # its alpha may depend on the place in the frame
    is_glassy: bool = False  # its alpha may depend on the angle of view
    needs_ids: bool = False  # its objects, or their instances, must be told apart

    @property
    def may_be_cut(self) -> bool:
        """See `procedural`."""
        return self.is_inexact and not self.displaces


def find_mask_sets(scene: Scene, layer: ViewLayer) -> list[MaskSet]:
    """The sets for every frame to come, the same whichever frame the file stands on."""
    finder = SetFinder(scene, layer)
    for family in families(layer_objects(scene, layer)) if finder.may_find_any else ():
        finder.add(family)
    return list(finder.sets.values())


class SetFinder:
    def __init__(self, scene: Scene, layer: ViewLayer) -> None:
        self.sets: dict[tuple[Any, ...], MaskSet] = {}
        self._rules = VisibilityRules(scene, layer)
        self._users, keyed = needs_render.InexactObjects(self._rules), self._rules.keyed
        saved = [group for group in groups.saved_groups(layer) if groups.find_style(scene, group)]
        self._styles = {group.style_index: groups.find_style(scene, group) for group in saved}
        self._members = keys_by_uid((g.style_index, groups.member_uids(g)) for g in saved)
        self._ignored = keys_by_uid((g.style_index, groups.ignored_uids(g)) for g in saved)
        self._faces = {
            g.style_index: (g.material, g.vertex_group) for g in saved if read_face_choice(g)
        }
        self._undecided = {key for key, each in self._styles.items() if "mask" in keyed.names(each)}
        self._is_forced = any(may_be_panoramic(scene, each, keyed) for each in scene_cameras(scene))

    @property
    def may_find_any(self) -> bool:
        wishes = {style.mask for style in self._styles.values()}
        is_asked = self._is_forced or self._undecided or "RENDERED" in wishes
        return bool(wishes and (is_asked or ("AUTO" in wishes and self._users.inexact)))

    def add(self, family: list[Object]) -> None:
        keys, ignored_by = (
            NONE.union(*(by_uid.get(obj.session_uid, NONE) for obj in family))
            for by_uid in (self._members, self._ignored)
        )
        is_inexact = not self._users.inexact.isdisjoint(family)
        if not (keys or is_inexact or self._is_forced) or not any(map(self._may_render, family)):
            return
        lead, rules, whole = family[0], self._rules, keys.difference(self._faces)
        if not (has_alpha(lead, rules) or needs_render.has_keyed_switch(lead, rules.keyed)):
            return
        shows = needs_render.may_show(lead, rules)
        occludes = needs_render.may_occlude(lead, rules) and len(ignored_by) < len(self._styles)
        if occludes or (shows and whole):
            self._join(family, is_inexact, whole, (keys, ignored_by, occludes))
        for key in keys - whole if shows and can_choose_faces(lead) else ():
            material = self._faces[key][0]
            is_cut = is_inexact and not (material and rules.of_material(material).is_exact)
            own = frozenset([key])
            self._join(family, is_cut, own, (own, NONE, False), self._faces[key])

    def _may_render(self, obj: Object) -> bool:
        is_shown = self._rules.keyed.may_differ(obj, "hide_render", True)
        return is_shown or events.has_other_listeners()  # A handler may show it.

    def _join(
        self,
        family: list[Object],
        is_inexact: bool,
        asking: frozenset[int],
        role: tuple[frozenset[int], frozenset[int], bool],
        faces: tuple[Material | None, str] | None = None,
    ) -> None:
        """Put the family in a set, if it needs a mask. `asking` are the groups that have a say."""
        styles = frozenset(groups.style_chain(self._rules.scene, key)[-1] for key in asking)
        condition = None if self._is_forced else MaskCondition(styles, is_inexact)
        if condition and asking.isdisjoint(self._undecided):
            if not condition.is_met(self._rules.scene):
                return
            condition = None
        found = self.sets.setdefault((*role, condition, faces), MaskSet(*role, condition, faces))
        keyed, users = self._rules.keyed, self._users
        found.objects += family
        found.holdouts.update(obj for obj in family if keyed.may_differ(obj, "is_holdout", False))
        found.is_inexact |= is_inexact
        found.displaces |= not users.displacing.isdisjoint(family)
        found.is_glassy |= not users.glassy.isdisjoint(family)
        found.uses_window |= not users.using_window.isdisjoint(family)
        found.needs_ids = bool(asking or self._ignored)


def may_be_panoramic(scene: Scene, camera: Any, keyed: Keyed) -> bool:
    switches = camera.type == "CAMERA" and "type" in keyed.names(camera.data)
    return switches or is_panoramic(scene, camera)


def has_alpha(obj: Object, rules: VisibilityRules) -> bool:
    """Added light, shadow catchers and holdouts outside Cycles have none, so triangles must do."""
    is_drawn = (rules.engine == "CYCLES" or not obj.is_holdout) and not obj.is_shadow_catcher
    return is_drawn and any(seen.has_alpha for seen in needs_render.own_materials(obj, rules))


def families(objects: set[Object]) -> Iterator[list[Object]]:
    """Sets of objects that draw as one, each with the object that owns the result first."""
    found: dict[Object | str, list[Object]] = defaultdict(list)
    for obj in objects:
        # Grease Pencil is drawn in screen space, which the mask's camera would distort.
        if not can_show(obj) or obj.type == compat.PENCIL_TYPE:
            continue
        if obj.parent and obj.parent.instance_type in {"VERTS", "FACES"} and obj.parent in objects:
            found[obj.parent].append(obj)
        elif obj.type == "META":
            found[family_of(obj)].append(obj)
        else:
            found[obj].insert(0, obj)
    for key, family in found.items():
        # The metaball with the shortest name holds its family's surface.
        yield sorted(family, key=lambda obj: obj.name) if isinstance(key, str) else family
