"""The viewport follows each change of what is outlined and what hides it."""

import bpy
import numpy as np
import pytest

from outline_glow.scene.geometry import vertex_groups
from outline_glow.viewport import scenery

from . import kit, offscreen, subjects
from .subjects import node
from .test_choices import collection_of, joined
from .test_viewport import LINE, calls, redraw_counting, viewport  # noqa: F401

pytestmark = pytest.mark.usefixtures("viewport")


def drawn():
    return offscreen.redraw()[..., 3]


def assert_alike(picture, expected):
    assert expected.sum() > 100
    np.testing.assert_allclose(picture, expected, atol=0.02)


@pytest.mark.parametrize("is_instanced", [False, True])
@pytest.mark.parametrize("setting", ["material", "vertex_group"])
def test_choosing_faces_equals_ticking_a_separate_object(setting, is_instanced):
    chosen, rest = kit.disc((2, 0, 0), 5), kit.card((-2, 0, 1), (4, 14))
    group = kit.group(chosen, occlusion="VISIBLE", **LINE)
    part = drawn()
    group.collection.objects.link(rest)
    whole = drawn()
    choice = joined(chosen, rest)[setting]
    if is_instanced:
        group.collection.objects.link(subjects.instance(subjects.hidden(chosen)))
    assert_alike(drawn(), whole)
    setattr(group, setting, choice)
    assert_alike(drawn(), part)
    setattr(group, setting, "" if setting == "vertex_group" else None)
    assert_alike(drawn(), whole)


def test_playback_keeps_the_weights_and_an_edit_does_not(scene, monkeypatch):
    disc = kit.disc(radius=5)
    disc.modifiers.new("Wave", "WAVE")
    members = disc.vertex_groups.new(name="All")
    members.add(range(256), 1, "REPLACE")
    kit.group(disc, **LINE).vertex_group = "All"
    assert drawn().any()
    with monkeypatch.context() as patch:
        patch.delattr(vertex_groups, "read_weights")
        scene.frame_set(2)
        assert drawn().any()
    members.remove([0])
    assert not drawn().any()


def test_weights_that_are_edited_on_another_frame(scene):
    disc = kit.disc(radius=5)
    members = disc.vertex_groups.new(name="All")
    members.add(range(256), 1, "REPLACE")
    kit.group(disc, **LINE).vertex_group = "All"
    assert drawn().any()
    scene.frame_set(20)
    assert drawn().any()
    members.remove([0])
    assert not drawn().any()


def test_groups_with_inner_lines_share_the_mesh_of_their_objects():
    bolt = kit.box()
    for index in range(4):
        kit.group(kit.link("Bolt", bolt.data, (4 * index + 4, 0, 0)), inner_width=2, **LINE)
    assert drawn().any()
    parts = scenery.current(bpy.context).cache.parts
    assert len({part.mesh for part in parts if part.groups}) == 1


@pytest.mark.parametrize("make", [subjects.text, subjects.scatter])
def test_deleting_a_ticked_object_that_makes_its_geometry(make):
    group = kit.group(kit.disc((12, 0, 0), 5), inner_width=2, **LINE)
    alone, obj = drawn(), make()
    group.collection.objects.link(obj)
    assert drawn().sum() > alone.sum()
    bpy.data.objects.remove(obj)
    assert_alike(drawn(), alone)


def test_the_material_of_a_text():
    text = subjects.text()
    group = kit.group(text, **LINE)
    whole = drawn()
    group.material = kit.emission((0, 1, 0))
    assert not drawn().any()
    group.material = text.data.materials[0]
    assert_alike(drawn(), whole)


def test_ignoring_a_wall_and_showing_a_holdout():
    disc = kit.disc(radius=5)
    group = kit.group(disc, **LINE)
    whole = drawn()
    wall = kit.card((0, 0, 20), (30, 30))
    group.ignored = collection_of()
    assert not drawn().any()
    group.ignored.objects.link(wall)
    assert_alike(drawn(), whole)
    disc.is_holdout = True
    assert not drawn().any()
    group.style.show_invisible = True
    assert_alike(drawn(), whole)


def test_a_window_that_clears_with_the_angle_hides_nothing():
    kit.group(kit.disc(radius=5), **LINE)
    whole = drawn()
    window = kit.card((0, 0, 20), (30, 30))
    subjects.cut_out(window, lambda tree: node(tree, "ShaderNodeFresnel").outputs[0])
    assert_alike(drawn(), whole)


def test_a_fade_reads_no_other_object(calls):  # noqa: F811
    kit.group(kit.disc(radius=5), subjects.scatter(size=20), **LINE)
    tree = subjects.principled(kit.card((0, 0, 20), (8, 8))).node_tree
    covered = drawn()
    tree.nodes["Material Output"].inputs[0].links[0].from_node.inputs["Alpha"].default_value = 0
    assert redraw_counting(calls)[..., 3].sum() > covered.sum() + 100
    assert (calls["scan"], calls["surfaces"]) == (0, 1)


def test_the_include_switches():
    kit.group(kit.disc(radius=5), **LINE)
    assert drawn().any()
    bpy.context.view_layer.use_solid = False
    assert not drawn().any()
