"""A rig or a parent empty is ticked through its descendants."""

import bpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outline_glow.ui import object_list

from . import kit
from .outlines import ops, outlined, user_collection


@pytest.fixture
def rig():
    """Rig > Joint > Body > Hat, a lamp and an instancer on the rig, and a stranger."""
    rig = kit.link("Rig", bpy.data.armatures.new("Rig"))
    joint, instancer = kit.link("Joint", None), kit.link("Instancer", None)
    body, hat, _ = (kit.box(name=name) for name in ("Body", "Hat", "Stranger"))
    lamp = kit.link("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    instancer.instance_type = "COLLECTION"
    for child, parent in ((joint, rig), (body, joint), (hat, body), (lamp, rig), (instancer, rig)):
        child.parent = parent
    return rig


def rows(members=()):
    bpy.context.view_layer.update()
    shown = object_list.listed(bpy.context, frozenset(members), "", False)
    return set(np.array(bpy.data.objects.keys())[shown])


@pytest.mark.main_path
def test_a_rig_is_ticked_and_unticked_through_its_descendants(rig):
    kit.select(rig)
    ops.group_from_selected()
    assert outlined() == {"Rig": {"Body", "Hat", "Instancer"}}
    kit.select(bpy.data.objects["Joint"])
    ops.tick(state=False)
    assert outlined() == {"Rig": {"Instancer"}}
    ops.tick_object(session_uid=rig.session_uid)  # Partly ticked, so the rest joins.
    assert outlined() == {"Rig": {"Body", "Hat", "Instancer"}}
    ops.tick_object(session_uid=rig.session_uid)
    assert outlined() == {}


def test_an_object_with_a_surface_stands_for_itself_alone(rig):
    objects = bpy.data.objects
    objects["Stranger"].parent = objects["Instancer"]
    kit.select(objects["Body"], objects["Instancer"])
    ops.tick()
    assert outlined() == {"Outline": {"Body", "Instancer"}}


@settings(max_examples=20)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 7), st.booleans()), max_size=8))
def test_any_tree_is_ticked_as_blender_sees_its_children(nodes):
    kit.new_file()
    objects, chosen = [], []
    for is_mesh, parent, is_chosen in nodes:
        obj = kit.box() if is_mesh else kit.link("Empty", None)
        obj.parent = objects[parent] if parent < len(objects) else None
        objects.append(obj)
        chosen += [obj] * is_chosen
    kit.select(*chosen)
    ops.tick()
    expected = set()
    for obj in chosen:
        below = [] if obj.data else [child for child in obj.children_recursive if child.data]
        expected |= {each.name for each in below or [obj]}
    assert outlined().get("Outline", set()) == expected


def test_the_list_has_the_parents_of_surfaces_and_follows_reparenting(rig):
    assert rows() == {"Rig", "Joint", "Body", "Hat", "Instancer", "Stranger"}
    bpy.data.objects["Body"].parent = bpy.data.objects["Lamp"]
    assert rows() == {"Rig", "Lamp", "Body", "Hat", "Instancer", "Stranger"}


def test_the_list_leaves_out_bone_shapes_unless_they_are_ticked():
    shape = kit.box(name="Shape")
    collection = user_collection("Shapes", shape)
    collection.hide_viewport = True
    assert rows() == {"Shape"}
    collection.hide_render = True
    assert rows() == set()
    assert rows([shape.session_uid]) == {"Shape"}
