"""Lines inside the silhouette, against the distance to the edges that they should follow."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from outline_glow.effect import frame
from outline_glow.effect.cpu import NumpyDevice
from outline_glow.effect.edges import edges_of
from outline_glow.effect.geometry import MATERIAL_SHIFT, Stencil

from .contacts import OTHER, cylinder, terrain
from .scenes import (
    assert_alike,
    box,
    card,
    draw,
    line,
    lined,
    look_at,
    orthographic,
    part,
    picture,
    pixel_view,
    shot,
    sphere,
    to_pixels,
)
from .test_properties import random_shot

EYE = np.array((4, -6, 3.0))
FRONT_EDGES = [((1, -1, 1), end) for end in ((1, -1, -1), (-1, -1, 1), (1, 1, 1))]


def cube(size=1.0, **settings):
    return lined(box((-size,) * 3, (size,) * 3, **settings))


def inner(device, view, shapes, width=3, **settings):
    return draw(device, view, line(0, inner_width=width, **settings), shapes)[..., 3]


def distance_to(view, edges):
    """From each pixel's centre to the nearest of these world-space segments, on screen."""
    centres = np.indices(view.size[::-1])[::-1].transpose(1, 2, 0) + 0.5
    spans = []
    for start, end in (np.array([to_pixels(view, point) for point in edge]) for edge in edges):
        along = ((centres - start) @ (end - start) / np.sum((end - start) ** 2)).clip(0, 1)
        spans.append(np.linalg.norm(centres - start - along[..., None] * (end - start), axis=-1))
    return np.min(spans, axis=0)


def assert_follows(alpha, distance, width, where):
    expected = ((width / 2 - distance) / 1.25 + 0.5).clip(0, 1)
    assert expected[where].sum() > 50
    assert np.abs(alpha - expected)[where].max() < 0.08


@pytest.mark.parametrize("scale", [1e-3, 1, 100])
@pytest.mark.parametrize(("width", "is_flat"), [(1.5, False), (4, True), (12, False)])
def test_a_cube_has_its_three_front_edges_and_no_diagonal(device, scale, width, is_flat):
    view = look_at(EYE * scale, near=0.1 * scale)
    if is_flat:
        view = replace(view, projection=orthographic(5 * scale, 4 * scale, scale, 1e3 * scale))
    alpha = inner(device, view, [cube(scale)], width)
    distance = distance_to(view, np.multiply(FRONT_EDGES, scale))
    covered = picture(device, shot(view, line(), [cube(scale)]), plane="mask")
    assert_follows(alpha, distance, width, covered == 1)
    assert alpha[covered == 0].max() == 0


@pytest.mark.parametrize("scale", [1e-5, 1e-3, 0.1])
@pytest.mark.parametrize(("near", "far"), [(1e-6, 1e3), (-500, 500), (-5e4, 5e4)])
def test_a_long_orthographic_clip_range_shows_no_hidden_edge(device, scale, near, far):
    view = replace(look_at(EYE * scale), projection=orthographic(5 * scale, 4 * scale, near, far))
    alpha = inner(device, view, [cube(scale)])
    covered = picture(device, shot(view, line(), [cube(scale)]), plane="mask")
    assert_follows(alpha, distance_to(view, np.multiply(FRONT_EDGES, scale)), 3, covered == 1)


@pytest.mark.parametrize("scale", [1e-3, 1, 100])
def test_smooth_and_flat_things_have_none(device, scale):
    view = look_at(np.array((0, -6, 0.15)) * scale, near=0.1 * scale)
    floor = terrain(lambda x, y: 0 * x - 0.01 * scale, side=9 * scale)
    for shape in (sphere((0, 0, 0), 1.3 * scale, rings=40), floor):
        assert inner(device, view, [lined(shape)], 6).max() < 0.01


@pytest.mark.parametrize("use_contours", [True, False])
def test_a_ball_before_a_ball_has_an_even_contour(device, use_contours):
    balls = [sphere((80, 60, 0), 50, rings=48), sphere((85.3, 60, 90), 20, rings=48, id=2)]
    alpha = inner(device, pixel_view(), list(map(lined, balls)), use_contours=use_contours)
    y, x = np.indices(alpha.shape) + 0.5
    if use_contours:
        assert_follows(alpha, np.abs(np.hypot(x - 85.3, y - 60) - 20), 3, x > 0)
    else:
        assert alpha.max() == 0


