"""A project that Outline Glow 1.0 baked and saved in Blender 4.2. It is never made again.

Four discs in a row. The group "Driven" takes the user's collection with the first two, less the
second and plus the third. The fourth is in "Defaults", whose style was never touched. A hand-wired
Outline Glow node goes through a grade that halves the picture.
"""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest

from . import kit, stage
from .outlines import evaluated, outlined, stored

pytestmark = pytest.mark.main_path

ORANGE = (1, 0.35, 0.02)
DEFAULTS = {
    "color": (*ORANGE, 1),
    "glow_color": (*ORANGE, 0.5),
    "fill_color": (*ORANGE, 0),
    "hidden_color": (0.45, 0.16, 0.01, 1),
    "width": 3,
    "glow_radius": 16,
    "glow_falloff": "SMOOTH",
    "occlusion": "DEPTH",
}
HALF_RED, HALF_BLUE = (0.5, 0, 0, 1), (0, 0, 0.5, 1)


@pytest.fixture
def shot(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format_1_project"), tmp_path / "project")


def render(project, with_addon):
    if not with_addon:
        kit.addon.disable()
    bpy.ops.wm.open_mainfile(filepath=str(project / "shot.blend"))
    pictures = stage.render_frames(project / f"frames_{with_addon}", 1, 2)
    for picture, x in zip(pictures, (18, 21), strict=True):
        for centre in ((x, 24), (92, 24)):
            stage.assert_ring(picture, centre, color=HALF_RED, inside=HALF_BLUE)
        stage.assert_plain(picture, (56, 24), inside=HALF_BLUE)
        line = stage.band(picture, 1.3, 2, (144, 24))[:, :3]
        assert np.abs(2 * line - ORANGE).max() < 0.01
    return pictures


def test_it_opens_whole(shot):
    bpy.ops.wm.open_mainfile(filepath=str(shot / "shot.blend"))
    assert outlined() == {"Driven": {"Member", "Included"}, "Defaults": {"Default"}}
    theirs = bpy.data.collections["Theirs"]
    assert stored()["Driven"].collection == theirs
    assert theirs.objects.keys() == ["Member", "Excluded"]
    for name, expected in DEFAULTS.items():
        value = getattr(stored()["Defaults"].style, name)
        assert (value[:] if isinstance(expected, tuple) else value) == pytest.approx(expected), name
    member = bpy.data.objects["Member"]
    member["line"], stored()["Driven"].style.opacity = 7.0, 0.25
    member.update_tag()
    assert evaluated("width", 2) == {"Driven": 7, "Defaults": 3}
    assert bpy.data.objects["Excluded"].location.z == 0.25  # It is driven by that opacity.


def test_it_renders_the_same_without_the_addon(shot):
    np.testing.assert_allclose(render(shot, True), render(shot, False), atol=0.02)


def test_its_bake_stays_in_use(shot):
    for _ in range(2):  # The second time, it is in today's format.
        bpy.ops.wm.open_mainfile(filepath=str(shot / "shot.blend"))
        bpy.ops.wm.save_mainfile()
    render(shot, with_addon=False)
