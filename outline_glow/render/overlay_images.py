"""The images through which the compositor gets one view layer's outline during a render."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from bpy.types import Image

from ..data.tags import Role, tag
from ..effect.arrays import Array
from ..scene.camera import FrameFormat
from . import image_files
from .channels import PACKED_CHANNELS, Channel
from .sequences import SequenceWriter, new_image


class ImagesInMemory:
    """For a render on the main thread, which alone may write an image's pixels."""

    dtype = np.float32

    def __init__(self, channels: list[Channel], frame_format: FrameFormat) -> None:
        self.channels, self._size = channels, frame_format.picture.size
        # Blender fills an image as it is set up, and the size of these is not yet known.
        sizes = dict.fromkeys(channels, self._size)
        sizes |= dict.fromkeys((Channel.MIDDLE, *PACKED_CHANNELS), (2, 2))
        self.images = {
            channel.value: {
                eye: tag(new_image(".Outline Glow", sizes[channel]), Role.TEMPORARY)
                for eye in frame_format.eyes
            }
            for channel in channels
        }

    def store(self, frame: int, eye: str, pictures: Mapping[Channel, Array]) -> None:
        for channel, picture in pictures.items():
            image = self.images[channel.value][eye]
            # Asking for `size` would fill a buffer of the old size first.
            if (image.generated_width, image.generated_height) != picture.shape[1::-1]:
                image.generated_width, image.generated_height = picture.shape[1::-1]
            image.pixels.foreach_set(picture.ravel())
            image.update_tag()  # The compositor keeps a copy otherwise.

    def forget(self, frame: int) -> None:
        """Clear, and of the frame's size: a layer that is not rendered takes its overlay's."""
        for channel, by_eye in self.images.items():
            for image in by_eye.values():
                if channel in (Channel.MIDDLE, Channel.PLACES):
                    image.generated_width, image.generated_height = self._size
                image.buffers_free()
                image.update_tag()

    def close(self) -> None:
        pass


class ImagesOnDisk(SequenceWriter):
    """For a render on a thread of its own. An Image node takes a missing file for a clear one."""

    def __init__(self, channels: list[Channel], frame_format: FrameFormat) -> None:
        self._folder = tempfile.TemporaryDirectory(
            prefix="outline-glow-", ignore_cleanup_errors=True
        )
        super().__init__(Path(self._folder.name), "outline", channels)
        self.images = self.new_images(frame_format.eyes, 1)
        for image in all_images(self):
            tag(image, Role.TEMPORARY)
        self._frame = 1

    def store(self, frame: int, eye: str, pictures: Mapping[Channel, Array]) -> None:
        if frame != self._frame:
            self.forget(self._frame)
        self._frame = frame
        super().store(frame, eye, pictures)

    def write(self, path: Path, picture: Array) -> None:
        image_files.write_exr(path, picture, is_temporary=True)

    def forget(self, frame: int) -> None:
        while self.written:
            with suppress(OSError):  # A virus scanner may hold it. It goes with the folder.
                self.written.pop().unlink()

    def hold_last_frame(self) -> None:
        """Show it on every frame, as the Render Result does when the timeline moves on."""
        for channel, by_eye in self.images.items():
            for eye, image in by_eye.items():
                path = self.path(Channel(channel), eye, self._frame)
                image.source, image.filepath_raw = "FILE", str(path)

    def close(self) -> None:
        self._folder.cleanup()


def all_images(holder: ImagesInMemory | ImagesOnDisk) -> list[Image]:
    return [image for by_eye in holder.images.values() for image in by_eye.values()]