@pytest.mark.parametrize(("limit", "strength"), [(25, 1), (31, 0), (180, 0)])
def test_a_fold_is_a_crease_beyond_the_angle(device, limit, strength):
    drop = -40 * np.tan(np.radians(30))
    points = [(80, 20, 0), (80, 100, 0), (40, 60, 0), (120, 60, drop)]
    roof = lined(part(points, [(0, 1, 2), (0, 1, 3)]))
    assert inner(device, pixel_view(), [roof], crease_angle=np.radians(limit))[60, 80] == strength


@pytest.mark.parametrize(
    ("marks", "switch"),
    [((0b100, 0), "use_creases"), ((0, 1 << MATERIAL_SHIFT), "use_material_borders")],
)
@pytest.mark.parametrize("is_on", [True, False])
def test_marks_and_materials_draw_on_a_flat_face(device, marks, switch, is_on):
    alpha = inner(device, pixel_view(), [lined(card(40, 20, 120, 100), marks)], **{switch: is_on})
    assert alpha[60, 80] == alpha.max() == is_on


def test_split_vertices_and_doubled_faces_change_nothing(device):
    whole, view = cube(), look_at(EYE)
    corners = whole.mesh.positions[whole.mesh.triangles].reshape(-1, 3)
    triangles = np.arange(len(corners)).reshape(-1, 3)
    split = lined(part(corners, [*triangles, *triangles[:, ::-1]]))
    assert_alike(*(draw(device, view, line(inner_width=3), [shape]) for shape in (whole, split)))


def test_backface_culling_changes_nothing_on_closed_fins(device):
    def fins(**settings):
        places = np.cumsum(np.linspace(0.2, 0.5, 9)) - 2
        return [lined(box((x, -1, -1), (x + 0.1, -0.8, 1), **settings)) for x in places]

    plain, culled = (
        inner(device, look_at(EYE), fins(backface_culling=each), 1.5) for each in (False, True)
    )
    assert plain.sum() > 500
    assert np.abs(plain - culled).max() < 0.1


def test_a_small_part_keeps_its_lines_beside_a_vast_one(device):
    view, small = look_at(EYE / 1000, near=1e-4), cube(0.001)
    far_away = lined(box((5000, -9000, 0), (6000, -8000, 1), id=2))
    together, alone = (inner(device, view, shapes) for shapes in ([small, far_away], [small]))
    assert alone.max() == 1
    assert np.abs(together - alone).max() < 0.1


@pytest.mark.parametrize("fault", [np.nan, np.inf, 0])
def test_broken_and_collapsed_meshes_spoil_no_other(device, fault):
    view, broken = look_at(EYE), lined(sphere((0, 0, 0), 0.5, rings=40, id=2))
    broken.mesh.positions[:: 7 if fault else 1] = fault
    flattened = lined(sphere((0, 0, 0), 0.5, rings=40, matrices=np.diag([1, 1, 0, 1])[None]))
    shapes = [cube(), broken, flattened]
    assert np.abs(inner(device, view, shapes) - inner(device, view, shapes[:1])).max() < 0.01


def test_a_seam_that_opens_is_found_again():
    closed = lined(part([(0, 0, 0), (1, 0, 0), (0, 1, 0)] * 2, [(0, 1, 2), (3, 5, 4)])).mesh
    moved = replace(closed, positions=closed.positions * 2)
    opened = replace(closed, positions=closed.positions + np.repeat([0, 2], 3)[:, None])
    assert edges_of(moved)[1] is edges_of(closed)[1]
    assert (len(edges_of(closed)[1].kinds), len(edges_of(opened)[1].kinds)) == (3, 6)


@pytest.mark.parametrize(
    ("occlusion", "clear", "behind"),
    [("DEPTH", 1, 0), ("VISIBLE", 1, 0), ("XRAY", 1, 1), ("HIDDEN", 0, 1)],
)
def test_each_occlusion_mode(device, occlusion, clear, behind):
    shapes = [lined(card(40, 20, 120, 100), (0b100, 0)), card(80, 0, 160, 120, z=200, **OTHER)]
    alpha = inner(device, pixel_view(), shapes, occlusion=occlusion)
    assert (alpha[40, 60], alpha[80, 100]) == (clear, behind)


