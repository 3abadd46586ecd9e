"""The looks in Blender: in renders, the viewport, blur, bakes and exports, and Draw On Here."""

import bpy
import numpy as np
import pytest

from . import kit, offscreen
from .outlines import ops

RED = (1, 0, 0, 1)
LINE = {"color": RED, "width": 4, "glow_radius": 0}
EVERYTHING = {
    "color": RED,
    "glow_falloff": "BLOOM",
    "blend": "ADD",
    "inner_width": 1,
    "glow_offset": (2, -2),
    "reveal_end": 0.8,
    "dash_length": 10,
    "dash_speed": 5,
    "gradient": "ALONG",
    "noise_amount": 2,
    "fill_color": (0, 1, 0, 0.5),
    "fill_pattern": "DOTS",
    "pattern_speed": 3,
}


@pytest.fixture
def disc(scene):
    kit.pixel_camera((96, 96))
    return kit.disc((48, 48, 0), 25, color=(0, 0, 0))


def ring(picture, x=48, y=48, radius=27):
    """The red channel, clockwise from the top."""
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    columns, rows = x + radius * np.sin(angles), y + radius * np.cos(angles)
    return picture[rows.astype(int), columns.astype(int), 0]


@pytest.mark.main_path
def test_both_devices_render_all_looks_alike(scene, disc):
    kit.group(disc, **EVERYTHING)
    scene.frame_set(7)
    pictures = []
    for scene.outline_glow.device in ("CPU", "GPU"):
        pictures.append(kit.render())
    assert pictures[0][..., :3].max() > 1
    assert np.abs(pictures[0] - pictures[1]).max() < 0.1


@pytest.mark.main_path
def test_draw_on_goes_round_over_its_frames(scene, disc):
    scene.outline_glow.device = "CPU"
    kit.group(disc, **LINE)
    kit.select(disc)
    scene.frame_set(5)
    ops.draw_on(frames=10)
    for frame, share in ((1, 0), (5, 0), (10, 0.5), (15, 1), (30, 1)):
        scene.frame_set(frame)
        drawn = ring(kit.render()) > 0.5
        assert drawn.mean() == pytest.approx(share, abs=0.02)
        assert drawn[5 : round(350 * share)].all()


def test_speeds_count_in_seconds_from_frame_1(scene, disc):
    scene.outline_glow.device = "CPU"
    style = kit.group(disc, **LINE, dash_length=10, dash_gap=10).style
    still = ring(kit.render())
    style.dash_speed = 2
    for fps, frame, expected in ((24, 1, still), (24, 7, 1 - still), (40, -19, still)):
        scene.render.fps = fps
        scene.frame_set(frame)
        assert np.abs(ring(kit.render()) - expected).mean() < 0.02


def test_the_viewport_shows_dashes_marching(scene, gpu_context):
    kit.group(kit.disc(radius=8), **LINE, dash_length=12, dash_gap=12, dash_speed=2)
    with offscreen.viewport():
        first = offscreen.redraw()[..., 3]
        scene.frame_set(7)
        later = offscreen.redraw()[..., 3]
        bpy.context.view_layer.outline_glow.active.style.dash_length = 0
        solid = offscreen.redraw()[..., 3]
    assert first.sum() == pytest.approx(solid.sum() / 2, rel=0.03)
    assert np.abs(first + later - solid).max() < 0.1


@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
def test_each_object_is_revealed_and_dashed_with_either_mask(scene, mask):
    scene.outline_glow.device, scene.cycles.samples = "CPU", 16
    kit.pixel_camera((150, 80))
    discs = [kit.disc((x, 40, 0), 25, color=(0, 0, 0)) for x in (38, 112)]
    kit.group(*discs, **LINE, mask=mask, reveal_end=0.5, dash_length=10, dash_gap=10)
    picture = kit.render()
    for x in (38, 112):
        values = ring(picture, x, 40)
        assert values[:180].mean() == pytest.approx(0.5, abs=0.08)
        assert values[190:350].max() < 0.01


def test_motion_blur_smears_the_looks_and_keeps_their_light(scene, disc, device):
    kit.group(disc, **EVERYTHING | {"glow_radius": 6})
    for frame, disc.location.x in ((0, 28), (2, 68)):
        disc.keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    sharp = kit.render()[..., 0]
    scene.render.use_motion_blur = True
    blurred = kit.render()[..., 0]
    assert blurred.sum() == pytest.approx(sharp.sum(), rel=0.03)
    assert np.abs(np.diff(blurred)).sum() < 0.5 * np.abs(np.diff(sharp)).sum()


def test_a_bake_and_an_export_move_as_the_render_does(scene, disc, tmp_path):
    scene.outline_glow.device, scene.frame_end = "CPU", 2
    kit.group(disc, **EVERYTHING)
    live = []
    for frame in (1, 2):
        scene.frame_set(frame)
        live.append(kit.render()[..., :3])
    assert np.abs(live[0] - live[1]).max() > 0.5
    ops.export(directory=str(tmp_path), file_format="OPEN_EXR")
    ops.bake(directory=str(tmp_path / "bake"))
    for frame, expected in enumerate(live, start=1):
        (baked,) = tmp_path.glob(f"bake/*overlay_{frame:04}.exr")
        for path in (baked, tmp_path / f"outline_{frame:04}.exr"):
            assert np.abs(kit.read_image(path)[..., :3] - expected).max() < 0.01
