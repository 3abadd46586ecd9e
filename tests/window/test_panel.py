"""The panel and the menus in a real window."""

import numpy as np

from .. import fit


def test_a_click_on_a_tick_box_outlines_the_fox_on_screen_and_in_a_render(window, assets):
    seen = window("panel.first_use", files=[assets / "Fox.glb"], size=(1000, 800))
    assert seen["group added"] == seen["undone"]
    groups, orange_icons = seen["undone"]
    assert groups == {}
    for step in ("ticked", "redone"):
        groups, orange_pixels = seen[step]
        assert groups == {"Outline": {"fox"}}
        assert orange_pixels > orange_icons + 1000
    assert seen["found and unticked"][0] == {}

    fox, picture = seen["plain"][..., 3], seen["outlined"]
    fit.assert_line(picture[..., 3], fit.filled(fit.fine(fox > 0.5), 3), 0.5, crossings=True)
    line = picture[(fox == 0) & (picture[..., 3] > 0.99)]
    assert len(line) > 100
    assert np.allclose(line, (1, 0.35, 0.02, 1), atol=0.1)


def test_naming_coloring_and_fading_a_part(window):
    seen = window("panel.style_a_part", size=(1000, 800))
    assert seen["pasted"] == ((0, 0, 1, 1), (0, 0, 1, 0.5), (0, 0, 1, 0))
    assert seen["undone"] == seen["first"]
    line, glow, fill = seen["picked"]
    assert line != seen["first"][0]
    assert (glow, fill) == ((*line[:3], 0.5), (*line[:3], 0))
    assert seen["keyed"]
    assert seen["groups"] == {"Door": {"Door"}, "Wheel": {"Wheel"}}
    assert seen["opacities"] == [0, 1]


def test_menus_search_outliner_and_copies(window):
    assert window("panel.tour", size=(1000, 800)) == {
        "preset": (0, 0, 0, 1),
        "preset undone": 1,
        "duplicated": {"Outline": {"A", "A.001"}},
        "unticked from the search": {"Outline": {"A"}},
        "hidden, and ticked in the Outliner": {"Outline": {"A", "A.001"}},
        "scene copied": {"Outline": {"A.002", "A.003"}},
        "styles after a layer copy": [0, 1],
        "collection duplicated": True,
        "in Chinese": "为选中项描边",
    }
