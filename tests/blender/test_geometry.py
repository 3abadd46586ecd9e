"""What gets outlined in a render, against the engine's own alpha."""

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from outline_glow.data import objects
from outline_glow.scene.camera import read_camera
from outline_glow.scene.geometry import extract, solids
from outline_glow.scene.groups import read_groups
from outline_glow.scene.materials import needs_render, visibility

from . import kit, subjects, truth

main_path = pytest.mark.main_path

KINDS = [
    subjects.scatter,
    subjects.nested_scatter,
    subjects.particles,
    subjects.vertex_instances,
    subjects.text,
    subjects.bevelled_curve,
    subjects.surface,
    subjects.metaballs,
    subjects.hair_curves,
    subjects.particle_hair,
    subjects.point_cloud,
    subjects.grease_pencil,
]


@pytest.fixture(autouse=True)
def camera(scene):
    kit.top_camera()


def assert_fits_on_both_devices(scene, shape):
    for device in ("CPU", "GPU"):
        scene.outline_glow.device = device
        truth.assert_fills(shape)


def extracted(scene):
    depsgraph = bpy.context.evaluated_depsgraph_get()
    groups = read_groups(scene, bpy.context.view_layer)
    scene = depsgraph.scene_eval
    return extract.extract(depsgraph, groups, [read_camera(scene, scene.camera).view])


@main_path
@pytest.mark.parametrize("make", KINDS)
def test_every_kind_of_object(scene, make):
    obj = make()
    shape = truth.shape()
    truth.filled_group(obj)
    assert_fits_on_both_devices(scene, shape)


def test_only_the_ticked_instance_of_a_collection(scene):
    collection = subjects.hidden(kit.box(size=(0.8, 0.8, 0.8)))
    ticked = subjects.instance(collection, (1.5, 0, 0))
    shape = truth.shape()
    subjects.instance(collection)
    subjects.instance(collection, (-1.5, 0, 0))
    truth.filled_group(ticked)
    assert_fits_on_both_devices(scene, shape)


def test_grease_pencil_follows_its_layer_and_stroke_width(scene):
    pencil = subjects.grease_pencil()
    fills, lines = pencil.data.layers
    fills.hide = True
    lines.scale, lines.rotation = (1.3, 1, 1), (0, 0.4, 0)
    if bpy.app.version < (4, 3):
        lines.line_change = 150
    else:
        lines.radius_offset = 0.1
    shape = truth.shape()
    truth.filled_group(pencil)
    truth.assert_fills(shape)  # Blender 4.2 mitres sharp corners


def test_volume_has_a_line_and_hides_nothing(scene):
    def build(tree, _geometry):
        inputs = {"Density": 30, "Min": (-0.4,) * 3, "Max": (0.4,) * 3}
        inputs |= {f"Resolution {axis}": 8 for axis in "XYZ"}
        return subjects.node(tree, "GeometryNodeVolumeCube", inputs).outputs[0]

    if bpy.app.version >= (5, 0):
        scene.cycles.volume_biased = True  # a hundred times faster here
    volume = subjects.geometry_nodes(kit.card(), build)
    shape = truth.shape()
    truth.filled_group(volume, mask="AUTO")
    truth.assert_fills(shape, within=0.7)  # Fog has no sharp edge.

    bpy.ops.outline_glow.group_remove()
    truth.filled_group(kit.disc((0, 0, -3), 0.2))
    assert truth.painted()[60, 80]


@pytest.mark.parametrize("overridden", [False, True])
def test_linked_and_renamed_objects(scene, tmp_path, overridden):
    box = kit.box()
    shape = truth.shape()
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {box})
    bpy.data.objects.remove(box)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, loaded):
        loaded.objects = ["Box"]
    (box,) = loaded.objects
    scene.collection.objects.link(box)
    if overridden:
        box = box.override_create(remap_local_usages=True)
    truth.filled_group(box)
    namesake = kit.box((2.2, 0, 0), (0.3, 0.3, 0.3), name="Box")
    truth.assert_fills(shape)
    namesake.name = '箱 "a"/b'
    truth.filled_group(namesake)
    namesake.name = "Box"
    assert truth.painted()[60, 143]


def exclude(obj):
    collection = subjects.hidden(obj)
    bpy.context.scene.collection.children.link(collection)
    bpy.context.view_layer.layer_collection.children[collection.name].exclude = True


