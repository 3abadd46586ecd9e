"""What the GLSL device needs from a graphics API."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from ..arrays import Array
from .programs import Program

Handle = Any  # a backend's own object; it is freed when Python drops it
Size = tuple[int, int]
Constants = Mapping[str, float | tuple[float, ...]]
Passes = Sequence[tuple[tuple[int, int, int, int], Constants]]  # each a viewport and its constants

DEPTH_FORMAT = "DEPTH_COMPONENT32F"


class Backend(Protocol):
    @property
    def max_texture_side(self) -> int: ...

    def compile(self, program: Program) -> Handle:
        """The shader, which the backend keeps for later calls."""

    def texture(self, size: Size, format: str, data: Array | None = None) -> Handle:
        """`format` is a name such as "RGBA16F"; `data` is contiguous float32."""

    def read(self, texture: Handle) -> Array:
        """A whole RGBA texture as (height, width, 4) float32; see `Resources.read`."""

    def parameters(self, values: Array) -> Handle:
        """A uniform buffer of float32."""

    def indices(self, triangles: Array) -> Handle: ...

    def batch(self, attributes: Mapping[str, Array], indices: Handle) -> Handle:
        """Triangles over contiguous float32 attributes, each (vertices, components)."""

    def bind(self, shader: Handle, parameters: Handle, textures: Mapping[str, Handle]) -> None:
        """Make a shader current, with its samplers and images by name."""

    def dispatch(self, shader: Handle, groups: tuple[int, int, int], constants: Constants) -> None:
        """Run the current compute shader; later passes see what it wrote."""

    def drawing_into(
        self, depth: Handle | None, colors: Sequence[Handle], size: Size, adds: bool = False
    ) -> AbstractContextManager[None]:
        """Clear `size` texels to 0 and let greater depths win; then restore the state.

        Fragments replace what is there, unless it `adds` them.
        None of the textures may ever have been bound as an image.
        """

    def draw(self, shader: Handle, batch: Handle, copies: int, passes: Passes) -> None:
        """Draw with the current shader, once for each pass."""
