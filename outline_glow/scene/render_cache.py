"""What is kept from frame to frame of one render, and no longer."""

from typing import Any

images: dict[Any, Any] = {}  # see `Stencils`
meshes: dict[str, dict[Any, Any]] = {}  # by view layer; see `KeptMeshes`
vertex_groups: dict[Any, Any] = {}  # see `group_vertices`; playback keeps its own here too


def forget_weights(*_: Any) -> None:
    vertex_groups.clear()


def clear(*_: Any) -> None:
    images.clear()
    meshes.clear()
    vertex_groups.clear()
