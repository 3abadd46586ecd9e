"""A scene's bake: its record, whether it is still right, and its place in a saved file."""

import re
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Image, Scene

from ..scene import versioning
from . import fingerprint, problems, routing, wiring
from .feed import channels_for, has_outline
from .marks import BAKE_KEY, has_bake
from .routing import Source
from .sequences import SequenceSupply, numbered
from .session import FRAME_SETTINGS


class Status(Enum):
    NONE = "No bake"
    IN_USE = "Bake in use where the add-on is missing"
    CHANGED = "Bake out of date: the scene has changed"
    INCOMPLETE = "Bake out of date: frames are missing"

    @property
    def is_stale(self) -> bool:
        return self in (Status.CHANGED, Status.INCOMPLETE)


def wanted_channels(scene: Scene) -> dict[str, list[wiring.Channel]]:
    """For each view layer that a bake covers."""
    sources = [Source(scene, layer.name) for layer in scene.view_layers if layer.use]
    stack = routing.flows(scene, sources[0]) if sources else []
    by_hand = {source for _, source in routing.outline_nodes(stack)}
    return {each.layer: channels_for(each, by_hand) for each in sources if has_outline(each)}


def store(scene: Scene, digest: str, images: dict[str, dict[str, dict[str, Image]]]) -> None:
    """`images` is by view layer, channel and eye."""
    entries: list[dict[str, Any]] = [
        {"layer": layer, "channel": channel, "eye": eye, "image": image}
        for layer, by_channel in images.items()
        for channel, by_eye in by_channel.items()
        for eye, image in by_eye.items()
    ]
    free(scene, keep={_prefix(entry["image"]) for entry in entries})
    scene[BAKE_KEY] = {"digest": digest, "images": entries}


def free(scene: Scene, keep: frozenset[Path] | set[Path] = frozenset()) -> None:
    """Forget the bake, and delete its files unless a copy of the scene has them too."""
    images = {entry["image"] for entry in _entries(scene) if entry.get("image")}
    scene.pop(BAKE_KEY, None)
    for image in images:
        if not image.users and not image.library:
            prefix = _prefix(image)
            bpy.data.images.remove(image)
            for path in _files(prefix) if prefix not in keep else ():
                path.unlink()


def status(scene: Scene, known: dict[int, fingerprint.Digest] | None = None) -> Status:
    if not has_bake(scene):
        return Status.NONE
    held = {(entry["layer"], entry["channel"]) for entry in _entries(scene)}
    wanted = {
        (layer, each) for layer, channels in wanted_channels(scene).items() for each in channels
    }
    if not wanted <= held or fingerprint.of_scene(scene, known) != scene[BAKE_KEY]["digest"]:
        return Status.CHANGED
    frames = range(scene.frame_start, scene.frame_end + 1)
    for image in (entry.get("image") for entry in _entries(scene)):
        if image is None:
            return Status.INCOMPLETE
        prefix = _prefix(image)
        present = {path.name for path in _files(prefix)}
        if not all(numbered(prefix.name, frame) in present for frame in frames):
            return Status.INCOMPLETE
    return Status.IN_USE


def connect_all(blend_path: str) -> None:
    """Wire in the bakes that are right, with nothing but Blender's own nodes."""
    fresh = []
    for scene in filter(has_bake, bpy.data.scenes):
        if (found := status(scene)) == Status.IN_USE:
            fresh.append(scene)
        else:
            problems.report(f'{found.value}. Without the add-on, "{scene.name}" has no outlines')
    for scene in bpy.data.scenes if fresh else ():
        layers = [layer.name for layer in scene.view_layers if layer.use]
        if not layers or scene.library or versioning.is_newer(scene):
            continue
        shown = Source(scene, layers[0])
        stack = routing.flows(scene, shown)
        by_hand = {source for _, source in routing.outline_nodes(stack)}
        supplies = {
            source: SequenceSupply(scene, images)
            for source in routing.bare_sources(stack, shown) | by_hand
            if source.scene in fresh and _frame(source.scene) == _frame(scene)
            if (images := _images(source))
        }
        if supplies:
            wiring.connect(scene, shown, supplies)
    for scene in filter(has_bake, bpy.data.scenes):
        _make_relative(scene, blend_path)


def _frame(scene: Scene) -> list[object]:
    return [getattr(scene.render, name) for name in FRAME_SETTINGS]


def _entries(scene: Scene) -> list[Any]:
    return list(scene[BAKE_KEY]["images"]) if has_bake(scene) else []


def _images(source: Source) -> dict[str, dict[str, Image]]:
    images: dict[str, dict[str, Image]] = {}
    for entry in _entries(source.scene):
        if entry["layer"] == source.layer:
            images.setdefault(entry["channel"], {})[entry["eye"]] = entry["image"]
    return images


def _path(image: Image) -> Path:
    return Path(bpy.path.abspath(image.filepath_raw, library=image.library)).resolve()


def _prefix(image: Image) -> Path:
    path = _path(image)
    return path.with_name(path.name.rpartition("_")[0])


def _files(prefix: Path) -> list[Path]:
    pattern = re.compile(re.escape(prefix.name) + r"_\d+\.exr")
    return [path for path in prefix.parent.glob("*.exr") if pattern.fullmatch(path.name)]


def _make_relative(scene: Scene, blend_path: str) -> None:
    """So that the project can move. Save As counts paths from the old place, if there is one."""
    start = bpy.data.filepath or blend_path
    for image in filter(None, (entry.get("image") for entry in _entries(scene))):
        if start and not image.library and not image.filepath_raw.startswith("//"):
            with suppress(ValueError):  # On another drive.
                image.filepath_raw = bpy.path.relpath(
                    image.filepath_raw, start=str(Path(start).parent)
                )
