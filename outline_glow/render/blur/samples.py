"""Chooses the sharp pictures whose mean has the motion blur and the depth of field."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import corners
from ...effect.layout import screen_boxes
from ...effect.shot import Shot
from ...effect.view import View
from ...scene.camera import Aperture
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
GROWTH = np.array([-1, -1, 1, 1])
LENS_CORNERS = np.array([(-1, -1), (1, 1)])
# Of the square roots, this one follows the spiral least.
TIME_STRIDE = math.sqrt(20)
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Cluster(NamedTuple):
    """Groups whose outlines meet no others' on screen, so they can have their own shots."""

    keys: frozenset[int]
    shot_count: int
    tracks: Sequence[Track]  # those that come near


def plan(
    timeline: Timeline, aperture: Aperture | None, reaches: Mapping[int, float]
) -> list[Cluster]:
    """About one shot for each pixel of blur. `reaches` says how far each group's outline goes."""
    tracks = timeline.tracks
    if not tracks or (len(timeline.times) == 1 and aperture is None):
        return [Cluster(frozenset(reaches), 1, tracks)]
    rects, backs = swept_rects(timeline, aperture)
    frame = np.array([0, 0, *timeline.views[0].size])
    areas = {}
    for key, reach in reaches.items():
        own = rects[[key in track.part.groups for track in tracks]] + GROWTH * reach
        if len(own := own[overlaps(own, frame)]):
            areas[frozenset([key])] = around(own)

    clusters, moves = [], [bool(track.moving_arrays) for track in tracks]
    for keys, area in join_overlapping(areas).items():
        is_near = overlaps(rects, area)
        is_subject = is_near & [bool(track.part.groups & keys) for track in tracks]
        # A floor is out of focus somewhere in most pictures, yet blurs no outline.
        is_before = backs < backs[is_subject].max()
        telling = compress(tracks, is_near & (is_subject | is_before | moves))
        count = count_shots(timeline, list(telling), aperture)
        clusters.append(Cluster(keys, count, list(compress(tracks, is_near))))
    sharp = frozenset().union(*(cluster.keys for cluster in clusters if cluster.shot_count == 1))
    blurred = [cluster for cluster in clusters if cluster.shot_count > 1]
    return [Cluster(sharp, 1, tracks), *blurred] if sharp else blurred


def swept_rects(timeline: Timeline, aperture: Aperture | None) -> tuple[Array, Array]:
    """(n, 4) pixels that each track may cover while the shutter is open, and its far depth."""
    bounds = []
    # Between instants too, since what turns leaves the straight way.
    for time in np.linspace(timeline.times[0], timeline.times[-1], 2 * len(timeline.times) - 1):
        view, parts = timeline.at(time)
        boxes = np.array([part.box for part in parts])
        rim = LENS_CORNERS * aperture.radii if aperture else ()
        views = [through_lens(view, point, aperture.focus) for point in rim] or [view]
        bounds += [screen_boxes(each, boxes) for each in views]
    rects = np.hstack([np.min(bounds, axis=0)[:, :2], np.max(bounds, axis=0)[:, 2:4]])
    with np.errstate(invalid="ignore"):
        return rects, -(corners(boxes) @ view.world_to_camera[2, :3]).min(axis=1)


def overlaps(rects: Array, other: Array) -> Any:
    return ((rects[..., :2] < other[2:]) & (rects[..., 2:] > other[:2])).all(axis=-1)


def around(rects: Array) -> Array:
    return np.hstack([rects[:, :2].min(axis=0), rects[:, 2:].max(axis=0)])


def join_overlapping(areas: Mapping[frozenset[int], Array]) -> dict[frozenset[int], Array]:
    joined: dict[frozenset[int], Array] = {}
    for keys, area in areas.items():
        while met := [other for other, rect in joined.items() if overlaps(rect, area)]:
            keys, area = keys.union(*met), around(np.array([area, *map(joined.pop, met)]))
        joined[keys] = area
    return joined


def count_shots(timeline: Timeline, tracks: Sequence[Track], aperture: Aperture | None) -> int:
    travel = defocus = 0.0
    for track in tracks:
        screen, depths = probe(timeline, track)
        steps = np.linalg.norm(np.diff(screen, axis=0), axis=-1).sum(axis=0)
        travel = max(travel, float(steps.max(initial=0)))
        if aperture and depths.size:
            defocus = max(defocus, defocus_radius(timeline.views[0], aperture, depths))
    count = travel * (travel > UNSEEN_TRAVEL)
    count += SHOTS_PER_DEFOCUS_PIXEL * defocus * (defocus > UNSEEN_DEFOCUS)
    held = sum(array.nbytes for track in tracks for array in track.moving_arrays)
    limit = min(MAX_SHOTS, max(MOTION_BUDGET // max(held, 1), MIN_SHOTS_IN_BUDGET))
    return max(math.ceil(min(count, limit)), 2) if count else 1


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
    shot: Shot, timeline: Timeline, shutter: Shutter, aperture: Aperture | None, count: int
) -> Iterator[Shot]:
    """The shot with the view, the parts and the weight of each sample."""
    shares, lens_points = sample_sequence(count, aperture)
    moments = shutter.sample(shares, shot.view.size[1])
    for (time, weight), lens_point in zip(moments, lens_points, strict=True):
        view, parts = timeline.at(time)
        if aperture:
            view = through_lens(view, lens_point, aperture.focus)
        yield replace(shot, view=view, parts=parts, weight=weight)


def sample_sequence(count: int, aperture: Aperture | None) -> tuple[Array, Array]:
    """Shares of the shutter (count,) and points on the lens (count, 2), even in all three.

    The points are a sunflower spiral. The shares are equal steps, dealt out by another
    irrational stride so that they follow neither its radius nor its angle.
    """
    index = np.arange(count)
    shares = (np.argsort(np.argsort(index * TIME_STRIDE % 1)) + 0.5) / count
    if aperture is None:
        return shares, np.zeros((count, 2))
    radius, angle = np.sqrt((index + 0.5) / count), index * GOLDEN_ANGLE
    if aperture.blades >= 3:
        half = math.pi / aperture.blades
        # Equal steps along a polygon's side enclose equal areas.
        along = (angle + half) % (2 * half) - half
        turn = np.arctan(along / half * math.tan(half))
        radius, angle = radius * math.cos(half) / np.cos(turn), angle - along + turn
    angle += aperture.rotation
    points = np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None] * aperture.radii
    # An off-centre mean would shift the line off its object.
    return shares, points - points.mean(axis=0)


def through_lens(view: View, point: Array, focus: float) -> View:
    """The view from one point of the lens: a shear that leaves the plane of focus in place."""
    shear = np.eye(4)
    shear[:2, 2], shear[:2, 3] = -point / focus, -point
    return replace(view, world_to_camera=shear @ view.world_to_camera)
