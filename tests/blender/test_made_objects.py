"""Ticks go on to what Blender's operators make from an object, and outlast missing libraries."""

from contextlib import suppress

import bpy
import pytest

from outline_glow.host import compat

from . import kit
from .outlines import ops, outlined, stored


def shown():
    """The ticked objects of the scene that have a surface."""
    members = set(stored()[0].collection.all_objects)
    members |= set(stored()[0].included.objects if stored()[0].included else ())
    return [obj for obj in bpy.context.scene.objects if obj in members and obj.data]


def names():
    return {obj.name for obj in shown()}


def tick(*objects):
    kit.select(*objects)
    ops.tick()


def asset(*parts):
    collection = bpy.data.collections.new("Asset")
    for part in parts:
        bpy.context.scene.collection.objects.unlink(part)
        collection.objects.link(part)
    return collection


def instance(collection, location=(0, 0, 0), name="Instance"):
    empty = kit.link(name, None, location)
    kit.assign(empty, instance_type="COLLECTION", instance_collection=collection)
    return empty


def link_asset(folder, as_instance):
    path = folder / "library.blend"
    bpy.data.libraries.write(str(path), {asset(kit.box(name="A"), kit.box((3, 0, 0), name="B"))})
    kit.new_file()
    bpy.ops.wm.link(
        directory=str(path / "Collection"), filename="Asset", instance_collections=as_instance
    )
    return path


@pytest.mark.main_path
@pytest.mark.parametrize("picked", [False, True])
def test_ticks_survive_a_save_while_their_library_is_missing(tmp_path, picked):
    library, shot = link_asset(tmp_path, as_instance=False), str(tmp_path / "shot.blend")
    kit.group().collection = bpy.data.collections["Asset"] if picked else None
    ops.tick_object(session_uid=bpy.data.objects["B" if picked else "A"].session_uid)
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    away = library.rename(tmp_path / "away.blend")
    with suppress(RuntimeError):  # Blender reports the missing library.
        bpy.ops.wm.open_mainfile(filepath=shot)
    kit.sphere()
    bpy.ops.wm.save_mainfile()
    away.rename(library)
    bpy.ops.wm.open_mainfile(filepath=shot)
    assert outlined() == {"Outline": {"A"}}


@pytest.mark.main_path
@pytest.mark.parametrize(("ticked", "expected"), [("Asset", {"A", "B"}), ("A", {"A"})])
def test_make_library_override(tmp_path, ticked, expected):
    link_asset(tmp_path, as_instance=ticked == "Asset")
    tick(bpy.data.objects[ticked])
    bpy.ops.object.make_override_library(collection=bpy.data.collections["Asset"].session_uid)
    assert names() == expected
    assert {obj.name for obj in shown() if obj.override_library} == expected


def test_make_local_leaves_the_tick_on_the_object_that_shows(tmp_path):
    link_asset(tmp_path, as_instance=False)
    tick(bpy.data.objects["A"])
    bpy.ops.object.make_local(type="SELECT_OBDATA")
    assert names() == {"A"}


@pytest.mark.main_path
@pytest.mark.parametrize("options", [{}, {"use_base_parent": True, "use_hierarchy": True}])
def test_make_instances_real_ticks_those_of_the_ticked_instance(options):
    inner = asset(kit.box((0, 1, 0), name="Bolt"))
    outer = asset(kit.box(name="Plate"), instance(inner, (0, 0, 2)))
    outer.instance_offset = (0, 0, 1)
    left, right = instance(outer, (-9, 0, 0)), instance(outer, (9, 0, 0))
    right.rotation_euler.z = 1
    tick(right)
    kit.select(left, right)
    bpy.ops.object.duplicates_make_real(**options)
    assert sorted(obj.name.partition(".")[0] for obj in shown()) == ["Bolt", "Plate"]
    assert all(obj.matrix_world.translation.x > 0 for obj in shown())


