"""Glow and fill take the line's colour, until they are given one of their own."""

import itertools

import pytest

from . import kit
from .outlines import evaluated, ops

RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)


def drawn(name, frame=1):
    return list(evaluated(name, frame).values())[-1]


@pytest.mark.main_path
def test_they_follow_the_lines_keyframes_with_their_own_alpha():
    style = kit.group(kit.box()).style
    style.glow_color[3], style.fill_color[3] = 0.75, 0.25
    for frame, color in ((1, RED), (9, BLUE)):
        style.color = color
        style.keyframe_insert("color", frame=frame)
    assert (drawn("glow_color", 1), drawn("fill_color", 9)) == ((1, 0, 0, 0.75), (0, 0, 1, 0.25))


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["color", "glow_color", "fill_color"]))
)
def test_a_script_gets_the_colors_that_it_sets_in_any_order(order):
    wanted = {"color": RED, "glow_color": RED, "fill_color": GREEN}
    style = kit.group(kit.box(), **{name: wanted[name] for name in order}).style
    style.color = BLUE
    ops.group_duplicate()
    assert [drawn(name) for name in wanted] == [BLUE, RED, GREEN]


def test_the_switch_keeps_the_own_color_for_later_and_is_copied():
    style = kit.group(kit.box(), color=RED, glow_color=GREEN, link_glow_color=True).style
    style.glow_color[3] = 0.5
    ops.group_duplicate()
    assert drawn("glow_color") == (1, 0, 0, 0.5)
    kit.group(
        kit.box(), color=RED, glow_color=GREEN, link_glow_color=True
    ).style.link_glow_color = False
    assert drawn("glow_color") == GREEN


def test_a_driven_color_is_the_drivers():
    style = kit.group(kit.box(), color=RED).style
    for curve, value in zip(style.driver_add("glow_color"), GREEN, strict=True):
        curve.driver.expression = str(value)
    assert drawn("glow_color") == GREEN
