"""A few smeared shots against the mean of many sharp ones, on seeded scenes of plain values."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from outline_glow.effect.cpu import NumpyDevice
from outline_glow.render.blur import lens, samples
from outline_glow.render.blur.motion import Timeline, Track
from outline_glow.render.blur.shutter import Shutter
from outline_glow.scene.camera import Aperture

from ..effect.scenes import box, line, look_at, picture, shot, sphere

TIMES = [-0.25, 0.0, 0.25]
SIZE = (160, 120)


@pytest.fixture
def shutter(scene):
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 0.5
    return Shutter(scene, scene.view_layers[0])


def tumbling(rng, part, place, speed):
    spin, way = rng.normal(0, speed, (2, 3))
    matrices = np.tile(np.eye(4, dtype=np.float32), (len(TIMES), 1, 1, 1))
    matrices[:, 0, :3, :3] = Rotation.from_rotvec(np.outer(TIMES, spin) + rng.random(3)).as_matrix()
    matrices[:, 0, :3, 3] = place + np.outer(TIMES, way)
    return Track(replace(part, matrices=matrices[1]), list(matrices))


def random_scene(seed, speed, distance):
    rng = np.random.default_rng(seed)
    shapes = [
        box((-0.6, -0.4, -0.3), (0.6, 0.4, 0.3)),
        sphere((0, 0, 0), 0.5, rings=8, bumps=0.2, id=2),
        box((-0.1, -0.1, -1), (0.1, 0.1, 1), groups=(), id=3),
    ]
    places = rng.uniform(-0.8, 0.8, (3, 3)) - [(0, 0, 0), (0, 0, 0), (0, 2, 0)]
    tracks = [tumbling(rng, *each, speed) for each in zip(shapes, places, strict=True)]
    pan = rng.normal(0, speed / 2, 3)
    views = [look_at((0, -distance, 1), pan * time, SIZE) for time in TIMES]
    aperture = Aperture((0.08, 0.08), rng.uniform(3, 9)) if seed % 2 else None
    return shot(views[1], line(3, glow_radius=5), []), Timeline(TIMES, views, tracks), aperture


@pytest.mark.parametrize("seed", range(6))
def test_smears_match_many_sharp_shots(shutter, seed):
    base, timeline, aperture = random_scene(seed, speed=0.7, distance=6)
    sharp, count = [], 64
    points = np.random.default_rng(0).permutation(count)
    patches = lens.divide(lens.lens_points(aperture), count) if aperture else []
    for time, point in zip((np.arange(count) + 0.5) / count / 2 - 0.25, points, strict=True):
        view, parts = timeline.at(time)
        if aperture:
            view = lens.through_lens(view, patches[point].mean(axis=0), aperture.focus)
        sharp.append(replace(base, view=view, parts=parts))
    wanted = picture(NumpyDevice(), sharp)[..., 3]
    drawn = picture(NumpyDevice(), samples.expose(base, timeline, {}, shutter, aperture))[..., 3]
    error = np.abs(ndimage.gaussian_filter(drawn - wanted, 1))
    assert error.sum() < 0.07 * wanted.sum()
    # The rest is where a silhouette lies just behind a foreground, and its line shows beside it.
    assert np.percentile(error[wanted > 0.02], 97) < 0.08


@pytest.mark.parametrize("seed", range(1, 8, 2))
def test_wild_motion_through_the_camera_stays_bounded(shutter, seed):
    base, timeline, aperture = random_scene(seed, speed=[3, 40, 1e4, 9][seed // 2], distance=0.7)
    timeline.tracks[1].part.mesh.positions[seed] = np.nan
    shots = samples.expose(base, timeline, {}, shutter, aperture)
    assert 0 < len(shots) <= samples.MAX_SHOTS
    drawn = picture(NumpyDevice(), shots)
    assert drawn.min() > -1e-4
    assert drawn.max() < 1 + 1e-4
