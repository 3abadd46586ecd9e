import numpy as np


def test_viewport_shows_the_colour_that_the_render_has(window):
    found = window("color.lines", size=(800, 500))
    differences = {case: np.abs(shown - saved).max() for case, (shown, saved) in found.items()}
    assert max(differences.values()) <= 3, differences
    assert found["AgX", True][0][0].min() >= 248
    assert found["AgX", False][0][0].max() < 210
