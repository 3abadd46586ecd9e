"""Parts that light up in turn, groups that share a look, and fades of the selection."""

import bpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outline_glow.bake import record
from outline_glow.data.style_properties import SHARED_NAMES, STYLE_NAMES, plain
from outline_glow.effect.limits import MAX_GROUPS

from . import kit
from .outlines import activate, evaluated, ops, outlined, reopen, stored, user_collection
from .test_group_animation import drive, key


def parts(names="ABC"):
    return [kit.box((3 * index, 0, 0), name=name) for index, name in enumerate(names)]


def linked(names="ABC"):
    """Groups that all follow the first."""
    for obj in parts(names):
        kit.group(obj).name = obj.name
    for group in stored()[1:]:
        group.follows = names[0]


def lit(frame):
    """The opacity of each object's brightest outline."""
    opacities, found = evaluated("opacity", frame), {}
    for name, members in outlined().items():
        found |= {obj: max(found.get(obj, 0), round(opacities[name], 2)) for obj in members}
    return found


@pytest.mark.main_path
@pytest.mark.parametrize(("fade_out", "draw_on"), [(False, False), (True, False), (True, True)])
def test_parts_light_up_in_turn_and_one_edit_changes_every_line(scene, fade_out, draw_on):
    kit.pixel_camera((96, 32))
    scene.outline_glow.device = "CPU"
    kit.select(*(kit.card((16 + 32 * slot, 16, 0), (8, 8), name=f"P{slot}") for slot in range(3)))
    scene.frame_set(5)
    ops.groups_from_each(stagger=20, fade_out=fade_out, draw_on=draw_on)
    kit.assign(stored()[2].style, width=7, glow_radius=0, color=(1, 0, 0, 1))
    stay = 0 if fade_out else 7
    for frame, widths in {
        5: [0, 0, 0],
        20: [7, 0, 0],
        40: [stay, 7, 0],
        60: [stay, stay, 7],
    }.items():
        scene.frame_set(frame)
        red = kit.render()[16, :, 0].reshape(3, 32)[:, :12]
        assert (red > 0.75).sum(axis=1).tolist() == widths, frame


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "10 1 2"),
        ({"order": "NAME"}, "1 2 10"),
        ({"order": "NAME", "reverse": True}, "10 2 1"),
        ({"order": "LEFT_TO_RIGHT"}, "1 10 2"),
        ({"order": "TOP_TO_BOTTOM"}, "2 10 1"),
        ({"order": "NEAR_TO_FAR"}, "2 1 10"),
    ],
)
def test_the_order(options, expected):
    kit.camera((0, 50, 0))  # from behind
    for name, location in {"10": (0, -9, 0), "1": (5, 0, -5), "2": (-5, 9, 5)}.items():
        kit.box(location, name=name).select_set(True)
        bpy.context.view_layer.update()
    bpy.ops.object.transform_apply()
    ops.groups_from_each(**options)
    assert " ".join(stored().keys()) == expected


def test_select_all_gives_groups_only_to_parts_and_a_parent_stands_for_its_children():
    a, b, _ = parts()
    a.parent = b.parent = kit.link("Wheel", None)
    kit.camera()
    kit.select(*bpy.data.objects)
    ops.groups_from_each()
    assert outlined() == {name: {name} for name in "ABC"}
    kit.select(a.parent)
    ops.groups_from_each()
    assert outlined()["Wheel"] == {"A", "B"}
    assert len(stored()) == 4


@pytest.mark.parametrize("rest", [False, True])
def test_parts_leave_a_group_that_always_shows_and_keep_its_look(rest):
    a, b, c = parts()
    kit.group(a, b, *[c] * rest, width=9)
    kit.select(a, b)
    ops.groups_from_each()
    assert lit(1) == {"A": 0, "B": 0} | ({"C": 1} if rest else {})
    assert list(evaluated("width", 1).values()) == [9] * len(stored())


