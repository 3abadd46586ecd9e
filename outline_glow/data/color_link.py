"""When the user edits the line's colour, a glow and a fill of that colour follow it.

An update callback is not told the old value, so the panel notes the colours that it shows.
"""

import inspect
from typing import TYPE_CHECKING, NamedTuple

from bpy.types import Context

from ..host import events

if TYPE_CHECKING:
    from .style_properties import StyleSettings

FOLLOWERS = ("glow_color", "fill_color")
# The picker's round trip through HSV and sRGB does not give back quite the same numbers.
TOLERANCE = 1e-3


class _Shown(NamedTuple):
    colors: list[tuple[float, ...]]
    followers: list[str]


_shown: dict[tuple[int, int], _Shown] = {}


def notice(style: "StyleSettings") -> None:
    """Call wherever the line's swatch is drawn."""
    line, *others = colors = _colors(style)
    shown = _shown.get(_key(style))
    # Our own changes keep the followers, so a drag through another's colour does not capture it.
    if shown is None or shown.colors != colors:
        followers = [
            name
            for name, color in zip(FOLLOWERS, others, strict=True)
            if all(abs(a - b) < TOLERANCE for a, b in zip(line, color, strict=True))
        ]
        _shown[_key(style)] = _Shown(colors, followers)


def follow(style: "StyleSettings") -> None:
    if shown := _shown.get(_key(style)):
        for name in shown.followers:
            getattr(style, name)[:3] = style.color[:3]
        _shown[_key(style)] = shown._replace(colors=_colors(style))


def line_color_changed(style: "StyleSettings", _context: Context) -> None:
    # The picker, the eyedropper, a paste and a drop have no Python caller; a script is one.
    # A stand-in property for the panel would tell them apart too, but could not be keyframed.
    if inspect.currentframe().f_back is None:
        follow(style)
    events.groups_changed()


def _key(style: "StyleSettings") -> tuple[int, int]:
    # `path_from_id` searches all the scene's styles.
    return style.id_data.session_uid, style.as_pointer()


def _colors(style: "StyleSettings") -> list[tuple[float, ...]]:
    return [getattr(style, name)[:3] for name in ("color", *FOLLOWERS)]
