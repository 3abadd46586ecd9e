"""The default occlusion where parts touch: closed lines, and no jumps."""

import numpy as np
import pytest
from scipy import ndimage

from outline_glow.effect.style import Style

from .contacts import BLOCK, CORNER, OTHER, SCENES, bolts, cylinder, posts, staged
from .scenes import GREEN, RED, assert_alike, card, draw, line, look_at, pixel_view


def alpha_of(device, view, style, shapes):
    return draw(device, view, style, shapes)[..., 3]


@pytest.mark.parametrize("method", ["DISTANCE", "BLUR", "BOX"])
@pytest.mark.parametrize("scene", SCENES)
def test_nothing_that_a_part_touches_hides_its_outline(device, scene, method):
    view, shapes = staged(scene)
    drawn, whole = (
        draw(device, view, Style(method=method, occlusion=mode, color=RED), shapes)
        for mode in ("DEPTH", "VISIBLE")
    )
    assert whole.max() > 0.3
    assert_alike(drawn, whole, within=0.1)


@pytest.mark.parametrize(
    ("scene", "method"), [*((s, "DISTANCE") for s in SCENES), (posts, "BLUR"), (bolts, "BOX")]
)
def test_no_pixel_jumps_under_a_slow_camera(device, scene, method):
    """Each step moves the picture by about a tenth of a pixel."""
    eye, target, _ = scene()
    step = 0.1 * np.linalg.norm(np.subtract(eye, target)) / (1.4 * 240)
    frames = []
    for index in range(6):
        view, shapes = staged(scene, shift=index * step)
        frames.append(alpha_of(device, view, Style(method=method), shapes))
    assert np.abs(np.diff(frames, axis=0)).max() < 0.35


@pytest.mark.parametrize("method", ["DISTANCE", "BLUR", "BOX"])
def test_a_pin_inside_a_block_leaves_nothing(device, method):
    shapes = [BLOCK, cylinder((0.88, -0.88, 0), 0.05, 1.2)]
    assert draw(device, look_at(*CORNER), Style(method=method), shapes).max() == 0


def test_the_outline_of_a_sliver_swells_as_it_comes_out(device):
    wall = card(-9, -9, 80, 129, z=200, **OTHER)
    frames = np.array(
        [
            alpha_of(device, pixel_view(), Style(), [wall, card(20, 30, 80 + out, 90)])[60]
            for out in np.arange(0, 3, 0.125)
        ]
    )
    alone = alpha_of(device, pixel_view(), Style(), [card(20, 30, 82.875, 90)])[60]
    assert frames[0].max() == 0
    assert np.abs(frames[-1] - alone)[80:].max() < 0.05
    jumps = np.abs(np.diff(frames, axis=0))
    assert jumps[:, 81:].max() < 0.3  # all but the overlap on the sliver itself
    assert jumps[:, 87:].max() < 0.05  # the glow alone, by a tenth of its peak


def test_the_closing_line_fades_as_a_pillar_moves_forward(device):
    def closing_line(ahead):
        shapes = [card(30, 30, 130, 90), card(70, -9, 90, 129, z=ahead, **OTHER)]
        return alpha_of(device, pixel_view(), line(3), shapes)[60, 71]

    strengths = [closing_line(ahead) for ahead in range(2, 60, 2)]
    assert (strengths[0], strengths[-1]) == (1, 0)
    assert -0.4 < np.diff(strengths).min() <= np.diff(strengths).max() <= 0


def test_grass_well_in_front_gets_no_line(device):
    random = np.random.default_rng(3)
    blades = [
        card(x, -9, x + width, 70, z=200, **OTHER)
        for x, width in zip(random.uniform(35, 120, 14), random.uniform(0.3, 4, 14), strict=True)
    ]
    box = card(30, 30, 130, 90)
    behind, alone = (alpha_of(device, pixel_view(), Style(), s) for s in ([box, *blades], [box]))
    assert behind[ndimage.binary_erosion(alone == 0, iterations=2)].max() == 0
    assert np.abs(behind - alone)[80:].max() < 0.02


@pytest.mark.parametrize(("size", "glow"), [(60, 0), (60, 12), (150, 60)])
def test_what_stands_a_parts_own_size_before_it_stays_clear_in_a_large_frame(device, size, glow):
    shapes = [card(30, 30, 30 + size, 30 + size), card(50, -9, 70, 300, z=size, **OTHER)]
    alpha = alpha_of(device, pixel_view(1920, 260), line(3, glow_radius=glow), shapes)
    assert alpha[60, 28] == 1
    assert alpha[:, 51:69].max() < 0.01


@pytest.mark.parametrize("near", [0.1, 0.01])
def test_coplanar_gears_get_clean_lines_in_x_ray(device, near):
    """One of the two wins the whole of their overlap, so each part's face stays clear."""
    view = look_at((1, -5, 6), size=(320, 240), near=near)
    gears = [cylinder((x, 0, 0), 1.2, 0.01, id=id) for id, x in ((1, -0.6), (2, 0.6))]
    alpha = alpha_of(device, view, line(2, occlusion="XRAY", separate=True), gears)
    assert ndimage.label(alpha < 0.5)[1] == 3
    assert ndimage.label(alpha > 0.5)[1] == 1


@pytest.mark.parametrize(("ahead", "on_front"), [(0, RED), (3, RED), (200, (0, 0, 0, 0))])
def test_groups_that_touch_both_close_and_one_well_in_front_stays_clear(device, ahead, on_front):
    rear, front = card(20, 30, 80 + ahead, 90), card(80, 20, 140, 100, z=ahead, groups=[1], id=2)
    overlay = draw(device, pixel_view(), [line(5), line(5, color=GREEN)], [rear, front])
    assert [tuple(overlay[60, x].round(2)) for x in (77, 83)] == [GREEN, on_front]
