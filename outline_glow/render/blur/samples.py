"""Chooses the few sharp pictures that, smeared and summed, have the frame's blur.

One is enough for a subject that moves as a whole. More are needed where things on an outline blur
differently: limbs that cross, or a blade of grass before a passing leg.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...effect import layout
from ...effect.arrays import Array
from ...effect.geometry import RenderedMask
from ...effect.rect import Rect
from ...effect.shot import Shot, plain_paint
from ...effect.smear import Smear
from ...effect.style import Style
from ...scene.camera import Aperture
from .clusters import find_clusters
from .flow import MAX_TRAVEL, Flow, Moment, Paths
from .kernels import Kinds
from .lens import divide, lens_points, through_lens
from .motion import Timeline, Track
from .probes import probed, within
from .shutter import Shutter

MAX_SHOTS = 12
PAIRED_SHOTS = 4  # each with a foreground of its own
# A smear may be off by this many pixels, plus this share of its size, before it is shared out.
TOLERATED_PIXELS = 0.4
TOLERATED_SHARE = 0.05
LARGE_OUTLINE = 300  # pixels a side
# Where a turning line breaks into pieces that slide, their ends show.
SEAM_WEIGHT = 2.5
# A line that laps a little over an occluder is hardly noticed.
LAP_WEIGHT = 0.5
# Blur that the eye cannot tell from anti-aliasing: the root mean square, in pixels.
UNSEEN_BLUR = 0.2
NEARLY_SHARP = 2.0
MAX_PROBES = 9000
PIXELS_A_PROBE = 2
INSIDE_PROBES = 3  # times as many, so that no cell within a shape misses its near side
# Under a rolling shutter, rows take turns in this many steps at most.
MAX_ROLLING_STEPS = 48
FOREGROUND_STYLE = Style(width=0, glow_radius=0, fill_color=(1, 1, 1, 1), occlusion="XRAY")


def expose(
    shot: Shot,
    timeline: Timeline,
    sheets: Mapping[Track, RenderedMask],
    shutter: Shutter,
    aperture: Aperture | None,
) -> list[Shot]:
    """`shot` as the frame shows it. At other times and lens points, `sheets` replace masks."""
    shots: list[Shot] = []
    sharp, everything = dict(shot.styles), replace(timeline, tracks=[*timeline.tracks, *sheets])
    if everything.tracks and (len(timeline.times) > 1 or aperture):
        reaches = {k: layout.reach(s, shot.view, 1.0) for k, s in sharp.items() if s.use_blur}
        for keys, area, tracks in find_clusters(everything, aperture, reaches):
            own = replace(shot, styles={key: sharp[key] for key in keys}, rendered_masks=())
            window = area.overlap(shot.view.rect.grown(round(max(map(reaches.get, keys)))))
            blur = Blur(own, replace(timeline, tracks=tracks), sheets, shutter, aperture, window)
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
        sheets: Mapping[Track, RenderedMask],
        shutter: Shutter,
        aperture: Aperture | None,
        window: Rect,
    ) -> None:
        self.shot, self.timeline, self.window = shot, timeline, window
        self.sheets, self.shutter, self.aperture = sheets, shutter, aperture
        self.lens = lens_points(aperture) if aperture else np.zeros((1, 2))
        self.subjects = [track for track in timeline.tracks if track.part.groups & {*shot.styles}]
        self.draws_inside = any(
            style.separate or style.has_inner_lines or style.has_pattern
            for style in self.shot.styles.values()
        )
        # A rendered mask has inner lines only as it was rendered, so one picture must do.
        lined = {key for key, style in shot.styles.items() if style.has_inner_lines}
        self.is_pinned = any(
            sheets[track].parts and track.part.groups & lined
            for track in sheets.keys() & self.subjects
        )
        self.probes = self._probed(self.subjects, INSIDE_PROBES if self.draws_inside else 1)
        self.kinds = self._kinds((0.0, 1.0), self.lens)

    @property
    def is_visible(self) -> bool:
        return self.kinds.flow.largest > UNSEEN_BLUR or self._all_counts != (1, 1)

    def shots(self) -> list[Shot]:
        counts = (1, 1) if self.is_pinned else self._all_counts
        front, rest = self._divided_by_depth() if math.prod(counts) > 2 else ([], [])
        if not front or math.prod(fewer := self._counts(rest)) + 1 >= math.prod(counts):
            return list(self._exposed(self.timeline.tracks, *counts))
        cover, behind = self._foreground(front), [*self.subjects, *rest]
        if min(self.kinds.flow.largest, cover.kinds.flow.largest) < NEARLY_SHARP:
            covers = tuple(cover._exposed(cover.subjects, cover._least_times, 1))
            return [replace(shot, foreground=covers) for shot in self._exposed(behind, *fewer)]
        # Where both blur, it matters which of them is where at the same time.
        counts = max(fewer, _at_most(*counts, PAIRED_SHOTS), key=math.prod)
        covers = tuple(cover._exposed(cover.subjects, *counts, is_alone=True))
        return [
            replace(shot, foreground=(own,))
            for shot, own in zip(self._exposed(behind, *counts), covers, strict=True)
        ]

    @property
    def _least_times(self) -> int:
        return min(math.ceil(self.kinds.flow.travel / MAX_TRAVEL) or 1, MAX_SHOTS)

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
        # A small outline costs little to draw again, and its errors are a larger share of it.
        leniency = min(max(math.sqrt(math.prod(flow.shape)) * flow.cell / LARGE_OUTLINE, 0.4), 1)
        tolerated = (TOLERATED_PIXELS + TOLERATED_SHARE * flow.sizes) * leniency
        excess = (errors / tolerated**2)[:, flow.is_edge]
        # Squared once more, so that one pillar on a long outline still counts.
        in_time, on_lens = np.sqrt((excess**2).mean(axis=1)).tolist()
        return _at_most(max(math.sqrt(in_time), self._least_times), max(on_lens, 1), MAX_SHOTS)

    def _divided_by_depth(self) -> tuple[list[Track], list[Track]]:
        """The occluders that are so far in front that they simply cover outlines, and the rest."""
        flow, styles = self.kinds.flow, self.shot.styles
        if any(style.occlusion != "DEPTH" for style in styles.values()):
            return [], self._occluders
        view, depth = flow.view, flow.depths.min()
        nearness = float(view.nearness(depth))
        # Hiding is complete at twice the clearance, and nearly so here.
        clearance = 1.8 * max(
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

    def _foreground(self, tracks: Sequence[Track]) -> "Blur":
        """What the tracks cover, with their own blur."""
        filled = [replace(t, part=replace(t.part, groups=frozenset([0]))) for t in tracks]
        shot = replace(self.shot, styles={0: FOREGROUND_STYLE}, paint=plain_paint)
        timeline = replace(self.timeline, tracks=filled)
        return Blur(shot, timeline, {}, self.shutter, self.aperture, self.window)

    def _exposed(
        self, tracks: Sequence[Track], times: int, patches: int, is_alone: bool = False
    ) -> Iterator[Shot]:
        """Shots that add up to the exposure, or that each have its whole weight if `is_alone`."""
        shot = self.shot
        if times * patches == 1 and self.kinds.flow.moment.time == 0:
            shot = replace(
                shot, rendered_masks=[self.sheets[t] for t in tracks if t in self.sheets]
            )
            tracks = [track for track in tracks if track not in self.sheets]
        timeline, shutter = replace(self.timeline, tracks=tracks), self.shutter
        steps = 1
        if shutter.is_rolling:
            steps = math.ceil(min(2 * self.kinds.flow.travel + 1, MAX_ROLLING_STEPS) / times)
        knots = 2 * math.ceil(len(self.kinds.flow.knots) // 2 / times) + 1
        for index in range(times):
            shares = np.linspace(index / times, (index + 1) / times, steps + 1).tolist()
            view, parts = timeline.at(self._drawn_time(shares[0], shares[-1]))
            whole = shutter.weight(shares[0], shares[-1], view.size[1])
            for patch in divide(self.lens, patches):
                is_whole = times * patches == 1
                kinds = (
                    self.kinds if is_whole else self._kinds((shares[0], shares[-1]), patch, knots)
                )
                seen, moves = view, patch
                if self.aperture:
                    centre = patch.mean(axis=0)
                    seen = through_lens(view, centre, self.aperture.focus)
                    moves = (patch - centre) / view.pixel_aspect / max(self.aperture.radii)
                smears: list[Smear] = []
                for span in itertools.pairwise(shares):
                    weight = shutter.weight(*span, view.size[1])
                    weight *= (
                        1 / np.maximum(whole, 1e-6) if is_alone else len(patch) / len(self.lens)
                    )
                    smears += kinds.smears(shutter, span, moves, weight)
                yield replace(shot, view=seen, parts=parts, smears=smears)

    def _kinds(self, span: tuple[float, float], patch: Array, knots: int | None = None) -> Kinds:
        opens, closes = map(self._time, span)
        moment = Moment(self._drawn_time(*span), opens, closes, self.aperture, patch.mean(axis=0))
        return Kinds(Flow(Paths(self.probes, moment, knots), self.window, self.draws_inside))

    def _drawn_time(self, start: float, end: float) -> float:
        return 0.0 if self.is_pinned else self._time((start + end) / 2)

    def _time(self, share: float) -> float:
        return round(float(self.shutter.times(np.array(share))), 9)

    def _probed(self, tracks: Sequence[Track], density: int = 1) -> Timeline:
        budget = min(self.window.width * self.window.height // PIXELS_A_PROBE, MAX_PROBES)
        return probed(replace(self.timeline, tracks=tracks), self.window, budget * density)


def _at_most(times: float, patches: float, limit: int) -> tuple[int, int]:
    """Whole numbers in about this proportion, with a product of no more than `limit`."""
    if (surplus := times * patches / limit) > 1:
        patches /= surplus ** (math.log(patches) / math.log(times * patches))
    return min(round(times), limit // round(patches)), round(patches)
