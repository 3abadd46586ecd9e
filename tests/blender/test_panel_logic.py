"""What the panel's tick boxes and its line of advice do. The window tests click them."""

from types import SimpleNamespace

import bpy
import pytest

from outline_glow.data.group_materials import may_have_material
from outline_glow.scene.geometry.vertex_groups import read_members
from outline_glow.ui import status
from outline_glow.ui.in_turn import OUTLINE_GLOW_OT_groups_from_each
from outline_glow.ui.panel_base import SwitchedPanel

from . import kit
from .outlines import evaluated, ops, stored, user_collection


@pytest.mark.main_path
@pytest.mark.parametrize("key", [panel.key for panel in SwitchedPanel.__subclasses__()])
def test_a_headers_tick_box_changes_the_picture_and_changes_it_back(scene, key):
    kit.pixel_camera((64, 64))
    scene.outline_glow.device = "CPU"
    scene.frame_set(7)
    box = kit.box((32, 32, 0), (20, 20, 20))
    box.rotation_euler = (0.5, 0.5, 0)
    group, name = kit.group(box, color=(1, 0, 0, 1)), f"has_{key}"
    state, pictures = getattr(group, name), [kit.render()]
    for wanted in (not state, state):
        setattr(group, name, wanted)
        assert getattr(group, name) == wanted
        pictures.append(kit.render())
    assert (abs(pictures[1] - pictures[0]).max(axis=2) > 0.05).sum() > 20
    assert abs(pictures[2] - pictures[0]).max() < 1e-3


def test_a_tick_box_brings_back_the_last_values_in_todays_units():
    group = kit.group(glow_radius=0, inner_glow_radius=30)
    assert (group.has_glow, group.has_fill) == (True, False)
    group.has_glow = False
    group.converting_units = "RELATIVE"
    group.has_glow = True
    assert (group.style.glow_radius, group.style.inner_glow_radius) == pytest.approx((0, 25))


def hide_collection(group):
    inner = user_collection("Inner", *group.collection.objects, parent=user_collection("Outer"))
    group.collection = inner
    bpy.data.collections["Outer"].hide_render = True


def solo_another(_group):
    kit.group(kit.box((0, 0, -900))).solo = True
    bpy.context.view_layer.outline_glow.active_index = 0


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (lambda group: ops.tick(state=False), "ticked"),
        (lambda group: setattr(group.style, "enabled", False), "off"),
        (lambda group: setattr(group.style, "opacity", 0), "opacity"),
        (lambda group: ops.fade_in(), "Faded out"),
        (lambda group: setattr(bpy.context.object, "hide_render", True), "Disabled in renders"),
        (lambda group: setattr(bpy.context.scene.outline_glow, "use_in_render", False), "renders"),
        (lambda group: kit.assign(group.style, width=0, glow_radius=0), "No line"),
        (lambda group: setattr(group.style, "reveal_end", 0), "revealed"),
        (lambda group: setattr(group, "material", bpy.data.materials.new("Other")), "material"),
        (hide_collection, "Disabled in renders"),
        (solo_another, "solo"),
    ],
)
def test_the_panel_says_why_nothing_is_drawn_and_its_button_cures_it(scene, mishap, words):
    kit.pixel_camera((32, 32))
    scene.outline_glow.device = "CPU"
    kit.select(kit.card((16, 16, 0), (8, 8)))
    kit.group(bpy.context.object, color=(1, 0, 0, 1))
    assert status.reason(bpy.context) is None
    mishap(stored()[0])
    evaluated("opacity", 1)
    assert words in status.reason(bpy.context).message
    assert kit.render()[..., 0].max() == 0
    ops.cure()
    assert status.reason(bpy.context) is None
    assert kit.render()[..., 0].max() > 0.99


def test_the_panel_offers_to_unhide_an_object_in_the_viewport():
    shown, hidden = kit.box(), kit.box()
    kit.select()
    hidden.hide_set(True)
    kit.group(shown, hidden)
    assert status.reason(bpy.context) is None
    shown.hide_viewport = True
    assert status.reason(bpy.context).message == "Hidden in the viewport"
    ops.cure()
    assert shown.visible_get() and hidden.visible_get()


@pytest.mark.parametrize("shown", [0, 1], ids=["leader", "follower"])
def test_xray_for_one_group_leaves_the_others_hidden_and_the_look_shared(scene, shown):
    kit.pixel_camera((64, 32))
    scene.outline_glow.device = "CPU"
    kit.card((32, 16, 0), (64, 32))
    for x in (16, 48):
        kit.group(kit.card((x, 16, -50), (8, 8)), color=(1, 0, 0, 1), glow_radius=0, width=2)
    assert not stored()[shown].shares_look
    stored()[1].follows = stored()[0].name
    assert stored()[shown].shares_look
    stored()[shown].use_xray = True
    for width in (2, 5):
        stored()[1 - shown].style.width = width
        row = kit.render()[16]
        lines = (row[:, 0] - row[:, 1] > 0.5).reshape(2, 32)
        assert not lines[1 - shown].any()
        assert lines[shown].nonzero()[0][[0, -1]].tolist() == [12 - width, 19 + width]


def test_the_material_field_offers_what_the_groups_objects_may_show():
    paint, glass = bpy.data.materials.new("Paint"), bpy.data.materials.new("Glass")
    body, window = kit.box(), kit.box()
    body.data.materials.append(paint)
    window.data.materials.append(glass)
    group = kit.group(body)
    assert may_have_material(group, paint) and not may_have_material(group, glass)
    body.modifiers.new("Scatter", "NODES")
    assert may_have_material(group, glass)


def test_an_order_by_position_does_not_go_by_stale_matrices():
    """As they are after the redo panel's undo."""
    kit.camera((0, -20, 0))
    parts = [kit.box(name=name) for name in "ABC"]
    kit.select(*parts)
    for part, x in zip(parts, (4, -4, 0), strict=True):
        part.location.x = x
    order = SimpleNamespace(order="LEFT_TO_RIGHT", reverse=False)
    found = OUTLINE_GLOW_OT_groups_from_each._sorted(order, bpy.context, {p: [p] for p in parts})
    assert [part.name for part in found] == ["B", "C", "A"]


def test_draw_on_brings_back_a_part_that_has_faded_out(scene):
    kit.select(kit.box(name="Part"))
    for frame, key in ((1, ops.fade_in), (20, ops.fade_out), (40, ops.draw_on)):
        scene.frame_set(frame)
        key(frames=10)
    shown = [
        evaluated("opacity", frame)["Part"] * evaluated("reveal_end", frame)["Part"]
        for frame in (15, 35, 39, 40, 45, 50)
    ]
    assert shown == pytest.approx([1, 0, 0, 0, 0.5, 1], abs=0.05)


def test_faces_ticked_in_edit_mode_reach_the_viewport_without_leaving_it():
    kit.select(box := kit.box())
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.context.view_layer.update()
    ops.tick()
    shown = box.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert read_members(shown, shown.to_mesh(), stored()[0].vertex_group).sum() == 8
