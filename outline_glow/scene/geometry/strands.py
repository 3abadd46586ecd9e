"""Hair, point clouds and Grease Pencil as tubes and spheres."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from mathutils.geometry import tessellate_polygon

from ...effect.arrays import Array
from ...effect.geometry import Mesh, finite_box
from ...host import attributes, compat
from ..materials.needs_render import MAX_HAIR_POINTS
from ..materials.visibility import FAINTEST, Visibility
from . import pencil, solids
from .meshes import FaceKind, Surface

# Blender's radii for geometry that has none.
CURVE_RADIUS = 0.005
POINT_RADIUS = 0.01
VIEWPORT_HAIR_POINTS = 20_000
HAIRS_FOR_BOX = 32


def point_surfaces(data: Any, seen: Visibility) -> list[Surface]:
    centres = attributes.positions(data)
    radii = attributes.numbers(data, "radius", len(centres), POINT_RADIUS)
    mesh, placements = solids.spheres(centres, radii)
    return [Surface(mesh, seen, placements)]


def curve_surfaces(data: Any, seen: Visibility, radius_scale: float) -> list[Surface]:
    points = attributes.positions(data)
    if len(points) == 0:
        return []
    radii = attributes.numbers(data, "radius", len(points), CURVE_RADIUS) * radius_scale
    counts = np.diff(attributes.read(data.curve_offset_data, "value", np.int32))
    values = np.column_stack([points, radii])
    if compat.CLOSES_CYCLIC_CURVES:
        is_cyclic = attributes.numbers(data, "cyclic", len(counts), False)
        values, counts = solids.closed(values, counts, is_cyclic)
    values, counts = solids.smoothed(values, counts)
    return [Surface(solids.tubes(values[:, :3], values[:, 3], counts), seen)]


def hair_points(obj: Any, system: Any, is_render: bool, most_points: int) -> Array:
    """(strands, points, 3) in object space; an even choice of the strands if there are too many."""
    settings = system.settings
    steps = 2 ** (settings.render_step if is_render else settings.display_step) + 1
    if settings.kink == "SPIRAL":
        steps += settings.kink_extra_steps
    parents, children = len(system.particles), len(system.child_particles)
    first = parents if children and not settings.use_parent_particles else 0
    strands = range(first, parents + children)
    strands = strands[:: max(1, -(-len(strands) * steps // most_points))]
    point = system.co_hair
    coordinates = [point(obj, particle_no=n, step=s)[:] for n in strands for s in range(steps)]
    points = np.array(coordinates, np.float32).reshape(-1, steps, 3)
    # Blender answers (0, 0, 0) past the end of a strand that is cut short or not drawn.
    points = points[points[:, :2].any(axis=(1, 2))]
    for step in range(2, steps):
        is_past_end = ~points[:, step].any(axis=1)
        points[is_past_end, step] = points[is_past_end, step - 1]
    local = np.array(obj.matrix_world.inverted_safe(), np.float32)
    return points @ local[:3, :3].T + local[:3, 3]


def hair_box(obj: Any, system: Any, is_render: bool) -> Array:
    """The emitter's box, grown by twice the length of the longest among a few strands."""
    points = hair_points(obj, system, is_render, 9 * HAIRS_FOR_BOX)
    length = np.linalg.norm(np.diff(points, axis=1), axis=2).sum(axis=1).max(initial=0)
    return finite_box(np.array(obj.bound_box)) + np.array([[-2], [2]]) * length


def hair_surfaces(
    obj: Any, system: Any, is_render: bool, seen: Visibility, radius_scale: float
) -> list[Surface]:
    most_points = 10 * MAX_HAIR_POINTS if is_render else VIEWPORT_HAIR_POINTS
    points = hair_points(obj, system, is_render, most_points)
    strands, steps = points.shape[:2]
    settings = system.settings
    power = 1 + settings.shape if settings.shape < 0 else 1 / max(1 - settings.shape, 1e-3)
    taper = np.linspace(1, 0, steps, dtype=np.float32) ** power
    # The settings called radii are diameters.
    radii = settings.tip_radius + taper * (settings.root_radius - settings.tip_radius)
    radii *= settings.radius_scale * radius_scale / 2
    if settings.use_close_tip:
        radii[-1] = 0
    mesh = solids.tubes(points.reshape(-1, 3), np.tile(radii, strands), np.full(strands, steps))
    return [Surface(mesh, seen)]


def pencil_surfaces(data: Any, view_layer: str, slots: Sequence[FaceKind]) -> Iterator[Surface]:
    styles = [material and material.grease_pencil for material in data.materials] or [None]
    shown = np.array([pencil.pencil_shows(style) for style in styles])
    for layer in data.layers:
        if layer.hide or layer.opacity < FAINTEST or layer.viewlayer_render not in {"", view_layer}:
            continue
        strokes = pencil.pencil_strokes(data, layer)
        for left_out in dict.fromkeys(slot.left_out for slot in slots) if strokes else ():
            own = shown & np.array([[slot.left_out == left_out] for slot in slots])
            surfaces = layer_surfaces(strokes, own, Visibility(alpha=layer.opacity))
            yield from (replace(surface, left_out=left_out) for surface in surfaces)


def layer_surfaces(strokes: pencil.Strokes, shown: Array, seen: Visibility) -> Iterator[Surface]:
    """`shown` says for each material whether to take its lines, and its fills."""
    has_line, has_fill = shown.take(strokes.slots, axis=0, mode="clip").T
    has_line, has_fill = has_line & strokes.has_line, has_fill & (strokes.fills > 0)

    values = strokes.points[np.repeat(has_line, strokes.counts)]
    mesh, placements = solids.spheres(values[:, :3], values[:, 3])
    yield Surface(mesh, seen, placements)
    values, counts = solids.closed(values, strokes.counts[has_line], strokes.is_cyclic[has_line])
    # Each segment is a tube of its own between two spheres, so corners stay round and full.
    starts = np.delete(np.arange(len(values)), np.cumsum(counts[counts > 0]) - 1)
    ends = values[(starts[:, None] + (0, 1)).ravel()]
    yield Surface(solids.tubes(ends[:, :3], ends[:, 3], np.full(len(starts), 2)), seen)

    firsts = np.cumsum(strokes.counts) - strokes.counts
    contours: dict[int, list[Array]] = {}
    for stroke in np.flatnonzero(has_fill & (strokes.counts > 2)):
        contour = firsts[stroke] + np.arange(strokes.counts[stroke])
        contours.setdefault(strokes.fills[stroke], []).append(contour)
    positions = np.ascontiguousarray(strokes.points[:, :3])
    triangles = [
        np.concatenate(loops)[np.array(filled)]
        for loops in contours.values()
        if (filled := tessellate_polygon([positions[loop].tolist() for loop in loops]))
    ]
    if triangles:
        yield Surface(Mesh(positions, np.concatenate(triangles).astype(np.int32)), seen)
