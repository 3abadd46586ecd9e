"""Groups after Blender's own copy, delete, undo, save, append and purge."""

import bpy
import pytest

from outline_glow.data import upkeep

from . import kit
from .outlines import evaluated, ops, outlined, reopen, stored, user_collection

ADD = {
    "mesh": bpy.ops.mesh.primitive_cube_add,
    "text": bpy.ops.object.text_add,
    "curve": bpy.ops.curve.primitive_bezier_circle_add,
    "metaball": bpy.ops.object.metaball_add,
    "instance": lambda **options: bpy.ops.object.collection_instance_add(
        collection=bpy.data.collections.new("Source").name, **options
    ),
}


@pytest.mark.main_path
@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("kind", ADD)
def test_a_duplicate_of_a_ticked_object_is_ticked(kind, linked):
    ADD[kind]()
    source = bpy.context.object
    ops.tick()
    bpy.ops.object.duplicate_move(
        OBJECT_OT_duplicate={"linked": linked}, TRANSFORM_OT_translate={"value": (3, 0, 0)}
    )
    assert outlined() == {"Outline": {source.name, source.name + ".001"}}


@pytest.mark.parametrize(
    ("kind", "location"), [("mesh", (0, 0, 0)), ("instance", (2, 0, 0)), ("text", (2, 0, 0))]
)
def test_a_newly_added_object_of_the_same_name_is_not_ticked(kind, location):
    ADD[kind]()
    name = bpy.context.object.name
    ops.tick()
    ADD[kind](location=location)
    assert outlined() == {"Outline": {name}}


def test_an_object_that_a_script_makes_from_the_same_mesh_is_not_ticked():
    source = kit.box()
    kit.select(source)
    ops.tick()
    kit.link("Box", source.data)
    bpy.context.view_layer.update()
    assert outlined() == {"Outline": {"Box"}}


def test_each_duplicate_follows_its_own_source():
    first = kit.box(name="Part")
    twin = kit.link("Part", first.data)
    kit.group(twin)
    kit.select(first, twin)
    bpy.ops.object.duplicate(linked=True)
    assert outlined() == {"Outline": {"Part.001", "Part.003"}}


def test_a_duplicate_of_an_unticked_exception_is_unticked():
    a, b = kit.box(name="A"), kit.box(name="B")
    kit.group().collection = user_collection("Mine", a, b)
    kit.select(a)
    ops.tick(state=False)
    kit.select(a, b)
    bpy.ops.object.duplicate()
    assert outlined() == {"Outline": {"B", "B.001"}}


def test_a_duplicate_is_still_ticked_after_undo_and_redo():
    kit.select(kit.box())
    bpy.ops.ed.undo_push()
    ops.tick("EXEC_DEFAULT", True)
    bpy.ops.object.duplicate("EXEC_DEFAULT", True)
    ops.tick("EXEC_DEFAULT", True, state=False)
    both, one = {"Outline": {"Box", "Box.001"}}, {"Outline": {"Box"}}
    undo, redo = bpy.ops.ed.undo, bpy.ops.ed.redo
    for step, expected in (
        (undo, both),
        (undo, one),
        (undo, {}),
        (redo, one),
        (redo, both),
        (redo, one),
    ):
        step()
        assert outlined() == expected


@pytest.mark.main_path
def test_a_deleted_object_leaves_the_file(tmp_path):
    a, b = kit.box(name="A"), kit.box(name="B")
    kit.group(a, b)
    kit.group(a)
    kit.select(a)
    bpy.ops.object.delete()
    assert outlined() == {"Outline": {"B"}}
    reopen(tmp_path / "file.blend")
    assert bpy.data.objects.keys() == ["B"]


@pytest.mark.main_path
def test_undoing_a_delete_brings_the_tick_back(tmp_path):
    kit.select(kit.box())
    ops.tick()
    bpy.ops.ed.undo_push()
    bpy.ops.object.delete("EXEC_DEFAULT", True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "file.blend"))
    bpy.ops.ed.undo()
    assert outlined() == {"Outline": {"Box"}}
    bpy.ops.ed.redo()
    assert outlined() == {}


