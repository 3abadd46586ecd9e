"""Everything that one sharp picture of the outlines depends on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .arrays import Array
from .cast import Cast
from .geometry import Part, RenderedMask
from .smear import Smear
from .style import Style
from .view import View

# (colours (n, 3), whether to match the swatch) -> the colours to draw with.
Paint = Callable[[Array, bool], Array]


def plain_paint(colors: Array, match_swatch: bool) -> Array:
    return colors


@dataclass(frozen=True, eq=False)
class Shot:
    view: View
    styles: Mapping[int, Style]  # by the keys that `groups` of parts and rendered masks hold
    parts: Sequence[Part] = ()
    rendered_masks: Sequence[RenderedMask] = ()
    object_colors: Array | None = None  # (highest id + 1, 3), for `Style.use_object_color`
    paint: Paint = plain_paint
    smears: Sequence[Smear] = ()  # how it is blurred; shots without any count equally
    foreground: "tuple[Shot, ...]" = ()  # their alpha hides the sum of the shots that share them
    # Centre and radii in pixels of a fisheye's picture, beyond which nothing is drawn.
    image_circle: tuple[float, float, float, float] | None = None

    @cached_property
    def cast(self) -> Cast:
        """Shots that are given one `Cast` as their parts share what is known of it."""
        if isinstance(self.parts, Cast) and not self.rendered_masks:
            return self.parts
        return Cast((*self.parts, *self.rendered_masks))
