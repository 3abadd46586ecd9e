"""Surfaces that we subdivide from their cage, against Blender's own."""

import bmesh
import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from outline_glow.host import attributes, compat
from outline_glow.scene.geometry.extract import extract
from outline_glow.scene.geometry.instances import lone_source
from outline_glow.scene.geometry.shapes import Reader
from outline_glow.scene.geometry.ticks import Ticks
from outline_glow.scene.groups import read_groups
from outline_glow.scene.materials.stencils import Stencils

from . import kit, subjects, truth

pytestmark = pytest.mark.skipif(not compat.HAS_CAGES, reason="Python cannot read a cage")
PRIMITIVES = {
    "cube": {},
    "monkey": {},
    "cone": {"vertices": 7},
    "grid": {"x_subdivisions": 3, "y_subdivisions": 4},
    "circle": {"vertices": 5, "fill_type": "NGON"},
    "uv_sphere": {"segments": 6, "ring_count": 4},
}


def smooth(name="monkey", **options):
    obj = subjects.added(getattr(bpy.ops.mesh, f"primitive_{name}_add"), **PRIMITIVES[name])
    kit.assign(obj.modifiers.new("Smooth", "SUBSURF"), **options)
    return obj


def read(obj, earlier=()):
    depsgraph = bpy.context.evaluated_depsgraph_get()
    source = lone_source(obj.evaluated_get(depsgraph))
    (surface,) = Reader(depsgraph, Stencils({})).surfaces(
        source, Ticks(()).of(source).detail, earlier
    )
    return surface


def is_ours(surface):
    return bool(surface.cage and surface.cage.topology)


def assert_is_blenders(obj, surface):
    mesh = surface.mesh
    data = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    theirs = attributes.positions(data)
    assert len(theirs) == len(mesh.positions)
    for some, others in ((theirs, mesh.positions), (mesh.positions, theirs)):
        assert KDTree(some).query(others)[0].max() < 1e-5
    # The same quads, facing the same way.
    quads = theirs[attributes.read(data.loops, "vertex_index", np.uintc).reshape(-1, 4)]
    pairs = mesh.positions[mesh.triangles.reshape(-1, 2, 3)]
    areas = np.cross(pairs[:, :, 1] - pairs[:, :, 0], pairs[:, :, 2] - pairs[:, :, 0]).sum(axis=1)
    corners = pairs.reshape(-1, 6, 3)
    facing = np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
    first = np.hstack([quads.min(axis=1), quads.max(axis=1), facing])
    second = np.hstack([corners.min(axis=1), corners.max(axis=1), areas])
    assert len(first) == len(second)
    assert KDTree(first).query(second)[0].max() < 1e-4
    # Split the same way, except where Blender avoids a fold.
    wanted = theirs[attributes.read(data.loop_triangles, "vertices", np.uintc, 3)].mean(axis=1)
    is_alike = KDTree(wanted).query(mesh.positions[mesh.triangles].mean(axis=1))[0] < 1e-5
    a, b, c, d = quads.swapaxes(0, 1)
    is_folded = (np.cross(b - a, c - a) * np.cross(c - a, d - a)).sum(axis=1) < 0
    assert (~is_alike).sum() <= 2 * is_folded.sum()


def crease(obj, name, values):
    domain = "EDGE" if name == "crease_edge" else "POINT"
    obj.data.attributes.new(name, "FLOAT", domain).data.foreach_set("value", np.float32(values))


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(PRIMITIVES)), st.integers(1, 4), st.integers(0, 10**6))
def test_a_random_cage_gives_blenders_surface(name, levels, seed):
    random = np.random.default_rng(seed)
    borders = random.choice(["ALL", "PRESERVE_CORNERS"])
    obj = smooth(name, levels=levels, boundary_smooth=borders, quality=random.integers(1, 6))
    edited = bmesh.new()
    edited.from_mesh(obj.data)
    for vertex in edited.verts:
        vertex.co = np.add(vertex.co, random.normal(0, 0.1, 3))
    faces = edited.faces[1:]
    holes, flipped = ([f for f in faces if random.random() < share] for share in (0.03, 0.001))
    bmesh.ops.reverse_faces(edited, faces=flipped)
    bmesh.ops.delete(edited, geom=holes, context=random.choice(["FACES", "FACES_ONLY"]))
    edited.to_mesh(obj.data)
    for attribute, items in (("crease_edge", obj.data.edges), ("crease_vert", obj.data.vertices)):
        crease(obj, attribute, random.random(len(items)) < random.choice([0, 0, 0, 0, 0.1]))
    obj.data.update()

    assert_is_blenders(obj, read(obj))
    bpy.data.objects.remove(obj)


