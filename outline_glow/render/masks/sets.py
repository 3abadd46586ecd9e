"""Which objects need the engine's own alpha, and which of them can share a picture."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, LayerCollection, NodeTree, Object, Scene, ViewLayer

from ...data import groups
from ...data.curves import Keyed
from ...data.objects import can_show, family_of
from ...host import compat
from ...scene.camera import is_panoramic, scene_cameras
from ...scene.materials import needs_render, visibility

# The data-blocks through which an object comes to draw other objects and materials.
CARRIERS = (Object, bpy.types.Collection, NodeTree, bpy.types.ParticleSettings)


class MaskCondition(NamedTuple):
    """Says on which frames a cast is needed, where that hangs on a keyed `mask`."""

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
    is_ticked: bool = False


def find_mask_sets(scene: Scene, layer: ViewLayer) -> list[MaskSet]:
    """The casts for every frame to come, the same whichever frame the file stands on."""
    keyed = Keyed()
    rules = visibility.VisibilityRules(scene, layer, keyed=keyed)
    instancing = Instancing(rules)
    members, styles = {}, {}
    for group in groups.saved_groups(layer):
        if style := groups.find_style(scene, group):
            members[group.style_index], styles[group.style_index] = groups.member_uids(group), style
    undecided = {key for key, style in styles.items() if "mask" in keyed.names(style)}
    wishes = {style.mask for style in styles.values()}
    is_forced = any(may_be_panoramic(scene, camera, keyed) for camera in scene_cameras(scene))
    if not styles or not (
        is_forced or undecided or "RENDERED" in wishes or ("AUTO" in wishes and instancing.inexact)
    ):
        return []
    casts: dict[tuple[frozenset[int], bool, MaskCondition | None], MaskSet] = {}
    for family in families(rendered_objects(layer.layer_collection) | set_objects(scene)):
        lead, uids = family[0], [obj.session_uid for obj in family]
        keys = frozenset(key for key in members if not members[key].isdisjoint(uids))
        condition = (
            None
            if is_forced
            else MaskCondition(keys, instancing.draws_any(family, instancing.inexact))
        )
        if condition and keys.isdisjoint(undecided):
            if not condition.is_given(scene):
                continue
            condition = None
        if not rules.object_look(lead, lead).shows:
            keys = frozenset()
        occludes = needs_render.occludes(lead, rules)
        if (keys or occludes) and has_alpha(lead, rules):
            cast = casts.setdefault(
                (keys, occludes, condition), MaskSet(occludes, condition, is_ticked=bool(keys))
            )
            cast.objects += family
            cast.holdouts.update(obj for obj in family if keyed.may_be(obj, "is_holdout", True))
            cast.displaces |= instancing.draws_any(family, instancing.displacing)
            cast.uses_window |= instancing.draws_any(family, instancing.using_window)
    return list(casts.values())


def may_be_panoramic(scene: Scene, camera: Any, keyed: Keyed) -> bool:
    switches = camera.type == "CAMERA" and "type" in keyed.names(camera.data)
    return switches or is_panoramic(scene, camera)


def has_alpha(obj: Object, rules: visibility.VisibilityRules) -> bool:
    """A shadow catcher has none, nor has a holdout outside Cycles, so their triangles must do."""
    may_be = rules.keyed.may_be
    is_drawn = rules.engine == "CYCLES" or may_be(obj, "is_holdout", False)
    return is_drawn and may_be(obj, "is_shadow_catcher", False)


def rendered_objects(branch: LayerCollection) -> set[Object]:
    if branch.collection.hide_render:
        return set()
    own = set() if branch.exclude else set(branch.collection.objects)
    return own.union(*map(rendered_objects, branch.children))


def set_objects(scene: Scene) -> set[Object]:
    """What background sets add to a scene's render."""
    if not (behind := scene.background_set):
        return set()
    layer = next((layer for layer in behind.view_layers if layer.use), behind.view_layers[0])
    return rendered_objects(layer.layer_collection) | set_objects(behind)


def families(objects: set[Object]) -> Iterator[list[Object]]:
    """Sets of objects that draw as one, each with the object that owns the result first."""
    found: dict[Object | str, list[Object]] = defaultdict(list)
    for obj in objects:
        # Grease Pencil is drawn in screen space, which the stage's camera would distort.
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


def reads_window(tree: NodeTree | None) -> bool:
    return any(
        (node.type == "TEX_COORD" and node.outputs["Window"].is_linked)
        or (node.type == "GROUP" and reads_window(node.node_tree))
        for node in (tree.nodes if tree else ())
    )


@dataclass
class Instancing:
    """Looks through what objects instance, without evaluating anything."""

    rules: visibility.VisibilityRules
    _drawn: dict[Object, set[ID]] = field(default_factory=dict)

    def draws_any(self, family: list[Object], blocks: set[ID]) -> bool:
        return bool(blocks) and any(not blocks.isdisjoint(self._drawn_by(obj)) for obj in family)

    @cached_property
    def inexact(self) -> set[ID]:
        """The materials and objects whose triangles give the wrong silhouette."""
        rules = self.rules
        # A bare mesh is exact if its materials are, unless the view layer overrides them.
        is_overridden = needs_render.look_needs_engine(rules.look(None))
        objects = (o for o in bpy.data.objects if o.modifiers or o.type != "MESH" or is_overridden)
        return {
            *(
                each
                for each in bpy.data.materials
                if needs_render.look_needs_engine(rules.look(each))
            ),
            *(obj for obj in objects if needs_render.needs_engine(obj, rules)),
        }

    @cached_property
    def displacing(self) -> set[ID]:
        return {material for material in bpy.data.materials if self.rules.look(material).displaces}

    @cached_property
    def using_window(self) -> set[ID]:
        candidates = (block for block in self.inexact if isinstance(block, bpy.types.Material))
        return {material for material in candidates if reads_window(material.node_tree)}

    @cached_property
    def _uses(self) -> dict[ID, set[ID]]:
        uses = defaultdict(set)
        for used, users in bpy.data.user_map().items():
            for user in users:
                uses[user].add(used)
        return uses

    def _drawn_by(self, obj: Object) -> set[ID]:
        """The object, its materials, and all that its instancing could bring in."""
        if obj not in self._drawn:
            found: set[ID] = {obj}
            pending: list[ID] = [obj]
            while pending:
                fresh = self._brought_in(pending.pop()) - found
                found |= fresh
                pending += [block for block in fresh if isinstance(block, CARRIERS)]
            self._drawn[obj] = found
        return self._drawn[obj]

    def _brought_in(self, block: ID) -> set[ID]:
        if not isinstance(block, Object):
            return self._uses[block]
        found: set[ID] = {slot.material for slot in block.material_slots if slot.material}
        if block.instance_type == "COLLECTION" and block.instance_collection:
            found.add(block.instance_collection)
        if any(modifier.type in {"NODES", "PARTICLE_SYSTEM"} for modifier in block.modifiers):
            found |= self._uses[block] - {block.parent}
        return found