def test_a_cut_out_has_a_line_along_its_cut_and_none_in_its_holes(device):
    y, x = np.indices((64, 64)) + 0.5
    disc = Stencil((20 - np.hypot(x - 32, y - 32) + 0.5).clip(0, 1).astype(np.float32))
    uvs = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    leaf = lined(card(48, 28, 112, 92, z=30, uvs=uvs, stencil=disc, id=2))
    alpha = inner(device, pixel_view(), [lined(card(5, 5, 155, 115)), leaf])
    y, x = np.indices(alpha.shape) + 0.5
    off_the_cut = np.abs(np.hypot(x - 80, y - 60) - 20)
    assert alpha[off_the_cut < 0.7].min() > 0.95
    assert alpha[off_the_cut > 2.4].max() == 0


def test_copies_are_creased_by_their_own_shape(device):
    matrices = np.tile(np.eye(4), (2, 1, 1))
    matrices[:, 0, 3], matrices[1, 2, 2] = (40, 120), 0.1
    points = [(0, 20, 0), (0, 100, 0), (-30, 60, -30), (30, 60, -30)]
    roofs = lined(part(points, [(0, 1, 2), (0, 1, 3)], matrices=matrices))
    assert inner(device, pixel_view(), [roofs])[60, [40, 120]].tolist() == [1, 0]


def test_an_edge_that_runs_past_the_camera_is_drawn(device):
    view = look_at((0.3, -2, 1), (0, 3, 0))
    points = [(0, -50, 0), (0, 50, 0), (-50, 0, -40), (50, 0, -40)]
    alpha = inner(device, view, [lined(part(points, [(0, 1, 2), (0, 1, 3)]))])
    distance = distance_to(view, [((0, -1.5, 0), (0, 50, 0))])
    assert_follows(alpha, distance, 3, np.indices(alpha.shape)[0] < 90)


def test_they_join_the_outer_line_and_are_steady(device):
    frames = []
    for step in range(5):
        view = look_at(EYE, np.array((1, 0.6, 0.5)) * 0.002 * step)  # 0.1 pixels a step
        frames.append(draw(device, view, line(2, inner_width=2), [cube()])[..., 3])
        assert ndimage.label(frames[-1] < 0.8)[1] == 4  # three faces and the backdrop
    assert np.abs(np.diff(frames, axis=0)).max() < 0.3


def test_an_upright_contour_keeps_its_weight_wherever_it_falls_in_a_pixel(device):
    for x in np.linspace(80, 81, 9):
        shapes = [lined(card(5, 5, 155, 115)), lined(cylinder((x, 60, 90), 20, 80, 48, 1, id=2))]
        alpha = inner(device, pixel_view(), shapes)
        assert [half.sum() for half in np.split(alpha[60], 2)] == pytest.approx([3, 3], rel=0.1)


@pytest.mark.parametrize("is_orbit", [False, True])
def test_the_ends_of_contours_do_not_pop(device, is_orbit):
    around, tube = np.meshgrid(np.linspace(0, 2 * np.pi, 161), np.linspace(0, 2 * np.pi, 161))
    radius, grid = 1.3 + 0.5 * np.cos(tube), terrain(np.hypot, cells=160).mesh.triangles
    points = np.stack([radius * np.cos(around), radius * np.sin(around), 0.5 * np.sin(tube)], -1)
    torus, frames = lined(part(points.reshape(-1, 3), grid)), []
    for shift in np.outer(range(8), (0.002, 0.0012, 0.001)):  # 0.1 pixels a step
        view = look_at(np.add((4, -6, 2.2), shift * is_orbit), shift * (not is_orbit))
        frames.append(inner(device, view, [torus], 2.5))
    assert frames[0].sum() > 150
    assert np.abs(np.diff(frames, axis=0)).max() < 0.35


def with_inner_lines(seed):
    scene = random_shot(seed, "DISTANCE")
    widths = {"PIXELS": 2.5, "RELATIVE": 2, "WORLD": 0.08}
    styles = {k: replace(s, inner_width=widths[s.units]) for k, s in scene.styles.items()}
    return replace(scene, styles=styles, parts=list(map(lined, scene.parts)))


@pytest.mark.parametrize(
    "seed", [*range(7), 18, 25, 26, 28, 38, 51, 59]
)  # all from 18 once differed
def test_both_devices_and_all_tiles_agree(glsl, seed, monkeypatch):
    scene = with_inner_lines(seed)
    whole = picture(NumpyDevice(), scene)
    assert_alike(picture(glsl, scene), whole)
    monkeypatch.setattr(frame, "TILE_SIDE", 90)
    assert_alike(picture(NumpyDevice(), scene), whole)
