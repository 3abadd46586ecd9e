"""What the camera sees of an object or a material, which differs between render engines."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy

from .. import compat
from . import attributes
from .shader_graph import Graph, Lookup, Value, Weights, combine, origin

# A surface fainter than this is not there at all.
FAINTEST = 0.01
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


class Look(NamedTuple):
    shows: bool = True  # the camera sees it, so it has an outline when ticked
    occludes: bool = True
    cutout: Lookup | None = None  # the surface is there where this is over 0.5
    backface_culling: bool = False
    is_exact: bool = True  # triangles and the cut-out give the engine's silhouette
    displaces: bool = False


UNSEEN = Look(shows=False, occludes=False)


@dataclass(eq=False)
class Sight:
    """The rules of one evaluated scene and view layer, valid until the next evaluation."""

    scene: bpy.types.Scene
    view_layer: bpy.types.ViewLayer | None = None
    culls_backfaces: bool = False  # whatever the materials say, as Solid shading can
    _looks: dict[bpy.types.Material | None, Look] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.engine: str = self.scene.render.engine

    def settings(self) -> list[Any]:
        """All that the rules read from the scene and view layer, to tell when they change."""
        scene, shading = self.scene, self.scene.display.shading
        values = [self.engine, scene.eevee.use_raytracing, scene.render.hair_type]
        values += [shading.color_type, shading.show_backface_culling]
        values += [shading.show_xray, shading.xray_alpha]
        if self.view_layer:
            values.append(self.view_layer.material_override)
            layers = [self.view_layer.layer_collection]
            for layer in layers:
                layers += layer.children
                if layer.holdout or layer.indirect_only:
                    values.append((layer.name, layer.holdout, len(layer.collection.objects)))
        return values

    def object_look(self, obj: Any, owner: Any) -> Look:
        """What the visibility switches make of `obj`, placed by `owner`."""
        if self.engine == "BLENDER_WORKBENCH":
            shading = self.scene.display.shading
            alpha = owner.color[3] if shading.color_type == "OBJECT" else 1.0
            return Look(occludes=alpha * (shading.xray_alpha if shading.show_xray else 1) > 0.5)
        layer = self.view_layer
        is_holdout = obj.is_holdout or owner.is_holdout
        is_holdout = is_holdout or bool(layer and owner.holdout_get(view_layer=layer))
        if not (obj.visible_camera and owner.visible_camera):
            return UNSEEN
        if self.engine == compat.EEVEE:
            return Look(shows=not is_holdout)
        if not is_holdout and layer and owner.indirect_only_get(view_layer=layer):
            return UNSEEN
        return Look(shows=not (is_holdout or obj.is_shadow_catcher or owner.is_shadow_catcher))

    def look(self, material: bpy.types.Material | None) -> Look:
        if material not in self._looks:
            look = self._read(material)
            is_culled = look.backface_culling or self.culls_backfaces
            self._looks[material] = look._replace(backface_culling=is_culled)
        return self._looks[material]

    def _read(self, material: Any) -> Look:
        if self.engine == "BLENDER_WORKBENCH":
            shading = self.scene.display.shading
            is_used = material and shading.color_type in {"MATERIAL", "TEXTURE"}
            alpha = material.diffuse_color[3] if material and is_used else 1.0
            return Look(alpha > FAINTEST, alpha > 0.5, None, shading.show_backface_culling)
        if self.view_layer and compat.honours_material_override(self.engine):
            material = self.view_layer.material_override or material
        if material is None:
            return Look()
        is_eevee = self.engine == compat.EEVEE
        tree = compat.material_nodes(material)
        output = tree and tree.get_output_node("EEVEE" if is_eevee else "CYCLES")
        look = self._node_look(material, output) if output else Look()
        if is_eevee and material.use_backface_culling:
            return look._replace(backface_culling=True)
        return look

    def _node_look(self, material: bpy.types.Material, output: Any) -> Look:
        surface, volume, displacement = (origin(output.inputs[i], ()).socket for i in range(3))
        has_volume = volume.is_output
        if has_volume and not surface.is_output:
            is_even = not any(socket.is_linked for socket in volume.node.inputs)
            return Look(occludes=False, is_exact=is_even)
        # EEVEE's glass shows the world and not what is behind it, unless it traces rays.
        refracts = self.engine != compat.EEVEE or (
            self.scene.eevee.use_raytracing and material.use_raytrace_refraction
        )
        graph = Graph()
        look = weights_look(graph.weights(output.inputs[0]), refracts)
        if graph.depends_on_side:
            back = weights_look(Graph(backfacing=True).weights(output.inputs[0]), refracts)
            if back == UNSEEN:
                look = look._replace(backface_culling=True)
            elif back != look:
                look = Look(is_exact=False)
        if has_volume and not look.shows:
            look = look._replace(shows=True, is_exact=False)
        if displacement.is_output and material.displacement_method != "BUMP":
            look = look._replace(is_exact=False, displaces=True)
        return look


def extremes(value: Value) -> tuple[float, float]:
    if isinstance(value, Lookup):
        return float(value.table.min()), float(value.table.max())
    return (0.0, 1.0) if value is None else (value, value)


def weights_look(weights: Weights, refracts: bool) -> Look:
    most_glass = extremes(weights.glass)[1]
    shows = extremes(weights.solid)[1] + most_glass > FAINTEST
    opacity = 1 - extremes(weights.clear)[0]
    # A surface that is glass only in places hides what is behind it.
    is_all_alike = extremes(weights.solid)[1] < most_glass or isinstance(weights.glass, float)
    occludes = opacity - (most_glass if refracts and is_all_alike else 0) > 0.5
    if isinstance(weights.clear, Lookup) and opacity > FAINTEST:
        cutout = combine(lambda clear: (1 - clear) / opacity, weights.clear)
        if isinstance(cutout, Lookup):
            sampler = cutout.sampler
            is_exact = sampler.coordinates != "Generated" and sampler.interpolation == "Linear"
            return Look(shows, occludes, cutout, is_exact=is_exact)
    return Look(shows, occludes, is_exact=weights.clear is not None)


def slot_materials(obj: bpy.types.Object, data: Any) -> list[bpy.types.Material | None]:
    """The material of each slot when `obj` draws `data`, which may be geometry that it made."""
    materials = list(getattr(data, "materials", ())) or [None]
    for index, slot in enumerate(obj.material_slots[: len(materials)]):
        if slot.link == "OBJECT":
            materials[index] = slot.material
    return materials


def hair_systems(obj: bpy.types.Object, is_render: bool) -> list[int]:
    """The indices of the object's modifiers that draw particle hair."""
    return [
        index
        for index, modifier in enumerate(obj.modifiers)
        if isinstance(modifier, bpy.types.ParticleSystemModifier)
        and (modifier.show_render if is_render else modifier.show_viewport)
        and (settings := modifier.particle_system.settings).type == "HAIR"
        and settings.render_type == "PATH"
        and (is_render or settings.display_method == "RENDER")
    ]


