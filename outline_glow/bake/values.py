"""The values whose change Blender's updates do not single out, to compare within one session.

A scene has the same update for a selection as for its resolution, and a custom property that a
script sets has none. A scene's settings count unless they are listed here, so new ones do too.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Scene, bpy_struct

from ..data.curves import all_curves
from ..host import attributes
from ..host.attributes import uids
from ..render.compositor.grading import grading_of
from ..scene.color.view_transform import read_grade, settings_path

# What cannot change an outline, as patterns for the names of properties, by their owner's type.
_EVERYWHERE = r"""rna_type name select.* (\w+_)?active(_\w+)? show_expanded is_valid hide lock
    .*(preview|viewport|samples|denois|shadow|volume(?!s)|debug|clamp|time_limit).*"""
IGNORED = {
    "Scene": r"""original tag use_\w+_user library.* asset_data override_library world objects
        camera timeline_markers collection (.*_)?frame_(current|subframe|float|start|end|step)
        .*(audio|compos|sequence|keying|stamp|timeline|selection|time_jump).* show_.* \w+_mode
        use_nodes node_tree tool_settings safe_areas cursor transform_orientation_slots
        annotation grease_pencil""",
    "RenderSettings": r""".*(compos|sequencer|stamp|threads|ppm|cache|freestyle|line_thickness).*
        filepath ffmpeg (use_)?bake.* metadata_input dither_intensity resolution_percentage
        image_settings save_output simplify_(subdivision|child_particles) use_(placeholder|
        overwrite|file_extension|lock_interface|persistent_data|single_layer)""",
    "CyclesRenderSettings": r"""device .*(seed|sampl|adaptive|light|guiding|caustics|tile|
        scrambling|_gi).* (max|diffuse|glossy|transmission|ao)_bounces.* bake_type blur_glossy""",
    "View3DShading": "wireframe_color_type",
    "SceneEEVEE": r".*(gi_|light).*",
    "ViewLayer": r"""use use_sky use_ao .*(pass|aov|lightgroup|freestyle).* objects depsgraph
        world_override cycles eevee""",
    "LayerCollection": "collection children",
    "AnimData": "action_suitable_slots last_slot_identifier",
    "NlaStrip": "influence strip_time action_suitable_slots last_slot_identifier",
    "SceneSettings": "device fade_frames last_copy presets_keep_color use_in_render",
    "GroupSettings": r"follows converting_units has_\w+",  # These only show what styles hold.
}
# Their updates are like those of an object's name, or of its neighbour's removal.
OBJECT_SETTINGS = {
    "hide_render": 1,
    "visible_camera": 1,
    "is_holdout": 1,
    "pass_index": 1,
    "color": 4,
}
CYCLES_BLUR = {"use_motion_blur": True, "use_deform_motion": True, "motion_steps": 1}

Key = tuple[str, str, int]  # the path of a property's owner, its name, and the component
Values = dict[int, dict[Key, object]]  # by `session_uid`


def read(scene: Scene) -> Values:
    values: Values = {}
    is_cycles = scene.render.engine == "CYCLES"
    lights = {obj.session_uid for obj in bpy.data.objects if obj.type == "LIGHT"}
    for obj in bpy.data.objects:
        if (obj.keys() or obj.modifiers or obj.pose) and (found := _untracked(obj)):
            values[obj.session_uid] = found
        # Merely looking at an add-on's settings would add them to the user's object.
        if is_cycles and obj.is_property_set("cycles", ghost=False):
            for name, default in CYCLES_BLUR.items():
                if (value := getattr(obj.cycles, name)) != default:
                    values.setdefault(obj.session_uid, {})["cycles", name, 0] = value
    objects = uids(bpy.data.objects).tolist()
    for name, width in OBJECT_SETTINGS.items():
        table = attributes.read(bpy.data.objects, name, np.float32, width).reshape(-1, width)
        default = bpy.types.Object.bl_rna.properties[name].default if width == 1 else 1
        for row, index in np.argwhere(table != default).tolist():
            values.setdefault(objects[row], {})["", name, index] = table[row, index]
    for owner in (*bpy.data.collections, *bpy.data.scenes):
        collection: Any = getattr(owner, "collection", owner)
        members = {*uids(collection.objects).tolist(), *uids(collection.children).tolist()}
        state = members - lights, collection.hide_render, collection.instance_offset[:]
        values[owner.session_uid] = {("", "members", 0): state}
    values[scene.session_uid] |= {**dict(_settings(scene, "", set())), **dict(_special(scene))}
    return values


def differing(before: Values, after: Values, blocks: dict[int, ID]) -> set[int]:
    """What keyframes or a driver overwrite may differ, since it follows the frame."""
    changed = set()
    for uid in before.keys() | after.keys():
        old, new = before.get(uid, {}), after.get(uid, {})
        if old != new and uid in blocks:
            keys = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
            animated = set(_animated(blocks[uid]))
            if any(_resolve(blocks[uid], *key) not in animated for key in keys):
                changed.add(uid)
    return changed


def _untracked(obj: Any) -> dict[Key, object]:
    found = dict(_custom(obj, ""))
    for index, modifier in enumerate(obj.modifiers):
        if modifier.type == "NODES":
            found.update(_custom(modifier, f"modifiers[{index}]"))
            if inputs := getattr(modifier, "properties", None):
                found.update(_settings(inputs, f"modifiers[{index}].properties", set()))
    for index, bone in enumerate(obj.pose.bones if obj.pose else ()):
        found.update(_custom(bone, f"pose.bones[{index}]"))
    return found


def _special(scene: Any) -> Iterator[tuple[Key, object]]:
    """The settings that count only in part."""
    cuts = {(mark.frame, mark.camera.session_uid) for mark in scene.timeline_markers if mark.camera}
    yield ("", "camera", 0), cuts or _plain(scene.camera)
    yield (
        ("", "is_simulated", 0),
        scene.rigidbody_world and scene.rigidbody_world.point_cache.is_baked,
    )
    output = scene.render.image_settings
    yield ("", "has_alpha", 0), scene.render.film_transparent and output.color_mode
    yield ("", "output_colors", 0), settings_path(scene) and read_grade(scene)
    transform = grading_of(scene).grade().transform
    yield ("", "negative_colors", 0), transform.may_be_negative and not transform.is_standard
    yield from _custom(scene, "")
    for index, layer in enumerate(scene.view_layers):
        yield from _custom(layer, f"view_layers[{index}]")
        yield ("", "collections", index), set(_set_apart(layer.layer_collection))


def _set_apart(parent: Any) -> Iterator[object]:
    for child in parent.children:
        if any(flags := (child.exclude, child.holdout, child.indirect_only)):
            yield child.collection.session_uid, flags
        yield from _set_apart(child)


def _settings(struct: Any, path: str, seen: set[bpy_struct]) -> Iterator[tuple[Key, object]]:
    if struct in seen:
        return
    seen.add(struct)
    owner: Any = type(struct)
    for name, kind in _properties(owner):
        value, inner = getattr(struct, name), f"{path}.{name}".lstrip(".")
        if kind == "COLLECTION":
            for index, item in enumerate(value):
                yield from _settings(item, f"{inner}[{index}]", seen)
        elif isinstance(value, bpy_struct) and not isinstance(value, ID):
            yield from _settings(value, inner, seen)
        else:
            yield from _components(path, name, value)


@cache
def _properties(kind: Any) -> list[tuple[str, str]]:
    ignored = f"{_EVERYWHERE} {IGNORED.get(kind.bl_rna.identifier, '')}"
    pattern = re.compile("|".join(re.sub(r"\|\s+", "|", ignored).split()))
    is_extended = issubclass(kind, Scene | bpy.types.ViewLayer)
    return [
        (prop.identifier, prop.type)
        for prop in kind.bl_rna.properties
        if not pattern.fullmatch(prop.identifier) and not getattr(prop, "is_deprecated", False)
        if not prop.is_readonly or prop.type in ("POINTER", "COLLECTION")
        # What other add-ons attach comes and goes with them.
        if not (is_extended and prop.is_runtime) or prop.identifier in ("cycles", "outline_glow")
    ]


def _custom(struct: Any, path: str) -> Iterator[tuple[Key, object]]:
    """Drivers and shaders read them, and Geometry Nodes kept their inputs there before 5.2."""
    try:
        items = struct.items()
    except TypeError:  # It can hold none.
        return
    for name, value in items:
        if isinstance(value, int | float | ID) or hasattr(value, "to_list"):
            yield from _components(path, name, value)


def _components(path: str, name: str, value: Any) -> Iterator[tuple[Key, object]]:
    is_array = hasattr(value, "__len__") and not isinstance(value, str | set | ID)
    for index, component in enumerate(value if is_array else [value]):
        yield (path, name, index), _plain(component)


def _plain(value: Any) -> object:
    return value.session_uid if isinstance(value, ID) else repr(value)


def _animated(block: ID) -> Iterator[object]:
    for curve in all_curves(block) if hasattr(block, "animation_data") else ():
        path = curve.data_path
        owner, _, name = path[:-2].rpartition('["') if path[-1:] == "]" else path.rpartition(".")
        if not curve.mute and (found := _resolve(block, owner, name, curve.array_index)):
            yield found


def _resolve(block: Any, path: str, name: str, index: int) -> object:
    """Paths are followed and not compared, as an item can go by its name or its index."""
    with suppress(ValueError, AttributeError):  # The path leads nowhere.
        return (block.path_resolve(path) if path else block).as_pointer(), name, index
    return None
