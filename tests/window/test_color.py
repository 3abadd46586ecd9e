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
