"""Ticking objects and managing groups."""

import dataclasses

import bpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outline_glow.data.groups import has_groups
from outline_glow.effect.limits import MAX_GROUPS
from outline_glow.effect.style import Style
from outline_glow.scene import groups
from outline_glow.ui import object_list

from . import kit
from .outlines import activate, evaluated, ops, outlined, reopen, stored, user_collection


def boxes(names):
    return [kit.box((3 * index, 0, 0), name=name) for index, name in enumerate(names)]


def tick(*objects, state=True):
    kit.select(*objects)
    assert ops.tick(state=state) == {"FINISHED"}


@pytest.mark.main_path
def test_tick_makes_a_group_outside_the_scene_and_untick_leaves_it(scene):
    a, b, _ = boxes("ABC")
    tick(a, b)
    assert outlined() == {"Outline": {"A", "B"}}
    assert set(stored()[0].collection.objects) == {a, b}
    assert not scene.collection.children
    assert not a.keys() and not a.data.keys()
    tick(a, state=False)
    assert outlined() == {"Outline": {"B"}}
    assert len(scene.objects) == 3


def test_untick_with_no_group_makes_none(scene):
    tick(*boxes("A"), state=False)
    assert not has_groups(scene)


def test_a_new_style_has_the_effects_defaults(scene):
    kit.group(*boxes("A"))
    (group,) = groups.read_groups(scene, bpy.context.view_layer)
    for field in dataclasses.fields(Style):
        assert getattr(group.style, field.name) == pytest.approx(field.default), field.name
    assert group.mask == "AUTO"


def test_reading_a_scene_without_groups_stores_nothing_in_it(scene):
    scene.property_unset("outline_glow")
    bpy.context.view_layer.update()
    assert groups.read_groups(scene, bpy.context.view_layer) == []
    assert not has_groups(scene)
    assert not scene.is_property_set("outline_glow", ghost=False)


@pytest.mark.main_path
def test_ticks_never_edit_a_collection_of_the_users(scene):
    a, b, c, d = boxes("ABCD")
    parent = user_collection("Parent", a)
    child = user_collection("Child", b, parent=parent)
    kit.group().collection = parent
    assert outlined() == {"Outline": {"A", "B"}}
    tick(a, b, state=False)
    tick(c)
    assert outlined() == {"Outline": {"C"}}
    assert (list(parent.objects), list(child.objects)) == ([a], [b])
    child.objects.link(d)
    tick(b)
    tick(c, state=False)
    assert outlined() == {"Outline": {"B", "D"}}
    ops.group_remove()
    assert set(bpy.data.collections) == {parent, child}


subsets = st.sets(st.sampled_from("ABCD"))


@settings(max_examples=25)
@given(held=subsets, steps=st.lists(st.tuples(subsets, st.booleans()), max_size=6))
def test_any_ticks_on_a_users_collection_give_what_was_asked(held, steps):
    kit.new_file()
    objects = dict(zip("ABCD", boxes("ABCD"), strict=True))
    mine = kit.group().collection = user_collection("Mine", *map(objects.get, held))
    expected = held
    for names, state in steps:
        tick(*map(objects.get, names), state=state)
        expected = expected | names if state else expected - names
        assert outlined().get("Outline", set()) == expected
    assert set(mine.objects.keys()) == held


def test_picking_another_collection_forgets_the_exceptions():
    a, b = boxes("AB")
    group = kit.group()
    group.collection = user_collection("First", a)
    tick(a, state=False)
    group.collection = user_collection("Second", a, b)
    assert outlined() == {"Outline": {"A", "B"}}


def test_our_collection_is_the_users_once_it_is_in_the_scene(scene):
    (a,) = boxes("A")
    collection = kit.group(a).collection
    scene.collection.children.link(collection)
    scene.collection.objects.unlink(a)
    tick(a, state=False)
    assert outlined() == {}
    ops.group_remove()
    assert "A" in scene.objects


def test_ticking_works_after_the_collection_was_deleted():
    a, b = boxes("AB")
    bpy.data.collections.remove(kit.group(a).collection)
    assert outlined() == {}
    tick(b)
    assert outlined() == {"Outline": {"B"}}


def test_two_groups_can_be_pointed_at_one_collection():
    a, b = boxes("AB")
    collection = kit.group(a).collection
    kit.group().collection = collection
    tick(b)
    assert outlined() == {"Outline": {"A", "B"}, "Outline.001": {"A", "B"}}


@pytest.mark.main_path
def test_linked_and_overridden_objects_can_be_ticked(scene, tmp_path):
    library = str(tmp_path / "library.blend")
    originals = boxes(["Linked", "Overridden"])
    bpy.data.libraries.write(library, set(originals))
    bpy.data.batch_remove(originals)
    with bpy.data.libraries.load(library, link=True) as (source, target):
        target.objects = sorted(source.objects)
    for obj in target.objects:
        scene.collection.objects.link(obj)
    linked, overridden = (
        target.objects[0],
        target.objects[1].override_create(remap_local_usages=True),
    )
    namesake = kit.box(name="Linked")
    tick(overridden)
    ops.tick_object(session_uid=linked.session_uid)
    assert namesake not in stored()[0].collection.objects.values()
    reopen(tmp_path / "main.blend")
    ticked = stored()[0].collection.objects
    assert sorted((bool(o.library), bool(o.override_library)) for o in ticked) == [(0, 1), (1, 0)]
    (tmp_path / "library.blend").unlink()
    bpy.ops.wm.revert_mainfile()
    assert "Linked" in outlined()["Outline"]