def test_too_many_parts_change_nothing():
    mesh = kit.box().data
    kit.select(*(kit.link("Part", mesh) for _ in range(MAX_GROUPS + 1)))
    with pytest.raises(RuntimeError, match="at most"):
        ops.groups_from_each()
    assert not stored()


def test_every_setting_is_shared_but_the_timing():
    linked("AB")
    leader, follower = (group.style for group in stored())
    for name in STYLE_NAMES:
        prop, old = leader.bl_rna.properties[name], plain(getattr(leader, name))
        if prop.type == "ENUM":
            new = next(item.identifier for item in prop.enum_items if item.identifier != old)
        elif isinstance(old, tuple):
            new = (0.125,) * len(old)
        else:
            new = not old if prop.type == "BOOLEAN" else 1 if prop.type == "INT" else 0.125
        setattr(follower, name, new)
        is_own = name in {"enabled", "opacity"} or name.startswith("reveal_")
        assert plain(getattr(follower, name)) == new, name
        assert plain(getattr(leader, name)) == (old if is_own else new), name
        assert (name in SHARED_NAMES) != is_own


@pytest.fixture
def animated_look():
    """Width is keyed and gap is driven through a follower, which has a fade of its own."""
    linked()
    key(stored()["B"].style, "width", {1: 1, 10: 20})
    drive(stored()["B"].style, "gap", "frame / 2")
    key(stored()["B"].style, "opacity", {1: 1, 10: 0.5})


def assert_shared(names, view_layer=None):
    for setting, value in (("width", 20), ("gap", 5)):
        assert evaluated(setting, 10, view_layer) == pytest.approx(dict.fromkeys(names, value))
    stored(view_layer)[names[-1]].style.glow_radius += 1
    assert len(set(evaluated("glow_radius", 10, view_layer).values())) == 1


@pytest.mark.main_path
def test_renaming_removing_saving_and_undo_keep_the_look_shared(animated_look, tmp_path):
    stored()["A"].name = "D"
    assert stored()["C"].follows == "D"
    reopen(tmp_path / "file.blend")
    bpy.ops.ed.undo_push()
    activate(0)
    ops.group_remove("EXEC_DEFAULT", True)
    assert_shared("BC")
    assert evaluated("opacity", 10) == {"B": 0.5, "C": 1}
    bpy.ops.ed.undo()
    assert_shared("DBC")


@pytest.mark.parametrize("way", ["view layer", "groups", "LINK_COPY", "FULL_COPY"])
def test_copies_follow_one_another_and_not_their_sources(animated_look, scene, way):
    source = scene.view_layers[0]
    if way == "groups":
        bpy.context.window.view_layer = scene.view_layers.new("Other")
        with bpy.context.temp_override(view_layer=source):
            ops.groups_copy(view_layer="Other")
    elif way == "view layer":
        bpy.ops.scene.view_layer_add(type="COPY")
    else:
        bpy.ops.scene.new(type=way)
    assert_shared("ABC")
    assert [group.follows for group in stored()] == ["", "A", "A"]
    assert set(evaluated("glow_radius", 1, source).values()) == {16}


def test_a_follower_keeps_the_look_when_it_stops_following_or_is_copied_alone(animated_look, scene):
    other = scene.view_layers.new("Other")
    ops.groups_copy(view_layer="Other", only_active=True)
    stored()["B"].follows = ""
    stored()["A"].style.glow_radius = 1
    assert evaluated("glow_radius", 10) == {"A": 1, "B": 16, "C": 1}
    assert evaluated("glow_radius", 10, other) == {"C": 16}
    assert [*evaluated("width", 10).values(), *evaluated("width", 10, other).values()] == [20] * 4


