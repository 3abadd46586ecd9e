"""A mesh whose last modifier is Subdivision Surface, known by its cage.

Touching the evaluated object's `data` has Blender subdivide it on the CPU, which takes 4 to 15
times as long as doing it here. EEVEE and the viewport have no use for that result, and Cycles would
have made it for all objects at once. So Blender is asked only where its result would differ from
ours, and only when the cage has changed.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...effect.geometry import Mesh
from ...host import attributes, compat
from .catmull_clark import Topology
from .meshes import Cage, FaceKind, Surface, corner_vertices, face_starts


def subdivided(
    obj: Any,
    depsgraph: Any,
    slot: FaceKind,
    earlier: Sequence[Surface],
    ask_blender: Callable[[], list[Surface]],
) -> list[Surface] | None:
    """None if it has no cage. `earlier` lends what has not changed."""
    if not (found := last_subdivision(obj, depsgraph)):
        return None
    modifier, levels = found
    geometry = obj.evaluated_geometry()  # It owns `data`.
    if not (data := geometry.mesh_base) or not data.polygons or "velocity" in data.attributes:
        return None
    creases = [
        attributes.numbers(data, name, len(items), 0.0) * modifier.use_creases
        for name, items in (("crease_edge", data.edges), ("crease_vert", data.vertices))
    ]
    keeps_corners = modifier.boundary_smooth == "PRESERVE_CORNERS"
    is_smooth, quality = modifier.subdivision_type == "CATMULL_CLARK", modifier.quality
    settings = levels, quality, keeps_corners, is_smooth, modifier.use_limit_surface
    layout = np.array(settings), corner_vertices(data), face_starts(data), *creases
    positions = attributes.positions(data)

    old = next((each for each in earlier if each.cage), None)
    if old and all(map(np.array_equal, old.cage.layout, layout)):
        if (old.visibility, old.left_out) == slot and np.array_equal(old.cage.positions, positions):
            return [old]
        topology = old.cage.topology
    else:
        # Blender approximates the surface at creases, and on more levels than its Quality.
        is_exact = is_smooth and modifier.use_limit_surface and levels <= quality
        is_ours = is_exact and not any(map(np.any, creases)) and is_put_off(depsgraph)
        topology = read_topology(data, levels, keeps_corners) if is_ours else None
    cage = Cage(layout, positions, topology)
    if not topology:
        return [replace(each, cage=cage) for each in ask_blender()]
    culls = slot.visibility.backface_culling
    mesh = Mesh(topology.limit(positions), topology.triangles, backface_culling=culls)
    return [Surface(mesh, slot.visibility, None, slot.left_out, cage=cage)]


def last_subdivision(obj: Any, depsgraph: Any) -> tuple[Any, int] | None:
    """The modifier, and its levels."""
    render, is_render = depsgraph.scene_eval.render, depsgraph.mode == "RENDER"
    shown = [m for m in obj.modifiers if (m.show_render if is_render else m.show_viewport)]
    if not (compat.HAS_CAGES and shown and (modifier := shown[-1]).type == "SUBSURF"):
        return None
    if obj.original.data.is_editmode or obj.original.mode == "SCULPT":
        return None
    levels = modifier.render_levels if is_render else modifier.levels
    if render.use_simplify:
        most = render.simplify_subdivision_render if is_render else render.simplify_subdivision
        levels = min(levels, most)
    return (modifier, levels) if levels else None


def is_put_off(depsgraph: Any) -> bool:
    """Otherwise Blender has already subdivided, and asking costs nothing."""
    return depsgraph.mode == "RENDER" or bpy.context.preferences.system.use_gpu_subdivision


def read_topology(data: Any, levels: int, keeps_corners: bool) -> Topology | None:
    """None where the faces are no plain sheet, or Blender would round off a corner of one."""
    vertices, count = corner_vertices(data).astype(np.intp), len(data.vertices)
    edges = attributes.read(data.attributes[".corner_edge"].data, "value", np.intc).astype(np.intp)
    sizes, valences = np.diff(face_starts(data), append=len(vertices)), np.bincount(vertices)
    corners = np.flatnonzero(valences == 1)
    topology = Topology(levels, count, sizes, vertices, edges, corners[:0], corners)
    ends = np.sort([vertices, topology.following], axis=0)
    sides = 2 * edges + (vertices == ends[0])
    uses = np.bincount(sides, minlength=2 * len(data.edges))
    if uses.max() > 1 or not (uses[::2] | uses[1::2]).all() or (len(corners) and not keeps_corners):
        return None
    is_border, numbers = uses[sides ^ 1] == 0, np.arange(len(vertices))
    # From each corner to the next around its vertex, in ever longer steps, to count the fans.
    onwards = np.empty_like(uses)
    onwards[sides] = topology.beside(numbers, 1)
    onwards = np.where(is_border, numbers, onwards[sides ^ 1])
    lowest = ranks = numbers - is_border * len(numbers)
    for _ in range(int(valences.max()).bit_length()):
        lowest, onwards = np.minimum(lowest, lowest[onwards]), onwards[onwards]
    if np.count_nonzero(lowest == ranks) > np.count_nonzero(valences):
        return None
    return replace(topology, borders=np.vstack([edges, ends])[:, is_border])
