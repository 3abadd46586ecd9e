"""Differences between the supported Blender versions, 4.2 to 5.3.

Those of the compositor's nodes and of Grease Pencil's strokes are beside the code that uses them.
"""

from typing import Any

import bpy

VERSION = tuple(bpy.app.version[:2])

EEVEE = "BLENDER_EEVEE" if VERSION >= (5, 0) else "BLENDER_EEVEE_NEXT"


def set_file_format(settings: Any, file_format: str) -> None:
    """From 5.0 a format can be chosen only within its media type."""
    if VERSION >= (5, 0):
        media_types = {"FFMPEG": "VIDEO", "OPEN_EXR_MULTILAYER": "MULTI_LAYER_IMAGE"}
        settings.media_type = media_types.get(file_format, "IMAGE")
    settings.file_format = file_format


HAS_CAGES = VERSION >= (4, 5)  # Python can read a mesh without its last subdivision.
HAS_WHITE_BALANCE = VERSION >= (4, 3)
HAS_CONVERT_TO_DISPLAY = VERSION >= (5, 0)


def material_nodes(material: Any) -> Any:
    """The node tree that an engine uses, if any. From 5.0 it cannot be switched off."""
    return material.node_tree if VERSION >= (5, 0) or material.use_nodes else None


def stand_in_lens(engine: str) -> tuple[float, float, float]:
    """Focal length and clip range of an object that is no camera but is looked through."""
    if engine != "CYCLES":
        return 35.0, 0.1, 100.0
    return 35.0 if VERSION >= (5, 3) else 50.0, 1e-5, 1e5


def renders_panoramas(engine: str) -> bool:
    """The others draw a panoramic camera as a perspective."""
    return engine == "CYCLES" or (engine == EEVEE and VERSION >= (5, 3))


def eevee_data_passes_need_hardware() -> bool:
    """From 5.3 Blender picks Vulkan, where Mesa's software driver crashes on depth and vectors."""
    return VERSION >= (5, 3)


def mirrors_motion_vectors(camera: Any) -> bool:
    """Before 4.3 the vector pass of a fisheye has left and right swapped."""
    return VERSION < (4, 3) and camera.type == "PANO" and "FISHEYE" in camera.panorama_type


def honours_material_override(engine: str) -> bool:
    return engine != EEVEE or VERSION >= (5, 0)


def subdivides_adaptively(scene: Any, obj: Any, modifier: Any) -> bool:
    """Before 5.0, Cycles' adaptive subdivision was experimental, and a setting of the object."""
    if VERSION >= (5, 0):
        return modifier.use_adaptive_subdivision
    return scene.cycles.feature_set == "EXPERIMENTAL" and obj.cycles.use_adaptive_subdivision


CLOSES_CYCLIC_CURVES = VERSION >= (5, 0)
PENCIL_TYPE = "GREASEPENCIL" if VERSION >= (4, 3) else "GPENCIL"


def action_curves(user: Any) -> Any:
    """The F-curves that animation data or an NLA strip plays, or () if it has none.

    From 4.4 an action holds a set of curves for each slot.
    """
    if user.action is None:
        return ()
    if VERSION < (4, 4):
        return user.action.fcurves
    strips = [strip for layer in user.action.layers for strip in layer.strips]
    bag = strips[0].channelbag(user.action_slot) if strips and user.action_slot else None
    return bag.fcurves if bag else ()


def nodes_may_instance(obj: Any) -> bool:
    """Whether Geometry Nodes made more than a mesh object's mesh. Python can tell from 4.5."""
    if VERSION < (4, 5) or obj.type != "MESH":
        return True
    made = obj.evaluated_geometry()
    others = (made.curves, made.pointcloud, made.volume, made.grease_pencil)
    return any(others) or made.instances_pointcloud() is not None


def top_strips(holder: Any) -> Any:
    """The strips directly in a sequence editor or a meta strip."""
    return holder.strips if VERSION >= (4, 4) else holder.sequences


def sequencer_strips(scene: Any) -> Any:
    return top_strips(scene.sequence_editor_create())


def all_strips(scene: Any) -> Any:
    editor = scene.sequence_editor
    if editor is None:
        return ()
    return editor.strips_all if VERSION >= (4, 4) else editor.sequences_all


def strip_frames(strip: Any) -> range:
    if VERSION >= (5, 1):
        return range(strip.left_handle, strip.right_handle)
    return range(strip.frame_final_start, strip.frame_final_end)


# From 4.5 a path property must say that it takes "//".
RELATIVE_PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if VERSION >= (4, 5) else set()


# From 5.0 a deleted scene's render result stays in memory until another file is opened.
KEEPS_DELETED_RESULTS = VERSION >= (5, 0)
# From 5.3 selecting a bone updates all of its rig.
BONE_SELECTION_UPDATES_RIG = VERSION >= (5, 3)
# A race between a Python render engine and drawing can leave timers and handlers unable to write.
WRITE_LOCK_CAN_STICK = (4, 3) <= VERSION < (4, 5)
