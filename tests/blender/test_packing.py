"""The drawn pixels side by side, and the coordinates that lead to them and back."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from outline_glow.effect.frame import Tile
from outline_glow.effect.rect import Rect
from outline_glow.render import image_files, session
from outline_glow.render.channels import Channel
from outline_glow.render.compositor.editing import alpha_over_inputs
from outline_glow.render.packing import Packer
from outline_glow.scene.color import measuring

from . import kit, stage, truth


def map_uv(picture, coordinates):
    u, v, alpha = (coordinates[..., i].astype(np.float32) for i in range(3))
    rows, columns = (v * picture.shape[0]).astype(int), (u * picture.shape[1]).astype(int)
    return picture[rows, columns] * alpha[..., None]


def assert_round_trip(overlay, whole, tile_side, dtype):
    rows, columns = np.nonzero(overlay.any(axis=2))
    drawn = Rect(*whole[:2] * 2)
    if len(rows):
        drawn = Rect(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1).moved(*whole[:2])
    packer = Packer(whole, whole.middle(drawn))
    for rect in drawn.split(tile_side) if len(rows) else ():
        packer.add(Tile(rect, overlay[rect.within(whole)]))
    pictures = packer.pictures(dtype)
    places = pictures[Channel.PLACES]
    margins = np.subtract(overlay.shape, places.shape)
    assert not (margins % 2).any()
    places = np.pad(places, np.transpose([margins // 2] * 2))
    assert np.array_equal(map_uv(pictures[Channel.PACKED], places), overlay)
    numbers = np.arange(overlay[..., 0].size).reshape(whole.height, whole.width, 1)
    fetched = map_uv(map_uv(numbers, pictures[Channel.SOURCES]), places)
    assert np.array_equal(fetched, numbers * overlay.any(axis=2, keepdims=True))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(1, 90), st.integers(1, 90), st.floats(0, 1), st.integers(0, 10**6))
def test_every_drawn_pixel_comes_back_with_its_own_backdrop(width, height, share, seed):
    random = np.random.default_rng(seed)
    left, bottom = random.integers(0, 50, 2).tolist()
    overlay = random.random((height, width, 4), np.float32)
    overlay *= random.random(overlay.shape) < share**4
    whole = Rect(left, bottom, left + width, bottom + height)
    assert_round_trip(overlay, whole, 32, (np.float16, np.float32)[seed % 2])


@pytest.mark.parametrize("width", [1990, 2150])
def test_more_pixels_than_half_floats_can_number(width):
    overlay = np.zeros((2100, width, 4), np.float32)
    overlay[..., 3] = np.arange(1, 2100 * width + 1).reshape(2100, width)
    assert_round_trip(overlay, Rect(0, 0, width, 2100), 1100, np.float16)


@pytest.mark.main_path
@pytest.mark.parametrize("is_temporary", [False, True])
def test_blender_reads_full_floats_from_our_exr(tmp_path, is_temporary):
    pixels = np.zeros((40, 33, 4), np.float32)
    pixels[:12, 5:9] = np.random.default_rng(0).random((12, 4, 4))
    image_files.write_exr(tmp_path / "full.exr", pixels, is_temporary)
    assert np.array_equal(kit.read_image(tmp_path / "full.exr"), pixels)


@pytest.mark.main_path
@pytest.mark.parametrize("view", ["Standard", "AgX"])
@pytest.mark.parametrize("size", [(64, 48), (63, 47), (64, 47)])
def test_a_smaller_overlay_lands_where_a_whole_one_does(scene, monkeypatch, size, view):
    kit.pixel_camera(size)
    scene.view_settings.view_transform, scene.cycles.samples = view, 1
    kit.card((32, 24, -50), (200, 200), color=(0.2, 0.3, 0.1))
    kit.group(kit.disc((38.3, 20.6, 0), 5), width=2, glow_radius=3)
    smaller = kit.render()
    monkeypatch.setattr(session, "resamples_exactly", lambda on_gpu: False)
    whole = kit.render()
    assert np.ptp(whole[..., 2] - whole[..., 1]) > 0.1
    np.testing.assert_allclose(smaller, whole, atol=1e-5)


@pytest.mark.parametrize("view", ["Standard", "AgX"])
@pytest.mark.parametrize(
    ("size", "border"), [((46, 40), (6, 2, 39, 30)), ((97, 82), (0, 6, 88, 58))]
)
def test_a_glow_reaches_the_first_row_and_column(scene, monkeypatch, size, border, view):
    kit.pixel_camera(size)
    scene.view_settings.view_transform, scene.render.use_border = view, True
    shares = (np.add(border, 0.5) / (size * 2)).tolist()
    names = [f"border_{end}_{axis}" for end in ("min", "max") for axis in "xy"]
    kit.assign(scene.render, **dict(zip(names, shares, strict=True)))
    kit.group(kit.disc((size[0] / 2, size[1] / 2, 0), 5), width=1, glow_radius=90)
    smaller = kit.render()
    monkeypatch.setattr(session, "resamples_exactly", lambda on_gpu: False)
    np.testing.assert_allclose(smaller, kit.render(), atol=1e-7)


@pytest.mark.parametrize("view", ["Standard", "AgX"])
def test_the_second_eye_keeps_a_line_that_is_further_from_the_middle(scene, view):
    stereo = kit.pixel_camera((64, 48)).data.stereo
    kit.assign(stereo, interocular_distance=10, convergence_mode="PARALLEL")
    scene.view_settings.view_transform, scene.render.use_multiview = view, True
    truth.group(kit.disc((24, 24, 0), 5))
    left, right = truth.each_eye()
    assert left[..., 0].max() > 0.3
    np.testing.assert_allclose(right[:, :-10, 0], left[:, 10:, 0], atol=0.05)


@pytest.mark.main_path
@pytest.mark.parametrize("view", ["Standard", "AgX"])
@pytest.mark.parametrize("images", [session.ImagesInMemory, session.ImagesOnDisk])
def test_the_overlay_of_a_layer_that_is_off_crops_nothing(scene, monkeypatch, view, images):
    monkeypatch.setattr(session, "ImagesInMemory", images)
    monkeypatch.setattr(measuring, "_tables", {})  # Measuring as it began crashed such a render.
    stage.ringed_disc()
    scene.view_settings.view_transform = view
    second = scene.view_layers.new("Second")
    tree, layers, output = stage.new_compositor()
    above = tree.nodes.new("CompositorNodeRLayers")
    above.layer, mix = second.name, tree.nodes.new("CompositorNodeAlphaOver")
    for source, socket in zip((layers, above), alpha_over_inputs(mix), strict=True):
        tree.links.new(source.outputs[0], socket)
    tree.links.new(mix.outputs[0], output)
    scene.view_layers[0].use = False
    outlined, scene.outline_glow.use_in_render = kit.render(), False
    assert outlined[..., 2].max() > 0.9
    np.testing.assert_allclose(outlined, kit.render(), atol=1e-5)
