"""Tooltips, translations and the reference keep up with the add-on."""

import json
import math
import re

import bpy
import pytest

from outline_glow.data.style_properties import STYLE_NAMES
from outline_glow.ui import translations

from . import interface_text, kit


def test_every_control_has_a_tooltip():
    operators = map(interface_text.operator_rna, interface_text.registered(bpy.types.Operator))
    controls = [*operators, *interface_text.controls()]
    controls += [item for prop in controls for item in getattr(prop, "enum_items", ())]
    assert len(controls) > len(STYLE_NAMES)
    assert [control.identifier for control in controls if not control.description] == []


@pytest.mark.parametrize(
    "path", sorted(translations.FOLDER.glob("*.json")), ids=lambda path: path.stem
)
def test_a_translation_has_all_the_text_and_no_more(path):
    table = json.loads(path.read_bytes())
    shown = set(interface_text.all_text())
    missing, unused = sorted(shown - set(table)), sorted(set(table) - shown)
    assert not missing and not unused, f"Add: {missing}\nRemove: {unused}"
    assert all(text.count("{}") == table[text].count("{}") for text in table)


@pytest.mark.main_path
def test_every_setting_can_be_keyframed():
    style = kit.group().style
    assert all(style.keyframe_insert(name) for name in STYLE_NAMES)


def documented(prop):
    """The default and the range, as the reference writes them."""

    def number(value):
        return f"{math.degrees(value):.4g}°" if prop.subtype == "ANGLE" else f"{value:g}"

    if prop.type == "BOOLEAN":
        return "on" if prop.default else "off", ""
    if prop.type == "ENUM":
        return f"`{prop.default}`", ", ".join(f"`{item.identifier}`" for item in prop.enum_items)
    default = ", ".join(map(number, prop.default_array if prop.is_array else [prop.default]))
    is_color = prop.subtype == "COLOR"
    return default, "RGBA" if is_color else f"{number(prop.hard_min)} to {number(prop.hard_max)}"


def test_the_reference_lists_every_setting_with_its_default_and_range(scene):
    text = (kit.ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\|[^|]*\| `(\w+)` \|([^|]*)\|([^|]*)\|", text, re.MULTILINE)
    listed = {name: (default.strip(), limits.strip()) for name, default, limits in rows}
    group = kit.group()
    owners = (group.style, group, bpy.context.view_layer.outline_glow, scene.outline_glow)
    properties = [p for owner in owners for p in interface_text.declared(type(owner), owner.bl_rna)]
    assert set(listed) == {prop.identifier for prop in properties}
    for prop in properties:
        if prop.type not in {"STRING", "POINTER"} and prop.identifier != "active_index":
            assert listed[prop.identifier] == documented(prop), prop.identifier
