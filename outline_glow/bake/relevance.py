"""Which of Blender's properties can shape an outline, and which of them change with the frame."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ID, FCurve

from ..host import compat

# Interface state, values that Blender derives on each frame, and second views of the same data.
# By type, since the same name is a real setting elsewhere. A type's subtypes are included.
IGNORED = {
    "ID": """name original preview asset_data library library_weak_reference override_library tag
        use_fake_user use_extra_user is_runtime_data packed_file""",
    "Object": """hide_select hide_viewport matrix_world matrix_local matrix_basis dimensions
        motion_path animation_visualization""",
    "Collection": "all_objects hide_select hide_viewport",
    "LayerCollection": "hide_viewport",
    "Camera": "angle angle_x angle_y",
    "Mesh": """vertices edges loops polygons loop_triangles loop_triangle_polygons uv_layers
        vertex_colors color_attributes vertex_normals polygon_normals corner_normals uv_layer_clone
        uv_layer_clone_index uv_layer_stencil uv_layer_stencil_index""",
    "Curves": "color_attributes normals position_data",
    "Armature": "edit_bones",
    "Bone": "hide hide_select",
    "Pose": "animation_visualization",
    "PoseBone": "hide matrix matrix_basis motion_path",
    "Image": "file_format pixels packed_files render_slots resolution",
    "Material": "texture_paint_images texture_paint_slots",
    "NodeTree": "view_center",
    "Node": "location location_absolute width height dimensions hide internal_links",
    "NodesModifier": "node_warnings",
    "ParticleSystem": "particles",
    "ParticleSettings": "trail_count",
    "NlaStrip": "influence strip_time",
    "Keyframe": "co_ui",
    "FCurve": "hide is_valid",
    **dict.fromkeys(("NodeSocket", "Spline", "SplinePoint", "BezierSplinePoint"), "hide"),
    **dict.fromkeys(("Driver", "NodeLink", "ParticleTarget"), "is_valid"),
    **dict.fromkeys(("ImageUser", "MovieClipUser"), "frame_current"),
    **dict.fromkeys(("PointCloud", "GreasePencil", "GreasePencilDrawing"), "color_attributes"),
}
INTERFACE_PREFIXES = ("rna_type", "select", "active", "show_expanded", "is_active", "bl_")
# Blender works these out itself unless `use_auto_texspace` is off.
TEXTURE_SPACE = ("texspace_location", "texspace_size")
# Settings that look like interface state, or that are read-only because Edit mode sets them.
KEPT = {
    "Bone": "matrix_local tail_local",
    "Node": "is_active_output",
    "DynamicPaintSurface": "is_active",
    "ShaderFxGlow": "select_color",
}
EXTENDED_BY_ADDONS = (ID, bpy.types.PoseBone, bpy.types.Bone, bpy.types.Node)

_by_type: dict[type, list[tuple[str, str]]] = {}


def properties(struct: Any) -> list[tuple[str, str]]:
    """The name and kind of each property that can shape an outline."""
    if type(struct) not in _by_type:
        ignored, kept = _listed(IGNORED, struct) | {*TEXTURE_SPACE}, _listed(KEPT, struct)
        _by_type[type(struct)] = [
            describe(prop)
            for prop in struct.bl_rna.properties
            if prop.identifier in kept
            or (prop.identifier not in ignored and _is_setting(prop, struct))
        ]
    return _by_type[type(struct)]


def describe(prop: Any) -> tuple[str, str]:
    """The kind is its type, with an S for an array, or else PATH or FLAGS."""
    if prop.subtype in ("FILE_PATH", "DIR_PATH"):
        return prop.identifier, "PATH"
    if prop.is_enum_flag:
        return prop.identifier, "FLAGS"
    return prop.identifier, prop.type + "S" * getattr(prop, "is_array", False)


def playing_curves(block: Any) -> Iterator[FCurve]:
    """The curves that overwrite their property. Under any other, the user's own value shows."""
    animation = getattr(block, "animation_data", None)
    if animation is None:
        return
    tracks = list(animation.nla_tracks) if animation.use_nla else []
    solo = [track for track in tracks if track.is_solo]
    players = [] if solo else [animation]
    players += [strip for track in solo or tracks if not track.mute for strip in _playing(track)]
    for player in players:
        for curve in compat.action_curves(player):
            is_muted = curve.mute or (curve.group and curve.group.mute)
            if not is_muted and not curve.is_empty:
                yield curve
    yield from (curve for curve in animation.drivers if not curve.mute and curve.driver.is_valid)


def _playing(holder: Any) -> Iterator[Any]:
    for strip in holder.strips:
        if not strip.mute:
            yield strip
            yield from _playing(strip)


def _is_setting(prop: Any, struct: Any) -> bool:
    return (
        not prop.identifier.startswith(INTERFACE_PREFIXES)
        and (not prop.is_readonly or prop.type in ("POINTER", "COLLECTION"))
        and not getattr(prop, "is_deprecated", False)
        # What add-ons attach comes and goes with them.
        and not (prop.is_runtime and isinstance(struct, EXTENDED_BY_ADDONS))
    )


def _listed(table: dict[str, str], struct: Any) -> set[str]:
    names: set[str] = set()
    kind = struct.bl_rna
    while kind:
        names.update(table.get(kind.identifier, "").split())
        kind = kind.base
    return names
