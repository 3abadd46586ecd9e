"""Which objects have a silhouette that only the render engine knows."""

from typing import Any

import bpy

from ...data.curves import Keyed
from ...host import attributes, compat
from .shader_graph import nested_trees
from .visibility import Visibility, VisibilityRules, hair_systems, slot_materials

# Particle hair is read one point per call, so beyond this many the engine is faster.
MAX_HAIR_POINTS = 100_000
# Python can only read a whole image, at 16 bytes a pixel.
MAX_STENCIL_PIXELS = 4096 * 2048
# Curve types from this one on do not pass through their points as a Catmull-Rom spline.
BEZIER = 2
VOLUME_MAKERS = {
    f"GeometryNode{name}"
    for name in ("VolumeCube", "PointsToVolume", "MeshToVolume", "StoreNamedGrid", "ImportVDB")
}
VOLUME_CONSUMERS = {"GeometryNodeVolumeToMesh", "GeometryNodeDistributePointsInVolume"}


def has_much_hair(obj: Any, keyed: Keyed) -> bool:
    systems = (obj.modifiers[i].particle_system.settings for i in hair_systems(obj, True, keyed))
    return any(
        hair.count * (1 if hair.child_type == "NONE" else hair.rendered_child_count)
        > MAX_HAIR_POINTS >> hair.render_step
        for hair in systems
    )


def is_volume(obj: Any) -> bool:
    """Judged from the nodes alone, as the object may not be evaluated yet."""
    trees = (modifier.node_group for modifier in obj.modifiers if modifier.type == "NODES")
    kinds = {node.bl_idname for tree in trees for each in nested_trees(tree) for node in each.nodes}
    is_made = not kinds.isdisjoint(VOLUME_MAKERS) and kinds.isdisjoint(VOLUME_CONSUMERS)
    return obj.type == "VOLUME" or is_made


def is_diced(obj: Any, rules: VisibilityRules) -> bool:
    """With adaptive subdivision, Cycles alone knows the smooth surface."""
    return rules.engine == "CYCLES" and any(
        modifier.type == "SUBSURF"
        and rules.keyed.may_be(modifier, "show_render", True)
        and compat.subdivides_adaptively(rules.scene, obj, modifier)
        for modifier in obj.modifiers[-1:]
    )


def look_needs_engine(look: Visibility) -> bool:
    size: Any = look.cutout.sampler.image.size if look.cutout else (0, 0)
    return not look.is_exact or size[0] * size[1] > MAX_STENCIL_PIXELS


def occludes(obj: bpy.types.Object, rules: VisibilityRules) -> bool:
    """False for glass, fog and what the camera does not see."""
    looks = map(rules.look, slot_materials(obj, obj.data))
    is_solid = not is_volume(obj) and any(look.occludes for look in looks)
    return is_solid and rules.object_look(obj, obj).occludes


def needs_engine(obj: bpy.types.Object, rules: VisibilityRules) -> bool:
    """Whether our triangles would give the wrong silhouette for the object's own geometry."""
    data: Any = obj.data
    if is_volume(obj) or has_much_hair(obj, rules.keyed) or is_diced(obj, rules):
        return True
    if obj.type == "CURVES":
        types = attributes.numbers(data, "curve_type", len(data.curves), 0)
        is_cyclic = attributes.numbers(data, "cyclic", len(data.curves), False)
        if (types >= BEZIER).any() or is_cyclic.any():
            return True
    is_smoke = any(getattr(modifier, "fluid_type", "") == "DOMAIN" for modifier in obj.modifiers)
    has_no_uvs = obj.type in {"CURVES", "POINTCLOUD"}
    return any(
        look_needs_engine(look) or (is_smoke and not look.occludes) or (look.cutout and has_no_uvs)
        for look in map(rules.look, slot_materials(obj, data))
    )
