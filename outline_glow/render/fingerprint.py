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

from ..scene import attributes, groups
from ..scene.view_transform import read_grade
from ..ui import animation
from .session import FRAME_SETTINGS

RENDER_SETTINGS = """engine pixel_aspect_x pixel_aspect_y film_transparent filter_size fps fps_base
    frame_map_old frame_map_new use_multiview views_format views use_motion_blur motion_blur_shutter
    motion_blur_position motion_blur_shutter_curve use_simplify simplify_subdivision_render
    simplify_child_particles_render hair_type hair_subdiv"""
SCENE_SETTINGS = "animation_data background_set gravity use_gravity rigidbody_world"
LAYER_SETTINGS = "name material_override use_motion_blur layer_collection"
# Interface state, values that Blender derives on each frame, and second views of the same data.
IGNORED = frozenset(
    """rna_type original preview asset_data library library_weak_reference override_library tag
    use_fake_user use_extra_user is_runtime_data users_collection all_objects hide hide_select
    hide_viewport matrix_world matrix_local matrix_basis matrix dimensions angle_x angle_y
    motion_path animation_visualization pixels packed_file packed_files render_slots resolution
    vertices edges loops polygons loop_triangles loop_triangle_polygons uv_layers vertex_colors
    color_attributes texspace_location texspace_size texture_paint_images texture_paint_slots
    edit_bones particles position_data internal_links view_center info co_ui is_valid
    frame_current vertex_normals polygon_normals corner_normals normals
    node_warnings trail_count""".split()  # noqa: SIM905
)
IGNORED_PREFIXES = ("select", "active", "show_expanded", "is_active", "bl_", "uv_layer_")
IGNORED_IN = {
    ID: {"name"},  # Whatever points at it notes that.
    bpy.types.Camera: {"angle"},
    bpy.types.Image: {"file_format"},
    bpy.types.NlaStrip: {"influence", "strip_time"},
    bpy.types.Node: {"location", "location_absolute", "width", "height"},
}
# They change no silhouette.
IGNORED_BLOCKS = (Scene, bpy.types.Light, bpy.types.World, bpy.types.Sound)
EXTENDED_BY_ADDONS = (ID, bpy.types.PoseBone, bpy.types.Bone, bpy.types.Node)
NUMBER_TYPES = {"FLOAT": np.float32, "INT": np.int32, "ENUM": np.int32, "BOOLEAN": np.bool_}
PLAIN_KINDS = {*NUMBER_TYPES, "STRING"}
# Long lists of plain numbers, which are read a column at a time.
BULK_TYPES = (
    *("Keyframe", "AttributeValue", "ShapeKeyPoint", "ShapeKeyBezierPoint"),
    *("SplinePoint", "LatticePoint", "StrokePoint", "CurvePoint", "CurveSlice", "ReadOnly"),
)
TOPOLOGY = (".corner_vert", ".edge_verts")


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
            blocks = blocks or {block.session_uid: block for block in _all_blocks()}
            known[uid] = _block_digest(blocks[uid]) if uid in blocks else Digest(b"", frozenset())
        values.append(known[uid].value)
        pending |= known[uid].uses - seen
        seen |= known[uid].uses
    return hashlib.blake2b(own.value + b"".join(sorted(values)), digest_size=6).hexdigest()


def _all_blocks() -> Iterator[ID]:
    for prop in bpy.data.bl_rna.properties:
        if prop.type == "COLLECTION":
            yield from getattr(bpy.data, prop.identifier)


def _scene_digest(scene: Any) -> Digest:
    walk = _Walk(scene)
    walk.struct(scene, SCENE_SETTINGS.split())
    walk.struct(scene.render, [*FRAME_SETTINGS, *RENDER_SETTINGS.split()])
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
    if isinstance(block, bpy.types.Mesh) and block.is_editmode:
        # Its attributes cannot be read in Edit mode, but a copy's can.
        for obj in bpy.data.objects:
            if obj.data == block and obj.mode == "EDIT":
                obj.update_from_editmode()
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
    if getattr(block, "vertex_groups", None) and block.type == "MESH":
        held = [(g.group, g.weight) for vertex in block.data.vertices for g in vertex.groups]
        walk.note(np.array(held, np.float32))
    if isinstance(block, bpy.types.Image):
        walk.note((block.is_dirty, block.packed_file and block.packed_file.size))
    return walk.digest()


