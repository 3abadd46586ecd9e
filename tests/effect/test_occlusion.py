"""What hides a line, and what lines do to each other."""

import numpy as np
import pytest
from scipy import ndimage

from outline_glow.effect.layout import may_hide

from .scenes import (
    BLUE,
    GREEN,
    RED,
    box,
    card,
    disc,
    draw,
    line,
    look_at,
    picture,
    pixel_view,
    shot,
    sphere,
)

CLEAR = (0, 0, 0, 0)
BOX = card(30, 30, 130, 90)
PILLAR = card(70, -10, 90, 130, z=200, groups=(), id=2)
# Above the box; above it on the pillar; on the pillar's edge; on the box beside the pillar.
PROBES = [(92, 50), (92, 80), (60, 72), (60, 67)]


def colors_at(overlay, places):
    return [tuple(overlay[place].round(2)) for place in places]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"occlusion": "DEPTH"}, [RED, CLEAR, CLEAR, CLEAR]),
        ({"occlusion": "VISIBLE"}, [RED, CLEAR, RED, CLEAR]),
        ({"occlusion": "XRAY"}, [RED, RED, CLEAR, CLEAR]),
        ({"occlusion": "XRAY", "use_hidden_color": True}, [RED, BLUE, CLEAR, CLEAR]),
        ({"occlusion": "HIDDEN"}, [CLEAR, BLUE, CLEAR, BLUE]),
    ],
)
def test_a_pillar_before_a_box(device, settings, expected):
    overlay = draw(device, pixel_view(), line(hidden_color=BLUE, **settings), [BOX, PILLAR])
    assert colors_at(overlay, PROBES) == expected


@pytest.mark.parametrize(
    "settings",
    [
        {"inner_glow_radius": 12},
        {"blend": "ADD", "glow_intensity": 6},
        {"color": (1, 0, 0, 0.3)},
        {"width": 25},
        {"method": "BLUR"},
        {"method": "BOX"},
    ],
)
@pytest.mark.parametrize("shift", [0, 0.4])
def test_depth_is_the_whole_outline_less_the_pillar(device, settings, shift):
    """Its edge gets no line, no overlap and no inner glow."""
    style = line(**{"width": 3, "glow_radius": 16, "glow_color": BLUE} | settings)
    pillar = card(70 + shift, -10, 90 + shift, 130, z=200, groups=(), id=2)
    hidden, whole = (draw(device, pixel_view(), style, s) for s in ([BOX, pillar], [BOX]))
    assert whole[:, 70:90].max() > 0.2
    assert hidden[:, 71:90].max() == 0
    assert hidden[45:75, 60:100].max() == 0
    # Smoothing reaches a few pixels along the line from where it is cut.
    error = np.abs(hidden - whole) / whole.max()
    assert max(error[:, :63].max(), error[:, 97:].max()) < 0.1 * (style.method == "BLUR") + 0.03
    if style.method != "BLUR":
        assert np.abs(hidden - whole)[91:92, [68, 69, 91, 92]].max() < 0.03


def test_glass_hides_nothing(device):
    pane = card(0, 0, 160, 120, z=50, groups=(), id=2, occludes=False)
    assert tuple(draw(device, pixel_view(), line(), [BOX, pane])[92, 50]) == RED


def test_a_shape_wholly_behind_a_wall_leaves_nothing(device):
    wall = card(-9, -9, 169, 129, z=50, groups=(), id=2)
    for mode in ("DEPTH", "VISIBLE"):
        assert (
            draw(device, pixel_view(), line(glow_radius=16, occlusion=mode), [BOX, wall]).max() == 0
        )


