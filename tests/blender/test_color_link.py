"""Glow and fill follow an edit of the line's colour. The window tests make a real one."""

from outline_glow.data import color_link

from . import kit


def test_a_script_changes_only_the_line_even_with_the_panel_open():
    style = kit.group().style
    color_link.notice(style)
    before = style.look
    style.color = (0, 0, 1, 1)
    assert style.look == before | {"color": (0, 0, 1, 1)}


def test_a_drag_takes_along_what_matched_and_captures_nothing_on_its_way():
    style = kit.group(color=(1, 1, 1, 1), fill_color=(1, 1, 1, 0.25), glow_color=(0, 0, 0, 1)).style
    for grey in (0.5, 0, 0.75):
        color_link.notice(style)
        style.color = (grey, grey, grey, 1)
        color_link.follow(style)
    assert (style.fill_color[:], style.glow_color[:]) == ((0.75, 0.75, 0.75, 0.25), (0, 0, 0, 1))
