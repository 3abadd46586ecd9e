"""The switches that give the glow and the fill the line's colour, each with its own alpha.

Setting the colour itself turns its switch off, so that a script or a preset gets what it asks for.
Its alpha can be set freely. An update is not told what changed, so the switch notes the RGB.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bpy.types import Context

from ..host import events
from .curves import curves_of, drivers_of

if TYPE_CHECKING:
    from .style_properties import StyleSettings

FOLLOWERS = ("glow_color", "fill_color")
# The picker's round trip through HSV and sRGB does not give back quite the same numbers.
TOLERANCE = 1e-3

Update = Callable[["StyleSettings", Context], None]


def is_linked(style: "StyleSettings", name: str) -> bool:
    if not getattr(style, f"link_{name}"):
        return False
    # A driver sets the colour with no update, and so leaves the switch on.
    return _is_as_noted(style, name) or not curves_of(style, drivers_of(style.id_data), name)


def drawn_color(style: "StyleSettings", name: str) -> tuple[float, ...]:
    color = getattr(style, name)
    if name in FOLLOWERS and is_linked(style, name):
        return (*style.color[:3], color[3])
    return color[:]


def link_if_alike(style: "StyleSettings", name: str) -> None:
    setattr(style, f"link_{name}", _are_alike(style.color, getattr(style, name)))


def on_color(name: str) -> Update:
    def update(style: "StyleSettings", _context: Context) -> None:
        if not _is_as_noted(style, name):
            setattr(style, f"link_{name}", False)
        events.groups_changed()

    return update


def on_switch(name: str) -> Update:
    def update(style: "StyleSettings", _context: Context) -> None:
        setattr(style, f"noted_{name}", getattr(style, name)[:3])
        events.groups_changed()

    return update


def _is_as_noted(style: "StyleSettings", name: str) -> bool:
    return _are_alike(getattr(style, f"noted_{name}"), getattr(style, name))


def _are_alike(first: Any, second: Any) -> bool:
    return all(abs(first[channel] - second[channel]) < TOLERANCE for channel in range(3))