@pytest.mark.parametrize("ortho_width", [None, 7])
@pytest.mark.parametrize("height", [1.2, 4, 12])
@pytest.mark.parametrize("ground", ["floor", "floor and wall", "against a wall", "hill"])
def test_a_cube_on_the_ground_keeps_its_whole_outline(device, ortho_width, height, ground):
    view = look_at((6, -9, height + 1), (0, 0, 1), ortho_width=ortho_width)
    floor = card(-500, -500, 500, 500, groups=(), id=2)
    around = {
        "floor": [floor],
        "floor and wall": [floor, box((-50, 1.5, 0), (50, 2, 30), groups=(), id=3)],
        "against a wall": [floor, box((-50, 1, 0), (50, 2, 30), groups=(), id=3)],
        "hill": [sphere((0, 0, -40), 40, rings=90, groups=(), id=2)],
    }[ground]
    style, cube = line(4, glow_radius=16), box((-1, -1, 0), (1, 1, 2))
    assert (
        np.abs(draw(device, view, style, [cube, *around]) - draw(device, view, style, [cube])).max()
        < 0.05
    )


@pytest.mark.parametrize("x", [-1.4, -0.4, 0.9, 1.5])
@pytest.mark.parametrize("is_round", [False, True])
def test_on_a_floor_a_pillar_hides_just_what_it_covers(device, x, is_round):
    view, style = look_at((0.5, -9, 4), (0, 0, 1)), line(4, glow_radius=20)
    cube = box((-1, -1, 0), (1, 1, 2))
    room = [
        card(-500, -500, 500, 500, groups=(), id=2),
        box((-50, 1, 0), (50, 2, 30), groups=(), id=3),
    ]

    def pillar(groups):
        if is_round:
            return sphere((x * 0.6, -5.5, 2.4), 0.3, groups=groups, id=4)
        return box((x * 0.6 - 0.1, -5.6, 0), (x * 0.6 + 0.1, -5.3, 4), groups=groups, id=4)

    covered = picture(device, shot(view, style, [pillar([0])]), plane="mask")
    alpha, alone = (
        draw(device, view, style, s)[..., 3] for s in ([cube, *room, pillar(())], [cube])
    )
    # The hidden stretch of the edge sheds no glow round the pillar's side.
    away = ndimage.distance_transform_edt(covered == 0)
    assert np.abs(alpha - alone)[away > 12].max() < 0.05
    assert (alpha - alone)[away > 2].max() < 0.06
    assert alpha[covered == 1].max() < 0.06


def test_a_hidden_member_does_not_swallow_the_line_of_one_in_front(device):
    front, wall = card(40, 40, 80, 80, z=100), card(10, 10, 150, 110, z=50, groups=(), id=3)
    style = line(4, glow_radius=12)
    both = draw(device, pixel_view(), style, [front, wall, card(60, 50, 125, 90, id=2)])
    assert np.abs(both - draw(device, pixel_view(), style, [front])).mean() < 0.001
    assert tuple(both[65, 82]) == RED


@pytest.mark.parametrize(("x", "half_width"), [(0.8, 0.4), (0.3, 0.8), (1.3, 0.9)])
def test_a_pillar_between_two_members_shows_all_of_the_front_one_s_glow(device, x, half_width):
    view, style = look_at((0, -9, 0), size=(200, 150)), line(3, glow_radius=20)
    front, rear = sphere((x, -3, 0), 0.6), box((-1.7, 1, -1), (0.3, 3, 1), id=2)
    corners = (-half_width, -0.1, -4), (half_width, 0.1, 4)
    on_pillar = picture(device, shot(view, style, [box(*corners)]), plane="mask") == 1
    both = draw(device, view, style, [front, rear, box(*corners, groups=(), id=3)])[..., 3]
    alone = draw(device, view, style, [front])[..., 3]
    assert (alone - both)[on_pillar].max() < 0.06


@pytest.mark.parametrize("ortho_width", [None, 7])
@pytest.mark.parametrize("depth", [0.02, 0.15, 1.5])
def test_a_cube_sunk_into_the_floor_has_the_outline_of_what_stands_above(
    device, depth, ortho_width
):
    view, style = look_at((6, -9, 5), (0, 0, 0.5), ortho_width=ortho_width), line(4, glow_radius=16)
    shapes = [box((-1, -1, -depth), (1, 1, 2)), card(-50, -50, 50, 50, groups=(), id=2)]
    error = np.abs(
        draw(device, view, style, shapes) - draw(device, view, style, [box((-1, -1, 0), (1, 1, 2))])
    )
    assert error.mean() < 0.003
    # Sunk by only half a pixel, the line may follow the buried edge instead of the contact.
    assert error.max() < (0.5 if depth < 0.1 else 0.4)