@pytest.mark.main_path
def test_it_follows_the_modifiers_before_it_and_simplify(scene):
    obj = smooth(levels=3)
    obj.modifiers.new("Bend", "SIMPLE_DEFORM")
    obj.modifiers.new("Row", "ARRAY")
    obj.modifiers.move(0, 2)
    obj.modifiers.new("Off", "DECIMATE").show_viewport = False
    kit.assign(scene.render, use_simplify=True, simplify_subdivision=2)
    surface = read(obj)
    assert is_ours(surface)
    assert_is_blenders(obj, surface)


@pytest.mark.parametrize(
    "change",
    [
        lambda obj: crease(obj, "crease_edge", [0.5] * len(obj.data.edges)),
        lambda obj: obj.modifiers.new("After", "SIMPLE_DEFORM"),
        lambda obj: kit.assign(obj.modifiers[0], subdivision_type="SIMPLE"),
        lambda obj: kit.assign(obj.modifiers[0], use_limit_surface=False),
        lambda obj: kit.assign(obj.modifiers[0], quality=1),
        lambda obj: kit.assign(obj.modifiers[0], levels=0),
        lambda obj: kit.assign(obj.modifiers[0], levels=4),
        lambda obj: bpy.ops.object.mode_set(mode="EDIT"),
    ],
)
def test_other_cases_are_left_to_blender(change):
    obj = smooth(levels=2)
    first = read(obj)
    assert is_ours(first)
    change(obj)
    obj.update_tag()
    assert not is_ours(read(obj, [first]))


def test_shells_that_share_a_vertex_are_held_there():
    obj = smooth("cube", levels=2)
    row = obj.modifiers.new("Row", "ARRAY")
    kit.assign(row, relative_offset_displace=(1, 1, 1), use_merge_vertices=True)
    obj.modifiers.move(0, 1)
    assert_is_blenders(obj, read(obj))


@pytest.mark.parametrize("kind", ["CATMULL_CLARK", "SIMPLE"])
def test_an_earlier_surface_lends_only_what_is_unchanged(kind):
    obj = smooth(levels=1, subdivision_type=kind)
    first = read(obj)
    assert read(obj, [first]) is first

    obj.data.vertices[0].co.x += 0.01
    moved = read(obj, [first])
    assert_is_blenders(obj, moved)
    assert moved.mesh.triangles is first.mesh.triangles or not is_ours(moved)

    crease(obj, "crease_edge", [0.5] * len(obj.data.edges))
    obj.data.update()
    assert_is_blenders(obj, creased := read(obj, [moved]))
    obj.modifiers[0].levels = 2
    assert_is_blenders(obj, read(obj, [creased]))


def test_linked_duplicates_keep_their_own_levels():
    objects = [smooth("cube", levels=levels) for levels in (1, 4)]
    objects[1].data = objects[0].data
    kit.group(*objects)
    groups = read_groups(bpy.context.scene, bpy.context.view_layer)
    parts = extract(bpy.context.evaluated_depsgraph_get(), groups, []).parts
    assert sorted(part.triangle_count for part in parts) == [12 * 4, 12 * 4**4]


@pytest.mark.main_path
def test_a_render_takes_the_render_levels(scene):
    kit.top_camera()
    obj = smooth("cube", levels=1, render_levels=3)
    obj.scale = 2, 2, 2
    shape = truth.shape()
    scene.render.engine = "BLENDER_WORKBENCH"
    truth.filled_group(obj)
    truth.assert_fills(shape)
