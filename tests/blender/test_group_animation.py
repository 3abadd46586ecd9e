"""Keyframes and drivers stay with their own group."""

import bpy
import pytest

from outline_glow.host import compat

from . import kit
from .outlines import activate, evaluated, ops, stored

WIDTHS = {"A": 10, "B": 20, "C": 30}


def key(style, name, values):
    for frame, value in values.items():
        setattr(style, name, value)
        style.keyframe_insert(name, frame=frame)


def drive(owner, name, expression, reading=None):
    driver = owner.driver_add(name).driver
    if reading:
        target = driver.variables.new().targets[0]
        kit.assign(target, id_type="SCENE", id=bpy.context.scene, data_path=reading)
    driver.expression = expression


def push_down(scene):
    animation = scene.animation_data
    animation.nla_tracks.new().strips.new("Strip", 1, animation.action)
    animation.action = None


@pytest.fixture(params=["keys", "nla", "drivers"])
def animated(request, scene):
    """Three groups whose widths on frame 10 are `WIDTHS`, and are something else now."""
    obj = kit.box()
    for name, width in WIDTHS.items():
        group = kit.group(obj)
        group.name = name
        if request.param == "drivers":
            drive(group.style, "width", f"frame * {width} / 10")
        else:
            key(group.style, "width", {10: width, 1: 1})
    if request.param == "nla":
        push_down(scene)


def curve_count(scene):
    animation = scene.animation_data
    users = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)]
    return len(animation.drivers) + sum(len(compat.action_curves(user)) for user in users)


@pytest.mark.main_path
def test_remove_move_rename_and_add(animated, scene):
    activate(0)
    ops.group_remove()
    assert curve_count(scene) == 2
    ops.group_move(direction="DOWN")
    stored()["C"].name = "D"
    assert evaluated("width", 10) == pytest.approx({"D": 30, "B": 20})
    ops.group_remove()
    kit.group(bpy.data.objects["Box"])
    assert evaluated("width", 10) == pytest.approx({"D": 30, "Outline": 3})


@pytest.mark.main_path
def test_a_duplicate_has_animation_of_its_own(animated):
    activate(1)
    ops.group_duplicate()
    activate(1)
    ops.group_remove()
    assert evaluated("width", 10) == pytest.approx({"A": 10, "B.001": 20, "C": 30})


def test_copies_on_another_view_layer_are_animated(animated, scene):
    other = scene.view_layers.new("Other")
    ops.groups_copy(view_layer="Other")
    for _ in WIDTHS:
        ops.group_remove()
    assert evaluated("width", 10, other) == pytest.approx(WIDTHS)


def test_a_copied_view_layer_is_animated_after_its_source_is_deleted(animated, scene):
    bpy.ops.scene.view_layer_add(type="COPY")
    bpy.context.view_layer.update()
    scene.view_layers.remove(scene.view_layers[0])
    assert evaluated("width", 10) == pytest.approx(WIDTHS)
    ops.group_remove()
    assert curve_count(scene) == 2


def test_undo_brings_back_a_deleted_view_layers_animation(animated):
    bpy.ops.scene.view_layer_add(type="NEW")
    bpy.ops.ed.undo_push()
    bpy.context.window.view_layer = bpy.context.scene.view_layers[0]
    bpy.ops.scene.view_layer_remove("EXEC_DEFAULT", True)
    bpy.context.view_layer.update()
    bpy.ops.ed.undo()
    assert evaluated("width", 10, bpy.context.scene.view_layers[0]) == pytest.approx(WIDTHS)


@pytest.mark.parametrize("kind", ["LINK_COPY", "FULL_COPY"])
def test_removing_a_group_from_a_scenes_copy_leaves_the_source_animated(animated, scene, kind):
    bpy.ops.scene.new(type=kind)
    ops.group_remove()
    assert evaluated("width", 10) == pytest.approx({"A": 10, "B": 20})
    assert evaluated("width", 10, scene.view_layers[0]) == pytest.approx(WIDTHS)


def test_a_new_group_does_not_inherit_curves_from_a_shared_action(scene):
    obj = kit.box()
    kit.group(obj)
    other = scene.copy()
    key(kit.group(obj).style, "width", {1: 50})
    other.animation_data_create().action = scene.animation_data.action
    if compat.VERSION >= (4, 4):
        other.animation_data.action_slot = scene.animation_data.action_slot
    bpy.context.window.scene = other
    kit.group(obj)
    assert evaluated("width", 1) == {"Outline": 3, "Outline.001": 3}


@pytest.mark.main_path
def test_a_duplicates_curve_has_the_same_shape(scene):
    style = kit.group(kit.box()).style
    key(style, "width", {1: 2, 9: 30, 15: 10, 20: 12})
    (curve,) = compat.action_curves(scene.animation_data)
    first, second, third, _ = curve.keyframe_points
    kit.assign(first, interpolation="ELASTIC", easing="EASE_OUT", amplitude=3, period=2)
    kit.assign(second, handle_right_type="FREE", handle_right=(12, 60))
    third.interpolation = "CONSTANT"
    curve.modifiers.new("CYCLES")
    kit.assign(curve.modifiers.new("NOISE"), strength=2, scale=3)
    generator = curve.modifiers.new("GENERATOR")
    kit.assign(generator, use_additive=True, poly_order=2)
    generator.coefficients = (1, 0.1, 0.01)
    curve.modifiers.new("ENVELOPE").control_points.add(5).max = 2
    ops.group_duplicate()
    for frame in range(1, 40, 2):
        source, copy = evaluated("width", frame).values()
        assert copy == pytest.approx(source)


