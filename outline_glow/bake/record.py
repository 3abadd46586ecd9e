"""A scene's bake: its record and whether it is still right."""

from contextlib import suppress
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Image, Scene

from ..data.curves import Keyed
from ..data.tags import BAKE_KEY, has_bake
from ..host import messages
from ..render.channels import Channel, channels_for, has_outline
from ..render.compositor import analysis
from ..render.compositor.analysis import LayerRef
from ..render.compositor.grading import Grading, grading_of
from ..render.sequences import numbered
from ..render.strips import scene_strips
from . import edits, files
from .watch import Watch

# By scene and bake, since undo can bring an earlier one back. None for one known to be stale.
_watches: dict[tuple[int, str], Watch | None] = {}


class Status(Enum):
    NONE = "No bake"
    IN_USE = "Bake in use where the add-on is missing"
    CHANGED = "Bake out of date: the scene has changed"
    UNCHECKED = "Bake out of date: the scene may have changed without the add-on"
    INCOMPLETE = "Bake out of date: frames are missing"

    @property
    def is_stale(self) -> bool:
        return self not in (Status.NONE, Status.IN_USE)


def rendered_layers(scene: Scene) -> list[LayerRef]:
    """The view layers that are rendered on some frame."""
    layers = (layer for layer in scene.view_layers if layer.use or "use" in Keyed().names(layer))
    return [LayerRef(scene, layer.name) for layer in layers]


def wanted_channels(scene: Scene) -> dict[str, list[Channel]]:
    """The channels of each view layer that a bake covers."""
    sources = rendered_layers(scene)
    by_hand = analysis.survey(scene, sources[0]).by_hand if sources else ()
    return {each.layer: channels_for(each, by_hand) for each in sources if has_outline(each)}


def baked_grading(scene: Scene) -> Grading:
    """A strip's picture goes through its editing scene's view transform, so it cannot be exact."""
    is_strip = any(strip.scene == scene for each in bpy.data.scenes for strip in scene_strips(each))
    return replace(grading_of(scene), is_exact=False) if is_strip else grading_of(scene)


def store(scene: Scene, digest: str, images: dict[str, dict[str, dict[str, Image]]]) -> None:
    """`digest` is this bake's own. `images` is by view layer, channel and eye."""
    entries: list[dict[str, Any]] = [
        {"layer": layer, "channel": channel, "eye": eye, "image": image}
        for layer, by_channel in images.items()
        for channel, by_eye in by_channel.items()
        for eye, image in by_eye.items()
    ]
    earlier = held_images(scene)
    grading = baked_grading(scene)
    colors = {"is_exact": grading.is_exact, "may_go_negative": grading.may_go_negative}
    scene[BAKE_KEY] = {"digest": digest, "images": entries, **colors}
    files.unsaved.update(map(_prefix, held_images(scene)))
    # Once saved, the file may have been copied, and it may yet be reverted to.
    for prefix in _release(earlier) & files.unsaved:
        with suppress(OSError):  # The new bake is whole, even if the old one lingers.
            files.delete(prefix)
    trust(scene)


def trust(scene: Scene) -> None:
    """The bake is right at this moment, if the files that it was made from are as they were."""
    bake = scene[BAKE_KEY]
    watch = _watches[_key(scene)] = Watch(scene, bake.get("stamps"))
    if "stamps" not in bake:
        bake["stamps"] = "\n".join(sorted(watch.stamps))
        bake["percentage"] = scene.render.resolution_percentage


def distrust(scene: Scene) -> None:
    _watches[_key(scene)] = None


def forget_watches(*_args: object) -> None:
    _watches.clear()
    edits.listeners.clear()


def free(scene: Scene) -> bool:
    """Forget the bake and delete its files. False if they stay for another .blend's sake."""
    images = held_images(scene)
    scene.pop(BAKE_KEY, None)
    unused = _release(images)
    own = {prefix for prefix in unused if files.is_only_for(prefix, bpy.data.filepath)}
    for prefix in own:
        files.delete(prefix)
    return own == unused


