"""A view layer's outlines alone, in the picked colours, for a video editor."""

from pathlib import Path

import numpy as np
from bpy.types import Scene, ViewLayer
from mathutils import Color

from ..data.groups import saved_groups
from ..effect.arrays import Array
from ..render import image_files
from ..render.channels import Channel
from ..render.sequences import eye_tag, numbered
from .job import FileRender, FrameWriter


class Export(FileRender):
    is_graded = False

    def __init__(self, scene: Scene, layer: ViewLayer, folder: Path, extension: str) -> None:
        writer = _ExportWriter(scene, folder, "outline", extension)
        super().__init__(
            scene, {layer.name: writer} if saved_groups(layer) else {}, scene.frame_step
        )


class _ExportWriter(FrameWriter):
    def __init__(self, scene: Scene, folder: Path, name: str, extension: str) -> None:
        super().__init__(scene, folder, name, [Channel.STANDALONE])
        self.extension = extension
        primaries = [Color(rgb).from_scene_linear_to_rec709_linear() for rgb in np.eye(3).tolist()]
        self.to_rec709 = np.array(primaries, np.float32).T

    def path(self, channel: Channel, eye: str, frame: int) -> Path:
        return self.folder / numbered(self.name + eye_tag(eye), frame, self.extension)

    def write(self, path: Path, picture: Array) -> None:
        if self.extension == "png":
            image_files.write_png(path, picture, self.to_rec709)
        else:
            image_files.write_exr(path, picture)
