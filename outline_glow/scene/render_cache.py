"""What is kept from frame to frame of one render, and no longer."""

from typing import Any

images: dict[Any, Any] = {}  # see `Stencils`
meshes: dict[str, dict[Any, Any]] = {}  # by view layer; see `KeptMeshes`


def clear(*_: Any) -> None:
    images.clear()
    meshes.clear()
