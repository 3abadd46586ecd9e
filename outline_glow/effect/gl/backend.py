"""What the GLSL device needs from a graphics API."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from ..arrays import Array
from .programs import Program

Handle = Any  # a backend's own object; it is freed when Python drops it
Size = tuple[int, int]
Constants = Mapping[str, float | tuple[float, ...]]
Viewport = tuple[int, int, int, int]
# A batch, its number of copies, and the samplers and constants to set for it.
Draw = tuple[Handle, int, Mapping[str, Handle], Constants]

DEPTH_FORMAT = "DEPTH_COMPONENT32F"


class Backend(Protocol):
    @property
    def max_texture_side(self) -> int: ...

    def compile(self, program: Program) -> Handle:
        """The shader, which the backend keeps for later calls."""

    def texture(self, size: Size, format: str, data: Array | None = None) -> Handle:
        """`format` is a name such as "RGBA16F"; `data` is contiguous float32."""

    def read(self, texture: Handle, into: Array | None = None) -> Array:
        """A whole RGBA texture as contiguous (height, width, 4) float32; see `Resources.read`."""

    def parameters(self, values: bytes) -> Handle:
        """A uniform buffer."""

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
        """Let greater depths win; then restore the state.

        First `size` texels of the depth and of the first colour are cleared to 0.

        Fragments replace what is there, unless it `adds` them.
        None of the textures may ever have been bound as an image.
        """

    def draw(
        self, shader: Handle, viewport: Viewport, constants: Constants, draws: Sequence[Draw]
    ) -> None:
        """Draw with the current shader."""
