"""Files of the first format keep opening whole, and files of a later one are left alone."""

from pathlib import Path

import bpy
import numpy as np
import pytest

import outline_glow
from outline_glow.data import groups, versioning

from . import kit
from .outlines import evaluated, ops, outlined, reopen, stored

# Saved once by Blender 4.2 with format 1. It stands for users' files, so it is never made again.
FORMAT_1 = Path(__file__).with_name("format_1.blend")

EVERY_SETTING = {
    "enabled": False,
    "opacity": 0.75,
    "method": "BOX",
    "color": (0.125, 0.25, 0.5, 0.75),
    "use_object_color": True,
    "match_swatch": False,
    "units": "WORLD",
    "width": 1.5,
    "gap": 2.5,
    "glow_radius": 3.5,
    "glow_color": (0.25, 0.5, 0.75, 1),
    "glow_intensity": 4.5,
    "glow_falloff": "SHARP",
    "blend": "ADD",
    "inner_glow_radius": 5.5,
    "fill_color": (0.5, 0.75, 1, 0.125),
    "occlusion": "HIDDEN",
    "use_hidden_color": True,
    "hidden_color": (0.75, 1, 0.125, 0.25),
    "separate": True,
    "mask": "RENDERED",
    "pulse_depth": 0.25,
    "pulse_speed": 6.5,
    "blur_sample": 0.5,
    "blur_spread": 0.125,
    "blur_iterations": 4,
    "blur_intensity": 7.5,
    "box_width": 8.5,
    "box_iterations": 9,
}


@pytest.mark.main_path
def test_a_format_1_file_opens_whole():
    bpy.ops.wm.open_mainfile(filepath=str(FORMAT_1))
    scene = bpy.context.scene
    first, second = scene.view_layers
    assert stored(first).keys() == ["Keyed", "Every setting", "Exceptions"]
    assert outlined(first) == {"Keyed": {"A"}, "Exceptions": {"B", "D"}}
    assert outlined(second) == {"Solo": {"C"}}
    assert first.outline_glow.active_index == 2
    assert (scene.outline_glow.device, scene.outline_glow.show_in_viewport) == ("CPU", False)
    for name, expected in EVERY_SETTING.items():
        value = getattr(stored(first)["Every setting"].style, name)
        assert (value[:] if isinstance(expected, tuple) else value) == expected, name
    assert evaluated("width", 10, first) == {"Keyed": 8, "Exceptions": 5}  # a key, and a driver
    row = kit.render()[16, :, 0]
    assert (row > 0.75).reshape(4, 32)[:, :12].sum(axis=1).tolist() == [8, 5, 0, 5]


def test_migrations_run_in_order_on_load(monkeypatch):
    def step(suffix):
        return lambda scene: setattr(scene, "name", scene.name + suffix)

    monkeypatch.setattr(versioning, "FORMAT", 3)
    monkeypatch.setattr(versioning, "MIGRATIONS", {1: (step(" a"), step(" b")), 2: (step(" c"),)})
    bpy.ops.wm.open_mainfile(filepath=str(FORMAT_1))
    assert bpy.context.scene.name == "Scene a b c"
    assert bpy.context.scene.outline_glow.format_version == 3


ORANGE, BLUE, GREEN = (1, 0.35, 0.02), (0, 0, 1), (0, 1, 0)


def save_in_format_1(path):
    """What 1.0 stores is only the values that were set."""
    scene, box = bpy.context.scene, kit.box()
    scene.name = "Old"
    kit.group(box, units="RELATIVE").name = "Untouched"
    kit.group(box, color=(*BLUE, 1)).name = "Line only"
    kit.group(box, color=(*BLUE, 1), glow_color=(*BLUE, 0.25)).name = "Alike"
    kit.group(box, color=(*BLUE, 1), glow_color=(*BLUE, 0.25)).name = "Keyed"
    for frame, color in ((9, GREEN), (1, BLUE)):
        stored()["Keyed"].style.color = (*color, 1)
        stored()["Keyed"].style.keyframe_insert("color", frame=frame)
    for style in scene.outline_glow.styles:
        for name in ("glow_color", "fill_color"):
            style.property_unset(f"link_{name}")
            style.property_unset(f"noted_{name}")
    kit.addon.disable()  # Otherwise saving would migrate it.
    outline_glow.data.properties.register()
    scene.outline_glow.format_version = 1
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    outline_glow.data.properties.unregister()
    kit.addon.enable()


@pytest.mark.main_path
@pytest.mark.parametrize("way", ["open", "append", "link", "open, then enable"])
def test_a_format_1_scene_keeps_its_colors(way, tmp_path):
    path = tmp_path / "old.blend"
    save_in_format_1(path)
    kit.new_file()
    if way in {"append", "link"}:
        getattr(bpy.ops.wm, way)(directory=str(path / "Scene"), filename="Old")
    else:
        if way != "open":
            kit.addon.disable()
        bpy.ops.wm.open_mainfile(filepath=str(path))
        kit.addon.enable()
    layer = bpy.data.scenes["Old"].view_layers[0]
    expected = {
        "color": [(*ORANGE, 1), (*BLUE, 1), (*BLUE, 1), (*GREEN, 1)],
        "glow_color": [(*ORANGE, 0.5), (*ORANGE, 0.5), (*BLUE, 0.25), (*BLUE, 0.25)],
        "fill_color": [(*ORANGE, 0)] * 4,
    }
    for name, colors in expected.items():
        assert np.allclose(list(evaluated(name, 9, layer).values()), colors), name
    assert list(evaluated("dash_gap", 1, layer).values()) == pytest.approx([5, 6, 6, 6])  # 6 px
    assert [group.style.link_glow_color for group in stored(layer)] == [True, False, True, False]


@pytest.mark.main_path
def test_a_newer_file_gets_a_message_and_is_not_altered(scene, tmp_path, capsys):
    kit.pixel_camera()
    card = kit.card((80, 60, 0), (40, 40))
    group = kit.group(card)
    # Format 1 would repair both of these.
    group.collection.objects.link(bpy.data.objects.new("Only in the group", None))
    scene.outline_glow.format_version = versioning.FORMAT + 1
    stored().add()

    reopen(tmp_path / "newer.blend")
    assert "newer Outline Glow" in capsys.readouterr().err
    assert not groups.has_groups(bpy.context.scene)
    for operator in (ops.tick, ops.group_add, ops.group_remove):
        with pytest.raises(RuntimeError, match="newer Outline Glow"):
            operator()
    assert kit.render()[..., 0].max() == 0

    reopen(tmp_path / "newer.blend")
    assert bpy.context.scene.outline_glow.format_version == versioning.FORMAT + 1
    assert [group.style_index for group in stored()] == [0, -1]
    assert len(stored()[0].collection.objects) == 2
