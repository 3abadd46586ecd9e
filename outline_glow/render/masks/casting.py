"""Which objects need the engine's own alpha, and which of them can share a picture."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import bpy
from bpy.types import ID, LayerCollection, Object, Scene, ViewLayer

from ...scene import groups, materials
from ...scene.camera import eye_camera, eyes, is_panoramic
from ...scene.instances import family_of

WITHOUT_GEOMETRY = {"CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER", "ARMATURE", "LATTICE"}
# The data-blocks through which an object comes to draw other objects and materials.
CARRIERS = (Object, bpy.types.Collection, bpy.types.NodeTree, bpy.types.ParticleSettings)


@dataclass(eq=False)
class Cast:
    """Objects in the same groups, so that none hides a silhouette that another group needs."""

    occludes: bool
    objects: list[Object] = field(default_factory=list)
    displaces: bool = False  # its geometry does not say where it will be in the picture
    is_ticked: bool = False


def find_casts(scene: Scene, layer: ViewLayer) -> list[Cast]:
    """The casts for every frame to come, whatever is switched on or off by then."""
    ticks = [
        (groups.member_uids(group), style.mask)
        for group in groups.saved_groups(layer)
        if (style := groups.find_style(scene, group))
    ]
    is_forced = any_camera_is_panoramic(scene)
    if not ticks or not (is_forced or any(mask != "GEOMETRY" for _, mask in ticks)):
        return []
    survey = Survey(materials.Sight(scene, layer))
    casts: dict[tuple[frozenset[int], bool], Cast] = {}
    for troupe in troupes(rendered_objects(layer.layer_collection)):
        lead, uids = troupe[0], [obj.session_uid for obj in troupe]
        look = survey.sight.object_look(lead, lead)
        keys = frozenset(i for i, (members, _) in enumerate(ticks) if not members.isdisjoint(uids))
        keys = keys if look.shows else frozenset()
        wishes = {ticks[key][1] for key in keys}
        is_wanted = is_forced or "RENDERED" in wishes
        if not is_wanted and (wishes == {"GEOMETRY"} or not survey.needs_engine(troupe)):
            continue
        occludes = materials.occludes(lead, survey.sight)
        # These two have no alpha of their own, so their triangles have to do.
        is_blank = lead.is_shadow_catcher or (lead.is_holdout and survey.sight.engine != "CYCLES")
        if (keys or occludes) and not is_blank:
            cast = casts.setdefault((keys, occludes), Cast(occludes, is_ticked=bool(keys)))
            cast.objects += troupe
            cast.displaces |= survey.displaces(troupe)
    return list(casts.values())


def any_camera_is_panoramic(scene: Scene) -> bool:
    cameras = [marker.camera for marker in scene.timeline_markers if marker.camera]
    if scene.camera:
        cameras += [eye_camera(scene, eye) for eye in eyes(scene)]
    return any(is_panoramic(scene, camera) for camera in cameras)


def rendered_objects(branch: LayerCollection) -> set[Object]:
    if branch.collection.hide_render:
        return set()
    own = set() if branch.exclude else set(branch.collection.objects)
    return own.union(*map(rendered_objects, branch.children))


def troupes(objects: set[Object]) -> Iterator[list[Object]]:
    """Sets of objects that draw as one, each with the object that owns the result first."""
    found = defaultdict(list)
    for obj in sorted(objects, key=lambda obj: obj.name):
        is_empty = obj.type == "EMPTY" and obj.instance_type == "NONE"
        if is_empty or obj.type in WITHOUT_GEOMETRY:
            continue
        if obj.parent and obj.parent.instance_type in {"VERTS", "FACES"} and obj.parent in objects:
            found[obj.parent].append(obj)
        elif obj.type == "META":
            found[family_of(obj)].append(obj)
        else:
            found[obj].insert(0, obj)
    yield from found.values()


@dataclass
class Survey:
    """Looks through what objects instance, without evaluating anything."""

    sight: materials.Sight
    _drawn: dict[Object, set[ID]] = field(default_factory=dict)

    def needs_engine(self, troupe: list[Object]) -> bool:
        return any(not self._inexact.isdisjoint(self._drawn_by(obj)) for obj in troupe)

    def displaces(self, troupe: list[Object]) -> bool:
        return any(not self._displacing.isdisjoint(self._drawn_by(obj)) for obj in troupe)

    @cached_property
    def _inexact(self) -> set[ID]:
        looks = {material: self.sight.look(material) for material in bpy.data.materials}
        return {
            material for material, look in looks.items() if materials.look_needs_engine(look)
        } | {obj for obj in bpy.data.objects if materials.needs_engine(obj, self.sight)}

    @cached_property
    def _displacing(self) -> set[ID]:
        return {material for material in bpy.data.materials if self.sight.look(material).displaces}

    @cached_property
    def _uses(self) -> dict[ID, set[ID]]:
        uses = defaultdict(set)
        for used, users in bpy.data.user_map().items():
            for user in users:
                uses[user].add(used)
        return uses

    def _drawn_by(self, obj: Object) -> set[ID]:
        """The object, its materials, and all that its instancing could bring in."""
        if not self._inexact:
            return set()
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
