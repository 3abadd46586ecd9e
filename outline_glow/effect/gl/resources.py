"""What the device keeps on the GPU between draws: scratch textures and uploads."""

import math
import weakref
from collections.abc import Callable, Container
from typing import Any

import numpy as np

from ..arrays import Array
from ..looks.bloom import STRENGTHS
from . import programs
from .backend import DEPTH_FORMAT, Backend, Constants, Handle, Size
from .fields import BUFFER_ROWS
from .programs import IMAGE_FORMATS, TABLE_WIDTH, Program

# Each scratch texture, by the name that samples it. Passes write them under the image's name.
IMAGES = {
    "mask": "mask_image",
    "surface": "surface_image",
    "occluders": "occluders_image",
    "seeds": "seeds_image",
    "blocks": "blocks_image",
    "tiles": "tiles_image",
    "sectors": "sectors_image",
    "nodes": "nodes_image",
    "field": "field_image",
    "recipe": "recipe_image",
    "extras": "extras_image",
}
ATLASES = ("subjects", "subject_ids", "scene", "scene_owners")
LIGHTS = tuple(f"light_{level}" for level in range(len(STRENGTHS)))
# Stand-ins for what only some groups have.
STAND_INS = "colors", "object_rows", "object_sizes", "is_owner", "dash_rows", "noise_tile"
FORMATS = {
    **{name: IMAGE_FORMATS[image] for name, image in IMAGES.items()},
    **dict.fromkeys([*ATLASES, *(f"stored_{name}" for name in ATLASES)], "R32F"),
    **dict.fromkeys(("inner_lines", "unused_ids", *STAND_INS), "R32F"),
    **dict.fromkeys(("codes", "emitted", "faded"), IMAGE_FORMATS["overlay_image"]),
    **dict.fromkeys(("spare_recipe", "coverage"), IMAGE_FORMATS["recipe_image"]),
    **dict.fromkeys(LIGHTS, IMAGE_FORMATS["light_image"]),
    "coded_extras": IMAGE_FORMATS["extras_image"],
    "depth": DEPTH_FORMAT,
}
# The looks keep a picture with wide margins, so their textures may have the area of so many pages.
SHEET_PAGES = 2
# Of those that have texels for each pixel of a page. An atlas holds four samples.
PIXEL_BYTES = {
    **dict.fromkeys(["depth", *ATLASES, *(f"stored_{name}" for name in ATLASES)], 16),
    **dict.fromkeys(("surface", "occluders", "seeds"), 16),
    "mask": 8,
    **{name: SHEET_PAGES * n for name, n in (("codes", 8), ("coded_extras", 16), ("emitted", 8))},
    **dict.fromkeys(("inner_lines", "recipe", "spare_recipe"), 4),
}
MAX_READ_TEXELS = 1_500_000  # at a time
READ_BYTES = 16 * MAX_READ_TEXELS
HEADROOM = 64


def with_headroom(size: Size) -> Size:
    """Rounded up, so that a shape that grows a little each frame needs no new texture."""
    return size[0] + -size[0] % HEADROOM, size[1] + -size[1] % HEADROOM


