"""Built-in and saved presets."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from outline_glow.ui import preset_menu

from . import kit
from .outlines import evaluated, ops, stored

BUILT_IN = [path.stem for section in preset_menu.sections()[:2] for path in section]


def apply(name):
    ops.preset_apply(filepath=bpy.utils.preset_find(name, "outline_glow"))


def test_each_built_in_preset_draws_a_look_of_its_own(scene):
    folders = map(Path, bpy.utils.preset_paths("outline_glow"))
    assert sorted(path.stem for folder in folders for path in folder.glob("*.py")) == sorted(
        BUILT_IN
    )
    scene.outline_glow.device = "CPU"
    kit.world((0.2, 0.2, 0.2))
    kit.pixel_camera((96, 96))
    cube = kit.box((48, 48, -30), (30, 30, 30))
    cube.rotation_euler = 0.6, 0.6, 0
    pictures = [kit.render()]
    kit.group(cube)
    for name in BUILT_IN:
        apply(name)
        picture = kit.render()
        for other in pictures:
            assert (np.abs(picture - other).max(axis=2) > 0.1).sum() > 100, name
        pictures.append(picture)


@pytest.mark.main_path
def test_a_preset_replaces_the_whole_look_but_not_the_fade():
    style = kit.group().style
    apply("Ink")
    ink = style.look
    apply("Neon")
    kit.assign(style, gap=9, pulse_depth=1, opacity=0.5)
    apply("Ink")
    assert (style.look, style.opacity) == (ink, 0.5)


@pytest.mark.main_path
def test_a_users_preset_is_saved_applied_and_removed():
    look = kit.group(width=7.5, color=(0, 1, 0, 0.5), occlusion="XRAY").style.look
    ops.preset_add(name="Mine")
    other = kit.group().style
    apply("Mine")
    ops.preset_add(name="Mine", remove_name=True)
    assert other.look == look
    assert bpy.utils.preset_find("Mine", "outline_glow") is None


@pytest.mark.parametrize("mode", ["VISIBLE", "XRAY"])
def test_only_looks_that_are_about_occlusion_change_it(mode):
    style = kit.group().style
    for name in BUILT_IN[1:]:
        style.occlusion = mode
        apply(name)
        sees_through = name.startswith(("Classic", "X-Ray", "Blueprint"))
        assert style.occlusion == ("XRAY" if sees_through else mode), name


def test_default_comes_first_and_gives_the_look_of_a_new_group():
    style = kit.group().style
    new = style.look
    apply("X-Ray")
    apply(BUILT_IN[0])
    assert style.look == new


@pytest.mark.parametrize(
    "ending", [None, "style.width = (", "style.color = 1", "style.units = 'X'"]
)
def test_a_preset_that_fails_changes_nothing(ending, tmp_path):
    path = tmp_path / "broken.py"
    if ending:
        start = Path(bpy.utils.preset_find("Neon", "outline_glow")).read_text()
        path.write_text(f"{start}style.opacity = 0\n{ending}\n")
    style = kit.group(width=11, glow_color=(0, 1, 0, 1), link_glow_color=True).style
    before, follower = style.look, kit.group(opacity=0.5)
    follower.follows = "Outline"
    with pytest.raises(RuntimeError, match="nothing was changed"):
        ops.preset_apply(filepath=str(path))
    assert [(g.style.look, g.style.opacity) for g in stored()] == [(before, 1), (before, 0.5)]


def test_a_preset_saved_by_the_first_release_draws_its_colors(tmp_path):
    (tmp_path / "old.py").write_text(
        "import bpy\nstyle = bpy.context.view_layer.outline_glow.active.style\n"
        "style.color = (0, 0, 1, 1)\nstyle.glow_color = (1, 0.35, 0.02, 0.5)\n"
        "style.fill_color = (0, 0, 1, 0.25)\n"
    )
    style = kit.group(kit.box()).style
    ops.preset_apply(filepath=str(tmp_path / "old.py"))
    assert evaluated("glow_color", 1)["Outline"] == pytest.approx((1, 0.35, 0.02, 0.5))
    assert (style.link_glow_color, style.link_fill_color) == (False, True)


@pytest.mark.parametrize(("name", "glow"), [("X-Ray", (0, 1, 0)), ("Sticker", (0, 0, 0))])
def test_a_preset_can_keep_the_users_color(scene, name, glow):
    style = kit.group(kit.box(), color=(0, 1, 0, 1)).style
    scene.outline_glow.presets_keep_color = True
    apply(name)
    assert (style.color[:3], evaluated("glow_color", 1)["Outline"][:3]) == ((0, 1, 0), glow)
    assert style.width != 3


def test_a_keyed_width_keeps_its_look_when_a_preset_changes_the_units():
    kit.group(kit.box(), units="RELATIVE", width=5).style.keyframe_insert("width", frame=1)
    apply("Ink")
    assert evaluated("width", 1) == pytest.approx({"Outline": 6})  # 5% of 120 pixels
