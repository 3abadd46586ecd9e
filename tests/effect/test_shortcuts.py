"""What numpy skips must not show. Brute force is the truth, or GLSL, which draws everything."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from outline_glow.effect.cpu import NumpyDevice, raster, stroke
from outline_glow.effect.cpu.cells import Peaks
from outline_glow.effect.cpu.mask import draw_mask
from outline_glow.effect.cpu.seeds import find_seeds
from outline_glow.effect.cpu.shapes import Shapes
from outline_glow.effect.cpu.solids import outer_side
from outline_glow.effect.cpu.sweep import sweep
from outline_glow.effect.geometry import ALPHA_STEPS, merge, merge_small
from outline_glow.effect.layout import cut_groups, place_groups
from outline_glow.effect.rect import Rect

from .scenes import assert_alike, box, card, disc, line, look_at, picture, pixel_view, shot

SEEDS = st.integers(0, 2**32)
OTHER = {"groups": (), "id": 9}
SEEN = line(2, occlusion="VISIBLE")


def moved(places):
    matrices = np.tile(np.eye(4), (len(places), 1, 1))
    matrices[:, :3, 3] = places
    return matrices


def inside_out(part):
    return replace(part, mesh=replace(part.mesh, triangles=part.mesh.triangles[:, ::-1].copy()))


def assert_same_masks(glsl, scene):
    drawn, wanted = (picture(device, scene, plane="mask") for device in (NumpyDevice(), glsl))
    assert np.abs(drawn - wanted).max() <= 2 / 16
    return wanted


def crowd(seed, style):
    places = np.random.default_rng(seed).uniform((-5, -5, -200), (165, 125, 0), (70, 3))
    shapes = [disc(0, 0, 3.3, matrices=moved(places)), card(70, -9, 90, 130, z=-100, **OTHER)]
    return shot(pixel_view(), style, shapes)


@settings(max_examples=20)
@given(SEEDS, st.floats(2, 16), st.booleans())
def test_the_sweep_finds_the_nearest_seed(seed, reach, weighted):
    scene = crowd(seed, SEEN)
    (group,) = cut_groups(place_groups(scene), scene.view.rect)
    seeds, window = find_seeds(group, draw_mask(group)), Rect(20, 10, 140, 100)
    # As for faint seeds, whose handicap changes little along an edge.
    handicap = (1 + np.sin(seeds.x / 9 + seeds.y / 7)) * weighted * reach / 2
    rows, columns = np.mgrid[window.bottom : window.top, window.left : window.right] + 0.5
    pixels = np.column_stack([columns.ravel(), rows.ravel(), np.zeros(rows.size)])
    lifted = np.column_stack([seeds.x, seeds.y, np.sqrt(handicap)])
    least, is_inside = KDTree(lifted).query(pixels)[0], pixels[:, 0] < 60
    points, found = sweep(seeds, window, handicap, (reach, reach / 2), is_inside)
    reaches = np.where(is_inside, reach / 2, reach)
    assert set(np.flatnonzero(least < reaches - 0.15)) <= set(points)
    distance = np.linalg.norm(pixels[points] - lifted[found], axis=1)
    assert (distance < reaches[points] + 0.01).all()
    assert (distance - least[points]).max() < 0.15
    assert (distance - least[points] > 0.02).mean() < 0.001


@pytest.mark.parametrize("style", [line(4, glow_radius=9), line(3, gap=2, occlusion="XRAY")])
def test_a_ticked_crowd(glsl, style, monkeypatch):
    swept = []
    monkeypatch.setattr(stroke, "sweep", lambda *given: swept.append(1) or sweep(*given))
    assert_alike(*(picture(device, crowd(1, style)) for device in (NumpyDevice(), glsl)))
    assert swept


@settings(max_examples=30)
@given(SEEDS)
def test_a_peak_bounds_its_box_and_is_not_from_far_away(seed):
    random = np.random.default_rng(seed)
    image = random.random(random.integers(1, 90, 2), np.float32)
    index = random.integers(image.size, size=5)
    peaks = Peaks(image.shape, index, np.full(5, 2, np.float32), image)
    image.ravel()[index] = 2
    boxes = np.sort(random.integers(0, image.shape[::-1], (40, 2, 2)), axis=1).reshape(-1, 4)
    for (left, bottom, right, top), peak in zip(boxes, peaks.within(boxes.T), strict=True):
        more = 2 * max(right - left, top - bottom, 2)
        around = image[max(bottom - more, 0) : top + more, max(left - more, 0) : right + more]
        assert image[bottom : top + 1, left : right + 1].max() <= peak <= around.max()


@pytest.mark.parametrize("layers", [256, 1024])
def test_any_number_of_layers_covers_as_one(layers):
    stack = card(10.3, 10.3, 30.6, 20.6, matrices=moved([(0, 0, -i / 2) for i in range(layers)]))
    many, one = (
        picture(NumpyDevice(), shot(pixel_view(), SEEN, [shape]), plane="mask")
        for shape in (stack, card(10.3, 10.3, 30.6, 20.6))
    )
    assert one.sum() == pytest.approx(20.3 * 10.3, abs=2)
    assert np.array_equal(many, one)


@pytest.mark.parametrize("slats", [4, 300])
def test_a_slit_between_the_first_samples_shows_what_lies_behind(slats):
    """Through it, a second occluder hides the right half of the subject."""
    matrices = moved([(0, 120 * i / slats, 0) for i in range(slats)])
    walls = [
        card(left, 0, right, 121 / slats, z=200, matrices=matrices, **OTHER)
        for left, right in ((0, 50), (50.5, 110), (110.5, 160))
    ]
    shapes = [card(20, 20, 140, 100), card(80, 0, 160, 120, z=100, **OTHER), *walls]
    mask = picture(NumpyDevice(), shot(pixel_view(), SEEN, shapes), plane="mask")
    assert mask[21:99, 50] == pytest.approx(0.5)
    assert mask[:, 51:].max() == 0


CUBE = box((-1, -1, -1), (1, 1, 1), **OTHER)
OPEN = replace(CUBE, mesh=replace(CUBE.mesh, triangles=CUBE.mesh.triangles[2:]))
MIXED = merge([CUBE, inside_out(box((1.2, -0.5, -0.5), (2.2, 0.5, 0.5), **OTHER))])


def test_only_solids_that_are_nowhere_inside_out_lose_a_side():
    parts = CUBE, inside_out(CUBE), OPEN, MIXED
    assert [outer_side(part.mesh) for part in parts] == [1, -1, 0, 0]


@pytest.mark.parametrize("solid", [CUBE, inside_out(CUBE), OPEN, MIXED])
@pytest.mark.parametrize("scale", [(1, 1, 1), (1, -1, 1), (1, 1, 0), (0.4, 5.95, 2.5)])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_solid_hides_what_is_in_it(glsl, solid, scale, mirror):
    """The last scale reaches through the near plane."""
    view = look_at((-0.3, -6, 2), size=(100, 80), focal=0.8)
    view = replace(view, projection=np.diag([mirror, 1, 1, 1]) @ view.projection)
    scaled = replace(solid, matrices=np.diag(np.float32([*scale, 1]))[None])
    rod = box((-3, -0.2, -0.2), (3, 0.2, 0.2))
    bare = picture(NumpyDevice(), shot(view, SEEN, [rod]), plane="mask")
    assert bare.sum() > assert_same_masks(glsl, shot(view, SEEN, [rod, scaled])).sum() + 10


def test_small_parts_merge_however_many_alphas_they_have():
    alphas = np.linspace(0.01, 1, 500)
    parts = [replace(card(0, 0, 1, 1, groups=(), id=i), alpha=a) for i, a in enumerate(alphas)]
    faint = replace(card(0, 0, 1, 1), alpha=0.05)
    *merged, ticked = merge_small([*parts, faint])
    assert ticked is faint
    assert len(merged) == ALPHA_STEPS + 1
    for part in merged:
        ids = part.ids if part.mesh.id_offsets is None else part.mesh.id_offsets.astype(int)
        assert np.abs(alphas[ids] - part.alpha).max() <= 0.5 / ALPHA_STEPS + 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_large_triangles_get_the_depth_that_their_fragments_would(monkeypatch, seed):
    places = np.random.default_rng(seed).uniform(-2, 2, (6, 3))
    scene = shot(look_at((3, -6, 2)), SEEN, [box((0, 0, 0), (3, 2, 1), matrices=moved(places))])
    (group,) = cut_groups(place_groups(scene), scene.view.rect)
    depths = []
    for pixels in (1, 10**9):
        monkeypatch.setattr(raster, "LARGE_BAND", pixels)
        with np.errstate(all="ignore"):
            depths.append(Shapes(group, group.subjects).first.nearness)
    assert np.count_nonzero(depths[0]) > 1000
    assert np.array_equal(*depths)