class Resources:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.textures: dict[str, Handle] = {}  # by the names that shaders use
        self._parameters = backend.parameters(bytes(16 * BUFFER_ROWS))
        self._sizes: dict[str, Size] = {}
        self._bindings: dict[Program, dict[str, Handle]] = {}  # each one's scratch textures
        self._uploads: dict[tuple[int, str], tuple[weakref.ref[Any], Handle]] = {}
        self._orphans: list[tuple[int, str]] = []
        self.release_scratch()

    def release_scratch(self, kept: Container[str] = ()) -> None:
        """Give back all but the uploads that are still in use."""
        self.free_unused()
        # A shader needs something bound even to the textures that its switches leave unread.
        for name in FORMATS:
            if self._sizes.get(name) != (1, 1) and name not in kept:
                self._allocate(name, (1, 1))

    def reserve(
        self, name: str, size: Size, exactly: bool = False, most: float = math.inf
    ) -> Handle:
        """The scratch texture, at least this large. Its contents are lost if it has to grow.

        It stays as wide and as high as it was, unless it would then have over `most` texels.
        """
        width, height = self._sizes[name]
        if exactly and size != (width, height):
            self._allocate(name, size)
        elif size[0] > width or size[1] > height:
            both = max(size[0], width), max(size[1], height)
            self._allocate(name, with_headroom(both if both[0] * both[1] <= most else size))
        return self.textures[name]

    def size(self, name: str) -> Size:
        return self._sizes[name]

    def use_parameters(self, values: bytes) -> None:
        self.free_unused()
        self._parameters = self.backend.parameters(values)

    def uploaded(self, owner: object, kind: str, upload: Callable[..., Handle], *of: Any) -> Any:
        """What `upload` makes `of` these, kept for as long as `owner` lives."""
        key = id(owner), kind
        entry = self._uploads.get(key)
        if entry is None or entry[0]() is not owner:
            orphans = self._orphans
            entry = weakref.ref(owner, lambda _: orphans.append(key)), upload(*of)
            self._uploads[key] = entry
        return entry[1]

    def free_unused(self) -> None:
        """Owners can die anywhere, but GPU objects may only be freed where there is a context."""
        while self._orphans:
            key = self._orphans.pop()
            # Another owner may have come to have its address.
            if key in self._uploads and self._uploads[key][0]() is None:
                del self._uploads[key]

    def table(self, rows: Array) -> Handle:
        """A list of (n, 1) or (n, 4) numbers as a texture; see `table_texel`."""
        count, channels = rows.shape
        size = min(count, TABLE_WIDTH), -(-count // TABLE_WIDTH)
        data = np.zeros((size[0] * size[1], channels), np.float32)
        data[:count] = rows
        return self.backend.texture(size, "R32F" if channels == 1 else "RGBA32F", data)

    def bind(self, program: Program, **textures: Handle) -> Handle:
        """`textures` are those of the program's that are not the scratch ones."""
        if program not in self._bindings:
            self._bindings[program] = {name: self.textures.get(name) for name in program.textures}
        shader, scratch = self.backend.compile(program), self._bindings[program]
        self.backend.bind(shader, self._parameters, scratch | textures if textures else scratch)
        return shader

    def run(
        self,
        program: Program,
        size: Size,
        constants: Constants | None = None,
        slots: range | None = None,
        **textures: Handle,
    ) -> None:
        """Run a compute shader at least once for each of `size` places, in each of the slots."""
        across, up = program.group_size
        groups = -(-size[0] // across), -(-size[1] // up), len(slots) if slots else 1
        if slots:
            constants = {"first_slot": slots.start, **(constants or {})}
        self.backend.dispatch(self.bind(program, **textures), groups, constants or {})

    def read(self, texture: Handle, size: Size) -> Array:
        """The bottom left corner of an RGBA texture that a compute shader has written.

        OpenGL wants a barrier before reading such a texture, which Blender does not issue. It does
        issue the one for sampling, so the texture is drawn into another, and that one is read.
        """
        backend = self.backend
        corners = np.array([(-1, -1, 0.5), (3, -1, 0.5), (-1, 3, 0.5)], np.float32)
        batch = backend.batch(
            {"position": corners}, backend.indices(np.array([[0, 1, 2]], np.intc))
        )
        pixels = np.empty((*size[::-1], 4), np.float32)
        rows = max(MAX_READ_TEXELS // size[0], 1)
        for first in range(0, size[1], rows):
            band = size[0], min(rows, size[1] - first)
            target = backend.texture(band, "RGBA32F")  # A driver widens half floats slowly.
            with backend.drawing_into(None, [target], band):
                shader = self.bind(programs.copy(), source=texture)
                backend.draw(shader, (0, 0, *band), {"first_row": first}, [(batch, 1, {}, {})])
            backend.read(target, pixels[first : first + rows])
            del target
        return pixels

    def _allocate(self, name: str, size: Size) -> None:
        names = name, IMAGES.get(name, name)
        # The old one goes first, so that both are never there.
        self._bindings.clear()
        self.textures.update(dict.fromkeys(names))
        self._sizes[name] = (0, 0)
        self.textures.update(dict.fromkeys(names, self.backend.texture(size, FORMATS[name])))
        self._sizes[name] = size
