"""Rendered masks from a real window and from Blender's command line."""

import pytest


@pytest.mark.main_path
@pytest.mark.parametrize("mask", ["AUTO", "RENDERED"])
def test_a_moving_cut_out(window, mask):
    seen = window("masks.moving_cut_out", mask)
    assert seen["unchanged"]
    for frames in (seen["frames"], seen["farm"]):
        for picture, x in zip(frames, (22, 30, 38), strict=True):
            # Beside the cut, and not around the half that is cut away.
            assert picture[24, [x - 12, x - 5, x + 2, x + 12], 0].round(2).tolist() == [1, 0, 1, 0]


def test_faces_ticked_and_rendered_in_edit_mode(window):
    seen = window("masks.faces_in_edit_mode")
    assert (seen["mode"], seen["name"]) == ("EDIT", "Outline Glow 1")
    assert seen["frame"][24, [8, 20, 32, 40, 52], 0].round(2).tolist() == [1, 0, 1, 0, 0]
