"""What is kept from frame to frame of one render, and no longer."""

from typing import Any

images: dict[Any, Any] = {}  # see `Stencils`


def clear(*_: Any) -> None:
    images.clear()