def has_much_hair(obj: Any) -> bool:
    systems = (obj.modifiers[i].particle_system.settings for i in hair_systems(obj, True))
    return any(
        hair.count * (1 if hair.child_type == "NONE" else hair.rendered_child_count)
        > MAX_HAIR_POINTS >> hair.render_step
        for hair in systems
    )


def node_kinds(tree: Any) -> set[str]:
    """The types of the nodes in a tree and in the groups that it uses."""
    trees, kinds = [tree] if tree else [], set()
    for each in trees:
        kinds |= {node.bl_idname for node in each.nodes}
        trees += {getattr(node, "node_tree", None) for node in each.nodes} - {None, *trees}
    return kinds


def is_volume(obj: Any) -> bool:
    """Judged from the nodes alone, as the object may not be evaluated yet."""
    trees = (modifier.node_group for modifier in obj.modifiers if modifier.type == "NODES")
    kinds = set().union(*map(node_kinds, trees))
    is_made = not kinds.isdisjoint(VOLUME_MAKERS) and kinds.isdisjoint(VOLUME_CONSUMERS)
    return obj.type == "VOLUME" or is_made


def look_needs_engine(look: Look) -> bool:
    size: Any = look.cutout.sampler.image.size if look.cutout else (0, 0)
    return not look.is_exact or size[0] * size[1] > MAX_STENCIL_PIXELS


def occludes(obj: bpy.types.Object, sight: Sight) -> bool:
    """False for glass, fog and what the camera does not see."""
    looks = map(sight.look, slot_materials(obj, obj.data))
    is_solid = not is_volume(obj) and any(look.occludes for look in looks)
    return is_solid and sight.object_look(obj, obj).occludes


def needs_engine(obj: bpy.types.Object, sight: Sight) -> bool:
    """Whether our triangles would give the wrong silhouette for the object's own geometry."""
    data: Any = obj.data
    if is_volume(obj) or has_much_hair(obj):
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
        for look in map(sight.look, slot_materials(obj, data))
    )
