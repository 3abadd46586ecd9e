"""Inner lines on Blender's own meshes, marks and materials."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scipy import ndimage

from outline_glow.effect import edges

from . import kit, offscreen, subjects, truth
from .test_blur import animate

INNER = {"width": 0, "inner_width": 3}


@pytest.fixture(autouse=True)
def small_frame(scene):
    scene.cycles.samples = 1
    kit.pixel_camera()


def two_faces(z=0):
    """They meet along x = 80, and rise to `z` at the outer corners."""
    points = [(x, y, z * (x != 80)) for x in (40, 80, 120) for y in (20, 100)]
    return kit.mesh(points, [(0, 2, 3, 1), (2, 4, 5, 3)])


def assert_one_line(drawn):
    assert drawn[25:95, 70:90].sum(axis=1) == pytest.approx(3, abs=0.1)
    assert drawn[:, 79:81].max(axis=1)[22:98].min() > 0.99
    assert drawn[:, :77].max() == drawn[:, 83:].max() == 0


def shared_edge(mesh):
    return next(edge for edge in mesh.edges if {*edge.vertices} == {2, 3})


def mark_sharp(mesh):
    shared_edge(mesh).use_edge_sharp = True


def mark_for_freestyle(mesh):
    if bpy.app.version < (5, 0):
        shared_edge(mesh).use_freestyle_mark = True
    else:
        index = shared_edge(mesh).index
        mesh.attributes.new("freestyle_edge", "BOOLEAN", "EDGE").data[index].value = True


def second_material(mesh):
    mesh.materials.append(kit.emission((0, 1, 0)))
    mesh.polygons[1].material_index = 1


@pytest.mark.main_path
@pytest.mark.parametrize("mark", [mark_sharp, mark_for_freestyle, second_material])
def test_a_marked_edge_or_a_material_border(device, mark):
    obj = two_faces()
    truth.group(obj, use_material_borders=True, **INNER)
    assert truth.line().max() == 0
    mark(obj.data)
    obj.data.update()
    assert_one_line(truth.line())


def test_a_mark_that_is_made_in_edit_mode():
    obj = two_faces()
    truth.group(obj, **INNER)
    kit.select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    for edge in bmesh.from_edit_mesh(obj.data).edges:
        edge.smooth = edge.is_boundary
    bmesh.update_edit_mesh(obj.data)
    assert_one_line(truth.line())


def test_a_bent_face_has_no_line_along_its_diagonal():
    obj = kit.mesh([(40, 20, -40), (120, 20, 0), (120, 100, -40), (40, 100, 0)], [range(4)])
    truth.group(obj, crease_angle=0.1, **INNER)
    assert truth.line().max() == 0


@pytest.mark.parametrize("mask", ["AUTO", "RENDERED"])
def test_a_crease_comes_with_a_shape_key(scene, mask):
    obj = two_faces()
    obj.shape_key_add()
    bend = obj.shape_key_add()
    for point in (0, 1, 4, 5):
        bend.data[point].co.z = -30
    truth.group(obj, mask=mask, **INNER)
    bend.value = 0.2
    assert truth.line().max() == 0
    bend.value = 1
    assert_one_line(truth.line())


def test_a_rendered_mask_leaves_no_dotted_stretches(scene):
    kit.pixel_camera((640, 480))
    kit.camera((1.4, -3.3, 1.4))
    scene.camera.data.lens = 40
    monkey = subjects.added(bpy.ops.mesh.primitive_monkey_add)
    style = truth.group(monkey, width=0, inner_width=2).style
    exact = truth.line()
    style.mask = "RENDERED"
    error = truth.line() - exact
    assert (error < -0.5).sum() < 0.006 * exact.sum()
    assert (error > 0.5).sum() < 0.015 * exact.sum()


@pytest.mark.parametrize(("position", "turn"), [("CENTER", 0), ("START", 0), ("CENTER", 0.5)])
def test_a_blurred_rendered_mask_has_them(scene, position, turn):
    obj = two_faces(-30)
    obj.data.transform(Matrix.Translation((-80, -60, 0)))
    scene.frame_set(2)
    kit.assign(scene.render, motion_blur_shutter=0.5, motion_blur_position=position)
    animate(obj, "location", (80, 60, 0), (16, 0, 0))
    animate(obj, "rotation_euler", (0, 0, 0), (0, 0, turn))
    truth.group(obj, mask="RENDERED", **INNER)
    across = truth.line()[56:64, 60:100].mean(axis=0)
    assert across.sum() == pytest.approx(3, abs=0.4)
    assert across.max() == pytest.approx(3 / 8, abs=0.08)
    middle = np.average(np.arange(60.5, 100), weights=across)
    assert middle == pytest.approx(80 + 4 * (position == "START"), abs=0.7)


def test_an_instance_has_them():
    truth.group(subjects.instance(subjects.hidden(two_faces(-30))), **INNER)
    assert_one_line(truth.line())


def test_extruded_text_has_its_face_outlined_and_clear(device):
    kit.camera((1.6, -1.6, 5.5))
    text = subjects.added(bpy.ops.object.text_add)
    kit.assign(text.data, body="Go", size=2.5, align_x="CENTER", align_y="CENTER")
    text.data.materials.append(kit.emission((0, 0, 1)))
    text.location.z = 0.3
    face = truth.shape()
    text.data.extrude, text.location.z = 0.3, 0
    truth.group(text, width=1, inner_width=2)
    drawn = truth.line()
    inward, outward = (truth.coarse(truth.distance(side)) for side in (~face, face))
    assert drawn[inward > 2.3].max() == 0
    assert ndimage.maximum_filter(drawn, 3)[np.abs(inward - outward) < 0.5].min() > 0.8


def test_they_come_and_go_in_the_viewport_and_cost_nothing_while_off(gpu_context, monkeypatch):
    found, edges_of = [], edges.edges_of
    monkeypatch.setattr(edges, "edges_of", lambda mesh: found.append(mesh) or edges_of(mesh))
    cube = kit.box(size=(20, 20, 20))
    cube.rotation_euler = 0.6, 0.5, 0
    style = truth.group(cube).style

    def faces():
        return ndimage.label(offscreen.redraw()[..., 3] < 0.5)[1] - 1

    with offscreen.viewport():
        assert (faces(), found) == (1, [])
        style.inner_width = 2
        assert faces() == 3
        style.crease_angle = np.radians(90)
        assert faces() == 1