class _Walk:
    def __init__(self, block: ID) -> None:
        self._hash = hashlib.blake2b()
        self._uses: set[int] = set()
        self._visited: set[tuple[int, type]] = set()
        self._animated: dict[int, set[str]] = {}  # property names, by the address of their owner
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
                return
            self._visited.add((address, type(struct)))
            properties = _relevant(struct)
        else:
            known = struct.bl_rna.properties
            properties = [_describe(known[name]) for name in names if name in known]
        animated, plain = self._animated.get(address, ()), [type(struct).__name__]
        for name, kind in properties:
            if name not in animated:
                if kind in PLAIN_KINDS:
                    plain.append(getattr(struct, name))
                else:
                    self._value(getattr(struct, name), name, kind)
        self.note(plain)
        if isinstance(struct, bpy.types.PoseBone | bpy.types.NodesModifier):
            self.custom_values(struct)

    def custom_values(self, struct: Any) -> None:
        """Drivers read them, and Geometry Nodes keep their inputs there."""
        with suppress(TypeError):  # It can hold none.
            for key, value in sorted(struct.items(), key=lambda item: item[0]):
                if key in self._animated.get(struct.as_pointer(), ()) or "outline_glow" in key:
                    continue
                if isinstance(value, ID):
                    self._pointer(value)
                elif isinstance(value, int):  # Reopening turns some booleans into numbers.
                    self.note((key, int(value)))
                elif not hasattr(value, "keys") and not isinstance(value, list):
                    self.note((key, value.to_list() if hasattr(value, "to_list") else value))

    def _find_animated(self, block: Any) -> None:
        for curve in animation.all_curves(block) if hasattr(block, "animation_data") else ():
            path = curve.data_path
            owner, _, name = (
                path[:-2].rpartition('["') if path[-1:] == "]" else path.rpartition(".")
            )
            with suppress(ValueError, AttributeError):  # The path leads nowhere.
                struct = block.path_resolve(owner) if owner else block
                self._animated.setdefault(struct.as_pointer(), set()).add(name)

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
            for field, kind in _relevant(items[0]):
                if dtype := NUMBER_TYPES.get(kind.removesuffix("S")):
                    width = np.size(getattr(items[0], field))
                    self.note(attributes.read(items, field, dtype, width))
        else:
            for item in items:
                self._pointer(item)


_relevant_by_type: dict[type, list[tuple[str, str]]] = {}


def _relevant(struct: Any) -> list[tuple[str, str]]:
    """The name and kind of each property that can shape an outline."""
    if type(struct) not in _relevant_by_type:
        ignored = IGNORED.union(
            *(names for base, names in IGNORED_IN.items() if isinstance(struct, base))
        )
        _relevant_by_type[type(struct)] = [
            _describe(prop)
            for prop in struct.bl_rna.properties
            if prop.identifier not in ignored and not prop.identifier.startswith(IGNORED_PREFIXES)
            if not prop.is_readonly or prop.type in ("POINTER", "COLLECTION")
            if not getattr(prop, "is_deprecated", False)
            # What add-ons attach comes and goes with them.
            if not (prop.is_runtime and isinstance(struct, EXTENDED_BY_ADDONS))
        ]
    return _relevant_by_type[type(struct)]


def _describe(prop: Any) -> tuple[str, str]:
    """The kind is its type, with an S for an array, or else PATH or FLAGS."""
    if prop.subtype in ("FILE_PATH", "DIR_PATH"):
        return prop.identifier, "PATH"
    if prop.is_enum_flag:
        return prop.identifier, "FLAGS"
    return prop.identifier, prop.type + "S" * getattr(prop, "is_array", False)
