"""The viewport in a real window, judged against what Blender itself drew there."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import ConvexHull

from .. import fit

WIDTH = 6


def only(picture, channel):
    """Where one of red, green and blue prevails."""
    return picture[..., channel].astype(int) - np.delete(picture, channel, axis=2).max(axis=2) > 60


def assert_outlined(picture, width=WIDTH, shape=None):
    """A red line goes around the blue shape, except where something green is."""
    clear_of_green = ~ndimage.binary_dilation(only(picture, 1), iterations=2)
    fit.assert_line_on_screen(picture, width, shape, where=clear_of_green)


@pytest.fixture(scope="module")
def shots(window):
    return window("viewport.tour", size=(640, 480))


@pytest.mark.parametrize(
    "name",
    [
        *("perspective", "orbited", "orthographic", "local view", "after local view"),
        *(f"quad view {index}" for index in range(4)),
        *("switched on", "moved", "ticked by a script", "hidden", "subdivided", "Edit mode"),
        *("Sculpt mode", "Sculpt mode with Multires", "deleted", "undone", "playing"),
        *(
            "text and scatter",
            "edited text and scatter",
            "typing",
            "solid",
            "Cycles",
            "Material Preview",
        ),
    ],
)
def test_line_follows_what_is_on_screen(shots, name):
    assert_outlined(shots[name])


@pytest.mark.parametrize("name", ["X-ray", "wireframe"])
def test_line_needs_no_depth_buffer(shots, name):
    assert_outlined(shots[name], shape=fit.strength(shots["solid"], 2) > 0.5)


def test_line_is_twice_as_wide_on_a_hidpi_screen(shots):
    assert_outlined(shots["HiDPI"], 2 * WIDTH)


@pytest.mark.parametrize("name", ["inner lines", "inner lines, tiny"])
def test_inner_lines_divide_a_cube_into_three_clear_faces(shots, name):
    faces, count = ndimage.label(only(shots[name], 2))
    assert count == 3
    for face in range(1, 4):
        # The stub of a hidden edge would be a notch in the face.
        hull = ConvexHull(np.argwhere(faces == face))
        assert (faces == face).sum() > hull.volume > 1000


def test_overlay_switch_hides_the_line(shots):
    assert only(shots["switched off"], 2).any()
    assert not only(shots["switched off"], 0).any()


@pytest.mark.parametrize("name", ["behind a pillar", "orbited behind a pillar"])
def test_line_stays_off_an_occluder(shots, name):
    assert_outlined(shots[name])
    assert ndimage.label(only(shots[name], 0))[1] == 2
    assert ndimage.label(only(shots[name], 1))[1] == 1


def test_line_crosses_a_material_that_became_see_through(shots):
    assert ndimage.label(only(shots["behind a see-through pillar"], 0))[1] == 1


@pytest.mark.parametrize("name", ["hair, points and Grease Pencil", "reopened"])
def test_line_around_things_with_no_triangles(shots, name):
    red = only(shots[name], 0)
    red[:20] = red[-20:] = False
    inside = ndimage.binary_fill_holes(red)
    blue = only(shots[name], 2)
    assert blue.sum() > 1000
    assert inside[blue].all()
    assert ndimage.label(inside)[1] >= 6


def line_share(picture):
    """The line's thickness, across and up, as a share of the square that it surrounds."""
    row, column = (round(each) for each in ndimage.center_of_mass(only(picture, 2)))
    red, _, blue = np.moveaxis((picture / 255) ** 2.2, 2, 0)
    # The line covers one pixel of the square on each side.
    return [(red[i].sum() / 2 - 1) / (blue[i].sum() + 2) for i in (row, np.s_[:, column])]


@pytest.mark.parametrize("name", ["camera view 0", "camera view 15", "camera render"])
def test_camera_view_has_the_size_of_the_render(shots, name):
    # The frame is 750 pixel widths tall and shows 7.5 scene units, so the card spans 200.
    assert line_share(shots[name]) == pytest.approx([25 / 200] * 2, abs=0.01)


@pytest.fixture(scope="module")
def playblasts(window):
    return window("viewport.playblasts", size=(640, 480))


@pytest.mark.main_path
def test_playblast_image_is_blenders_own_with_the_line(playblasts):
    still = playblasts["still"][..., :3]
    uncovered = ndimage.binary_erosion(fit.strength(playblasts["Blender's own"], 2) > 0.5)
    assert_outlined(still, shape=uncovered)
    assert playblasts["shown"] == ["Viewport Render with Outlines"]


@pytest.mark.main_path
def test_playblast_has_the_colours_of_the_viewport(playblasts):
    def colours(picture):
        picture = np.rint(picture[..., :3])  # 8-bit files are read as floats.
        return [np.median(picture[mask], axis=0) for mask in (only(picture, 0), np.s_[30, 20:40])]

    for name in ("still", "1.png", "movie"):
        np.testing.assert_allclose(
            colours(playblasts[name]), colours(playblasts["viewport"]), atol=3
        )


@pytest.mark.main_path
def test_playblast_keeps_the_line_on_transparent_film(playblasts):
    alpha = playblasts["transparent"][..., 3]
    assert alpha[0, 0] == 0
    assert np.median(alpha[only(playblasts["still"][..., :3], 0)]) == 255


@pytest.mark.main_path
def test_playblast_animation_follows_the_frames(playblasts):
    frames = [playblasts[f"{frame}.png"][..., :3] for frame in (1, 3, 5)]
    for frame in frames:
        assert_outlined(frame)
    assert (np.diff([ndimage.center_of_mass(only(frame, 2))[1] for frame in frames]) > 30).all()
    assert playblasts["movie length"] == 3
    assert_outlined(playblasts["movie"][..., :3])


@pytest.mark.main_path
def test_escape_keeps_the_frames_so_far_and_leaves_nothing_behind(playblasts):
    assert 1 <= playblasts["stopped length"] < 1000
    assert playblasts["left"] == (1, 2, [])


def test_the_line_appears_and_is_refined_by_itself_and_gives_its_memory_back(window):
    picture, widest_scratch_texture = window("viewport.coming_to_rest", size=(640, 480))
    assert_outlined(picture)
    assert widest_scratch_texture == 1