def test_drivers_that_read_a_style_keep_reading_it():
    obj = kit.box()
    kit.group(obj, width=1)
    style = kit.group(obj, width=7).style
    drive(obj, "pass_index", "var", style.path_from_id("width"))
    drive(style, "gap", "var * 2", style.path_from_id("width"))
    activate(0)
    ops.group_remove()
    ops.group_duplicate()
    stored()[1].style.width = 4
    assert list(evaluated("gap", 2).values()) == [14, 8]
    assert obj.pass_index == 7


@pytest.mark.main_path
def test_fades_key_the_opacity_from_the_current_frame(scene):
    kit.group(kit.box(), opacity=0.8)
    for frame, fade in ((10, ops.fade_in), (40, ops.fade_out), (60, ops.fade_in)):
        scene.frame_set(frame)
        fade(frames=10)
    expected = {1: 0, 10: 0, 15: 0.4, 20: 0.8, 30: 0.8, 45: 0.4, 55: 0, 70: 0.8, 99: 0.8}
    found = {frame: evaluated("opacity", frame)["Outline"] for frame in expected}
    assert found == pytest.approx(expected, abs=1e-3)


def test_a_fade_replaces_the_keys_under_it(scene):
    key(kit.group(kit.box()).style, "opacity", {1: 1, 4: 0, 6: 1})
    scene.frame_set(1)
    ops.fade_in(frames=10)
    assert evaluated("opacity", 6)["Outline"] == pytest.approx(0.5, abs=1e-3)


def test_a_fade_is_refused_where_a_driver_would_override_it():
    drive(kit.group().style, "opacity", "0.5")
    with pytest.raises(RuntimeError, match="driver"):
        ops.fade_in()


def test_a_fade_goes_to_the_selections_group_and_shares_its_length(scene, capfd):
    a, b = (kit.box(name=name) for name in "AB")
    a.parent = kit.link("Parent", None)
    for obj in (a, b):
        kit.group(obj).name = obj.name
    settings = bpy.context.view_layer.outline_glow
    for selection, expected in (((), "B"), ((a, b), "B"), ((a.parent,), "A")):
        kit.select(*selection)
        ops.fade_in(frames=4)
        assert settings.active.name == expected
    scene.frame_set(20)
    ops.fade_out()
    assert evaluated("opacity", 22) == pytest.approx({"A": 0.5, "B": 1}, abs=1e-3)
    assert '"A" fades out from frame 20 to 24' in capfd.readouterr().out


@pytest.mark.parametrize(
    ("first", "second", "start", "frames", "expected"),
    [
        ("fade_in", "fade_out", 14, 2, {1: 0, 12: 0.5, 14: 1, 15: 0.5, 16: 0, 99: 0}),
        ("fade_in", "fade_out", 14, 20, {1: 0, 14: 1, 24: 0.5, 99: 0}),
        ("fade_in", "fade_out", 10, 10, {1: 0, 10: 0, 20: 1, 25: 0.5, 99: 0}),
        ("fade_out", "fade_in", 14, 2, {1: 1, 12: 0.5, 14: 0, 16: 1, 99: 1}),
    ],
)
def test_a_fade_that_starts_inside_its_opposite(scene, first, second, start, frames, expected):
    kit.group(kit.box())
    for name, frame, length in ((first, 10, 10), (second, start, frames)):
        scene.frame_set(frame)
        getattr(ops, name)(frames=length)
    found = {frame: evaluated("opacity", frame)["Outline"] for frame in expected}
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.main_path
@pytest.mark.parametrize("kind", ["LINK_COPY", "FULL_COPY"])
def test_switching_units_converts_the_animation_of_this_scene_alone(animated, scene, kind):
    bpy.ops.scene.new(type=kind)
    stored()["B"].converting_units = "RELATIVE"
    assert evaluated("width", 10) == pytest.approx(WIDTHS | {"B": 20 / 1.2})
    assert evaluated("width", 10, scene.view_layers[0]) == pytest.approx(WIDTHS)


def test_switching_units_converts_curve_modifiers(scene):
    key(kit.group(kit.box()).style, "width", {1: 2, 9: 30})
    (curve,) = compat.action_curves(scene.animation_data)
    kit.assign(curve.modifiers.new("NOISE"), strength=3, scale=2)
    kit.assign(curve.modifiers.new("GENERATOR"), use_additive=True, coefficients=(4, 0.5))
    kit.assign(curve.modifiers.new("LIMITS"), use_max_y=True, max_y=25)
    before = [evaluated("width", frame)["Outline"] / 1.2 for frame in range(12)]
    stored()[0].converting_units = "RELATIVE"
    after = [evaluated("width", frame)["Outline"] for frame in range(12)]
    assert after == pytest.approx(before, rel=1e-4)
