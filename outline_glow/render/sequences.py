"""Outlines as numbered EXR files: written by us, read by the compositor's Image nodes."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, NodeSocket, NodeTree, Scene

from ..data.tags import Role
from ..effect.arrays import Array
from . import image_files
from .channels import Channel
from .compositor.editing import add_node

LAST_FRAME = 1_048_574
LONGEST_NAME = 40


def numbered(prefix: str, frame: int, extension: str = "exr") -> str:
    # An Image node reads file 0 for every frame before it.
    return f"{prefix}_{max(frame, 0):04}.{extension}"


def distinct_names(names: Iterable[str]) -> Iterator[str]:
    """A file name for each. They differ even on a disk that ignores case."""
    taken: set[str] = set()
    for name in names:
        stem = re.sub(r"[^\w-]", "_", unicodedata.normalize("NFC", name))[:LONGEST_NAME] or "_"
        numbered = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        found = next(each for each in numbered if each.casefold() not in taken)
        taken.add(found.casefold())
        yield found


class SequenceWriter:
    """A `Target` that writes one file for each channel, eye and frame."""

    dtype: Any = np.float16

    def __init__(self, folder: Path, name: str, channels: list[Channel]) -> None:
        self.folder, self.name, self.channels = folder, name, channels
        self.written: set[Path] = set()
        self._eyes: list[str] = []

    def eye_suffix(self, eye: str) -> str:
        if eye not in self._eyes:
            self._eyes.append(eye)
        return f"_{[*distinct_names(self._eyes)][self._eyes.index(eye)]}" if eye else ""

    def path(self, channel: Channel, eye: str, frame: int) -> Path:
        return self.folder / numbered(f"{self.name}_{channel.lower()}{self.eye_suffix(eye)}", frame)

    def store(self, frame: int, eye: str, pictures: Mapping[Channel, Array]) -> None:
        for channel, picture in pictures.items():
            path = self.path(channel, eye, frame)
            self.write(path, picture)
            self.written.add(path)

    def forget(self, frame: int) -> None:
        """Whoever wanted the files learns of the failure, and has no use for a clear frame."""

    def write(self, path: Path, picture: Array) -> None:
        image_files.write_exr(path, picture)

    def new_images(self, eyes: list[str], frame: int) -> dict[str, dict[str, Image]]:
        """Data-blocks for the sequences, by channel and eye."""
        return {
            channel.value: {eye: _new_sequence(self.path(channel, eye, frame)) for eye in eyes}
            for channel in self.channels
        }


@dataclass
class SequenceSource:
    scene: Scene
    images: Mapping[str, Mapping[str, Image]]  # by channel and eye

    def add_nodes(self, tree: NodeTree) -> Mapping[Channel, NodeSocket]:
        return {Channel(name): self._add(tree, by_eye) for name, by_eye in self.images.items()}

    def _add(self, tree: NodeTree, by_eye: Mapping[str, Image]) -> NodeSocket:
        outputs = {eye: _add_image_node(tree, image) for eye, image in by_eye.items()}
        if len(outputs) == 1:
            return next(iter(outputs.values()))
        with bpy.context.temp_override(scene=self.scene):  # It takes its sockets from the context.
            switch = add_node(tree, "CompositorNodeSwitchView", Role.SOURCE)
        for eye, output in outputs.items():
            tree.links.new(output, switch.inputs[eye])
        return switch.outputs[0]


def new_image(name: str, size: tuple[int, int]) -> Image:
    """Clear, premultiplied, and already in the file's working space."""
    image: Any = bpy.data.images.new(name, 1, 1, alpha=True, float_buffer=True, is_data=True)
    image.alpha_mode, image.generated_color = "PREMUL", (0, 0, 0, 0)
    image.generated_width, image.generated_height = size  # Now, so that it is filled only once.
    return image


def _new_sequence(path: Path) -> Image:
    image = new_image(f".{path.name}", (1, 1))
    image.source, image.filepath_raw = "SEQUENCE", str(path)
    image.colorspace_settings.is_data = True
    return image


def _add_image_node(tree: NodeTree, image: Image) -> NodeSocket:
    node = add_node(tree, "CompositorNodeImage", Role.SOURCE)
    node.image, node.show_preview = image, False
    node.frame_start, node.frame_offset, node.frame_duration = 1, 0, LAST_FRAME
    return node.outputs[0]
