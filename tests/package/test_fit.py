"""The measure that the other tests rely on, on lines drawn by arithmetic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from .. import fit

SIDE = 64
LOOSEST = {"within": fit.LOOSEST, "crossings": True}
discs = st.tuples(st.floats(30, 34), st.floats(30, 34), st.floats(5, 20))


def from_edge(disc, samples=1):
    x, y, radius = disc
    rows, columns = (np.indices((SIDE * samples,) * 2) + 0.5) / samples
    return np.hypot(columns - x, rows - y) - radius


def line(disc, width, inside=fit.RIM):
    distance = from_edge(disc)
    return np.clip(width - distance + 0.5, 0, 1) * np.clip(inside + distance + 0.5, 0, 1)


def shape(disc):
    return from_edge(disc, fit.FINE) < 0


def on_screen(disc, width):
    red, blue = line(disc, width), np.clip(0.5 - fit.RIM - from_edge(disc), 0, 1)
    return np.dstack([red, 0 * red, blue]) ** (1 / 2.2)


@given(discs)
def test_the_right_line_fits(disc):
    fit.assert_line(line(disc, 4), fit.ring(shape(disc), 4))
    fit.assert_line(line(disc, 4, inside=99), fit.filled(shape(disc), 4))
    fit.assert_line_on_screen(on_screen(disc, 4), 4)


@given(discs, st.sampled_from([0, 2, 6]))
def test_two_pixels_too_thin_or_too_wide_fails_the_loosest_measure(disc, width):
    with pytest.raises(AssertionError, match="off by"):
        fit.assert_line(line(disc, width), fit.ring(shape(disc), 4), **LOOSEST)
    with pytest.raises(AssertionError, match="off by"):
        fit.assert_line(line(disc, width, inside=99), fit.filled(shape(disc), 4), **LOOSEST)
    with pytest.raises(AssertionError, match="off by"):
        fit.assert_line_on_screen(on_screen(disc, width), 4)


@given(discs, st.sampled_from([3.4, 4.6]))
def test_under_a_pixel_fails_by_default(disc, width):
    with pytest.raises(AssertionError, match="on average"):
        fit.assert_line(line(disc, width), fit.ring(shape(disc), 4))


@pytest.mark.parametrize(("side", "options"), [(1, {}), (2, LOOSEST)])
@pytest.mark.parametrize("column", [2, 48], ids=["speck", "hole"])
def test_a_speck_or_a_hole_fails(side, options, column):
    disc = (32, 32, 15)
    drawn = line(disc, 4)
    spot = np.s_[31 : 31 + side, column : column + side]
    drawn[spot] = 1 - drawn[spot]
    with pytest.raises(AssertionError, match=f"row 31, column {column}"):
        fit.assert_line(drawn, fit.ring(shape(disc), 4), **options)


def test_nothing_against_nothing_fails():
    with pytest.raises(AssertionError, match="nothing to measure"):
        fit.assert_line(np.zeros((8, 8)), fit.fine(np.zeros((8, 8), bool)))
