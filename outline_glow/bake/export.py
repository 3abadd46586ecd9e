"""A view layer's outlines alone, in the picked colours, for a video editor."""

from pathlib import Path

import numpy as np
from bpy.types import Scene, ViewLayer
from mathutils import Color

from ..data import overrides
from ..data.groups import saved_groups, scene_of
from ..effect.arrays import Array
from ..render import image_files
from ..render.channels import Channel
from ..render.compositor.analysis import LayerRef
from ..render.sequences import distinct_names, numbered
from ..render.wired_scene import WiredScene
from .job import FileRender, FrameWriter

NAME = "outline"


class Export(FileRender):
    is_graded = False

    def __init__(self, layer: ViewLayer, folder: Path, extension: str, separate: bool) -> None:
        scene, groups = scene_of(layer), saved_groups(layer)
        names = [f"{NAME}_{name}" for name in distinct_names(each.name for each in groups)]
        self.layer, self.keys = layer.name, [each.style_index for each in groups if separate]
        writers = [
            _ExportWriter(scene, folder, name, extension)
            for name in (names if separate or not groups else [NAME])
        ]
        super().__init__(scene, writers, scene.frame_step)

    def add_outlines(self, wired: WiredScene) -> None:
        for layer in self.scene.view_layers:
            overrides.borrow(self.scene, layer.path_from_id("use"), layer.name == self.layer)
        wired.add_outline(LayerRef(self.scene, self.layer), self.writers[0])
        wired.outlines[0].separate = dict(zip(self.keys, self.writers, strict=False))


class _ExportWriter(FrameWriter):
    def __init__(self, scene: Scene, folder: Path, name: str, extension: str) -> None:
        super().__init__(scene, folder, name, [Channel.STANDALONE])
        self.extension = extension
        primaries = [Color(rgb).from_scene_linear_to_rec709_linear() for rgb in np.eye(3).tolist()]
        self.to_rec709 = np.array(primaries, np.float32).T

    def path(self, channel: Channel, eye: str, frame: int) -> Path:
        return self.folder / numbered(self.name + self.eye_suffix(eye), frame, self.extension)

    def write(self, path: Path, picture: Array) -> None:
        if self.extension == "png":
            image_files.write_png(path, picture, self.to_rec709)
        else:
            image_files.write_exr(path, picture)
