"""Purge, Delete Scene, File > New, render slots and add-on updates around a render."""

import re

import pytest

from .test_render import colors, ring


@pytest.mark.parametrize("mask", ["AUTO", "RENDERED"])
def test_purging_slots_and_deleting_the_scene(window, mask):
    seen = window("during_render.purging_and_deleting", mask)
    assert seen["scenes after F12"] == 1
    assert seen["scenes in a render"] == (1 if mask == "AUTO" else 3)
    assert colors(seen["after a purge"], 26) == ring()
    assert seen["was still rendering"] and seen["slot"] == 3
    assert [colors(frame, 26) for frame in seen["frames"]] == [ring()] * 12
    assert seen["left"] == ("Zebra", 1)
    assert seen["problems"] == [] and seen["numpy seconds"] == 0


@pytest.mark.main_path
def test_a_new_file_opens_during_an_animation_and_runs_no_timer(window):
    seconds, scenes, is_ticking = window("during_render.a_new_file_during_an_animation")
    assert seconds < 30  # A render that waited for the window would give up only after 60.
    assert scenes == 1 and not is_ticking


@pytest.mark.main_path
def test_glsl_needs_no_second_scene(window):
    seen = window("during_render.glsl_with_persistent_data_and_blur")
    assert [colors(*each) for each in zip(seen["frames"], (22, 30, 38), strict=True)] == [
        ring()
    ] * 3
    assert seen["rebuilt"] == [True, False, False]
    assert colors(seen["EEVEE"], 30) == ring()
    is_clear = seen["EEVEE"][..., 0] == 0  # Drawing in EEVEE's own context must not disturb it.
    assert (seen["EEVEE"] == seen["plain EEVEE"])[is_clear].all() and is_clear.mean() > 0.5
    assert seen["scenes"] == {1} and seen["numpy seconds"] == 0


def test_a_script_names_the_layer(window):
    seen = window("during_render.a_script_names_the_layer")
    assert colors(seen["plain"], 26) == colors(seen["masked"], 26) == ring(line=(0, 1, 0))
    assert ["triangles" in problem for problem in seen["problems"]] == [True]


def test_an_update_during_an_animation_names_the_frame(window):
    told, frames, is_unchanged = window("during_render.updating_during_an_animation")
    assert len(told) == 1, told
    first_plain = int(re.search(r"from (\d+) on", told[0])[1])
    lines = [colors(frame, 26) == ring() for frame in frames]
    assert all(lines[: first_plain - 1]) and not any(lines[first_plain:])
    assert len(lines) > first_plain and is_unchanged


@pytest.mark.main_path
def test_the_main_thread_answers_and_a_blurred_eevee_mask_does_not_wait_for_it(window):
    seen, picture, problems = window("during_render.handing_work_to_the_main_thread")
    assert seen == [False, True, "came back"]
    assert colors(picture, 26) == ring() and problems == []
