"""A digest of all that a scene's outlines depend on, the same on whichever frame it stands.

It walks Blender's properties instead of listing them, so what a later version adds is covered too.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Scene

from ..data import groups
from ..host import attributes
from ..render.session import FRAME_SETTINGS
from ..scene.color.view_transform import read_grade
from . import relevance

RENDER_SETTINGS = """engine pixel_aspect_x pixel_aspect_y film_transparent filter_size fps fps_base
    frame_map_old frame_map_new use_multiview views_format views use_motion_blur motion_blur_shutter
    motion_blur_position motion_blur_shutter_curve use_simplify simplify_subdivision_render
    simplify_child_particles_render hair_type hair_subdiv"""
SCENE_SETTINGS = "animation_data background_set gravity use_gravity rigidbody_world"
CYCLES_SETTINGS = """rolling_shutter_type rolling_shutter_duration dicing_rate dicing_camera
    max_subdivisions offscreen_dicing_scale"""
LAYER_SETTINGS = "name material_override use_motion_blur layer_collection"
# They change no silhouette.
IGNORED_BLOCKS = (Scene, bpy.types.Light, bpy.types.World, bpy.types.Sound)
NUMBER_TYPES = {"FLOAT": np.float32, "INT": np.int32, "ENUM": np.int32, "BOOLEAN": np.bool_}
PLAIN_KINDS = {*NUMBER_TYPES, "STRING"}
# Long lists of plain numbers, which are read a column at a time.
BULK_TYPES = (
    *("Keyframe", "AttributeValue", "ShapeKeyPoint", "ShapeKeyBezierPoint"),
    *("SplinePoint", "LatticePoint", "StrokePoint", "CurvePoint", "CurveSlice", "ReadOnly"),
)
TOPOLOGY = (".corner_vert", ".edge_verts")
CLOCKS = ("frame_current", "frame_current_final", "frame_float", "frame_subframe")
CYCLES_BLUR = ("use_motion_blur", "use_deform_motion")


class Digest(NamedTuple):
    value: bytes
    uses: frozenset[int]  # the `session_uid` of each data-block that it points at


def of_scene(scene: Scene, known: dict[int, Digest] | None = None) -> str:
    """`known` holds the digests of data-blocks that have not changed, and gains the others."""
    known = {} if known is None else known
    own = _scene_digest(scene)
    values, pending, seen, blocks = [], set(own.uses), set(own.uses), None
    while pending:
        uid = pending.pop()
        if uid not in known:
            blocks = blocks or {block.session_uid: block for block in all_blocks()}
            known[uid] = _block_digest(blocks[uid]) if uid in blocks else Digest(b"", frozenset())
        values.append(known[uid].value)
        pending |= known[uid].uses - seen
        seen |= known[uid].uses
    return hashlib.blake2b(own.value + b"".join(sorted(values)), digest_size=6).hexdigest()


def all_blocks() -> Iterator[ID]:
    for prop in bpy.data.bl_rna.properties:
        if prop.type == "COLLECTION":
            yield from getattr(bpy.data, prop.identifier)


def _scene_digest(scene: Any) -> Digest:
    walk = _Walk(scene)
    walk.struct(scene, SCENE_SETTINGS.split())
    walk.struct(scene.render, [*FRAME_SETTINGS, *RENDER_SETTINGS.split()])
    if scene.render.engine == "CYCLES":
        walk.struct(scene.cycles, CYCLES_SETTINGS.split())
    walk.struct(scene.collection, ["objects", "children"])
    walk.struct(scene.outline_glow, ["styles"])
    walk.struct(scene.view_settings, ["exposure", "gamma"])
    walk.note(replace(read_grade(scene), exposure=0, gamma=0))
    walk.note(scene.render.film_transparent and scene.render.image_settings.color_mode)
    walk.custom_values(scene)
    cuts = [marker for marker in scene.timeline_markers if marker.camera]
    for holder in cuts or [scene]:
        walk.struct(holder, ["camera", "frame"])
    names = {obj.session_uid: obj.name_full for obj in scene.objects}
    for layer in scene.view_layers:
        walk.struct(layer, LAYER_SETTINGS.split())
        for group in groups.saved_groups(layer):
            members = sorted(names.get(uid, "") for uid in groups.member_uids(group))
            walk.note((group.style_index, group.solo, members))
    return walk.digest()


def _block_digest(block: Any) -> Digest:
    if getattr(block, "is_editmode", False):
        for obj in bpy.data.objects:
            if obj.data == block and obj.mode == "EDIT":
                obj.update_from_editmode()
    if isinstance(block, bpy.types.Mesh) and block.is_editmode:
        # Its attributes cannot be read in Edit mode, but a copy's can.
        copy = block.copy()
        try:
            return _block_digest(copy)
        finally:
            bpy.data.meshes.remove(copy)
    walk = _Walk(block)
    walk.struct(block)
    walk.custom_values(block)
    if isinstance(block, bpy.types.Mesh):
        walk.note(attributes.read(block.polygons, "loop_start", np.int32))
        walk.note([layer.name for layer in block.uv_layers if layer.active_render])
        walk.note(block.attributes.default_color_name)
    if not getattr(block, "use_auto_texspace", True):
        walk.struct(block, relevance.TEXTURE_SPACE)
    if isinstance(block, bpy.types.Object):
        _note_object(walk, block)
    if isinstance(block, bpy.types.Image):
        walk.note((block.is_dirty, block.packed_file and block.packed_file.size))
    return walk.digest()


def _note_object(walk: "_Walk", obj: Any) -> None:
    if obj.vertex_groups and obj.type == "MESH":
        held = [(g.group, g.weight) for vertex in obj.data.vertices for g in vertex.groups]
        walk.note(np.array(held, np.float32))
    walk.note(obj.show_only_shape_key and obj.active_shape_key_index)
    for system in obj.particle_systems:
        for hair in system.particles if system.settings.type == "HAIR" else ():
            walk.note(attributes.read(hair.hair_keys, "co_local", np.float32, 3))
    # Merely looking at an add-on's settings would add them to the user's object.
    has_cycles = "cycles" in obj.bl_rna.properties and obj.is_property_set("cycles", ghost=False)
    walk.note([name for name in CYCLES_BLUR if has_cycles and not getattr(obj.cycles, name)])


class _Walk:
    def __init__(self, block: ID) -> None:
        self._hash = hashlib.blake2b()
        self._uses: set[int] = set()
        self._visited: dict[tuple[int, type], int] = {}
        # The components that curves overwrite, by the owner's address and the property's name.
        self._animated: dict[int, dict[str, set[int]]] = {}
        self._block = block
        self._find_animated(block)

    def digest(self) -> Digest:
        return Digest(self._hash.digest(), frozenset(self._uses))

    def note(self, value: object) -> None:
        self._hash.update(
            value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()
        )

    def struct(self, struct: Any, names: Iterable[str] | None = None) -> None:
        address = struct.as_pointer()
        if names is None:
            if (address, type(struct)) in self._visited:
                self.note(self._visited[address, type(struct)])
                return
            self._visited[address, type(struct)] = len(self._visited)
            properties = relevance.properties(struct)
        else:
            known = struct.bl_rna.properties
            properties = [relevance.describe(known[name]) for name in names if name in known]
        animated, plain = self._animated.get(address, {}), [type(struct).__name__]
        for name, kind in properties:
            if name not in animated:
                if kind in PLAIN_KINDS:
                    plain.append(getattr(struct, name))
                else:
                    self._value(getattr(struct, name), name, kind)
            elif kind.removesuffix("S") in NUMBER_TYPES:
                self._numbers(getattr(struct, name), animated[name])
        self.note(plain)
        if isinstance(struct, bpy.types.DriverTarget) and isinstance(struct.id, IGNORED_BLOCKS):
            self._driver_input(struct.id, struct.data_path)
        if isinstance(struct, bpy.types.PoseBone | bpy.types.NodesModifier):
            self.custom_values(struct)

    def custom_values(self, struct: Any) -> None:
        """Drivers read them, and Geometry Nodes keep their inputs there."""
        animated = self._animated.get(struct.as_pointer(), {})
        with suppress(TypeError):  # It can hold none.
            for key, value in sorted(struct.items(), key=lambda item: item[0]):
                if "outline_glow" in key:
                    continue
                if key in animated:
                    self._numbers(value, animated[key])
                elif isinstance(value, ID):
                    self._pointer(value)
                elif isinstance(value, int):  # Reopening turns some booleans into numbers.
                    self.note((key, int(value)))
                elif not hasattr(value, "keys") and not isinstance(value, list):
                    self.note((key, value.to_list() if hasattr(value, "to_list") else value))

    def _numbers(self, value: Any, animated: Iterable[int]) -> None:
        """The components of a vector that no curve overwrites. Of a single value, nothing."""
        if hasattr(value, "__len__") and not isinstance(value, str):
            numbers = np.array(value[:], np.float64).ravel()
            self.note(np.delete(numbers, [index for index in animated if index < len(numbers)]))

    def _driver_input(self, block: Any, path: str) -> None:
        """What a driver reads from a data-block that is otherwise left out."""
        animated = [
            curve.array_index
            for curve in relevance.playing_curves(block)
            if path in (curve.data_path, f"{curve.data_path}[{curve.array_index}]")
        ]
        if animated:
            self._pointer(block.animation_data)
        elif path not in CLOCKS:
            with suppress(ValueError):  # The path leads nowhere.
                value = block.path_resolve(path)
                self.note(float(value) if isinstance(value, int | float) else None)

    def _find_animated(self, block: Any) -> None:
        for curve in relevance.playing_curves(block):
            path = curve.data_path
            owner, _, name = (
                path[:-2].rpartition('["') if path[-1:] == "]" else path.rpartition(".")
            )
            with suppress(ValueError, AttributeError):  # The path leads nowhere.
                struct = block.path_resolve(owner) if owner else block
                names = self._animated.setdefault(struct.as_pointer(), {})
                names.setdefault(name, set()).add(curve.array_index)

    def _value(self, value: Any, name: str, kind: str) -> None:
        if kind == "POINTER":
            self._pointer(value)
        elif kind == "COLLECTION":
            self._collection(value, name)
        elif kind == "PATH":
            # Saving elsewhere rewrites paths, and moving a project changes times.
            path = Path(bpy.path.abspath(value, library=self._block.library))
            self.note((path.name, path.is_file() and path.stat().st_size))
        elif kind == "FLAGS":
            self.note(sorted(value))
        else:
            self.note(np.array(value[:]))

    def _pointer(self, value: Any) -> None:
        if isinstance(value, ID) and not value.is_embedded_data:
            if not isinstance(value, IGNORED_BLOCKS):
                self.note(value.name)
                self._uses.add(value.session_uid)
        elif value is not None:
            if isinstance(value, ID):
                self._find_animated(value)
            self.struct(value)

    def _collection(self, items: Any, name: str) -> None:
        if name == "attributes":
            shown = [each for each in items if each.name[0] != "." or each.name in TOPOLOGY]
            items = sorted(shown, key=lambda each: each.name)
        self.note(len(items))
        if len(items) and type(items[0]).__name__.endswith(BULK_TYPES):
            for field, kind in relevance.properties(items[0]):
                if dtype := NUMBER_TYPES.get(kind.removesuffix("S")):
                    width = np.size(getattr(items[0], field))
                    self.note(attributes.read(items, field, dtype, width))
        else:
            for item in items:
                self._pointer(item)