@pytest.mark.parametrize("name", ['a"b\\c]', "../x/y", "轮廓 é", "", "{0}%s", "x" * 300])
def test_any_name_works(name, tmp_path):
    group = kit.group(kit.box(name=name))
    group.name = name
    group.style.width = 7
    group.style.keyframe_insert("width", frame=1)
    ops.group_duplicate()
    reopen(tmp_path / "names.blend")
    assert list(evaluated("width", 1).values()) == [7, 7]


def test_the_group_limit_is_refused_with_a_message_and_changes_nothing(scene):
    other = scene.view_layers.new("Other")
    for _ in range(MAX_GROUPS):
        ops.group_add()
    ops.groups_copy(view_layer="Other", only_active=True)
    for refused in (
        ops.group_add,
        ops.group_duplicate,
        lambda: ops.groups_copy(view_layer="Other"),
    ):
        with pytest.raises(RuntimeError, match=f"at most {MAX_GROUPS} outline groups"):
            refused()
    assert (len(stored()), len(stored(other))) == (MAX_GROUPS, 1)


def test_solo_and_the_switch_choose_the_groups_that_draw():
    for obj in boxes("ABC"):
        kit.group(obj).name = obj.name
    stored()["A"].style.enabled = False
    assert set(outlined()) == {"B", "C"}
    stored()["C"].solo = True
    assert set(outlined()) == {"C"}


def test_a_duplicate_goes_below_its_source_and_is_independent():
    a, b = boxes("AB")
    kit.group(a, width=5)
    kit.group(b).name = "Last"
    activate(0)
    ops.group_duplicate()
    tick(b)
    assert stored()[1].style.width == 5
    stored()[1].style.width = 9
    assert list(outlined().items()) == [
        ("Outline", {"A"}),
        ("Outline.001", {"A", "B"}),
        ("Last", {"B"}),
    ]
    assert stored()[0].style.width == 5


def test_moving_stops_at_the_ends():
    for name in "AB":
        kit.group().name = name
    for direction, order in (("DOWN", "AB"), ("UP", "BA"), ("UP", "BA")):
        ops.group_move(direction=direction)
        assert "".join(stored().keys()) == order
        assert bpy.context.view_layer.outline_glow.active.name == "B"


def test_a_group_from_the_selection_has_the_look_but_not_the_fade():
    a, b = boxes("AB")
    kit.group(a, color=(0, 1, 0, 1), opacity=0)
    kit.select(b)
    ops.group_from_selected()
    assert outlined() == {"Outline": {"A"}, "B": {"B"}}
    assert (stored()["B"].style.color[:], stored()["B"].style.opacity) == ((0, 1, 0, 1), 1)


def test_selecting_a_groups_objects():
    a, b, c = boxes("ABC")
    kit.group(a, b)
    kit.select(c)
    ops.group_select(extend=True)
    assert set(bpy.context.selected_objects) == {a, b, c}
    ops.group_select()
    assert set(bpy.context.selected_objects) == {a, b}
    assert bpy.context.object in (a, b)


def test_groups_added_and_removed_without_operators_work():
    (a,) = boxes("A")
    group = stored().add()
    group.collection = user_collection("Mine", a)
    group.style.width = 8
    assert evaluated("width", 1) == {"": 8}
    stored().remove(0)
    tick(a)
    assert evaluated("width", 1) == {"Outline": 3}


def test_the_pulse_follows_the_frame_number(scene):
    scene.render.fps = 24
    kit.group(*boxes("A"), opacity=0.8, pulse_depth=0.5, pulse_speed=2)
    opacities = [evaluated("opacity", frame)["Outline"] for frame in (13, 1, 7, 4, 1201)]
    assert opacities == pytest.approx([0.8, 0.8, 0.4, 0.6, 0.8], abs=1e-5)


@pytest.mark.parametrize(("units", "factor"), [("RELATIVE", 100 / 120), ("WORLD", 7.2 / 160)])
def test_the_panel_converts_sizes_and_their_keys_with_the_units(scene, units, factor):
    kit.camera((0, -10, 0), lens=50, sensor_width=36)  # sees 7.2 units across at the origin
    scene.render.resolution_percentage = 50
    group = kit.group(kit.box(), width=6, glow_radius=20)
    group.style.keyframe_insert("width", frame=1)
    group.converting_units = units
    assert group.style.units == units
    assert group.style.glow_radius == pytest.approx(20 * factor, rel=1e-4)
    assert evaluated("width", 1)["Outline"] == pytest.approx(6 * factor, rel=1e-4)


def test_the_object_list_has_what_can_be_outlined_in_this_layer():
    left, _, hidden = boxes(["Wheel [L]", "Door", "Excluded wheel"])
    user_collection("Off", hidden)
    bpy.context.view_layer.layer_collection.children["Off"].exclude = True
    empty = kit.link("Empty", None)
    kit.camera()

    def rows(search="", only_ticked=False):
        bpy.context.view_layer.update()
        shown = object_list.listed(bpy.context, frozenset([left.session_uid]), search, only_ticked)
        return np.array(bpy.data.objects.keys())[shown].tolist()

    assert rows() == ["Door", "Wheel [L]"]
    assert rows("whEEl") == rows("[l]") == rows("w*l") == rows(only_ticked=True) == ["Wheel [L]"]
    left.name = "Tyre"
    assert rows("wheel") == []
    kit.assign(empty, instance_type="COLLECTION", instance_collection=bpy.data.collections["Off"])
    assert rows() == ["Door", "Empty", "Tyre"]