@pytest.mark.parametrize(
    "remove",
    [lambda obj: kit.assign(obj, hide_render=True), exclude, lambda o: bpy.data.objects.remove(o)],
    ids=["hidden in render", "excluded", "deleted"],
)
def test_absent_object_leaves_no_ghost(remove):
    box = kit.box()
    truth.filled_group(box)
    assert truth.painted().any()
    remove(box)
    assert not truth.painted().any()


def test_render_settings_of_modifiers_count():
    box = kit.box()
    kit.assign(box.modifiers.new("Round", "SUBSURF"), levels=0, render_levels=3)
    box.hide_viewport = True
    shape = truth.shape()
    truth.filled_group(box)
    truth.assert_fills(shape)


def test_degenerate_objects_change_nothing(scene, capfd):
    box = kit.box()
    shape = truth.shape()
    odd = []
    for _ in ("ticked", "occluders"):
        flat, lost, far = kit.box(), kit.box(), kit.box((1e30, 0, 0))
        flat.scale = (0, 0, 0)
        lost.data.vertices.foreach_set("co", np.full(24, np.nan, np.float32))
        nothing = [kit.mesh([], []), kit.mesh([(0, 0, 0)], []), kit.link("Empty", None)]
        bare = kit.link("Bare", bpy.data.hair_curves.new("Bare"))
        bald, pointless = subjects.emitter(type="HAIR", count=0), subjects.point_cloud()
        pointless.data.clear_geometry()
        blank = subjects.grease_pencil()
        for material in blank.data.materials:
            material.grease_pencil.hide = True
        air = kit.link("Air", bpy.data.volumes.new("Air"))
        odd = [flat, lost, far, bare, bald, pointless, blank, air, *nothing]
    truth.filled_group(box, *odd)
    assert_fits_on_both_devices(scene, shape)
    assert "Outline Glow" not in capfd.readouterr().err


def test_objects_that_share_a_mesh_are_one_part(scene):
    first = kit.box()
    copies = [kit.link("Copy", first.data, (x, 0, 0)) for x in (3, 6)]
    copies[1].color = (0, 1, 0, 1)
    truth.filled_group(first, *copies)
    found = extracted(scene)
    (part,) = found.parts
    assert part.matrices[:, 0, 3].tolist() == [0, 3, 6]
    assert found.object_colors[part.ids].tolist() == [[1, 1, 1], [1, 1, 1], [0, 1, 0]]


def test_only_what_can_hide_the_object_is_read(scene):
    truth.filled_group(kit.box(size=(0.2, 0.2, 0.2)))
    kit.box((0, 0, 3), (0.2, 0.2, 0.2), name="In front")
    kit.box((0, 0, -5), name="Behind")
    kit.box((0, 0, 15), name="Behind the camera")
    field = subjects.scatter(size=8)
    field.location = (4, 4, 2)
    found = extracted(scene)
    assert sorted(found.names[1:]) == ["Box", "Box.001", "In front"]


def test_engine_is_needed_only_for_shapes_without_triangles(scene):
    for make in KINDS:
        make()
    smoke = kit.link("Smoke", bpy.data.volumes.new("Smoke"))
    fur = subjects.emitter(type="HAIR", count=50_000)
    inexact = needs_render.InexactObjects(visibility.VisibilityRules(scene)).inexact
    assert inexact & set(scene.objects) == {smoke, fur}


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=5))
def test_tubes_keep_to_their_own_strands(strands):
    counts, is_cyclic = (np.array(column) for column in zip(*strands, strict=True))
    heights = np.repeat(np.arange(len(counts)) * 10, counts)
    steps = np.arange(len(heights))
    points = np.column_stack([steps, steps % 2, heights]).astype(np.float32)
    points, counts = solids.smoothed(*solids.closed(points, counts, is_cyclic))
    mesh = solids.tubes(points, np.ones(len(points), np.float32), counts)
    assert len(mesh.triangles) == 32 * np.maximum(counts - 1, 0).sum()
    assert (np.ptp(mesh.positions[mesh.triangles, 2], axis=1) < 2.1).all()


def test_metaballs_with_numbers_for_names_are_separate_families():
    balls = [kit.link(name, bpy.data.metaballs.new(name)) for name in ("12", "13", "12.001")]
    assert [objects.family_of(ball) for ball in balls] == ["12", "13", "12"]
