"""A private scene in which the user's engine renders one mask set alone, as cheaply as it can."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene, ViewLayer
from mathutils import Matrix

from ...effect.arrays import Array
from ...effect.view import View
from ...host import attributes, compat, devices, main_thread
from ...scene.camera import Camera, FrameFormat, eye_camera, has_spherical_stereo, scene_cameras
from ...scene.materials import needs_render
from ...scene.materials.visibility import INCLUDE_FILTERS, VisibilityRules
from ..blur.motion import blend_matrices
from ..blur.shutter import shutter_times
from ..hidden_scenes import BLANK_MATERIAL, NAME, new_scene, own
from ..procedural.evaluator import Evaluator
from .chosen_faces import with_chosen_faces
from .framing import Framing
from .render_result import ensure_image
from .scene_properties import SceneProperties, find_scene_properties
from .sets import MaskSet, find_mask_sets, has_alpha

LAYER_NAME = "Outline Glow Mask"
# Wide enough that no lens falls below the shortest focal length that Blender takes.
SENSOR_WIDTH = 1000.0
# Cycles writes depth for surfaces at least this opaque.
DEPTH_ALPHA = 0.15
MIN_RASTER_SAMPLES = 4

# Whatever decides the shapes or their time. Each version has some of these.
SHARED_SETTINGS = {
    "": "frame_start frame_end frame_current frame_subframe use_gravity gravity",
    "render": """engine fps fps_base frame_map_old
        frame_map_new use_simplify simplify_subdivision_render simplify_child_particles_render
        simplify_volumes hair_type hair_subdiv threads_mode threads""",
    "unit_settings": "system scale_length",
    "cycles": """device feature_set shading_system dicing_rate dicing_camera max_subdivisions
        offscreen_dicing_scale transparent_max_bounces volume_step_rate volume_max_steps
        volume_biased texture_limit_render""",
    "cycles_curves": "shape subdivisions",
    "eevee": "volumetric_start volumetric_end volumetric_samples use_volume_custom_range",
    "display.shading": "color_type show_backface_culling",
}
OWN_SETTINGS = {
    "render": {"film_transparent": True, "filter_size": 1.0, "use_compositing": False},
    "cycles": {
        "samples": 1,
        "max_bounces": 0,
        "use_denoising": False,
        "use_adaptive_sampling": False,
        "use_auto_tile": False,
        "pixel_filter_type": "BOX",
    },
    "eevee": {"use_shadows": False, "taa_render_samples": 1},
}


@dataclass(eq=False)
class MaskScene:
    scene: Scene
    camera: Object  # `scene.camera` may be the user's, if a frame handler sets it
    eye: str
    mask_set: MaskSet
    properties: SceneProperties
    originals: dict[int, int]  # the `session_uid` of what each stand-in was made from
    evaluator: Evaluator | None  # with which the render may be spared
    # These three hold for the current frame.
    owners: Array = field(init=False)  # `session_uid` of each object that it stands in for
    occludes: bool = field(init=False)
    is_opaque: bool = field(init=False)
    # World matrices that the mask scene cannot work out itself, by time and by `session_uid`.
    places: dict[float, dict[int, Array]] = field(default_factory=dict)
    frame: float = 0.0
    is_rendered: bool = False

    @property
    def lens(self) -> Any:
        return self.camera.data

    @property
    def is_aimed(self) -> bool:
        return bool(self.places)

    def end_frame(self) -> None:
        self.places, self.is_rendered = {}, False

    def follow(self, depsgraph: Depsgraph) -> None:
        """Learn what the mask set is like on the main scene's frame."""
        rules = VisibilityRules(depsgraph.scene_eval, depsgraph.view_layer_eval)
        evaluated = [obj.evaluated_get(depsgraph) for obj in self.mask_set.objects]
        self.is_opaque = all(needs_render.is_plainly_opaque(obj, rules) for obj in evaluated)
        drawn = [obj for obj in evaluated if has_alpha(obj, rules)]
        self.owners = np.array([obj.original.session_uid for obj in drawn], np.int64)
        self.occludes = self.mask_set.occludes and any(
            needs_render.occludes(obj, rules) for obj in drawn
        )

    def aim(self, main: Scene, camera: Camera, framing: Framing) -> None:
        """Main thread. `main` is the evaluated scene."""
        scene, lens = self.scene, self.lens
        source: Any = eye_camera(main, self.eye)
        self.camera.matrix_world = Matrix(np.linalg.inv(camera.view.world_to_camera).tolist())
        if camera.is_panoramic:
            copy_settings(source.data, lens)
            copy_settings(source.data.stereo, lens.stereo)
            aspect = camera.view.pixel_aspect[0] / camera.view.pixel_aspect[1]
        else:
            aspect = set_projection(lens, framing.canvas_view(camera.view))
        if not has_spherical_stereo(main, source):
            # The mask scene's camera is already where the eye is.
            lens.stereo.interocular_distance, lens.stereo.use_spherical_stereo = 0, False
        scene.render.pixel_aspect_x, scene.render.pixel_aspect_y = (
            max(aspect, 1),
            max(1 / aspect, 1),
        )
        scene.eevee.taa_render_samples = max(framing.samples, MIN_RASTER_SAMPLES)
        if scene.render.engine == "CYCLES":
            scene.cycles.samples = framing.samples

    def skip_shading(self, layer: ViewLayer, is_allowed: bool) -> None:
        """Main thread. A blank material halves the time that Cycles takes, and loads no images."""
        is_blank = is_allowed and self.is_opaque and self.scene.render.engine == "CYCLES"
        material = self.scene[BLANK_MATERIAL] if is_blank else layer.material_override
        self.scene.view_layers[0].material_override = material and material.original

    def place_objects(self, depsgraph: Depsgraph) -> None:
        """Put the evaluated objects where the main scene had them.

        Rigid bodies move only in their own scene, and a lone object cannot hold a sheared matrix.
        """
        if not self.is_aimed:
            return
        scene, self.is_rendered = depsgraph.scene_eval, True
        time = scene.frame_current + scene.frame_subframe - self.frame
        # The vector pass asks for a whole frame before and after, which is beyond the shutter.
        known = max(self.places, key=lambda known: known * time)
        share = time / known if known * time > 1e-6 else 0.0
        objects = depsgraph.objects
        matrices = attributes.read(objects, "matrix_world", np.float32, 16).reshape(-1, 4, 4)
        for row, obj in enumerate(objects):
            uid = self.originals.get(obj.original.session_uid, obj.original.session_uid)
            if (start := self.places[0].get(uid)) is not None:
                end = self.places[known].get(uid, start)
                matrices[row] = blend_matrices(start[None], end[None], share)[0].T
        main_thread.run_unless_blocked(
            lambda: objects.foreach_set("matrix_world", matrices.ravel())
        )


