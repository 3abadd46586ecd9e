"""The mask against geometry."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outline_glow.effect.geometry import RenderedMask, Stencil
from outline_glow.effect.samples import SAMPLE_OFFSETS

from .scenes import (
    RED,
    box,
    card,
    disc,
    draw,
    line,
    look_at,
    outer_radii,
    part,
    picture,
    pixel_view,
    shot,
)

QUAD = [(0, 1, 2), (0, 2, 3)]


def mask(device, view, shapes, **settings):
    return picture(device, shot(view, line(**settings), shapes), plane="mask")


def depths(corners, x, y):
    """The height of a triangle at each point, or minus infinity beside it."""
    weights = np.linalg.solve(
        np.vstack([corners[:, :2].T, np.ones(3)]), np.stack([x, y, np.ones_like(x)]).reshape(3, -1)
    )
    return np.where(weights.min(axis=0) > 0, corners[:, 2] @ weights, -np.inf).reshape(x.shape)


@settings(max_examples=12)
@given(st.integers(0, 2**32), st.booleans())
def test_random_triangles_cover_and_hide_the_samples_that_they_should(device, seed, separate):
    random = np.random.default_rng(seed)
    own, others = (random.uniform((-10, -10, -200), (58, 50, 200), (n, 3, 3)) for n in (4, 2))
    shapes = [
        part(own.reshape(-1, 3), np.arange(12).reshape(-1, 3)),
        part(others.reshape(-1, 3), np.arange(6).reshape(-1, 3), groups=(), id=2),
    ]
    y, x = np.mgrid[:40, :48][..., None] + SAMPLE_OFFSETS.T[::-1, None, None]
    near, front = (np.max([depths(t, x, y) for t in group], axis=0) for group in (own, others))
    for mode, expected in (
        ("XRAY", near > -np.inf),
        ("VISIBLE", (near > -np.inf) & (near + 0.25 >= front)),
    ):
        error = mask(
            device, pixel_view(48, 40), shapes, occlusion=mode, separate=separate
        ) - expected.mean(axis=-1)
        assert np.abs(error).mean() < 0.001


def test_a_floor_that_passes_behind_the_camera_ends_at_the_horizon(device):
    covered = mask(device, look_at((0, -5, 1), (0, 0, 1)), [card(-900, -900, 900, 900)])
    assert covered[:79].min() == 1
    assert covered[80:].max() == 0


def test_a_tiny_clip_start_does_not_blur_which_occluder_is_in_front(device):
    view = look_at((0, -100, 0), focal=20, near=1e-5)
    # One part, so that the further wall is drawn first.
    walls = box((-9, -1, -9), (9, 1, 9), groups=(), id=2)
    walls = part(walls.mesh.positions, walls.mesh.triangles[::-1], groups=(), id=2)
    assert (
        mask(device, view, [box((-1, -0.2, -1), (1, 0.2, 1)), walls], occlusion="VISIBLE").max()
        == 0
    )


def test_a_camera_inside_the_object_sees_no_line(device):
    assert draw(device, look_at((0, -1, 0)), line(), [box((-5, -5, -5), (5, 5, 5))]).max() == 0


@pytest.mark.parametrize("z", [1001, -1001])
def test_what_lies_beyond_the_clip_planes_is_not_outlined(device, z):
    assert draw(device, pixel_view(), line(), [disc(80, 60, 20, z=z)]).max() == 0


def test_the_far_plane_cuts_the_shape(device):
    ramp = part([(20, 20, -900), (140, 20, -1100), (140, 100, -1100), (20, 100, -900)], QUAD)
    assert mask(device, pixel_view(), [ramp])[60].sum() == pytest.approx(60, abs=0.1)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_vertex_that_is_no_number_costs_only_its_triangles(device, bad):
    corners = [(40, 40, 0), (100, 40, 0), (100, 80, 0), (40, 80, 0), (bad, 5, 0)]
    spoiled, clean = part(corners, [*QUAD, (0, 1, 4)]), part(corners[:4], QUAD)
    assert (
        np.abs(
            draw(device, pixel_view(), line(), [spoiled])
            - draw(device, pixel_view(), line(), [clean])
        ).max()
        < 0.01
    )


def test_an_object_that_a_simulation_blew_up_spoils_no_frame(device):
    view, random = look_at((5, -8, 4), (0, 0, 1), (40, 30)), np.random.default_rng(0)
    for low in random.uniform(-2, 0, (12, 3)):
        cube = box(low, low + 1.5, matrices=[np.diag([1e20, 1e20, 1e20, 1])])
        assert np.isfinite(draw(device, view, line(), [cube])).all()


def test_empty_flat_and_distant_copies_draw_nothing(device):
    far, flat = np.eye(4), np.diag([0, 0, 0, 1])
    far[0, 3] = 1e30
    shapes = [
        part(np.zeros((0, 3)), np.zeros((0, 3))),
        card(0, 0, 10, 10, matrices=[far, flat, np.full((4, 4), np.nan)]),
        card(40, 40, 100, 80, id=7),
    ]
    assert (
        np.abs(
            draw(device, pixel_view(), line(), shapes)
            - draw(device, pixel_view(), line(), shapes[2:])
        ).max()
        < 0.01
    )


@pytest.mark.parametrize("triangles", [4, 4000])
def test_every_copy_is_drawn(device, triangles):
    matrices = np.tile(np.eye(4), (6, 1, 1))
    matrices[:, 0, 3] = np.arange(6) * 25
    copies = part(
        [(5, 5, 0), (15, 5, 0), (15, 25, 0), (5, 25, 0)], QUAD * (triangles // 2), matrices=matrices
    )
    assert mask(device, pixel_view(), [copies, card(0, 50, 10, 60, id=9)]).sum() == 6 * 200 + 100


@pytest.mark.parametrize(("turned", "mirrored"), [(False, False), (True, False), (False, True)])
def test_backface_culling_keeps_front_faces_of_mirrored_copies(device, turned, mirrored):
    matrix = np.diag([-1.0 if mirrored else 1, 1, 1, 1])
    matrix[0, 3] = 80
    corners = [(-20, 40, 0), (20, 40, 0), (20, 80, 0), (-20, 80, 0)][:: -1 if turned else 1]
    shape = part(corners, QUAD, matrices=[matrix], backface_culling=True)
    assert mask(device, pixel_view(), [shape]).sum() == (0 if turned else 1600)


def cut_out(extension, repeats=1, **settings):
    alpha = np.array([[1, 1, 1, 0, 0, 0, 0, 0]], np.float32)
    uvs = np.array([(0, 0), (repeats, 0), (repeats, 1), (0, 1)], np.float32) - (repeats > 1, 0)
    return card(20, 20, 140, 100, uvs=uvs, stencil=Stencil(alpha, 0.5, extension), **settings)


@pytest.mark.parametrize(
    ("extension", "solid_eighths"),
    [
        ("REPEAT", [0, 1, 2, 8, 9, 10, 16, 17, 18]),
        ("MIRROR", [5, 6, 7, 8, 9, 10, 21, 22, 23]),
        ("EXTEND", range(11)),
        ("CLIP", [8, 9, 10]),
    ],
)
def test_a_stencil_cuts_the_surface(device, extension, solid_eighths):
    row = mask(device, pixel_view(), [cut_out(extension, repeats=3)])[60, 20:140]
    assert row == pytest.approx(np.isin(np.arange(120) // 5, solid_eighths) * 1.0, abs=0.07)


@pytest.mark.parametrize("seed", range(3))
def test_a_crisp_stencil_has_square_texels(device, seed):
    alpha = np.random.default_rng(seed).random((8, 12), np.float32)
    uvs = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    shape = card(20, 20, 140, 100, uvs=uvs, stencil=Stencil(alpha, 0.3, is_crisp=True))
    wanted = np.kron(alpha > 0.3, np.ones((10, 10)))
    assert np.array_equal(mask(device, pixel_view(), [shape])[20:100, 20:140], wanted)


def test_a_line_shows_through_the_hole_of_a_stencil(device):
    shapes = [card(30, 40, 130, 80), cut_out("EXTEND", z=50, groups=(), id=2)]
    overlay = draw(device, pixel_view(), line(), shapes)
    assert (overlay[82, 50, 3], tuple(overlay[82, 100])) == (0, RED)


def rendered_of(device, shape, depth, origin=(0.0, 0.0), groups=(0,)):
    view = pixel_view()
    coverage = mask(device, view, [shape])
    nearness = view.nearness(np.full(coverage.shape, depth, np.float32))
    return RenderedMask(coverage, nearness, np.full(coverage.shape, 5), origin, frozenset(groups))


@pytest.mark.parametrize("origin", [(0.0, 0.0), (7.0, -3.0), (2.5, -4.25)])
def test_a_rendered_mask_is_outlined_like_geometry(device, origin):
    rendered = rendered_of(device, disc(80, 60, 30.3), 1000, origin)
    alpha = draw(device, pixel_view(), line(6), [rendered])[..., 3]
    errors = np.abs(outer_radii(alpha, 80 + origin[0], 60 + origin[1], 34, 39) - 36.3)
    assert errors.mean() < 0.1


@pytest.mark.parametrize(("depth", "alpha"), [(900, 0), (1100, 1)])
def test_a_rendered_mask_hides_geometry_only_from_the_front(device, depth, alpha):
    rendered = rendered_of(device, card(70, 0, 90, 120), depth, groups=())
    assert draw(device, pixel_view(), line(), [card(30, 30, 130, 90), rendered])[92, 80, 3] == alpha
