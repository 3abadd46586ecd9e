"""A group's material, vertex group and ignored collection, and Show Invisible."""

import bmesh
import bpy
import numpy as np
import pytest

from . import kit, stage, subjects, truth
from .subjects import node
from .test_rendered_masks import hoop


@pytest.fixture(autouse=True)
def camera(scene):
    scene.outline_glow.device = "CPU"
    kit.top_camera()


def joined(chosen, rest):
    """One object in place of two, with the first one's faces in a vertex group. Returns both ways
    of choosing those."""
    material = chosen.data.materials[0]
    if not chosen.data.uv_layers:
        chosen.data.uv_layers.new()
    chosen.vertex_groups.new(name='a "b"').add(range(len(chosen.data.vertices)), 0.4, "REPLACE")
    kit.select(chosen, rest)
    bpy.ops.object.join()
    return {"material": material, "vertex_group": 'a "b"'}


@pytest.mark.parametrize("setting", ["material", "vertex_group"])
@pytest.mark.parametrize(
    "occlusion", [pytest.param("VISIBLE", marks=pytest.mark.main_path), "XRAY"]
)
def test_chosen_faces_are_outlined_and_the_rest_hides_them(device, setting, occlusion):
    chosen, rest = kit.disc((0.5, 0, 0), 1.2), kit.card((-0.6, 0, 1), (1, 3.4))
    expected = truth.occluded_line(occlusion, truth.shape(chosen), truth.shape(rest))
    choice = joined(chosen, rest)[setting]
    setattr(truth.group(chosen, occlusion=occlusion), setting, choice)
    truth.assert_line(truth.line(), expected, crossings=True)


@pytest.mark.parametrize("setting", ["material", "vertex_group"])
@pytest.mark.parametrize("case", ["chosen", "rest", "instanced", "forced"])
def test_chosen_faces_of_an_object_with_a_rendered_mask(setting, case):
    chosen = kit.disc((-1.1, 0, 0)) if case in {"rest", "forced"} else hoop((-1.1, 0, 0), 2.2)
    rest = hoop((1.2, 0, 0), 2)
    expected, whole = truth.ring(truth.shape(chosen)), truth.ring(truth.shape())
    choice = joined(chosen, rest)[setting]
    ticked = subjects.instance(subjects.hidden(chosen)) if case == "instanced" else chosen
    setattr(truth.group(ticked, mask="RENDERED" if case == "forced" else "AUTO"), setting, choice)
    before = stage.snapshot(), len(bpy.data.node_groups)
    truth.assert_line(truth.line(), expected)
    assert (stage.snapshot(), len(bpy.data.node_groups)) == before
    truth.group(ticked, color=(0, 1, 0, 1), width=2)
    picture = kit.render()
    truth.assert_line(picture[..., 0] + picture[..., 1], expected | whole, 0.6, where=left_half())
    assert picture[:, 85:, 1].max() > 0.9
    assert picture[:, 85:, 0].max() == 0


def left_half():
    return np.broadcast_to(np.arange(160) < 80, (120, 160))


def test_both_conditions_hold_and_an_object_with_no_such_faces_has_no_line():
    first, second, third = (kit.disc((x, 0, 0), 0.6) for x in (-1.6, 0, 1.6))
    expected = truth.ring(truth.shape(first))
    third.data.materials[0] = first.data.materials[0]
    choices = joined(first, kit.card((0, 1.5, 0), (1, 0.3)))
    second.vertex_groups.new(name=choices["vertex_group"]).add(range(256), 1, "REPLACE")
    kit.assign(truth.group(first, second, third, subjects.hair_curves()), **choices)
    bpy.data.objects["Hair"].location.z = -3
    truth.assert_line(truth.line(), expected)