@pytest.mark.parametrize("front_key", [0, 1])
@pytest.mark.parametrize("front_width", [4, 12])
def test_the_front_line_passes_over_the_rear_object_and_its_line(device, front_key, front_width):
    styles = {front_key: line(front_width, color=GREEN), 1 - front_key: line(8)}
    shapes = [
        card(60, 20, 140, 70, z=50, groups=[front_key]),
        card(20, 50, 100, 100, groups=[1 - front_key], id=2),
    ]
    overlay = draw(device, pixel_view(), [styles[0], styles[1]], shapes)
    # On the rear object; where the rear line would cross the front object; where the lines cross.
    assert colors_at(overlay, [(72, 80), (60, 103), (72, 103)]) == [GREEN, CLEAR, GREEN]


@pytest.mark.parametrize("order", [1, -1])
def test_an_object_in_two_groups_shows_both_lines(device, order):
    styles = [line(4, color=GREEN), line(10)][::order]
    overlay = draw(device, pixel_view(), styles, [sphere((80, 60, 0), 30, rings=60, groups=(0, 1))])
    radius = np.hypot(*(np.mgrid[:120, :160] + 0.5 - np.array([60, 80])[:, None, None]))
    assert np.abs(overlay[(radius > 30) & (radius < 33)] - GREEN).max() < 0.01
    assert np.abs(overlay[(radius > 35) & (radius < 39)] - RED).max() < 0.01


@pytest.mark.parametrize("ids", [(1, 2), (2, 1)])
def test_separate_outlines_a_disc_before_a_box(device, ids):
    shapes = [card(20, 10, 140, 110, id=ids[0]), disc(80, 60, 20.3, z=50, id=ids[1])]
    merged, separate = (
        draw(device, pixel_view(), line(6, separate=s), shapes) for s in (False, True)
    )
    assert merged[15:105, 25:135].max() == 0
    alone = draw(device, pixel_view(), line(6), shapes[1:])
    assert np.abs(separate - merged - alone).max() < 0.15


def test_of_two_objects_that_intersect_the_smaller_keeps_its_outline(device):
    shapes = [card(20, 10, 140, 110), sphere((80, 60, -15), 25, rings=60, id=2)]
    alpha = draw(device, pixel_view(), line(6, separate=True), shapes)[..., 3]
    radius = np.hypot(*(np.mgrid[:120, :160] + 0.5 - np.array([60, 80])[:, None, None]))
    assert alpha[(radius > 20.5) & (radius < 25)].min() > 0.95
    assert alpha[radius < 18].max() == 0


def test_the_number_of_passes_does_not_grow_with_the_objects(glsl, monkeypatch):
    calls = []
    for name in ("dispatch", "draw"):
        original = getattr(glsl.resources.backend, name)
        monkeypatch.setattr(
            glsl.resources.backend, name, lambda *a, f=original: (calls.append(1), f(*a))
        )
    counts = []
    for objects in (2, 60):
        shapes = [card(i * 2, i, i * 2 + 30, i + 30, z=i * 8, id=i + 1) for i in range(objects)]
        calls.clear()
        draw(glsl, pixel_view(), line(separate=True), shapes)
        counts.append(len(calls))
    assert counts[0] == counts[1] > 0


def test_only_what_is_before_a_tiny_subject_may_hide_it():
    view, subject = look_at((0, -1, 0), ortho_width=0.01), box((-1e-3,) * 3, (1e-3,) * 3)
    boxes = np.array([[(-1, y, -1), (1, y + 0.01, 1)] for y in (-0.1, 0.1)])
    assert may_hide(view, {0: line()}, [subject], boxes).tolist() == [True, False]
