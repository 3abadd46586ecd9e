"""`Style` as a script makes it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outline_glow.effect import Style, outline_mask
from outline_glow.effect.palette import LINE, make_palette
from outline_glow.effect.shot import plain_paint


@pytest.mark.parametrize("kind", [list, np.array, np.float32])
def test_colors_can_be_lists_and_arrays(kind):
    mask = np.pad(np.ones((8, 8)), 12)
    colors = {"color": (1, 0, 0, 1), "glow_color": (0, 1, 0, 0.5), "fill_color": (0, 0, 1, 1)}
    style = Style(width=4, **{name: kind(color) for name, color in colors.items()})
    assert {style} == {Style(width=4, **colors)}
    assert np.allclose(outline_mask(mask, style)[16, [10, 16]], [(1, 0, 0, 1), (0, 0, 1, 1)])


def test_a_fade_sorts_the_object_colors_once():
    colors = np.random.default_rng(0).random((50, 3), np.float32)
    first, second = (
        make_palette(Style(use_object_color=True, opacity=opacity), plain_paint, colors)
        for opacity in (1, 0.5)
    )
    assert first.object_rows is second.object_rows
    assert np.allclose(second.colors[second.object_rows, LINE, :3], colors / 2)


@given(st.floats(-1, 2), st.floats(0, 1))
def test_a_faded_style_is_the_one_that_replace_makes(opacity, before):
    style = Style(width=5, opacity=before)
    assert {style} and style.invalid_setting is None
    faded, expected = style.faded(opacity), replace(style, opacity=opacity)
    assert {faded} == {expected}
    assert faded.unfaded == Style(width=5)
    assert faded.invalid_setting == ("opacity" if opacity < 0 else None)
