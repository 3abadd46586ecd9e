"""What the device keeps on the GPU between draws: scratch textures and uploads."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Array
from . import programs
from .backend import DEPTH_FORMAT, Backend, Constants, Handle, Size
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
FORMATS = {
    **{name: IMAGE_FORMATS[image] for name, image in IMAGES.items()},
    **dict.fromkeys([*ATLASES, *(f"stored_{name}" for name in ATLASES)], "R32F"),
    "inner_lines": "R32F",
    **dict.fromkeys(("codes", "emitted"), IMAGE_FORMATS["overlay_image"]),
    "coded_extras": IMAGE_FORMATS["extras_image"],
    "spare_recipe": IMAGE_FORMATS["recipe_image"],
    # Stand-ins for what only some groups have.
    **dict.fromkeys(("object_rows", "object_sizes", "is_owner", "unused_ids"), "R32F"),
    "depth": DEPTH_FORMAT,
}
MAX_READ_TEXELS = 1_500_000  # at a time


def with_headroom(size: Size) -> Size:
    """Rounded up, so that a shape that grows a little each frame needs no new texture."""
    return (size[0] + 63) // 64 * 64, (size[1] + 63) // 64 * 64


class Resources:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.textures: dict[str, Handle] = {}  # by the names that shaders use
        self.parameters: Handle = None
        self._sizes: dict[str, Size] = {}
        self._needed: dict[str, Size] = {}
        self._uploads: dict[tuple[int, str], tuple[weakref.ref[Any], Handle]] = {}
        self.release_scratch()

    def release_scratch(self) -> None:
        """Give back all but the uploads that are still in use."""
        self.free_unused()
        # A shader needs something bound even to the textures that its switches leave unread.
        for name in FORMATS:
            if self._sizes.get(name) != (1, 1):
                self._allocate(name, (1, 1))

    def trim(self) -> None:
        """Give back the scratch textures that are far larger than needed since the last call."""
        for name, (width, height) in self._sizes.items():
            needed = with_headroom(self._needed.get(name, (0, 0)))
            if width * height > max(2 * needed[0] * needed[1], 1):
                self._allocate(name, (1, 1))
        self._needed.clear()

    def reserve(self, name: str, size: Size, exactly: bool = False) -> Handle:
        """The scratch texture, at least this large. Its contents are lost if it has to grow."""
        (width, height), needed = self._sizes[name], self._needed.get(name, size)
        self._needed[name] = max(size[0], needed[0]), max(size[1], needed[1])
        if exactly and size != (width, height):
            self._allocate(name, size)
        elif size[0] > width or size[1] > height:
            self._allocate(name, with_headroom((max(size[0], width), max(size[1], height))))
        return self.textures[name]

    def size(self, name: str) -> Size:
        return self._sizes[name]

    def uploaded(self, owner: object, kind: str, upload: Callable[[], Handle]) -> Any:
        """What `upload` makes, kept for as long as `owner` lives."""
        key = id(owner), kind
        entry = self._uploads.get(key)
        if entry is None or entry[0]() is not owner:
            entry = self._uploads[key] = weakref.ref(owner), upload()
        return entry[1]

    def free_unused(self) -> None:
        """Owners can die anywhere, but GPU objects may only be freed where there is a context."""
        for key in [key for key, (owner, _) in self._uploads.items() if owner() is None]:
            del self._uploads[key]

    def table(self, rows: Array) -> Handle:
        """A list of (n, 1) or (n, 4) numbers as a texture; see `table_texel`."""
        count, channels = rows.shape
        size = min(count, TABLE_WIDTH), -(-count // TABLE_WIDTH)
        data = np.zeros((size[0] * size[1], channels), np.float32)
        data[:count] = rows
        return self.backend.texture(size, "R32F" if channels == 1 else "RGBA32F", data)

    def bind(self, program: Program, **textures: Handle) -> Handle:
        shader, known = self.backend.compile(program), self.textures | textures
        self.backend.bind(shader, self.parameters, {name: known[name] for name in program.textures})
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
        groups = -(-size[0] // across), -(-size[1] // up), len(slots or [0])
        constants = {**(constants or {}), **({"first_slot": slots[0]} if slots else {})}
        self.backend.dispatch(self.bind(program, **textures), groups, constants)

    def read(self, texture: Handle, size: Size, format: str) -> Array:
        """The bottom left corner of an RGBA texture that a compute shader has written.

        OpenGL wants a barrier before reading such a texture, which Blender does not issue. It does
        issue the one for sampling, so the texture is drawn into another, and that one is read.
        """
        backend = self.backend
        corners = np.array([(-1, -1, 0.5), (3, -1, 0.5), (-1, 3, 0.5)], np.float32)
        batch = backend.batch(
            {"position": corners}, backend.indices(np.array([[0, 1, 2]], np.intc))
        )
        bands, rows = [], max(MAX_READ_TEXELS // size[0], 1)
        for first in range(0, size[1], rows):
            band = size[0], min(rows, size[1] - first)
            target = backend.texture(band, format)
            with backend.drawing_into(None, [target], band):
                shader = self.bind(programs.copy(), source=texture)
                backend.draw(shader, batch, 1, [((0, 0, *band), {"first_row": first})])
            bands.append(backend.read(target))
        return bands[0] if len(bands) == 1 else np.concatenate(bands)

    def _allocate(self, name: str, size: Size) -> None:
        self.textures[name] = self.backend.texture(size, FORMATS[name])
        self._sizes[name] = size
        if name in IMAGES:
            self.textures[IMAGES[name]] = self.textures[name]