def claim_all(blend_path: str) -> None:
    """Note beside each bake that this file holds it."""
    for scene in bpy.data.scenes:
        for image in held_images(scene):
            files.add_user(_prefix(image), blend_path)


def status(scene: Scene) -> Status:
    if not has_bake(scene):
        return Status.NONE
    if _key(scene) not in _watches:
        return Status.UNCHECKED
    watch = _watches[_key(scene)]
    if watch is None or watch.has_changed(scene):
        return Status.CHANGED
    renamed = watch.renamed_layers(scene)
    for entry in _entries(scene):
        entry["layer"] = renamed.get(entry["layer"], entry["layer"])
    held = {(entry["layer"], entry["channel"]) for entry in _entries(scene)}
    wanted = {
        (layer, each) for layer, channels in wanted_channels(scene).items() for each in channels
    }
    # A bake is scaled to the frame, which would blur it in a larger one.
    if not wanted <= held or scene.render.resolution_percentage > scene[BAKE_KEY]["percentage"]:
        return Status.CHANGED
    grading, bake = baked_grading(scene), scene[BAKE_KEY]
    is_too_wide = bake.get("may_go_negative") and not grading.may_go_negative
    if is_too_wide or bake.get("is_exact", False) != grading.is_exact:
        return Status.CHANGED
    frames = range(scene.frame_start, scene.frame_end + 1)
    for image in (entry.get("image") for entry in _entries(scene)):
        if image is None:
            return Status.INCOMPLETE
        prefix = _prefix(image)
        present = {path.name for path in files.frames(prefix)}
        if not all(numbered(prefix.name, frame) in present for frame in frames):
            return Status.INCOMPLETE
    return Status.IN_USE


def in_use() -> list[Scene]:
    """The scenes whose bakes are right. The user is told of the others."""
    fresh = []
    for scene in filter(has_bake, bpy.data.scenes):
        if (found := status(scene)) == Status.IN_USE:
            fresh.append(scene)
            world = scene.rigidbody_world
            if world and world.enabled and not world.point_cache.is_baked:
                messages.report(f'Bake the rigid body cache of "{scene.name}", or Blender drops it')
        else:
            messages.report(f'{found.value}. Without the add-on, "{scene.name}" has no outlines')
    return fresh


def _key(scene: Scene) -> tuple[int, str]:
    return scene.session_uid, scene[BAKE_KEY]["digest"]


def _entries(scene: Scene) -> list[Any]:
    return list(scene[BAKE_KEY]["images"]) if has_bake(scene) else []


def images_of(source: LayerRef) -> dict[str, dict[str, Image]]:
    images: dict[str, dict[str, Image]] = {}
    for entry in _entries(source.scene):
        if entry["layer"] == source.layer:
            images.setdefault(entry["channel"], {})[entry["eye"]] = entry["image"]
    return images


def _prefix(image: Image) -> Path:
    path = files.absolute(image.filepath_raw, image.library)
    return path.with_name(path.name.rpartition("_")[0])


def held_images(scene: Scene) -> set[Image]:
    return {entry["image"] for entry in _entries(scene) if entry.get("image")}


def _release(images: set[Image]) -> set[Path]:
    """Remove the unused ones. Returns the prefixes that no scene of this file has any more."""
    prefixes = set()
    for image in images:
        if not image.users and not image.library:
            prefixes.add(_prefix(image))
            bpy.data.images.remove(image)
    return prefixes - {_prefix(image) for scene in bpy.data.scenes for image in held_images(scene)}


def make_relative(blend_path: str) -> None:
    """So that the project can move. Save As counts paths from the old place, if there is one."""
    start = bpy.data.filepath or blend_path
    for image in (image for scene in bpy.data.scenes for image in held_images(scene)):
        if start and not image.library and not image.filepath_raw.startswith("//"):
            path = files.relative(Path(image.filepath_raw), files.absolute(start).parent)
            if not path.is_absolute():  # Unless it is on another drive.
                image.filepath_raw = f"//{path}"
