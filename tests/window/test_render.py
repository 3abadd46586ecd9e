"""F12, Ctrl+F12, Esc and Bake in a real window."""

import numpy as np
import pytest

pytestmark = pytest.mark.main_path


def colors(picture, x):
    """Across the ring of a disc at `x`: inside, on the line, outside."""
    return picture[24, [x, x + 12, x + 17], :3].round(2).tolist()


def ring(line=(1, 0, 0), blue=1):
    return [[0, 0, blue], list(line), [0, 0, 0]]


def test_stills_and_animations(window):
    seen = window("render.stills_and_animations")
    assert colors(seen["still"], 26) == ring()
    assert np.all(seen["on screen"] == (255, 0, 0), axis=2).sum() > 200
    assert [colors(*each) for each in zip(seen["frames"], (22, 30, 38), strict=True)] == [
        ring()
    ] * 3
    assert seen["unchanged after Esc"]
    assert colors(seen["local camera"], 30) == ring() and seen["kept its camera"]
    assert colors(seen["single layer"], 22) == ring(line=(0, 1, 0))
    assert seen["problems"] == []
    assert not seen["engine is in the menu"]


def test_an_animation_leaves_its_last_frame_in_the_render_window(window):
    windows, picture, is_unchanged = window("render.in_a_window_of_its_own")
    assert windows == 2 and is_unchanged
    assert colors(picture, 38) == ring()


def test_the_render_window_does_not_freeze_while_cycles_prepares(window):
    picture = window("render.watching_cycles_prepare", timeout=50)
    assert colors(picture, 26) == ring()


def test_exporting_with_a_driver_on_the_scene(window):
    centres, frame = window("render.exporting_with_a_driver_on_the_scene")
    assert [round(x + 0.5) for x in centres] == [22, 30, 38] and frame == 1


def test_grading_and_baking(window):
    seen = window("render.grading_and_baking")
    assert colors(seen["regraded"], 26) == ring(blue=0.25)
    assert colors(seen["rewired"], 26) == ring()
    assert colors(seen["after saving"], 26) == ring(blue=0.25)
    assert seen["unchanged for the viewport compositor"]
    assert seen["left by a cancelled bake"] == ([], True)
    assert seen["baked"] == 3
    assert colors(seen["failed"], 27) == ring(line=(0, 0, 0), blue=0.25)
    assert seen["pop-up pixels"] > 5000
    assert seen["unchanged after disabling in a render"]