@pytest.mark.parametrize("kind", ["vertices", "particles"])
def test_make_instances_real_of_a_scatter(kind):
    ground, pebble = kit.card(name="Ground"), kit.box(size=(0.1,) * 3, name="Pebble")
    if kind == "vertices":
        pebble.parent, ground.instance_type = ground, "VERTS"
    else:
        settings = ground.modifiers.new("Scatter", "PARTICLE_SYSTEM").particle_system.settings
        kit.assign(settings, type="HAIR", count=4, render_type="OBJECT", instance_object=pebble)
    tick(ground)
    bpy.ops.object.duplicates_make_real()
    assert names() == {"Ground", *(f"Pebble.00{number}" for number in range(1, 5))}


@pytest.mark.parametrize("keep_original", [False, True])
@pytest.mark.parametrize(
    ("kind", "target"),
    [("metaball", "MESH"), ("text", "MESH"), ("text", compat.PENCIL_TYPE), ("text", "CURVE")],
)
def test_convert(kind, target, keep_original):
    other = kit.box((5, 0, 0))
    getattr(bpy.ops.object, f"{kind}_add")()
    source = bpy.context.object
    tick(source)
    kit.select(source, other)
    bpy.ops.object.convert(target=target, keep_original=keep_original)
    here = [obj for obj in bpy.context.scene.objects if obj.location.x == 0]
    assert shown() == here


def test_converting_metaballs_keeps_the_tick_of_any_of_them():
    for x in (0, 1):
        bpy.ops.object.metaball_add(location=(x, 0, 0))
    ops.tick()
    kit.select(*bpy.data.objects)
    bpy.ops.object.convert(target="MESH")
    assert [obj.type for obj in shown()] == ["MESH"]


@pytest.mark.main_path
@pytest.mark.parametrize("mode", ["EDIT", "OBJECT"])
def test_separate_ticks_the_pieces_of_the_ticked_object(mode):
    bpy.ops.mesh.primitive_monkey_add()
    ticked = bpy.context.object
    bpy.ops.mesh.primitive_monkey_add(location=(5, 0, 0))
    bpy.ops.object.transform_apply()  # Now the two differ only by a number.
    other = bpy.context.object
    tick(ticked)
    kit.select(ticked, other)
    bpy.ops.object.mode_set(mode=mode)
    bpy.ops.mesh.separate(type="LOOSE")
    bpy.ops.object.mode_set(mode="OBJECT")
    assert len(shown()) == 3
    assert all(obj.data.vertices[0].co.x < 2 for obj in shown())


def test_paste_ticks_the_copy_of_a_ticked_object(tmp_path):
    bpy.context.preferences.filepaths.temporary_directory = str(tmp_path)
    a, b = kit.box(name="A"), kit.box(name="B")
    tick(a)
    kit.select(a, b)
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(area=area):
        bpy.ops.view3d.copybuffer()
        a.location.x = 4
        kit.select()
        for _ in range(2):
            bpy.ops.view3d.pastebuffer()
    bpy.context.preferences.filepaths.temporary_directory = ""
    assert names() == {"A", "A.001", "A.002"}


@pytest.mark.main_path
@pytest.mark.parametrize("steps_after", [0, 2])
@pytest.mark.parametrize("operator", ["duplicates_make_real", "make_override_library", "duplicate"])
def test_undo_and_redo_keep_the_ticks_and_leave_no_freed_object(tmp_path, operator, steps_after):
    link_asset(tmp_path, as_instance=True)
    tick(bpy.data.objects["Asset"])
    for _ in range(2):  # With no edit between them, steps agree on the group's collection.
        bpy.ops.ed.undo_push()
    getattr(bpy.ops.object, operator)("EXEC_DEFAULT", True)
    ticked = outlined()
    assert len(ticked["Outline"]) > 1
    for _ in range(steps_after):
        bpy.ops.ed.undo_push()
    for _ in range(2):
        for _ in range(steps_after):
            bpy.ops.ed.undo()
            assert outlined() == ticked
        bpy.ops.ed.undo()
        assert len(stored()[0].collection.objects) == 1
        assert outlined() == {"Outline": {"Asset"}}
        for _ in range(1 + steps_after):
            bpy.ops.ed.redo()
            assert outlined() == ticked