@pytest.mark.parametrize("link", [False, True])
def test_copy_look_to_all_groups(link):
    for obj in parts("AB"):
        key(kit.group(obj).style, "gap", {1: 9})
    key(kit.group(kit.box(), opacity=0.5).style, "width", {1: 7})
    ops.look_copy(link=link)
    stored()[0].style.glow_radius = 2
    found = {
        name: list(evaluated(name, 1).values())
        for name in ("width", "gap", "opacity", "glow_radius")
    }
    radii = [2, 2, 2] if link else [2, 16, 16]
    assert found == {"width": [7] * 3, "gap": [0] * 3, "opacity": [1, 1, 0.5], "glow_radius": radii}


names = st.sampled_from("ABCD")


@settings(max_examples=30, derandomize=True, deadline=None)
@given(steps=st.lists(st.tuples(names, st.sampled_from([*"ABCD", "", "?", "remove"])), max_size=8))
def test_any_links_share_what_they_should_and_never_form_a_circle(steps):
    kit.new_file()
    for width, obj in enumerate(parts("ABCD"), 1):
        kit.group(obj, width=width).name = obj.name

    def chain(name):
        return [name, *chain(leader)] if (leader := stored()[name].follows) else [name]

    for name, action in steps:
        expected = evaluated("width", 1)
        if name not in expected:
            continue
        if action == "remove":
            activate(stored().find(name))
            ops.group_remove()
            del expected[name]
        else:
            if action in expected and name not in chain(action):
                expected |= {other: expected[action] for other in expected if name in chain(other)}
            stored()[name].follows = action
        assert evaluated("width", 1) == expected


@pytest.mark.main_path
@pytest.mark.parametrize("picked", [False, True])
def test_a_fade_keys_the_selected_parts_and_no_others(picked):
    a, b, c, d = parts("ABCD")
    group = kit.group(*(() if picked else (a, b)), width=9)
    if picked:
        group.collection = user_collection("Mine", a, b)
    kit.group(c)
    kit.select(a, d)
    ops.fade_in()
    assert (lit(1), lit(13)) == ({"A": 0, "B": 1, "C": 1, "D": 0}, dict.fromkeys("ABCD", 1))
    stored()[0].style.width = 5
    assert evaluated("width", 1)["A"] == 5


def test_a_fade_can_take_whole_groups_and_makes_the_first_group():
    a, b, _ = parts()
    kit.select(a, b)
    ops.fade_in()
    bpy.context.scene.frame_set(20)
    kit.select(a)
    ops.fade_out(whole_groups=True)
    assert [lit(frame) for frame in (1, 15, 40)] == [dict.fromkeys("AB", on) for on in (0, 1, 0)]


def test_a_fade_in_a_copy_of_the_scene_leaves_the_first_alone(scene):
    key(kit.group(kit.box()).style, "width", {1: 5})
    bpy.ops.scene.new(type="LINK_COPY")
    ops.fade_in()
    assert (evaluated("opacity", 1), evaluated("opacity", 1, scene.view_layers[0])) == (
        {"Outline": 0},
        {"Outline": 1},
    )


def test_a_bake_has_the_leaders_animated_look_and_notices_a_change(scene, tmp_path):
    kit.pixel_camera((64, 32))
    scene.frame_end, scene.outline_glow.device = 2, "CPU"
    for x, name in ((16, "A"), (48, "B")):
        kit.group(kit.card((x, 16, 0), (8, 8)), glow_radius=0, color=(1, 0, 0, 1)).name = name
    key(stored()["A"].style, "width", {1: 2, 2: 6})
    drive(stored()["A"].style, "gap", "frame")
    stored()["B"].follows = "A"
    ops.bake(directory=str(tmp_path))
    baked = kit.read_image(max(tmp_path.glob("*overlay*.exr")))
    for row in (baked[16, :, 0] > 0.75).reshape(2, 32)[:, :12]:
        assert row.nonzero()[0].tolist() == [4, 5, 6, 7, 8, 9]
    assert not record.status(scene).is_stale
    stored()["B"].follows = ""
    stored()["B"].style.glow_radius = 4
    bpy.context.view_layer.update()
    assert record.status(scene).is_stale
