"""A Blender mesh as triangles, split where its materials look different to the camera."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Mesh
from ...host import attributes
from ..materials.stencils import Stencils
from ..materials.values import Sampler
from ..materials.visibility import Visibility


@dataclass(frozen=True, eq=False)
class Surface:
    """The share of some geometry that has one look."""

    mesh: Mesh
    look: Visibility
    placements: Array | None = None  # (copies, 4, 4) of the mesh within the geometry
    # Of a mesh that keeps changing: each corner's vertex, and each triangle's corners.
    topology: tuple[Array, ...] = ()


def mesh_surfaces(
    data: Any, looks: Sequence[Visibility], stencils: Stencils, earlier: Sequence[Surface] = ()
) -> list[Surface]:
    """`earlier` lends its triangle arrays where they are equal, which saves uploading them."""
    corners = attributes.read(data.loop_triangles, "loops", np.uint32, 3).view(np.int32)
    if len(corners) == 0:
        return []
    vertices = attributes.read(data.attributes[".corner_vert"].data, "value", np.int32)
    positions = attributes.positions(data)
    surfaces = []
    topology: tuple[Array, ...]
    for look, chosen in split_by_look(data, corners, looks):
        stencil = stencils.get(look.cutout) if look.cutout else None
        if look.cutout and stencil:
            points, triangles, topology = positions[vertices], lent(chosen, earlier), ()
            uvs = texture_coordinates(data, points, look.cutout.sampler)
        else:
            points, uvs = positions, None
            triangles, topology = vertex_triangles(vertices, chosen, earlier)
        mesh = Mesh(points, triangles, uvs, stencil, look.backface_culling)
        surfaces.append(Surface(mesh, look._replace(cutout=None), topology=topology))
    return surfaces


def vertex_triangles(
    vertices: Array, corners: Array, earlier: Sequence[Surface]
) -> tuple[Array, tuple[Array, ...]]:
    """The triangles and `Surface.topology`. Comparing is several times quicker than looking up."""
    for old in earlier:
        if old.topology and all(map(np.array_equal, old.topology, (vertices, corners))):
            return old.mesh.triangles, old.topology
    return lent(vertices.take(corners), earlier), (vertices, corners) if earlier else ()


def lent(triangles: Array, earlier: Sequence[Surface]) -> Array:
    arrays = (old.mesh.triangles for old in earlier)
    return next((old for old in arrays if np.array_equal(old, triangles)), triangles)


def split_by_look(
    data: Any, corners: Array, looks: Sequence[Visibility]
) -> list[tuple[Visibility, Array]]:
    kinds = list(dict.fromkeys(looks))
    if len(kinds) == 1:
        return [(kinds[0], corners)]
    slots = attributes.numbers(data, "material_index", len(data.polygons), 0)
    faces = attributes.read(data.loop_triangle_polygons, "value", np.int32)
    triangle_kinds = np.array([kinds.index(look) for look in looks]).take(slots, mode="clip")[faces]
    shares = [(look, corners[triangle_kinds == kind]) for kind, look in enumerate(kinds)]
    return [(look, chosen) for look, chosen in shares if len(chosen)]


def texture_coordinates(data: Any, points: Array, sampler: Sampler) -> Array:
    """Where each face corner reads the image."""
    if sampler.coordinates == "UV":
        layers = data.uv_layers
        name = sampler.uv_map or next((layer.name for layer in layers if layer.active_render), "")
        points = np.zeros_like(points)
        if name in layers:
            points[:, :2] = attributes.read(layers[name].uv, "vector", np.float32, 2)
    elif sampler.coordinates == "Generated":
        points = (points - data.texspace_location[:]) / data.texspace_size[:] / 2 + 0.5
    mapping = np.array(sampler.mapping.copy())  # numpy cannot read a frozen matrix
    return (points @ mapping[:2, :3].T + mapping[:2, 3]).astype(np.float32)
