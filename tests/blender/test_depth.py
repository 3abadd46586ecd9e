"""Depth, overlap and picture quality in real renders, on both devices."""

import numpy as np
import pytest
from scipy import ndimage

from . import kit, subjects, truth

GREEN = (0, 1, 0)


@pytest.fixture(autouse=True)
def small_frame(scene, device):
    kit.assign(scene.render, resolution_x=120, resolution_y=90)
    scene.cycles.samples = 1


def box_and_pillar(**style):
    kit.camera((3, -10, 3))
    box = kit.box(size=(3, 2, 2))
    pillar = kit.box((1.2, -3, 0), (0.7, 0.7, 8), GREEN)
    truth.group(box, **style)
    return truth.shape(box), truth.shape(pillar), pillar


@pytest.mark.main_path
@pytest.mark.parametrize("occlusion", ["DEPTH", "VISIBLE", "XRAY", "HIDDEN"])
def test_a_pillar_before_a_box(occlusion):
    box, pillar, _ = box_and_pillar(occlusion=occlusion, hidden_color=(0.5, 0, 0, 1))
    strength = 0.5 if occlusion == "HIDDEN" else 1
    truth.assert_line(truth.line() / strength, truth.occluded_line(occlusion, box, pillar))


def test_x_ray_in_the_hidden_colour():
    box, pillar, _ = box_and_pillar(
        occlusion="XRAY", use_hidden_color=True, hidden_color=(0.5, 0, 0, 1)
    )
    drawn, is_line = truth.line(), truth.coarse(truth.ring(box)) == 1
    is_line = ndimage.binary_erosion(is_line)
    behind, clear = (truth.coarse(truth.distance(part) > 2) == 1 for part in (~pillar, pillar))
    np.testing.assert_allclose(drawn[is_line & behind], 0.5, atol=0.02)
    np.testing.assert_allclose(drawn[is_line & clear], 1, atol=0.02)


@pytest.mark.parametrize("kind", ["glass", "holdout", "holdout collection", "unseen", "indirect"])
def test_what_the_camera_sees_decides(scene, kind):
    box, pillar_shape, pillar = box_and_pillar()
    if kind == "glass":
        subjects.principled(pillar, Transmission_Weight=1, Base_Color=(0, 1, 1, 1))
    scene.collection.children.link(subjects.hidden(pillar))
    branch = scene.view_layers[0].layer_collection.children[0]
    branch.holdout, branch.indirect_only = kind == "holdout collection", kind == "indirect"
    pillar.is_holdout, pillar.visible_camera = kind == "holdout", kind != "unseen"
    occlusion = "DEPTH" if "holdout" in kind else "XRAY"
    truth.assert_line(truth.line(), truth.occluded_line(occlusion, box, pillar_shape))


def test_a_ticked_object_that_the_camera_does_not_see_has_no_line(scene):
    box_and_pillar()
    scene.objects["Box"].visible_camera = False
    assert not truth.line().any()


@pytest.mark.parametrize(("height", "mask"), [(2, "AUTO"), (7, "AUTO"), (2, "RENDERED")])
@pytest.mark.parametrize("setting", ["perspective", "orthographic", "wall"])
def test_a_cube_on_a_floor_has_its_whole_line_and_glow(setting, height, mask):
    kind = "ORTHO" if setting == "orthographic" else "PERSP"
    kit.camera((6, -9, 1 + height), (0, 0, 1), type=kind, ortho_scale=9)
    cube = kit.box((0, 0, 1))
    truth.group(cube, glow_radius=14, glow_color=(1, 0, 0, 0.6), mask=mask)
    alone = truth.line()
    kit.card(size=(60, 60), color=GREEN)
    if setting == "wall":
        kit.box((0, 1.1, 3), (30, 0.2, 6), GREEN)
    assert alone.sum() > 600
    assert (np.abs(truth.line() - alone) > 0.06).sum() <= 2  # where the three surfaces meet


