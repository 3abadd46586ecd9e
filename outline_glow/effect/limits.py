"""The stated limits, and the error for input beyond them."""

MAX_FRAME_SIDE = 32768
MAX_GROUPS = 128
# Gap, width and glow together, in pixels of the output.
MAX_REACH = 2048


class OutlineError(ValueError):
    """The outline cannot be drawn as asked. The message is written for the user."""
