"""What the camera sees of an object or a material, which differs between render engines."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy

from ...data.curves import UNKEYED, Keyed
from ...host import compat
from .shader_graph import (
    LEVELS,
    Changing,
    Graph,
    Lookup,
    Value,
    Weights,
    combine,
    nested_trees,
    origin,
)

# A surface fainter than this is not there at all.
FAINTEST = 0.01


class Visibility(NamedTuple):
    shows: bool = True  # the camera sees it, so it has an outline when ticked
    occludes: bool = True
    cutout: Lookup | None = None  # the surface is there where this is over 0.5
    backface_culling: bool = False
    is_exact: bool = True  # triangles and the cut-out give the engine's silhouette
    displaces: bool = False


UNSEEN = Visibility(shows=False, occludes=False)


@dataclass(eq=False)
class VisibilityRules:
    """The rules of one evaluated scene and view layer, valid until the next evaluation.

    Given `Keyed`, it speaks for all frames: a thing shows, occludes or is inexact if it may on any.
    """

    scene: bpy.types.Scene
    view_layer: bpy.types.ViewLayer | None = None
    culls_backfaces: bool = False  # whatever the materials say, as Solid shading can
    keyed: Keyed = UNKEYED
    _looks: dict[bpy.types.Material | None, Visibility] = field(default_factory=dict)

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

    def object_look(self, obj: Any, owner: Any) -> Visibility:
        """What the visibility switches make of `obj`, placed by `owner`."""
        keyed = self.keyed
        if self.engine == "BLENDER_WORKBENCH":
            shading = self.scene.display.shading
            if keyed.names(shading) or "color" in keyed.names(owner):
                return Visibility()
            alpha = owner.color[3] if shading.color_type == "OBJECT" else 1.0
            return Visibility(
                occludes=alpha * (shading.xray_alpha if shading.show_xray else 1) > 0.5
            )

        def both_may_be(name: str, value: bool) -> bool:
            return keyed.may_be(obj, name, value) and keyed.may_be(owner, name, value)

        layer = self.view_layer
        is_holdout = not both_may_be("is_holdout", False)
        # Beside the collection's switch, `holdout_get` has the object's own as it is on this frame.
        if layer and "is_holdout" not in keyed.names(owner):
            is_holdout = is_holdout or owner.holdout_get(view_layer=layer)
        if not both_may_be("visible_camera", True):
            return UNSEEN
        if self.engine == compat.EEVEE:
            return Visibility(shows=not is_holdout)
        if not is_holdout and layer and owner.indirect_only_get(view_layer=layer):
            return UNSEEN
        return Visibility(shows=not is_holdout and both_may_be("is_shadow_catcher", False))

    def look(self, material: bpy.types.Material | None) -> Visibility:
        if material not in self._looks:
            look = self._read(material)
            is_culled = look.backface_culling or self.culls_backfaces
            self._looks[material] = look._replace(backface_culling=is_culled)
        return self._looks[material]

    def _read(self, material: Any) -> Visibility:
        if self.engine == "BLENDER_WORKBENCH":
            shading = self.scene.display.shading
            if self.keyed.names(shading) or (material and self.keyed.names(material)):
                return Visibility()
            is_used = material and shading.color_type in {"MATERIAL", "TEXTURE"}
            alpha = material.diffuse_color[3] if material and is_used else 1.0
            return Visibility(alpha > FAINTEST, alpha > 0.5, None, shading.show_backface_culling)
        if self.view_layer and compat.honours_material_override(self.engine):
            material = self.view_layer.material_override or material
        if material is None:
            return Visibility()
        is_eevee = self.engine == compat.EEVEE
        tree = compat.material_nodes(material)
        output = tree and tree.get_output_node("EEVEE" if is_eevee else "CYCLES")
        look = self._node_look(material, output) if output else Visibility()
        if is_eevee and material.use_backface_culling:
            return look._replace(backface_culling=True)
        return look

    def _node_look(self, material: bpy.types.Material, output: Any) -> Visibility:
        surface, volume, displacement = (origin(output.inputs[i], ()).socket for i in range(3))
        has_volume, keyed = volume.is_output, self.keyed
        displaces = displacement.is_output and (
            material.displacement_method != "BUMP" or "displacement_method" in keyed.names(material)
        )
        # A keyed setting of a node, such as Clamp, makes it another graph on other frames.
        trees = nested_trees(output.id_data) if keyed is not UNKEYED else ()
        if any(keyed.names(node) for tree in trees for node in tree.nodes):
            return Visibility(is_exact=False, displaces=displaces)
        if has_volume and not surface.is_output:
            is_even = not any(socket.is_linked for socket in volume.node.inputs)
            return Visibility(occludes=False, is_exact=is_even)
        # EEVEE's glass shows the world and not what is behind it, unless it traces rays.
        refracts = self.engine != compat.EEVEE or (
            not keyed.may_be(self.scene.eevee, "use_raytracing", False)
            and not keyed.may_be(material, "use_raytrace_refraction", False)
        )
        graph = Graph(keyed)
        weights = graph.weights(output.inputs[0])
        look, changes = weights_look(weights, refracts), is_changing(weights)
        if graph.depends_on_side:
            back_weights = Graph(keyed, backfacing=True).weights(output.inputs[0])
            back = weights_look(back_weights, refracts)
            if back == UNSEEN:
                look = look._replace(backface_culling=True)
            elif back != look or changes or is_changing(back_weights):
                look = Visibility(is_exact=False)
        if has_volume and (changes or not look.shows):
            look = look._replace(shows=True, is_exact=False)
        if displaces:
            look = look._replace(is_exact=False, displaces=True)
        return look


def extremes(value: Value) -> tuple[float, float]:
    if isinstance(value, Lookup):
        return float(value.table.min()), float(value.table.max())
    return (0.0, 1.0) if value is None or isinstance(value, Changing) else (value, value)


def is_changing(weights: Weights) -> bool:
    return any(isinstance(share, Changing) for share in weights)


def weights_look(weights: Weights, refracts: bool) -> Visibility:
    most_glass = extremes(weights.glass)[1]
    shows = extremes(weights.solid)[1] + most_glass > FAINTEST
    opacity = 1 - extremes(weights.clear)[0]
    # A surface that is glass only in places hides what is behind it.
    is_all_alike = extremes(weights.solid)[1] < most_glass or isinstance(weights.glass, float)
    occludes = opacity - (most_glass if refracts and is_all_alike else 0) > 0.5
    occludes = occludes or (opacity > 0.5 and isinstance(weights.glass, Changing))
    cutout: Value = None
    if isinstance(weights.clear, Lookup) and opacity > FAINTEST:
        cutout = combine(lambda clear: (1 - clear) / opacity, weights.clear)
    elif isinstance(weights.clear, Changing) and weights.clear.sampler:
        cutout = Lookup(weights.clear.sampler, LEVELS)  # Each frame has its own table.
    if isinstance(cutout, Lookup):
        sampler = cutout.sampler
        is_exact = sampler.coordinates != "Generated" and sampler.interpolation == "Linear"
        return Visibility(shows, occludes, cutout, is_exact=is_exact)
    return Visibility(shows, occludes, is_exact=weights.clear is not None)


def slot_materials(obj: bpy.types.Object, data: Any) -> list[bpy.types.Material | None]:
    """The material of each slot when `obj` draws `data`, which may be geometry that it made."""
    materials = list(getattr(data, "materials", ())) or [None]
    for index, slot in enumerate(obj.material_slots[: len(materials)]):
        if slot.link == "OBJECT":
            materials[index] = slot.material
    return materials


def hair_systems(obj: bpy.types.Object, is_render: bool, keyed: Keyed = UNKEYED) -> list[int]:
    """The indices of the object's modifiers that draw particle hair."""
    return [
        index
        for index, modifier in enumerate(obj.modifiers)
        if isinstance(modifier, bpy.types.ParticleSystemModifier)
        and keyed.may_be(modifier, "show_render" if is_render else "show_viewport", True)
        and (settings := modifier.particle_system.settings).type == "HAIR"
        and settings.render_type == "PATH"
        and (is_render or settings.display_method == "RENDER")
    ]
