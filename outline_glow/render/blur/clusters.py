"""Groups whose outlines meet no others' on screen, so that they can be blurred on their own."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...effect.layout import screen_boxes
from ...effect.rect import Rect
from ...scene.camera import Aperture
from .lens import through_lens
from .motion import Timeline, Track

GROWTH = np.array([-1, -1, 1, 1])
LENS_CORNERS = np.array([(-1, -1), (1, 1)])


class Cluster(NamedTuple):
    keys: frozenset[int]
    area: Rect  # all that their outlines may touch
    tracks: Sequence[Track]  # those that come near


def find_clusters(
    timeline: Timeline, aperture: Aperture | None, reaches: Mapping[int, float]
) -> list[Cluster]:
    """`reaches` says how far each group's outline goes."""
    tracks = timeline.tracks
    rects, frame = swept_rects(timeline, aperture), np.array(timeline.views[0].rect)
    areas = {}
    for key, reach in reaches.items():
        own = rects[[key in track.part.groups for track in tracks]] + GROWTH * reach
        if len(own := own[overlaps(own, frame)]):
            areas[frozenset([key])] = around(own)
    return [
        Cluster(keys, Rect(*map(round, area)), list(compress(tracks, overlaps(rects, area))))
        for keys, area in join_overlapping(areas).items()
    ]


def swept_rects(timeline: Timeline, aperture: Aperture | None) -> Array:
    """(n, 4) pixels that each track may cover while the shutter is open."""
    bounds = []
    # Between instants too, since what turns leaves the straight way.
    for time in np.linspace(timeline.times[0], timeline.times[-1], 2 * len(timeline.times) - 1):
        view, parts = timeline.at(time)
        boxes = np.array([part.box for part in parts])
        rim = LENS_CORNERS * aperture.radii if aperture else ()
        views = [through_lens(view, point, aperture.focus) for point in rim] or [view]
        bounds += [screen_boxes(each, boxes) for each in views]
    return np.hstack([np.min(bounds, axis=0)[:, :2], np.max(bounds, axis=0)[:, 2:4]])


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