@pytest.mark.parametrize("front_first", [True, False])
def test_the_front_line_passes_over_the_rear_object(front_first):
    kit.camera()
    front, rear = kit.sphere((-0.5, -2, 0.2), segments=32), kit.box((0.8, 1, 0), (3, 2, 2))
    colors = {front: (1, 0, 0, 1), rear: (0, 1, 0, 1)}
    for obj in (front, rear) if front_first else (rear, front):
        truth.group(obj, color=colors[obj])
    picture, near, far = kit.render(), truth.shape(front), truth.shape(rear)
    truth.assert_line(picture[..., 0], truth.ring(near))
    truth.assert_line(picture[..., 1], truth.ring(far) & ~near & ~truth.ring(near))


@pytest.mark.parametrize("separate", [False, True])
def test_a_disc_before_a_box_in_one_group(separate):
    kit.camera((0, 0, 10))
    box, disc = kit.box(size=(4, 3, 1)), kit.disc((0.3, 0.1, 3), 0.5)
    truth.group(box, disc, separate=separate)
    expected = truth.ring(truth.shape()) | (truth.ring(truth.shape(disc)) & separate)
    truth.assert_line(truth.line(), expected)


def test_lines_of_two_groups_stack():
    kit.camera()
    ball = kit.sphere(segments=32)
    truth.group(ball)
    truth.group(ball, width=9, color=(0, 1, 0, 1))
    picture, shape = kit.render(), truth.shape()
    truth.assert_line(picture[..., 0], truth.ring(shape))
    truth.assert_line(picture[..., 0] + picture[..., 1], truth.ring(shape, 9))


def disc_distances(surface=(0, 0, 1), **style):
    """Ticks a disc, and returns how far outside it each pixel is."""
    kit.pixel_camera()
    kit.group(kit.disc((60.2, 45.3, 0), 20.3, surface), **style)
    y, x = np.indices((90, 120)) + 0.5
    return np.hypot(x - 60.2, y - 45.3) - 20.3


@pytest.mark.main_path
@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
def test_no_seam_between_a_white_object_and_a_white_line(scene, mask):
    scene.cycles.samples = 16
    distance = disc_distances((1, 1, 1), color=(1, 1, 1, 1), width=6, glow_radius=0, mask=mask)
    assert kit.render()[distance < 5, :3].min() >= 0.95


def test_pixels_inside_and_beyond_the_glow_are_unchanged():
    kit.world((0.2, 0.5, 0.7))
    distance = disc_distances((0.8, 0.3, 0.1), width=4, glow_radius=12)
    with truth.unoutlined():
        plain = kit.render()
    changed = (kit.render() != plain).any(axis=2)
    assert changed[(distance > 0) & (distance < 12)].all()
    assert not changed[(distance < -3) | (distance > 17)].any()


def test_a_black_line_and_a_glow_show_on_a_white_world():
    kit.world((1, 1, 1))
    distance = disc_distances(color=(0, 0, 0, 1), width=4)
    picture = kit.render_png()
    assert picture[(distance > 1) & (distance < 3), :3].max() <= 3
    assert picture[(distance > 5) & (distance < 7), 2].max() < 225


@pytest.mark.parametrize("blend", ["OVER", "ADD"])
def test_glow_on_transparent_film_keeps_its_hue_in_a_png(scene, blend):
    scene.render.film_transparent = True
    distance = disc_distances(width=0, glow_radius=20, glow_color=(1, 0.2, 0, 1), blend=blend)
    picture = kit.render_png()
    rings = [picture[np.abs(distance - step) < 0.5, 3].mean() for step in range(2, 22)]
    steps = np.diff(rings)
    assert rings[0] > 150
    assert rings[-1] == 0
    assert steps.max() <= 0
    assert np.abs(np.diff(steps)).max() < 6
    shows = (distance > 2) & (picture[..., 3] > 3)
    assert np.abs(picture[shows, :3] - (255, 124, 0)).max() <= 3
