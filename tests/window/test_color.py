import numpy as np
import pytest

pytestmark = pytest.mark.main_path


@pytest.fixture(scope="module")
def lines(window):
    return window("color.lines", size=(800, 500))


def test_viewport_shows_the_colour_that_the_render_has(lines):
    found, _ = lines
    differences = {case: np.abs(shown - saved).max() for case, (shown, saved) in found.items()}
    assert max(differences.values()) <= 3, differences
    assert found["AgX", True][0][0].min() >= 248
    assert found["AgX", False][0][0].max() < 210


def test_white_is_matched_in_a_render_started_with_f12(lines):
    _, white = lines
    assert white.min() >= 248


def test_added_light_has_the_same_hot_core_in_the_viewport(window):
    viewport, render = window("color.light", size=(800, 500))
    assert render[0].min() > 150
    assert np.abs(viewport - render).max() <= 6


def test_exact_colours_in_the_render_window_and_in_save_as(window):
    seen = window("color.exact", size=(800, 500))
    for name in ("viewport", "window", "window after saving", "saved"):
        assert (np.abs(seen[name][..., :3] - (255, 212, 0)).max(axis=2) <= 1).sum() > 100, name
    disc = seen["plain"][24, 26, :3]
    assert np.abs(seen["saved"][24, 26, :3] - disc).max() <= 2
    assert (np.abs(seen["window"] - disc).max(axis=2) <= 2).sum() > 100