@pytest.mark.parametrize("levels", [0, 2])
@pytest.mark.parametrize("stays_in_edit_mode", [False, True])
def test_outline_selected_takes_the_faces_in_edit_mode(levels, stays_in_edit_mode):
    strip = kit.card(size=(1, 3))
    expected = truth.ring(truth.shape())
    bpy.data.objects.remove(strip)
    grid = subjects.added(
        bpy.ops.mesh.primitive_grid_add, size=3, x_subdivisions=3, y_subdivisions=3
    )
    modifier = grid.modifiers.new("Finer", "SUBSURF")
    kit.assign(modifier, subdivision_type="SIMPLE", levels=levels, render_levels=levels)
    whole = truth.group(kit.disc((9, 0, 0)))
    kit.select(grid)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_mode(type="FACE")

    def tick(columns, state):
        bpy.ops.mesh.select_all(action="DESELECT")
        mesh = bmesh.from_edit_mesh(grid.data)
        for face in mesh.faces:
            if round(face.calc_center_median().x) in columns:
                face.select_set(True)
        bmesh.update_edit_mesh(grid.data)
        bpy.ops.outline_glow.tick(state=state)

    tick({0}, True)
    tick({1}, True)
    tick({1}, False)
    if not stays_in_edit_mode:
        bpy.ops.object.mode_set(mode="OBJECT")
    whole, faces = bpy.context.view_layer.outline_glow.groups
    assert (whole.vertex_group, grid.vertex_groups.keys()) == ("", [faces.vertex_group])
    truth.assert_line(truth.line(), expected, crossings=True)


def test_ticking_faces_leaves_the_users_vertex_group_alone():
    box = kit.box()
    box.vertex_groups.new(name="Bone").add([0], 0.5, "REPLACE")
    truth.group(box).vertex_group = "Bone"
    kit.select(box)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.outline_glow.tick()
    bpy.ops.object.mode_set(mode="OBJECT")
    weights = [each.weight for v in box.data.vertices for each in v.groups if each.group == 0]
    assert weights == [0.5]


def collection_of(*objects):
    collection = bpy.data.collections.new("Grass")
    for obj in objects:
        collection.objects.link(obj)
    return collection


@pytest.mark.parametrize("kind", ["mesh", "procedural", "scatter", "scattered"])
def test_an_ignored_object_hides_the_other_groups_alone(device, kind):
    left, right = kit.disc((-1.2, 0, -1), 0.9), kit.disc((1.2, 0, -1), 0.9)
    blade = hoop((0, 0, 1), 2.6) if kind == "procedural" else kit.card((0, 0, 1), (1, 1))
    grass = blade
    if kind.startswith("scatter"):
        subjects.hidden(blade)
        grass = subjects.scatter(blade, size=1.6)
    hider = truth.shape(grass)
    expected = truth.ring(truth.shape(left)) | truth.ring(truth.shape(right) & ~hider)
    assert (truth.shape(left) & hider).any()
    truth.group(left, occlusion="VISIBLE").ignored = collection_of(
        grass if kind == "scatter" else blade
    )
    truth.group(right, occlusion="VISIBLE")
    truth.assert_line(truth.line(), expected, within=0.25, crossings=True)


def dissolved(obj):
    def nothing(tree):
        noise = node(tree, "ShaderNodeTexNoise").outputs[0]
        return node(tree, "ShaderNodeMath", {0: noise, 1: 2}, operation="GREATER_THAN").outputs[0]

    subjects.cut_out(obj, nothing)


INVISIBLE = {
    "no ray visibility": lambda obj: kit.assign(obj, visible_camera=False),
    "holdout": lambda obj: kit.assign(obj, is_holdout=True),
    "alpha 0": lambda obj: subjects.principled(obj, Alpha=0),
    "dissolved": dissolved,
}


@pytest.mark.parametrize("name", INVISIBLE)
def test_show_invisible_outlines_what_the_camera_does_not_see(device, name):
    ghost, wall = kit.sphere((0.5, 0, 0), 1.2), kit.card((-0.6, 0, 2), (1, 3))
    expected = truth.occluded_line("VISIBLE", truth.shape(ghost), truth.shape(wall))
    INVISIBLE[name](ghost)
    truth.group(ghost, occlusion="VISIBLE", show_invisible=True)
    truth.group(ghost, color=(0, 1, 0, 1), width=8)
    picture = kit.render()
    truth.assert_line(picture[..., 0], expected, crossings=True)
    assert picture[..., 1].max() < 0.01
