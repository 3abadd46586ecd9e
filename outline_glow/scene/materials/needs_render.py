"""Which objects have a silhouette that only the render engine knows, on any frame.

Nothing here evaluates the scene or loads an image.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
from bpy.types import ID, Collection, GeometryNodeTree, Material, Object, ParticleSettings

from ...data.curves import Keyed
from ...host import attributes, compat
from .links import nested_trees
from .values import Needs
from .visibility import Visibility, VisibilityRules, hair_modifiers, slot_materials

# Particle hair is read one point per call, so beyond this many the engine is faster.
MAX_HAIR_POINTS = 100_000
# Curve types from this one on do not pass through their points as a Catmull-Rom spline.
BEZIER = 2
VOLUME_MAKERS = {
    f"GeometryNode{name}"
    for name in ("VolumeCube", "PointsToVolume", "MeshToVolume", "StoreNamedGrid", "ImportVDB")
}
VOLUME_CONSUMERS = {"GeometryNodeVolumeToMesh", "GeometryNodeDistributePointsInVolume"}
OBJECT_SWITCHES = {"visible_camera", "is_holdout", "is_shadow_catcher"}
WITHOUT_UVS = {"CURVES", "POINTCLOUD"}
INSTANCING_MODIFIERS = {"NODES", "PARTICLE_SYSTEM"}


def own_materials(obj: Object, rules: VisibilityRules) -> Iterator[Visibility]:
    return map(rules.of_material, slot_materials(obj))


def has_keyed_switch(obj: Object, keyed: Keyed) -> bool:
    return not OBJECT_SWITCHES.isdisjoint(keyed.names(obj))


def may_show(obj: Object, rules: VisibilityRules) -> bool:
    return rules.of_object(obj, obj).shows or has_keyed_switch(obj, rules.keyed)


def occludes(obj: Object, rules: VisibilityRules) -> bool:
    """On this frame. False for glass, fog and what the camera does not see."""
    is_solid = any(seen.occludes for seen in own_materials(obj, rules))
    return is_solid and rules.of_object(obj, obj).occludes and not is_volume(obj)


def may_occlude(obj: Object, rules: VisibilityRules) -> bool:
    is_keyed = any(Needs.KEYS in seen.needs for seen in own_materials(obj, rules))
    return is_keyed or has_keyed_switch(obj, rules.keyed) or occludes(obj, rules)


def is_plainly_opaque(obj: Any, rules: VisibilityRules) -> bool:
    """Whether any opaque material would give it the same alpha, on this frame."""
    makes_more = any(each.type == "NODES" for each in obj.modifiers)
    makes_more |= obj.instance_type != "NONE" or len(obj.particle_systems) > len(
        hair_modifiers(obj)
    )
    materials = (seen._replace(needs=Needs.NOTHING) for seen in own_materials(obj, rules))
    is_surface = obj.type in {"MESH", "CURVES"} and not makes_more
    return is_surface and all(seen == Visibility() for seen in materials)


def is_volume(obj: Any) -> bool:
    return obj.type == "VOLUME" or any(
        makes_volume(modifier.node_group) for modifier in obj.modifiers if modifier.type == "NODES"
    )


def makes_volume(tree: Any) -> bool:
    kinds = {node.bl_idname for each in nested_trees(tree) for node in each.nodes}
    return not kinds.isdisjoint(VOLUME_MAKERS) and kinds.isdisjoint(VOLUME_CONSUMERS)


def has_inexact_shape(obj: Any, rules: VisibilityRules) -> bool:
    """Whether our triangles differ from the engine's surface, for a reason in the object itself."""
    if (kind := obj.type) == "CURVES":
        data = obj.data
        types = attributes.numbers(data, "curve_type", len(data.curves), 0)
        is_cyclic = attributes.numbers(data, "cyclic", len(data.curves), False)
        if (types >= BEZIER).any() or is_cyclic.any():
            return True
    if kind in WITHOUT_UVS and any(Needs.IMAGE in seen.needs for seen in own_materials(obj, rules)):
        return True
    return kind == "VOLUME" or any(is_inexact_modifier(obj, each, rules) for each in obj.modifiers)


def is_inexact_modifier(obj: Any, modifier: Any, rules: VisibilityRules) -> bool:
    match modifier.type:
        case "SUBSURF":  # With adaptive subdivision, Cycles alone knows the smooth surface.
            is_diced = rules.engine == "CYCLES" and modifier == obj.modifiers[-1]
            is_inexact = is_diced and compat.subdivides_adaptively(rules.scene, obj, modifier)
        case "PARTICLE_SYSTEM":
            hair = modifier.particle_system.settings
            count = hair.count * (1 if hair.child_type == "NONE" else hair.rendered_child_count)
            is_hair = any(each == modifier for _, each in hair_modifiers(obj))
            is_inexact = is_hair and count > MAX_HAIR_POINTS >> hair.render_step
        case "FLUID":
            is_smoke = not all(seen.occludes for seen in own_materials(obj, rules))
            is_inexact = modifier.fluid_type == "DOMAIN" and is_smoke
        case _:
            return False
    return is_inexact and rules.keyed.may_differ(modifier, "show_render", False)


def reads_window(material: Material) -> bool:
    return any(
        node.type == "TEX_COORD" and node.outputs["Window"].is_linked
        for tree in nested_trees(material.node_tree)
        for node in tree.nodes
    )


@dataclass
class InexactObjects:
    """The objects that draw something inexact, themselves or through what they instance."""

    rules: VisibilityRules

    @cached_property
    def inexact(self) -> set[ID]:
        if not self.rules.of_material(None).is_exact:  # the view layer's override
            return set(bpy.data.objects)
        objects = (obj for obj in bpy.data.objects if has_inexact_shape(obj, self.rules))
        used = (tree for tree in bpy.data.node_groups if isinstance(tree, GeometryNodeTree))
        volumes = set(filter(makes_volume, used))
        makers = (obj for obj in bpy.data.objects if volumes and is_volume(obj))
        return self._drawing([*self._materials, *objects, *makers])

    @cached_property
    def displacing(self) -> set[ID]:
        return self._drawing(m for m in self._materials if self.rules.of_material(m).displaces)

    @cached_property
    def glassy(self) -> set[ID]:
        seen = self.rules.of_material
        return self._drawing(m for m in self._materials if Needs.VIEW in seen(m).needs)

    @cached_property
    def using_window(self) -> set[ID]:
        return self._drawing(m for m in self._materials if reads_window(m))

    @cached_property
    def _materials(self) -> list[Material]:
        used = (material for material in bpy.data.materials if material.users)
        return [material for material in used if not self.rules.of_material(material).is_exact]

    @cached_property
    def _users(self) -> dict[ID, set[ID]]:
        return bpy.data.user_map()

    def _drawing(self, blocks: Iterable[ID]) -> set[ID]:
        pending = list(blocks)
        found = set(pending)
        for used in pending:
            fresh = {user for user in self._users[used] - found if draws(user, used)}
            found |= fresh
            pending += fresh
        return found


def draws(user: Any, used: ID) -> bool:
    """Whether one data-block may bring another into the picture, and not merely refers to it."""
    if not isinstance(user, Object):
        is_holder = isinstance(user, Collection | GeometryNodeTree | ParticleSettings)
        return is_holder or (isinstance(used, Material) and hasattr(user, "materials"))
    if isinstance(used, Material) or used in (user.data, user.instance_collection):
        return True
    return used != user.parent and any(m.type in INSTANCING_MODIFIERS for m in user.modifiers)
