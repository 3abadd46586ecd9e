"""A Blender mesh as triangles, split where its faces differ to the camera or to a group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Mesh
from ...host import attributes
from ..materials.stencils import Cut, Stencils
from ..materials.values import Sampler
from ..materials.visibility import Visibility
from .catmull_clark import Topology
from .marks import triangle_marks

LEAST_GUESSED_TRIANGLES = 50_000
CHECKED_TRIANGLES = 48
OPAQUE = 0.9999  # Modifiers round what they interpolate.
INSET = 5e-4  # of the way to a triangle's middle
VECTOR_WIDTHS = {"FLOAT2": 2, "FLOAT_VECTOR": 3}


class FaceKind(NamedTuple):
    """How some faces look to the camera and to the groups. Each material slot has one."""

    visibility: Visibility
    left_out: frozenset[int] = frozenset()  # the groups that outline only other faces


class Cage(NamedTuple):
    """What a surface was subdivided from."""

    layout: tuple[Array, ...]  # all else that the surface depends on
    positions: Array
    topology: Topology | None  # None if Blender subdivides it


@dataclass(frozen=True, eq=False)
class Surface:
    """The faces of some geometry that are of one `FaceKind`."""

    mesh: Mesh
    visibility: Visibility
    placements: Array | None = None  # (copies, 4, 4) of the mesh within the geometry
    left_out: frozenset[int] = frozenset()
    is_guessed: bool = False  # its triangles are an earlier frame's; see `guess`
    cage: Cage | None = None
    corners: Array | None = None  # the face corners of its triangles, unless its material is exact

    @cached_property
    def uncut_mesh(self) -> Mesh:
        if self.mesh.stencil or self.mesh.backface_culling:
            return replace(self.mesh, uvs=None, stencil=None, backface_culling=False)
        return self.mesh


def mesh_surfaces(
    data: Any,
    slots: Sequence[FaceKind],
    stencils: Stencils,
    vertex_groups: Mapping[int, Array] | None = None,
    earlier: Sequence[Surface] = (),
    with_marks: bool = False,
) -> list[Surface]:
    """`vertex_groups` has, by group key, whether each vertex is in that group's vertex group.

    `earlier` lends its triangle arrays where they are equal, which saves uploading them.
    """
    is_plain = len(set(slots)) == 1 and not (vertex_groups or with_marks)
    if is_plain and (guessed := guess(data, slots[0], earlier)):
        return [guessed]
    corners = attributes.read(data.loop_triangles, "loops", np.uintc, 3).view(np.int32)
    if len(corners) == 0:
        return []
    vertices, positions = corner_vertices(data), attributes.positions(data)
    speeds, surfaces = velocities(data), []
    for (seen, left_out), chosen in split(data, corners, vertices, slots, vertex_groups or {}):
        # Python cannot read the UVs of what Geometry Nodes make of a mesh in Edit mode.
        cut = stencils.get(seen.cutout) if seen.cutout and not data.is_editmode else Cut()
        is_share = len(chosen) < len(corners)
        kept: Array | slice = slice(None)
        if seen.cutout and cut.stencil:
            used, triangles = compacted(chosen) if is_share else (slice(None), chosen)
            kept = vertices[used]
            points, triangles = positions[kept], lent(triangles, earlier)
            uvs = texture_coordinates(data, points, used, seen.cutout.sampler)
            uvs = inset(uvs, triangles) if cut.stencil.is_crisp else uvs
            cut = cut.on(uvs, triangles)
        elif is_share:
            kept, triangles = compacted(vertices.take(chosen))
            points, triangles, uvs = positions[kept], lent(triangles, earlier), None
        else:
            points, triangles, uvs = positions, lent(vertices.take(chosen), earlier), None
        marks = (
            triangle_marks(data, chosen, face_starts(data), face_slots(data))
            if with_marks
            else None
        )
        mesh = Mesh(points, triangles, uvs, cut.stencil, seen.backface_culling, marks=marks)
        mesh = mesh if speeds is None else replace(mesh, velocities=speeds[kept])
        whole = seen._replace(cutout=None, alpha=seen.alpha * cut.alpha)
        own_corners = None if seen.is_exact else chosen
        surfaces.append(Surface(mesh, whole, None, left_out, corners=own_corners))
    return surfaces


def corner_vertices(data: Any) -> Array:
    if data.is_editmode:  # Its attributes are those of the mesh that is being edited.
        return attributes.read(data.loops, "vertex_index", np.uintc).view(np.int32)
    return attributes.read(data.attributes[".corner_vert"].data, "value", np.intc)


def settled(data: Any, slots: Sequence[FaceKind]) -> list[FaceKind]:
    """Exact in place of those that hang only on colours that are opaque on this mesh."""

    @cache
    def is_opaque(name: str) -> bool:
        # The engines differ on a missing attribute.
        found = data.color_attributes.get(name or data.color_attributes.default_color_name)
        return bool(
            found
            and attributes.read(found.data, "color", np.float32, 4)[:, 3].min(initial=1) > OPAQUE
        )

    def exact(seen: Visibility) -> Visibility:
        if data.is_editmode or not seen.if_opaque or not all(map(is_opaque, seen.if_opaque[0])):
            return seen
        opaque = seen.if_opaque[1]
        return opaque._replace(backface_culling=opaque.backface_culling or seen.backface_culling)

    return [slot._replace(visibility=exact(slot.visibility)) for slot in slots]


def velocities(data: Any) -> Array | None:
    """Fluids and imported caches have them."""
    found = None if data.is_editmode else data.attributes.get("velocity")
    if found is None or (found.domain, found.data_type) != ("POINT", "FLOAT_VECTOR"):
        return None
    return attributes.read(found.data, "vector", np.float32, 3)


def face_starts(data: Any) -> Array:
    return attributes.read(data.polygons, "loop_start", np.uintc).view(np.int32)


def face_slots(data: Any) -> Array:
    if data.is_editmode:
        return attributes.read(data.polygons, "material_index", np.intc)
    return attributes.numbers(data, "material_index", len(data.polygons), 0)


def guess(data: Any, slot: FaceKind, earlier: Sequence[Surface]) -> Surface | None:
    """The earlier surface with the new positions, if some of its triangles say that it only moved.

    Reading a large mesh's triangles takes most of a frame of playback. A viewport reads them once
    it is at rest, in case a quad has flipped or an edit has kept all the counts.
    """
    if len(earlier) != 1 or (earlier[0].visibility, earlier[0].left_out) != slot:
        return None
    mesh, now = earlier[0].mesh, data.loop_triangles
    count = len(mesh.triangles)
    if mesh.stencil or count < LEAST_GUESSED_TRIANGLES or count != len(now):
        return None
    checked = np.linspace(0, count - 1, CHECKED_TRIANGLES, dtype=int).tolist()
    # Either diagonal of a quad leaves two of each triangle's vertices as they were.
    if any(len({*now[i].vertices} & {*mesh.triangles[i].tolist()}) < 2 for i in checked):
        return None
    positions = attributes.positions(data)
    if len(positions) != len(mesh.positions):
        return None
    return replace(earlier[0], mesh=replace(mesh, positions=positions), is_guessed=True)


def lent(triangles: Array, earlier: Sequence[Surface]) -> Array:
    arrays = (old.mesh.triangles for old in earlier)
    return next((old for old in arrays if np.array_equal(old, triangles)), triangles)


def compacted(indices: Array) -> tuple[Array, Array]:
    """The distinct indices, and the same array as places among those. Faster than `np.unique`."""
    is_used = np.zeros(indices.max() + 1, bool)
    is_used[indices] = True
    return np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1).take(indices)


def split(
    data: Any,
    corners: Array,
    vertices: Array,
    slots: Sequence[FaceKind],
    vertex_groups: Mapping[int, Array],
) -> Iterator[tuple[FaceKind, Array]]:
    """Each kind of face, with the corners of its triangles."""
    kinds = list(dict.fromkeys(slots))
    if len(kinds) == 1 and not vertex_groups:
        yield kinds[0], corners
        return
    face_kinds = np.array([kinds.index(slot) for slot in slots]).take(face_slots(data), mode="clip")
    for key, is_member in vertex_groups.items():
        is_outside = np.logical_or.reduceat(~is_member[vertices], face_starts(data))
        kinds += [kind._replace(left_out=kind.left_out | {key}) for kind in kinds]
        used, face_kinds = compacted(face_kinds + is_outside * (len(kinds) // 2))
        kinds = [kinds[index] for index in used]
    triangle_kinds = face_kinds[attributes.read(data.loop_triangle_polygons, "value", np.intc)]
    for index in np.flatnonzero(np.bincount(triangle_kinds)):
        yield kinds[index], corners[triangle_kinds == index]


def uv_points(data: Any, name: str) -> Array:
    """(face corners, 3), from the map that is active in renders if there is no name."""
    layers, points = data.uv_layers, np.zeros((len(data.loops), 3), np.float32)
    name = name or next((layer.name for layer in layers if layer.active_render), "")
    found = data.attributes.get(name)
    if name in layers:
        points[:, :2] = attributes.read(layers[name].uv, "vector", np.float32, 2)
    elif found and found.domain in {"POINT", "CORNER"} and found.data_type in VECTOR_WIDTHS:
        # The engines take any vectors of this name, and Geometry Nodes mostly store UVs as such.
        width = VECTOR_WIDTHS[found.data_type]
        values = attributes.read(found.data, "vector", np.float32, width)
        points[:, :width] = values[corner_vertices(data)] if found.domain == "POINT" else values
    return points


def in_texture_space(data: Any, points: Array) -> Array:
    return (points - data.texspace_location[:]) / data.texspace_size[:] / 2 + 0.5


def inset(uvs: Array, triangles: Array) -> Array:
    """Pixel art ends exactly on a texel's edge, and a rasteriser may read a hair beyond a face."""
    corners, moved = uvs[triangles], uvs.copy()
    moved[triangles] = corners + (corners.mean(axis=1, keepdims=True) - corners) * INSET
    return moved


def texture_coordinates(
    data: Any, points: Array, corners: Array | slice, sampler: Sampler
) -> Array:
    """Where these face corners, which lie at `points`, read the image."""
    if sampler.coordinates == "UV":
        points = uv_points(data, sampler.uv_map)[corners]
    elif sampler.coordinates == "Generated":
        points = in_texture_space(data, points)
    mapping = np.array(sampler.mapping.copy())  # numpy cannot read a frozen matrix
    return (points @ mapping[:2, :3].T + mapping[:2, 3]).astype(np.float32)