def build_mask_scenes(main: Scene, layer: ViewLayer, frame_format: FrameFormat) -> list[MaskScene]:
    """One for each eye and each mask set that any frame may need."""
    sets = find_mask_sets(main, layer)
    if not sets:
        return []
    eyes, properties = frame_format.eyes, find_scene_properties()
    evaluator = Evaluator() if any(each.may_be_cut for each in sets) else None
    built = [
        build_mask_scene(main, layer, eye, each, properties, evaluator)
        for each in sets
        for eye in eyes
    ]
    for each in built:
        ensure_image()
        each.scene.render.resolution_x, each.scene.render.resolution_y = frame_format.size
    return built


def build_mask_scene(
    main: Scene,
    layer: ViewLayer,
    eye: str,
    mask_set: MaskSet,
    properties: SceneProperties,
    evaluator: Evaluator | None,
) -> MaskScene:
    scene = new_scene(new_lens(main.camera))
    scene.world, scene[BLANK_MATERIAL] = black_world(), blank_material()
    for path, names in SHARED_SETTINGS.items():
        # Merely looking at an add-on's settings would add them to the user's scene.
        if path == "cycles_curves" and not has_hair_settings(main):
            continue
        source, target = resolve(main, path), resolve(scene, path)
        for name in names.split():
            if hasattr(source, name):
                setattr(target, name, getattr(source, name))
    for path, values in OWN_SETTINGS.items():
        for name, value in values.items() if (target := resolve(scene, path)) else ():
            setattr(target, name, value)
    if any(has_spherical_stereo(main, camera) for camera in scene_cameras(main)):
        scene.render.use_multiview = True
        for view in scene.render.views:
            view.use = view.name == eye

    formats = scene.render.image_settings
    compat.set_file_format(formats, "OPEN_EXR_MULTILAYER")
    formats.exr_codec, formats.color_depth = "NONE", "16"
    set_passes(scene.view_layers[0], mask_set, bool(shutter_times(main, layer)))
    if not has_data_passes(main):
        scene.view_layers[0].use_pass_z = scene.view_layers[0].use_pass_vector = False
    for name in INCLUDE_FILTERS.values():
        setattr(scene.view_layers[0], name, getattr(layer, name))
    properties.copy(main, layer, scene)

    originals = {}
    for obj in mask_set.objects:
        if mask_set.faces:
            shown = with_chosen_faces(obj, *mask_set.faces)
            if obj.type != "EMPTY":  # whose stand-in stays at the origin
                originals[shown.session_uid] = obj.session_uid
        else:
            shown = without_holdout(obj) if obj in mask_set.holdouts else obj
        scene.collection.objects.link(shown)
    # 5.2 and later crash on a layer whose objects were never listed.
    len(scene.view_layers[0].objects)
    return MaskScene(scene, scene.camera, eye, mask_set, properties, originals, evaluator)


