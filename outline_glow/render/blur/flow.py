"""How each place of a sharp picture moves while the shutter is open, and across the lens."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...effect.arrays import Array
from ...effect.rect import Rect
from ...scene.camera import Aperture
from .lens import defocus
from .motion import Timeline
from .probes import locate

CELLS = 3000
MIN_CELL = 3
# No smear goes further than this many pixels; longer motion is shared among several shots.
MAX_TRAVEL = 512
# A path gets more knots while its straight pieces stray further than this many pixels.
PATH_ERROR = 0.15
KNOT_COUNTS = (5, 9, 17)
LENS_RIM = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])[..., None]
# The surface in a cell of the silhouette curves away, and moves more than the silhouette does.
SILHOUETTE_SPREAD = 0.7
# A surface nearer by fewer cells than this is the same one, or the ground that it stands on.
STEP_CELLS = 3


@dataclass(frozen=True, eq=False)
class Moment:
    """What one sharp picture is drawn at, and the part of the exposure that it stands for."""

    time: float
    opens: float
    closes: float
    aperture: Aperture | None
    lens_point: Array


class Paths:
    """Probes at a moment. Their `blur` is (2 * knots + 1, n) pixels: x and y at each knot, counted
    from where they are at the moment, and last the defocus.
    """

    def __init__(self, probes: Timeline, moment: Moment, knots: int | None = None) -> None:
        self.view, now = locate(probes, moment.time)
        self.moment, self.depths, self.pixels = moment, now.depths, now.pixels
        spread = np.zeros(len(now.depths))
        with np.errstate(all="ignore"):
            self.knots, ways = _ways(probes, moment, now.pixels, [knots] if knots else KNOT_COUNTS)
            if aperture := moment.aperture:
                spread = defocus(self.view, aperture, now.depths)
                offset = moment.lens_point / self.view.pixel_aspect / max(aperture.radii)
                self.pixels = now.pixels + offset[:, None] * spread
            self.blur = np.vstack([*ways, spread])
            self.is_seen = (now.depths >= self.view.near) & np.isfinite(self.blur.sum(axis=0))

    def reaching(self, window: Rect) -> Array:
        """Indices of the probes that pass through `window`."""
        is_kept, spread = self.is_seen.copy(), np.abs(self.blur[-1])
        with np.errstate(invalid="ignore"):
            for axis, place in enumerate(self.pixels):
                ways = self.blur[axis:-1:2]
                is_kept &= place + ways.max(axis=0) + spread > window[axis]
                is_kept &= place + ways.min(axis=0) - spread < window[axis + 2]
        return np.flatnonzero(is_kept)


class Flow:
    """The subjects' blur on a coarse grid: along their silhouettes, and within if lines are."""

    def __init__(self, paths: Paths, window: Rect, draws_inside: bool) -> None:
        self.moment, self.knots, self.view = paths.moment, paths.knots, paths.view
        kept = paths.reaching(window)
        # Unlike indexing, `take` leaves each row in one piece, which all that follows is faster on.
        pixels, blur, depths = (v.take(kept, -1) for v in (paths.pixels, paths.blur, paths.depths))
        self.travel = float(np.abs(blur[:-1]).max(initial=0))
        pixels = pixels.clip(*np.reshape(window.grown(2 * MAX_TRAVEL), (2, 2, 1)))
        blur = blur.clip(-MAX_TRAVEL, MAX_TRAVEL)
        if not len(kept):
            pixels, blur, depths = np.zeros((2, 1)), np.zeros((len(blur), 1)), np.ones(1)
        low, high = pixels.min(axis=1), pixels.max(axis=1)
        self.cell = max(math.ceil(math.sqrt((high - low).prod() / CELLS)), MIN_CELL)
        self.origin = math.floor(low[0]) - self.cell, math.floor(low[1]) - self.cell
        width, height = ((high - self.origin) // self.cell + 2).astype(int).tolist()
        self.shape = height, width

        places = self._places(pixels)
        fronts = np.full(self.shape, np.inf)
        np.minimum.at(fronts.ravel(), places, depths)
        is_held = np.isfinite(fronts)
        is_edge = _at_edge(is_held)
        # What lies right behind a silhouette would bleed into its line.
        is_inside = (_count_around(is_edge) == 0) & draws_inside
        if draws_inside:  # A cell may have been hit on the subject's far side alone.
            around = _combined_around(fronts, np.minimum)
            is_inside[is_held] &= self._cells_ahead(around[is_held], fronts[is_held]) < STEP_CELLS
        is_held = (is_held & (is_edge | is_inside)).ravel()
        self.places = np.flatnonzero(is_held)  # in the flat grid
        self._cells = np.where(is_held, np.cumsum(is_held) - 1, -1)
        self.is_edge = is_edge.ravel()[self.places]
        kept = np.flatnonzero(is_held[places])
        cell, blur, depths = self._cells[places[kept]], blur.take(kept, 1), depths[kept]
        self.depths = fronts.ravel()[self.places]
        # A silhouette moves between what is before and behind it; elsewhere the front shows.
        counted = self.is_edge[cell] | (depths == self.depths[cell])
        cell, blur = cell[counted], blur.compress(counted, 1)
        counts = np.bincount(cell)
        self.blur = np.array([np.bincount(cell, row) for row in blur]) / counts
        squares = self.squares(blur - self.blur.take(cell, 1))
        self._spread = np.array([np.bincount(cell, row) for row in squares]) / counts

    @cached_property
    def units(self) -> Array:
        """Factors that make the length of a column of `blur` its root mean square in pixels."""
        shares = np.ones(len(self.knots))
        shares[[0, -1]] = 0.5
        return np.sqrt(np.append((shares / shares.sum()).repeat(2), 0.5))[:, None]

    def squares(self, blur: Array) -> Array:
        """(2, n) mean squared pixels of motion and of defocus."""
        squares = (blur * self.units) ** 2
        return np.array([squares[:-1].sum(axis=0), squares[-1]])

    @cached_property
    def sizes(self) -> Array:
        """Each cell's root mean square of blur, in pixels."""
        return np.sqrt(self.squares(self.blur).sum(axis=0))

    @property
    def largest(self) -> float:
        return float(self.sizes.max())

    @property
    def own_error(self) -> Array:
        """(2, cells) as `squares`: how differently the subjects within each cell blur."""
        return self._spread * SILHOUETTE_SPREAD**2

    def occluder_error(self, occluders: Timeline) -> Array:
        """The same for what hides them at some point of the exposure."""
        error = np.zeros_like(self._spread)
        if not occluders.tracks:
            return error
        paths = Paths(occluders, self.moment, len(self.knots))
        seen = np.flatnonzero(paths.is_seen)
        # They may meet the subjects at any time, or only as seen from the rim of the lens.
        moves = paths.blur.take(seen, 1) - self.blur.mean(axis=1, keepdims=True)
        shifts = [*moves[:-1].reshape(len(self.knots), 2, -1)]
        shifts += [way * moves[-1] for way in LENS_RIM] if self.moment.aperture else []
        pixels = (paths.pixels.take(seen, 1)[:, None] + np.stack(shifts, 1)).reshape(2, -1)
        cell = self._cells[self._places(pixels)]
        index, cell = np.tile(seen, len(shifts))[cell >= 0], cell[cell >= 0]
        is_ahead = self._cells_ahead(paths.depths[index], self.depths[cell]) > STEP_CELLS
        index, cell = index[is_ahead], cell[is_ahead]
        blur = paths.blur.take(index, 1).clip(-MAX_TRAVEL, MAX_TRAVEL) - self.blur.take(cell, 1)
        for row, squares in zip(error, self.squares(blur), strict=True):
            np.maximum.at(row, cell, squares)
        return error

    @cached_property
    def nearest(self) -> Array:
        """For each place of the grid, the index of a held cell that is about the nearest."""
        cells = self._cells.reshape(self.shape).copy()
        while (is_empty := cells < 0).any():
            around = cells.copy()
            for new, old in ((around, cells), (around.T, cells.T)):
                np.maximum(new[1:], old[:-1], out=new[1:])
                np.maximum(new[:-1], old[1:], out=new[:-1])
            cells += (around + 1) * is_empty
        return cells

    def _cells_ahead(self, nearer: Array, depths: Array) -> Array:
        slope, constant = self.view.pixels_per_unit
        return (depths - nearer) * (slope * self.view.nearness(depths) + constant) / self.cell

    def _places(self, pixels: Array) -> Array:
        """What lies beyond the grid lands in its border, which is empty."""
        x, y = (
            ((pixels[axis] - self.origin[axis]) / self.cell).clip(0, side - 1).astype(np.intp)
            for axis, side in enumerate(self.shape[::-1])
        )
        return y * self.shape[1] + x


def _ways(
    probes: Timeline, moment: Moment, now: Array, counts: Sequence[int]
) -> tuple[Array, Array]:
    """The times of as few knots as will do, and the probes' (knots, 2, n) moves from `now`."""
    found = {moment.time: now}
    for count in counts if moment.closes > moment.opens else [1]:
        knots = moment.opens + np.linspace(0, 1, count) * (moment.closes - moment.opens)
        for time in set(knots.tolist()) - set(found):
            found[time] = now if probes.is_still else locate(probes, time)[1].pixels
        ways = np.array([found[time] for time in knots.tolist()]) - now
        if count == counts[-1] or count == 1:
            break
        bends = np.nan_to_num(np.abs(np.diff(ways[..., ::16], 2, axis=0)))
        if not bends.size or bends.clip(max=8).mean() / 4 < PATH_ERROR:
            break
    return knots, ways


def _at_edge(is_held: Array) -> Array:
    """Cells beside the outside. A lone empty cell is only one that no probe happened to hit."""
    return _count_around(~is_held & (_count_around(~is_held) > 2)) > 0


def _count_around(flags: Array) -> Array:
    return _combined_around(flags.view(np.uint8), np.add)


def _combined_around(image: Array, combine: np.ufunc) -> Array:
    """Over each cell and its eight neighbours."""
    image = np.pad(image, 1, mode="edge")
    for _ in range(2):
        image = combine(combine(image[:-2], image[1:-1]), image[2:]).T
    return image
