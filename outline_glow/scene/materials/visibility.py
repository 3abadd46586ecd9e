"""What the camera sees of an object or a material, which differs between render engines."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...data.curves import Keyed
from ...host import compat
from .links import Scope
from .shader_graph import Graph, Shares
from .values import OBJECT_ALPHA, ONE, ZERO, Cutout, Needs, Sampler, combine

# A surface fainter than this is not there at all.
FAINTEST = 0.01
EXACT_INTERPOLATIONS = {"Linear", "Closest"}
# The view layer's Include switch for each type of geometry. Point clouds have none.
INCLUDE_FILTERS = {"MESH": "use_solid", "CURVES": "use_strand", "VOLUME": "use_volumes"}


class Visibility(NamedTuple):
    """On the current frame. The fields from `is_exact` to `material` hold for every frame."""

    shows: bool = True  # the camera sees it, so it has an outline when ticked
    occludes: bool = True  # False for glass and fog
    alpha: float = 1.0  # where it is most opaque; an upper bound unless `is_exact`
    cutout: Cutout | None = None
    backface_culling: bool = False
    color_alpha: float = 1.0  # of an object's Color
    fade: tuple[float, ...] = ()  # the alpha for `color_alpha` from 0 to 1, if it depends on that
    # It clears toward its middle, as glass and holograms do. The triangles give its outer edge,
    # where its alpha would have holes that wander as it turns.
    has_rim: bool = False
    is_exact: bool = True  # triangles and the cut-out give the engine's silhouette
    has_alpha: bool = True  # False if it only adds light, which a rendered mask would not show
    displaces: bool = False
    needs: Needs = Needs.NOTHING
    material: bpy.types.Material | None = None  # the original, unless `is_exact`
    # The glTF importer multiplies an alpha by that of the mesh's colours, which is seldom below 1.
    # These are the colour attributes, and the exact result on a mesh where they are opaque.
    if_opaque: "tuple[frozenset[str], Visibility] | None" = None

    def alpha_on(self, obj: "Visibility") -> float:
        """Of this material on that object."""
        if not self.fade:
            return self.alpha * obj.alpha
        return float(np.interp(obj.color_alpha, np.linspace(0, 1, len(self.fade)), self.fade))


UNSEEN = Visibility(shows=False, occludes=False)


@dataclass(eq=False)
class VisibilityRules:
    """The rules of one evaluated scene and view layer, valid until the next evaluation."""

    scene: bpy.types.Scene
    view_layer: bpy.types.ViewLayer | None = None
    culls_backfaces: bool = False  # whatever the materials say, as Solid shading can
    keyed: Keyed = field(default_factory=Keyed)
    _materials: dict[bpy.types.Material | None, Visibility] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.engine: str = self.scene.render.engine
        self._is_workbench = self.engine == "BLENDER_WORKBENCH"
        filters = {} if self._is_workbench else INCLUDE_FILTERS
        filters = filters | {compat.PENCIL_TYPE: "use_grease_pencil"}  # from Blender 4.5
        self.left_out = {
            kind for kind, name in filters.items() if not getattr(self.view_layer, name, True)
        }

    def settings(self) -> list[Any]:
        """All that the rules read from the scene and view layer, to tell when they change."""
        scene, shading = self.scene, self.scene.display.shading
        values = [self.engine, self.left_out, scene.eevee.use_raytracing, scene.render.hair_type]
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

    def of_object(self, obj: Any, owner: Any) -> Visibility:
        """What the visibility switches make of `obj`, placed by `owner`."""
        if self._is_workbench:
            shading = self.scene.display.shading
            alpha = owner.color[3] if shading.color_type == "OBJECT" else 1.0
            is_x_rayed = shading.show_xray and shading.xray_alpha <= 0.5
            return Visibility(occludes=not is_x_rayed, alpha=min(alpha, 1.0))
        if not (obj.visible_camera and owner.visible_camera):
            return UNSEEN
        layer = self.view_layer
        is_holdout = obj.is_holdout or owner.is_holdout
        is_holdout = is_holdout or bool(layer and owner.holdout_get(view_layer=layer))
        if self.engine == compat.EEVEE:
            return Visibility(shows=not is_holdout, color_alpha=owner.color[3])
        if not is_holdout and layer and owner.indirect_only_get(view_layer=layer):
            return UNSEEN
        is_catcher = obj.is_shadow_catcher or owner.is_shadow_catcher
        return Visibility(shows=not (is_holdout or is_catcher), color_alpha=owner.color[3])

    def of_material(self, material: bpy.types.Material | None) -> Visibility:
        if material not in self._materials:
            seen = self._read(material)
            is_culled = seen.backface_culling or self.culls_backfaces
            self._materials[material] = seen._replace(backface_culling=is_culled)
        return self._materials[material]

    def _read(self, material: Any) -> Visibility:
        if self._is_workbench:
            shading = self.scene.display.shading
            is_used = material and shading.color_type in {"MATERIAL", "TEXTURE"}
            alpha = min(material.diffuse_color[3], 1.0) if is_used else 1.0
            is_there = alpha > FAINTEST
            needs = Needs.KEYS if material and self.keyed.names(material) else Needs.NOTHING
            is_culled = shading.show_backface_culling
            return Visibility(is_there, is_there, alpha, backface_culling=is_culled, needs=needs)
        if self.view_layer and compat.honours_material_override(self.engine):
            material = self.view_layer.material_override or material
        if material is None:
            return Visibility()
        output = material_output(material, self.engine)
        graph = Graph(self.keyed)
        seen = self._read_nodes(material, output, graph) if output else Visibility()
        if graph.color_layers and not seen.is_exact:
            opaque = self._read_nodes(material, output, Graph(self.keyed, has_opaque_colors=True))
            if opaque.is_exact:
                seen = seen._replace(if_opaque=(frozenset(graph.color_layers), opaque))
        seen = seen if seen.is_exact else seen._replace(material=material.original)
        if self.engine == compat.EEVEE and material.use_backface_culling:
            return seen._replace(backface_culling=True)
        return seen

    def _read_nodes(self, material: bpy.types.Material, output: Any, graph: Graph) -> Visibility:
        is_eevee = self.engine == compat.EEVEE
        surface, volume, displacement = (
            graph.links.origin(socket, Scope()).node for socket in output.inputs[:3]
        )
        if volume and not surface:
            if is_eevee and "VOLUME" in self.left_out:
                return UNSEEN
            is_even = not any(socket.is_linked for socket in volume.inputs)
            return Visibility(occludes=False, is_exact=is_even)
        # EEVEE's glass shows the world and not what is behind it, unless it traces rays.
        traces = self.scene.eevee.use_raytracing and material.use_raytrace_refraction
        shares = graph.evaluate(output.inputs[0])
        seen = surface_visibility(shares if traces or not is_eevee else shares._replace(glass=ZERO))
        if Needs.VIEW in seen.needs and not seen.is_exact:
            shown = Graph(self.keyed, by_angle=True).evaluate(output.inputs[0]).shown
            face_on, edge_on = shown.on_side(0), shown.on_side(1)
            has_rim = edge_on.is_constant and edge_on.low >= max(face_on.high, FAINTEST)
            seen = seen._replace(has_rim=has_rim)
        if graph.is_rewired:
            seen = seen._replace(is_exact=False, needs=seen.needs | Needs.KEYS)
        if volume and not shares.clear.is_always(ZERO):
            seen = seen._replace(shows=True, alpha=1.0, is_exact=False, has_alpha=True)
            seen = seen._replace(occludes=seen.occludes and shares.clear.low < 0.5)
        if displacement and self.keyed.may_differ(material, "displacement_method", "BUMP"):
            seen = seen._replace(is_exact=False, has_rim=False, displaces=True)
        return seen


def material_output(material: bpy.types.Material, engine: str) -> Any:
    tree = compat.material_nodes(material)
    return tree and tree.get_output_node("EEVEE" if engine == compat.EEVEE else "CYCLES")


def surface_visibility(shares: Shares) -> Visibility:
    if max(np.ndim(shares.shown.table), np.ndim(shares.clear.table)) < 2:
        return side_visibility(shares)
    front, back = (side_visibility(Shares(*(v.on_side(side) for v in shares))) for side in (0, 1))
    is_culled = back.alpha <= FAINTEST
    if not (is_culled or front == back):
        alpha = max(front.alpha, back.alpha)
        return Visibility(alpha=alpha, is_exact=False, needs=front.needs)
    is_exact = front.is_exact and Needs.KEYS not in front.needs
    return front._replace(backface_culling=is_culled, is_exact=is_exact)


def side_visibility(shares: Shares) -> Visibility:
    shown, glass, clear = shares
    needs = shown.needs | glass.needs | clear.needs
    opacity = 1 - clear.low
    alpha = max(shown.high, opacity)
    if Needs.VIEW in glass.needs:  # as with a Fresnel node between glass and its reflection
        solid = opacity - glass.high
    else:
        solid = 1 - combine(np.add, clear, glass).low
    is_there, has_alpha = alpha > FAINTEST, not clear.is_always(ONE)
    seen = Visibility(shown.high > FAINTEST, is_there and solid > alpha / 2, alpha, needs=needs)
    if not has_alpha or (shown.is_constant and clear.is_constant):
        return seen._replace(has_alpha=has_alpha)
    if isinstance(sampler := clear.variable, Sampler) and Needs.ENGINE not in shown.needs:
        is_exact = (
            sampler.coordinates != "Generated" and sampler.interpolation in EXACT_INTERPOLATIONS
        )
        cutout = Cutout(sampler, (1 - clear.table) / opacity) if opacity > FAINTEST else None
        return seen._replace(cutout=cutout, is_exact=is_exact)
    if clear.variable == OBJECT_ALPHA and Needs.ENGINE not in shown.needs:
        return seen._replace(fade=tuple(np.maximum(shown.table, 1 - clear.table)[::4].tolist()))
    return seen._replace(is_exact=False)


def slot_materials(obj: bpy.types.Object, made: Any = None) -> list[bpy.types.Material | None]:
    """The material of each slot when `obj` draws its own data, or geometry that it `made`."""
    if made is None:  # Touching an evaluated object's data would have Blender subdivide it.
        return [slot.material for slot in obj.material_slots] or [None]
    materials = list(getattr(made, "materials", ())) or [None]
    for index, slot in enumerate(obj.material_slots[: len(materials)]):
        if slot.link == "OBJECT":
            materials[index] = slot.material
    return materials


def hair_modifiers(obj: bpy.types.Object) -> list[tuple[int, Any]]:
    """The modifiers that draw particle hair while they are on, with their indices."""
    return [
        (index, modifier)
        for index, modifier in enumerate(obj.modifiers)
        if isinstance(modifier, bpy.types.ParticleSystemModifier)
        and (settings := modifier.particle_system.settings).type == "HAIR"
        and settings.render_type == "PATH"
    ]
