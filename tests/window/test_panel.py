"""The panel and the menus in a real window."""

import numpy as np
import pytest

from .. import fit


def test_a_click_on_a_tick_box_outlines_the_fox_on_screen_and_in_a_render(window, assets):
    seen = window("panel.first_use", files=[assets / "Fox.glb"], size=(1000, 800))
    assert seen["group added"] == seen["undone"]
    groups, red_icons = seen["undone"]
    assert groups == {}
    for step in ("ticked", "redone"):
        groups, red_pixels = seen[step]
        assert groups == {"Outline": {"fox"}}
        assert red_pixels > red_icons + 1000
    assert seen["found and unticked"][0] == {}

    fox, picture = seen["plain"][..., 3], seen["outlined"]
    fit.assert_line(picture[..., 3], fit.filled(fit.fine(fox > 0.5), 3), 0.5, crossings=True)
    line = picture[(fox == 0) & (picture[..., 3] > 0.99)]
    assert len(line) > 100
    assert np.allclose(line, (1, 0, 0, 1), atol=0.1)


@pytest.mark.main_path
def test_an_explainer_by_mouse_with_no_scrolling(window):
    seen = window("panel.explainer", size=(1400, 900))
    assert seen.pop("cured") > seen.pop("hidden") + 300
    assert seen == {
        "in turn": {"Door": 1, "Gear": 0, "Wheel": 0},
        "glows": {(1, 0, 0, 0.5)},
        "faded out": {"Door": 1, "Gear": 1, "Wheel": 0},
        "frame": 25,
        "x-ray": ["Gear"],
        "glow off": {0},
        "glow undone": {16},
    }


def test_menus_search_outliner_and_copies(window):
    assert window("panel.tour", size=(1000, 800)) == {
        "preset": (0, 0, 0, 1),
        "preset undone": 3,
        "duplicated": {"Outline": {"A", "A.001"}},
        "unticked from the search": {"Outline": {"A"}},
        "hidden, and ticked in the Outliner": {"Outline": {"A", "A.001"}},
        "scene copied": {"Outline": {"A.002", "A.003"}},
        "styles after a layer copy": [0, 1],
        "collection duplicated": True,
        "in Chinese": "为选中项描边",
    }