def has_hair_settings(scene: Scene) -> bool:
    return scene.render.engine == "CYCLES" and scene.is_property_set("cycles_curves", ghost=False)


def has_data_passes(scene: Scene) -> bool:
    if scene.render.engine != compat.EEVEE or not compat.eevee_data_passes_need_hardware():
        return True
    if bpy.app.background:
        gpu.init()  # To learn the driver's name. EEVEE is about to need the driver anyway.
    return devices.prefers_gpu("AUTO")


def set_passes(layer: ViewLayer, mask_set: MaskSet, with_motion: bool) -> None:
    layer.name = LAYER_NAME
    layer.use_pass_z, layer.pass_alpha_threshold = True, DEPTH_ALPHA
    layer.use_pass_vector = with_motion
    first = mask_set.objects[0]
    is_one = len(mask_set.objects) == 1 and first.instance_type == "NONE" and not first.modifiers
    # A stand-in has another name than its object.
    layer.use_pass_cryptomatte_object = mask_set.needs_ids and not is_one and not mask_set.faces
    layer.pass_cryptomatte_depth = 2


def new_lens(camera: Any) -> ID:
    """A custom camera brings its shader along. All else is set on each frame."""
    is_custom = camera and camera.type == "CAMERA" and camera.data.type == "CUSTOM"
    data = own(camera.data.copy() if is_custom else bpy.data.cameras.new(NAME))
    data.animation_data_clear()
    data.dof.use_dof = False
    return data


def black_world() -> bpy.types.World:
    """Without a world, Cycles in 5.2 leaves out volume objects."""
    world = own(bpy.data.worlds.new(NAME))
    world.color = (0, 0, 0)
    if world.node_tree:
        world.node_tree.nodes.clear()
    return world


def blank_material() -> bpy.types.Material:
    material = own(bpy.data.materials.new(NAME))
    if not material.node_tree:
        material.use_nodes = True
    material.node_tree.nodes.clear()
    return material


def without_holdout(obj: Object) -> Object:
    """Cycles takes an instance's holdout switch from its instancer."""
    instancer = own(bpy.data.objects.new(NAME, None))
    instancer.instance_type = "COLLECTION"
    instancer.instance_collection = own(bpy.data.collections.new(NAME))
    instancer.instance_collection.objects.link(obj)
    return instancer


def resolve(scene: Scene, path: str) -> Any:
    """None for the settings of Cycles while its add-on is off."""
    if path.startswith("cycles") and scene.render.engine != "CYCLES":
        return None
    return scene.path_resolve(path) if path else scene


def copy_settings(source: Any, target: Any) -> None:
    for setting in source.bl_rna.properties:
        name = setting.identifier
        is_plain = setting.is_animatable and name not in ID.bl_rna.properties
        if is_plain and not setting.is_readonly and getattr(target, name) != getattr(source, name):
            setattr(target, name, getattr(source, name))


def set_projection(data: Any, view: View) -> float:
    """Set a camera to a view's projection, given the pixel aspect that is returned."""
    projection, size = view.projection, view.size
    across, up, (slope, offset) = projection[0, 0], projection[1, 1], projection[2, 2:]
    data.sensor_fit, data.sensor_width = "HORIZONTAL", SENSOR_WIDTH
    if projection[3, 3] == 0:
        data.type, data.lens, shift = "PERSP", across * SENSOR_WIDTH / 2, projection[:2, 2]
        data.clip_start, data.clip_end = offset / (slope - 1), offset / min(slope + 1, -1e-15)
    else:
        data.type, data.ortho_scale, shift = "ORTHO", 2 / across, -projection[:2, 3]
        data.clip_start, data.clip_end = (offset + 1) / slope, (offset - 1) / slope
    data.shift_x, data.shift_y = shift[0] / 2, shift[1] / 2 * across / up
    return up * size[1] / (across * size[0])