@pytest.mark.parametrize("becomes_scene", [False, True])
@pytest.mark.parametrize("field", ["collection", "included", "excluded"])
def test_a_collection_that_undo_lost_is_found_again(scene, field, becomes_scene):
    a, b, c = (kit.box(name=name) for name in "ABC")
    group = kit.group()
    group.collection = user_collection("Mine", a, b)
    for obj in (b, c):
        ops.tick_object(session_uid=obj.session_uid)
    del group[field]
    if becomes_scene:  # Blender 4 can leave either, depending on where things are in memory.
        group[field] = scene
    upkeep.after_undo()
    assert outlined() == {"Outline": {"A", "C"}}


def test_an_object_can_be_ticked_before_it_is_in_the_scene(scene):
    collection = kit.group(kit.box()).collection
    late = bpy.data.objects.new("Late", None)
    collection.objects.link(late)
    kit.sphere()
    scene.collection.objects.link(late)
    assert outlined() == {"Outline": {"Box", "Late"}}


@pytest.mark.main_path
def test_a_copied_view_layer_has_groups_of_its_own(scene):
    a, b = kit.box(name="A"), kit.box(name="B")
    kit.group(a, width=5)
    bpy.ops.scene.view_layer_add(type="COPY")
    first, copy = scene.view_layers
    stored(copy)[0].style.width += 1
    kit.select(b)
    ops.tick()
    assert (outlined(first), outlined(copy)) == ({"Outline": {"A"}}, {"Outline": {"A", "B"}})
    assert [stored(layer)[0].style.width for layer in (first, copy)] == [5, 6]


def test_a_linked_copy_of_a_scene_has_groups_of_its_own(scene):
    a, b = kit.box(name="A"), kit.box(name="B")
    kit.group(a)
    bpy.ops.scene.new(type="LINK_COPY")
    kit.select(b)
    ops.tick()
    assert outlined() == {"Outline": {"A", "B"}}
    assert outlined(scene.view_layers[0]) == {"Outline": {"A"}}


@pytest.mark.main_path
def test_a_full_copy_of_a_scene_outlines_its_own_objects(scene):
    a, b, c, d = (kit.box(name=name) for name in "ABCD")
    kit.group(a)
    kit.group().collection = user_collection("Mine", b, c)
    for obj in (c, d):
        ops.tick_object(session_uid=obj.session_uid)
    kit.camera()
    bpy.ops.scene.new(type="FULL_COPY")
    kit.render()
    assert outlined() == {"Outline": {"A.001"}, "Outline.001": {"B.001", "D.001"}}
    assert outlined(scene.view_layers[0]) == {"Outline": {"A"}, "Outline.001": {"B", "D"}}


def test_a_deleted_scene_leaves_nothing_of_ours_in_the_file(tmp_path):
    bpy.ops.scene.new(type="NEW")
    kit.group(kit.box())
    bpy.ops.scene.delete()
    reopen(tmp_path / "file.blend")
    assert (len(bpy.data.objects), len(bpy.data.collections)) == (0, 0)


@pytest.mark.main_path
@pytest.mark.parametrize("link", [False, True])
def test_an_appended_or_linked_scene_brings_its_groups(scene, tmp_path, link):
    scene.name = "Shot"
    style = kit.group(kit.box(), width=9).style
    style.keyframe_insert("width", frame=1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    host = kit.new_file()
    bring = bpy.ops.wm.link if link else bpy.ops.wm.append
    bring(directory=str(tmp_path / "shot.blend" / "Scene"), filename="Shot")
    assert not host.collection.children and not host.objects
    bpy.context.window.scene = bpy.data.scenes["Shot"]
    reopen(tmp_path / "host.blend")
    assert outlined() == {"Outline": {"Box"}}
    assert evaluated("width", 1) == {"Outline": 9}
    assert ops.tick.poll() != link


def test_purging_keeps_the_groups():
    kit.group(kit.box())
    kit.group()
    bpy.data.orphans_purge(do_recursive=True)
    assert outlined() == {"Outline": {"Box"}}
    assert stored()[1].collection


@pytest.mark.main_path
def test_groups_survive_a_save_while_the_add_on_is_disabled(tmp_path):
    style = kit.group(kit.box(), width=9).style
    style.keyframe_insert("width", frame=1)
    style.width = 2
    kit.addon.disable()
    bpy.data.orphans_purge(do_recursive=True)
    reopen(tmp_path / "file.blend")
    kit.addon.enable()
    assert evaluated("width", 1) == {"Outline": 9}
    kit.select(bpy.data.objects["Box"])
    bpy.ops.object.duplicate()
    assert outlined() == {"Outline": {"Box", "Box.001"}}
