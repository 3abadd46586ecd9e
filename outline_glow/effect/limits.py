"""The stated limits, and the error for input beyond them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .shot import Shot

MAX_FRAME_SIDE = 32768
MAX_GROUPS = 128
# Gap, width and glow together, in pixels of the output.
MAX_REACH = 2048


class OutlineError(ValueError):
    """The outline cannot be drawn as asked. The message is written for the user."""


def check_frame_size(size: tuple[int, int]) -> None:
    if max(size) > MAX_FRAME_SIDE:
        width, height = size
        raise OutlineError(
            f"The frame is {width} x {height} pixels; the limit is {MAX_FRAME_SIDE} a side"
        )


def check_shot(shot: "Shot") -> None:
    check_frame_size(shot.view.size)
    if len(shot.styles) > MAX_GROUPS:
        raise OutlineError(f"There are {len(shot.styles)} groups; the limit is {MAX_GROUPS}")
    for style in shot.styles.values():
        if style.invalid_setting:
            raise OutlineError(f"The setting '{style.invalid_setting}' has no usable value")
