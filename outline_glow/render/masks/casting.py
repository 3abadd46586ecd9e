"""Which objects need the engine's own alpha, and which of them can share a picture."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import bpy
from bpy.types import ID, LayerCollection, NodeTree, Object, Scene, ViewLayer

from ... import compat
from ...scene import groups, materials
from ...scene.camera import is_panoramic, scene_cameras
from ...scene.instances import family_of

WITHOUT_GEOMETRY = {"CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER", "ARMATURE", "LATTICE"}
# The data-blocks through which an object comes to draw other objects and materials.
CARRIERS = (Object, bpy.types.Collection, NodeTree, bpy.types.ParticleSettings)


@dataclass(eq=False)
class Cast:
    """Objects in the same groups, so that none hides a silhouette that another group needs."""

    occludes: bool
    objects: list[Object] = field(default_factory=list)
    displaces: bool = False  # its geometry does not say where it will be in the picture
    uses_window: bool = False  # its alpha may depend on the place in the frame
    is_ticked: bool = False


def find_casts(scene: Scene, layer: ViewLayer) -> list[Cast]:
    """The casts for every frame to come, whatever is switched on or off by then."""
    ticks = [
        (groups.member_uids(group), style.mask)
        for group in groups.saved_groups(layer)
        if (style := groups.find_style(scene, group))
    ]
    survey = Survey(materials.Sight(scene, layer))
    wishes = {mask for _, mask in ticks}
    is_forced = any(is_panoramic(scene, camera) for camera in scene_cameras(scene))
    if not ticks or not (
        is_forced or "RENDERED" in wishes or ("AUTO" in wishes and survey.inexact)
    ):
        return []
    casts: dict[tuple[frozenset[int], bool], Cast] = {}
    for troupe in troupes(rendered_objects(layer.layer_collection) | set_objects(scene)):
        lead, uids = troupe[0], [obj.session_uid for obj in troupe]
        keys = frozenset(i for i, (members, _) in enumerate(ticks) if not members.isdisjoint(uids))
        wishes = {ticks[key][1] for key in keys}
        is_wanted = is_forced or "RENDERED" in wishes
        if not is_wanted and (
            wishes == {"GEOMETRY"} or not survey.draws_any(troupe, survey.inexact)
        ):
            continue
        if not survey.sight.object_look(lead, lead).shows:
            keys = frozenset()
        occludes = materials.occludes(lead, survey.sight)
        # These two have no alpha of their own, so their triangles have to do.
        is_blank = lead.is_shadow_catcher or (lead.is_holdout and survey.sight.engine != "CYCLES")
        if (keys or occludes) and not is_blank:
            cast = casts.setdefault((keys, occludes), Cast(occludes, is_ticked=bool(keys)))
            cast.objects += troupe
            cast.displaces |= survey.draws_any(troupe, survey.displacing)
            cast.uses_window |= survey.draws_any(troupe, survey.using_window)
    return list(casts.values())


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


def troupes(objects: set[Object]) -> Iterator[list[Object]]:
    """Sets of objects that draw as one, each with the object that owns the result first."""
    found: dict[Object | str, list[Object]] = defaultdict(list)
    for obj in objects:
        is_empty = obj.type == "EMPTY" and obj.instance_type == "NONE"
        # Grease Pencil is drawn in screen space, which the stage's camera would distort.
        if is_empty or obj.type in WITHOUT_GEOMETRY or obj.type == compat.PENCIL_TYPE:
            continue
        if obj.parent and obj.parent.instance_type in {"VERTS", "FACES"} and obj.parent in objects:
            found[obj.parent].append(obj)
        elif obj.type == "META":
            found[family_of(obj)].append(obj)
        else:
            found[obj].insert(0, obj)
    for key, troupe in found.items():
        # The metaball with the shortest name holds its family's surface.
        yield sorted(troupe, key=lambda obj: obj.name) if isinstance(key, str) else troupe


def reads_window(tree: NodeTree | None) -> bool:
    return any(
        (node.type == "TEX_COORD" and node.outputs["Window"].is_linked)
        or (node.type == "GROUP" and reads_window(node.node_tree))
        for node in (tree.nodes if tree else ())
    )


@dataclass
class Survey:
    """Looks through what objects instance, without evaluating anything."""

    sight: materials.Sight
    _drawn: dict[Object, set[ID]] = field(default_factory=dict)

    def draws_any(self, troupe: list[Object], blocks: set[ID]) -> bool:
        return bool(blocks) and any(not blocks.isdisjoint(self._drawn_by(obj)) for obj in troupe)

    @cached_property
    def inexact(self) -> set[ID]:
        """The materials and objects whose triangles give the wrong silhouette."""
        sight = self.sight
        # A bare mesh is exact if its materials are, unless the view layer overrides them.
        is_overridden = materials.look_needs_engine(sight.look(None))
        objects = (o for o in bpy.data.objects if o.modifiers or o.type != "MESH" or is_overridden)
        return {
            *(each for each in bpy.data.materials if materials.look_needs_engine(sight.look(each))),
            *(obj for obj in objects if materials.needs_engine(obj, sight)),
        }

    @cached_property
    def displacing(self) -> set[ID]:
        return {material for material in bpy.data.materials if self.sight.look(material).displaces}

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
