"""Chooses the few sharp pictures that, smeared and summed, have the frame's blur.

One is enough for a subject that moves as a whole. More are needed where things on an outline blur
differently: limbs that cross, or a blade of grass before a passing leg.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...effect import layout
from ...effect.arrays import Array
from ...effect.rect import Rect
from ...effect.shot import Shot, plain_paint
from ...effect.smear import Smear
from ...effect.style import Style
from ...scene.camera import Aperture
from .clusters import find_clusters
from .flow import MAX_TRAVEL, Flow, Moment
from .kernels import Kinds
from .lens import divide, lens_points, through_lens
from .motion import Timeline, Track
from .probes import probed, within
from .shutter import Shutter

MAX_SHOTS = 12
# A smear may be off by this many pixels, plus this share of its size, before it is shared out.
TOLERATED_PIXELS = 0.4
TOLERATED_SHARE = 0.05
# Where a turning line breaks into pieces that slide, their ends show.
SEAM_WEIGHT = 2.5
# A line that laps a little over an occluder is hardly noticed.
LAP_WEIGHT = 0.5
# Blur that the eye cannot tell from anti-aliasing: the root mean square, in pixels.
UNSEEN_BLUR = 0.2
MAX_PROBES = 12_000
PIXELS_A_PROBE = 2
# Under a rolling shutter, rows take turns in this many steps at most.
MAX_ROLLING_STEPS = 48
FOREGROUND_STYLE = Style(width=0, glow_radius=0, fill_color=(1, 1, 1, 1), occlusion="XRAY")


def expose(
    shot: Shot,
    timeline: Timeline,
    sheets: Sequence[Track],
    shutter: Shutter,
    aperture: Aperture | None,
) -> list[Shot]:
    """`shot` as the frame shows it. In blurred shots, the `sheets` stand in for its plates."""
    shots: list[Shot] = []
    sharp, everything = dict(shot.styles), replace(timeline, tracks=[*timeline.tracks, *sheets])
    if everything.tracks and (len(timeline.times) > 1 or aperture):
        reaches = {k: layout.reach(s, shot.view, 1.0) for k, s in sharp.items() if s.use_blur}
        for keys, area, tracks in find_clusters(everything, aperture, reaches):
            own = replace(shot, styles={key: sharp[key] for key in keys}, plates=())
            window = area.overlap(shot.view.rect.grown(round(max(map(reaches.get, keys)))))
            blur = Blur(own, replace(timeline, tracks=tracks), shutter, aperture, window)
            if blur.is_visible:
                shots += blur.shots()
                sharp = {key: style for key, style in sharp.items() if key not in keys}
    if sharp:
        view, parts = timeline.at(0.0)
        shots.append(replace(shot, view=view, styles=sharp, parts=parts))
    return shots


class Blur:
    """The blur of one shot's groups, as far as it shows in `window`."""

    def __init__(
        self,
        shot: Shot,
        timeline: Timeline,
        shutter: Shutter,
        aperture: Aperture | None,
        window: Rect,
    ) -> None:
        self.shot, self.timeline, self.window = shot, timeline, window
        self.shutter, self.aperture = shutter, aperture
        self.lens = lens_points(aperture) if aperture else np.zeros((1, 2))
        self.subjects = [track for track in timeline.tracks if track.part.groups & {*shot.styles}]
        self.probes = self._probed(self.subjects)
        self.kinds = self._kinds((0.0, 1.0), self.lens)

    @property
    def is_visible(self) -> bool:
        flow = self.kinds.flow
        is_blurred = flow.squares(flow.blur).sum(axis=0).max() > UNSEEN_BLUR**2
        return bool(is_blurred or self._all_counts != (1, 1))

    def shots(self) -> list[Shot]:
        counts = self._all_counts
        if math.prod(counts) > 2:
            front, rest = self._divided_by_depth()
            if front and math.prod(fewer := self._counts(rest)) + 1 < math.prod(counts):
                shot = replace(self.shot, foreground=self._foreground(front))
                return list(self._exposed(shot, [*self.subjects, *rest], *fewer))
        return list(self._exposed(self.shot, self.timeline.tracks, *counts))

    @cached_property
    def _occluders(self) -> list[Track]:
        styles, subjects = self.shot.styles, set(self.subjects)
        hideable = {key for key, style in styles.items() if style.needs_occluders}
        return [
            track
            for track in self.timeline.tracks
            if track.part.occludes and track not in subjects and hideable - track.part.ignored_by
        ]

    @cached_property
    def _all_counts(self) -> tuple[int, int]:
        return self._counts(self._occluders)

    def _counts(self, occluders: Sequence[Track]) -> tuple[int, int]:
        """Into how many pieces the time and the lens must be divided."""
        flow = self.kinds.flow
        hiding = self._probed(within(occluders, flow.view, self.window))
        own = flow.own_error + self.kinds.error * [[SEAM_WEIGHT**2], [1]]
        errors = np.maximum(own, flow.occluder_error(hiding) * LAP_WEIGHT**2)
        size = np.sqrt(flow.squares(flow.blur).sum(axis=0))
        excess = (errors / (TOLERATED_PIXELS + TOLERATED_SHARE * size) ** 2)[:, flow.is_edge]
        # Squared once more, so that one pillar on a long outline still counts.
        in_time, on_lens = np.sqrt((excess**2).mean(axis=1)).tolist()
        times = max(math.sqrt(in_time), math.ceil(flow.travel / MAX_TRAVEL), 1)
        patches = max(on_lens, 1)
        if (surplus := times * patches / MAX_SHOTS) > 1:
            patches /= surplus ** (math.log(patches) / math.log(times * patches))
        return min(round(times), MAX_SHOTS // round(patches)), round(patches)

    def _divided_by_depth(self) -> tuple[list[Track], list[Track]]:
        """The occluders that are so far in front that they simply cover outlines, and the rest."""
        flow, styles = self.kinds.flow, self.shot.styles
        if any(style.occlusion != "DEPTH" for style in styles.values()):
            return [], self._occluders
        view, depth = flow.view, flow.depths.min()
        nearness = float(view.nearness(depth))
        # Halfway between where hiding starts and where it is complete.
        clearance = 1.5 * max(
            layout.measure(style, view, nearness, nearness).clearances[0]
            for style in styles.values()
        )
        slope, constant = view.pixels_per_unit
        limit, axis = depth - clearance / (slope * nearness + constant), -view.world_to_camera[2]
        front, rest = [], []
        for track in self._occluders:
            part = track.part
            with np.errstate(invalid="ignore"):
                backs = np.where(axis[:3] > 0, part.boxes[:, 1], part.boxes[:, 0]) @ axis[:3]
                is_front = (backs + axis[3] < limit) & (part.alpha == 1 and not part.ignored_by)
            front += [track.only(is_front)] if is_front.any() else []
            rest += [track.only(~is_front)] if not is_front.all() else []
        return front, rest

    def _foreground(self, tracks: Sequence[Track]) -> tuple[Shot, ...]:
        """What the tracks cover, with their own blur."""
        filled = [replace(t, part=replace(t.part, groups=frozenset([0]))) for t in tracks]
        shot = replace(self.shot, styles={0: FOREGROUND_STYLE}, paint=plain_paint)
        timeline = replace(self.timeline, tracks=filled)
        blur = Blur(shot, timeline, self.shutter, self.aperture, self.window)
        times = min(math.ceil(blur.kinds.flow.travel / MAX_TRAVEL) or 1, MAX_SHOTS)
        return tuple(blur._exposed(shot, filled, times, 1))

    def _exposed(
        self, shot: Shot, tracks: Sequence[Track], times: int, patches: int
    ) -> Iterator[Shot]:
        timeline, shutter = replace(self.timeline, tracks=tracks), self.shutter
        steps = 1
        if shutter.is_rolling:
            steps = math.ceil(min(2 * self.kinds.flow.travel + 1, MAX_ROLLING_STEPS) / times)
        for index in range(times):
            shares = np.linspace(index / times, (index + 1) / times, steps + 1).tolist()
            view, parts = timeline.at(self._time((shares[0] + shares[-1]) / 2))
            for patch in divide(self.lens, patches):
                is_whole = times * patches == 1
                kinds = self.kinds if is_whole else self._kinds((shares[0], shares[-1]), patch)
                seen, moves = view, patch
                if self.aperture:
                    centre = patch.mean(axis=0)
                    seen = through_lens(view, centre, self.aperture.focus)
                    moves = (patch - centre) / view.pixel_aspect / max(self.aperture.radii)
                smears: list[Smear] = []
                for span in itertools.pairwise(shares):
                    weight = shutter.weight(*span, view.size[1]) * len(patch) / len(self.lens)
                    smears += kinds.smears(shutter, span, moves, weight)
                yield replace(shot, view=seen, parts=parts, smears=smears)

    def _kinds(self, span: tuple[float, float], patch: Array) -> Kinds:
        time, opens, closes = map(self._time, (sum(span) / 2, *span))
        moment = Moment(time, opens, closes, self.aperture, patch.mean(axis=0))
        draws_inside = any(
            style.separate or style.has_inner_lines or style.has_pattern
            for style in self.shot.styles.values()
        )
        return Kinds(Flow(self.probes, moment, self.window, draws_inside))

    def _time(self, share: float) -> float:
        return round(float(self.shutter.times(np.array(share))), 9)

    def _probed(self, tracks: Sequence[Track]) -> Timeline:
        budget = min(self.window.width * self.window.height // PIXELS_A_PROBE, MAX_PROBES)
        return probed(replace(self.timeline, tracks=tracks), self.window, budget)
