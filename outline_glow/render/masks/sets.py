"""Which objects need the engine's own alpha, and which of them can share a picture."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bpy.types import Object, Scene, ViewLayer

from ...data import groups
from ...data.curves import Keyed
from ...data.objects import can_show, family_of
from ...host import compat
from ...scene.camera import is_panoramic, scene_cameras
from ...scene.layers import layer_objects
from ...scene.materials import needs_render
from ...scene.materials.visibility import VisibilityRules


class MaskCondition(NamedTuple):
    """Says on which frames a set is needed, where that hangs on a keyed `mask`."""

    styles: frozenset[int]  # indices in the scene's list
    is_inexact: bool

    def is_given(self, scene: Scene) -> bool:
        wishes = {scene.outline_glow.styles[index].mask for index in self.styles}
        return "RENDERED" in wishes or (self.is_inexact and wishes != {"GEOMETRY"})


@dataclass(eq=False)
class MaskSet:
    """Objects in the same groups, so that none hides a silhouette that another group needs."""

    occludes: bool  # on some frame
    condition: MaskCondition | None = None  # None if it is needed on every frame
    objects: list[Object] = field(default_factory=list)
    holdouts: set[Object] = field(default_factory=set)  # on some frame
    displaces: bool = False  # its geometry does not say where it will be in the picture
    uses_window: bool = False  # its alpha may depend on the place in the frame
    is_glassy: bool = False  # its alpha may depend on the angle of view
    is_ticked: bool = False


def find_mask_sets(scene: Scene, layer: ViewLayer) -> list[MaskSet]:
    """The sets for every frame to come, the same whichever frame the file stands on."""
    rules = VisibilityRules(scene, layer)
    keyed, users = rules.keyed, needs_render.InexactObjects(rules)
    members, styles = {}, {}
    for group in groups.saved_groups(layer):
        if style := groups.find_style(scene, group):
            members[group.style_index], styles[group.style_index] = groups.member_uids(group), style
    undecided = {key for key, style in styles.items() if "mask" in keyed.names(style)}
    wishes = {style.mask for style in styles.values()}
    is_forced = any(may_be_panoramic(scene, camera, keyed) for camera in scene_cameras(scene))
    if not styles or not (
        is_forced or undecided or "RENDERED" in wishes or ("AUTO" in wishes and users.inexact)
    ):
        return []
    sets: dict[tuple[frozenset[int], bool, MaskCondition | None], MaskSet] = {}
    for family in families(layer_objects(scene, layer)):
        lead, uids = family[0], [obj.session_uid for obj in family]
        keys = frozenset(key for key in members if not members[key].isdisjoint(uids))
        condition = None if is_forced else MaskCondition(keys, not users.inexact.isdisjoint(family))
        if condition and keys.isdisjoint(undecided):
            if not condition.is_given(scene):
                continue
            condition = None
        if not needs_render.may_show(lead, rules):
            keys = frozenset()
        occludes = needs_render.may_occlude(lead, rules)
        may_have_alpha = has_alpha(lead, rules) or needs_render.has_keyed_switch(lead, keyed)
        if (keys or occludes) and may_have_alpha:
            found = sets.setdefault(
                (keys, occludes, condition), MaskSet(occludes, condition, is_ticked=bool(keys))
            )
            found.objects += family
            found.holdouts.update(o for o in family if keyed.may_differ(o, "is_holdout", False))
            found.displaces |= not users.displacing.isdisjoint(family)
            found.is_glassy |= not users.glassy.isdisjoint(family)
            found.uses_window |= not users.using_window.isdisjoint(family)
    return list(sets.values())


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
