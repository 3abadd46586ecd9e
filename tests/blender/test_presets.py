"""Built-in and saved presets."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from . import kit
from .outlines import ops

BUILT_IN = [
    "Classic_Blur",
    "Classic_Box",
    "Ink",
    "Neon",
    "Selection",
    "Soft_Halo",
    "Sticker",
    "X-Ray",
]


def apply(name):
    ops.preset_apply(filepath=bpy.utils.preset_find(name, "outline_glow"))


def test_each_built_in_preset_draws_a_look_of_its_own(scene):
    folders = map(Path, bpy.utils.preset_paths("outline_glow"))
    assert sorted(path.stem for folder in folders for path in folder.glob("*.py")) == BUILT_IN
    scene.outline_glow.device = "CPU"
    kit.world((0.2, 0.2, 0.2))
    kit.pixel_camera((96, 96))
    disc = kit.disc((48, 48, 0), 20)
    pictures = [kit.render()]
    kit.group(disc)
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
    for name in BUILT_IN:
        style.occlusion = mode
        apply(name)
        assert style.occlusion == ("XRAY" if name.startswith(("Classic", "X-Ray")) else mode), name
