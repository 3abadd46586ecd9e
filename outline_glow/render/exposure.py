"""Chooses the sharp pictures whose mean has the motion blur and the depth of field."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..effect.arrays import Array
from ..effect.geometry import Part, corners
from ..effect.layout import screen_boxes
from ..effect.view import View
from ..scene.camera import Aperture
from .motion import Timeline, Track
from .shutter import Shutter

MAX_SHOTS = 64
MIN_SHOTS_IN_BUDGET = 8
# Bytes of moved vertices and matrices that all the shots may hold together.
MOTION_BUDGET = 128 << 20
# Blur that the eye cannot tell from anti-aliasing, in pixels.
UNSEEN_TRAVEL = 0.5
UNSEEN_DEFOCUS = 0.35
SHOTS_PER_DEFOCUS_PIXEL = 8
MAX_PROBES = 4096
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def count_shots(timeline: Timeline, aperture: Aperture | None, margin: int) -> int:
    """About one shot for each pixel of blur. `margin` is how far outlines reach."""
    tracks = timeline.tracks
    if len(timeline.times) == 1 and aperture is None:
        return 1
    travel = defocus = 0.0
    for track in telling_tracks(timeline, margin):
        screen, depths = probe(timeline, track)
        steps = np.linalg.norm(np.diff(screen, axis=0), axis=-1).sum(axis=0)
        travel = max(travel, float(steps.max(initial=0)))
        if aperture and depths.size:
            defocus = max(defocus, defocus_radius(timeline.views[0], aperture, depths))
    count = travel * (travel > UNSEEN_TRAVEL)
    count += SHOTS_PER_DEFOCUS_PIXEL * defocus * (defocus > UNSEEN_DEFOCUS)
    moving = [each[0] for t in tracks for each in (t.matrices, t.positions) if each is not None]
    affordable = MOTION_BUDGET // max(sum(array.nbytes for array in moving), 1)
    limit = min(MAX_SHOTS, max(affordable, MIN_SHOTS_IN_BUDGET))
    return max(math.ceil(min(count, limit)), 2) if count else 1


def telling_tracks(timeline: Timeline, margin: int) -> list[Track]:
    """The subjects near the frame, and what moves or stands wholly before them.

    A floor is out of focus somewhere in most pictures, yet blurs no outline.
    """
    if not timeline.tracks:
        return []
    bounds = []
    for time in timeline.times:
        view, parts = timeline.at(time)
        boxes = np.array([part.box for part in parts])
        bounds.append(screen_boxes(view, boxes))
    low, high = np.min(bounds, axis=0)[:, :2], np.max(bounds, axis=0)[:, 2:4]
    shows = ((high > -margin) & (low < np.add(view.size, margin))).all(axis=1)
    is_subject = shows & [bool(track.part.groups) for track in timeline.tracks]
    with np.errstate(invalid="ignore"):
        backs = -(corners(boxes) @ view.world_to_camera[2, :3]).min(axis=1)
    is_before = backs < backs[is_subject].max(initial=-np.inf)
    return [
        track
        for track, subject, before in zip(timeline.tracks, is_subject, is_before, strict=True)
        if subject or before or track.matrices is not None or track.positions is not None
    ] * bool(is_subject.any())


def probe(timeline: Timeline, track: Track) -> tuple[Array, Array]:
    """Pixel positions (instants, n, 2) and depths (instants, n) of some of a part's points."""
    part, instants = track.part, len(timeline.times)
    copies = slice(None, None, math.ceil(len(part.matrices) * 8 / MAX_PROBES))
    stride = math.ceil(len(part.mesh.positions) * len(part.matrices[copies]) / MAX_PROBES)
    all_matrices = track.matrices or [part.matrices] * instants
    all_positions = track.positions or [part.mesh.positions] * instants
    screen, depths = [], []
    with np.errstate(all="ignore"):
        for view, matrices, points in zip(timeline.views, all_matrices, all_positions, strict=True):
            points = np.pad(points[:: max(stride, 1)], ((0, 0), (0, 1)), constant_values=1)
            world = (points @ matrices[copies].transpose(0, 2, 1)).reshape(-1, 4)
            raster = world @ view.world_to_raster.T
            screen.append(raster[:, :2] / raster[:, 3:])
            depths.append(world @ -view.world_to_camera[2])
        seen = (np.array(depths) >= view.near).all(axis=0) & np.isfinite(screen).all(axis=(0, 2))
    return np.array(screen)[:, seen], np.array(depths)[:, seen]


def defocus_radius(view: View, aperture: Aperture, depths: Array) -> float:
    slope, constant = view.pixels_per_unit
    pixels = np.abs(1 - depths / aperture.focus) * (slope * view.nearness(depths) + constant)
    return float(pixels.max()) * max(aperture.radii)


def expose(
    timeline: Timeline, shutter: Shutter, aperture: Aperture | None, count: int
) -> list[tuple[View, Sequence[Part]]]:
    shares, lens_points = sample_sequence(count, aperture)
    pictures: list[tuple[View, Sequence[Part]]] = []
    for time, lens_point in zip(shutter.times(shares), lens_points, strict=True):
        view, parts = timeline.at(time)
        pictures.append(
            (through_lens(view, lens_point, aperture.focus) if aperture else view, parts)
        )
    return pictures


def sample_sequence(count: int, aperture: Aperture | None) -> tuple[Array, Array]:
    """Shares of the shutter (count,) and points on the lens (count, 2), even in all three.

    The points are a sunflower spiral. The shares are equal steps, dealt out by another
    irrational stride so that they follow neither its radius nor its angle.
    """
    index = np.arange(count)
    shares = (np.argsort(np.argsort(index * math.sqrt(2) % 1)) + 0.5) / count
    if aperture is None:
        return shares, np.zeros((count, 2))
    radius, angle = np.sqrt((index + 0.5) / count), index * GOLDEN_ANGLE
    if aperture.blades >= 3:
        half = math.pi / aperture.blades
        radius *= math.cos(half) / np.cos((angle + half) % (2 * half) - half)
    angle += aperture.rotation
    points = np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None] * aperture.radii
    # An off-centre mean would shift the line off its object.
    return shares, points - points.mean(axis=0)


def through_lens(view: View, point: Array, focus: float) -> View:
    """The view from one point of the lens: a shear that leaves the plane of focus in place."""
    shear = np.eye(4)
    shear[:2, 2], shear[:2, 3] = -point / focus, -point
    return replace(view, world_to_camera=shear @ view.world_to_camera)
