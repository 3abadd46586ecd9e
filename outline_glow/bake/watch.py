"""Whether anything that a scene's outlines depend on has changed since its bake was right."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Action, Collection, Light, Material, Object, Scene

from . import edits, files, values


class Watch:
    """Starts at a moment when the bake is known to be right."""

    def __init__(self, scene: Scene, stamps: str | None) -> None:
        """`stamps` are of the files on disk that were baked from, if that was earlier."""
        self.stamps = set(_stamp_files(scene) if stamps is None else stamps.splitlines())
        self._layer_names = scene.view_layers.keys()
        self._edits, self._values = edits.Edits(), values.read(scene)
        edits.pause()
        edits.listeners.add(self._edits)
        edits.resume()

    def renamed_layers(self, scene: Scene) -> dict[str, str]:
        """Each layer's name now, by its name at the last call. Only its place identifies it."""
        old, self._layer_names = self._layer_names, scene.view_layers.keys()
        return dict(zip(old, self._layer_names, strict=True))

    def has_changed(self, scene: Scene) -> bool:
        edits.catch_up()
        if self._edits not in edits.listeners:
            return True
        self._edits.blocks.discard(scene.session_uid)  # Its values decide.
        now = values.read(scene)
        unsure = [block for block, path in _files() if _quick_stamp(path) not in self.stamps]
        if now == self._values and not (self._edits.blocks or self._edits.earlier or unsure):
            return False
        blocks = {block.session_uid: block for each in edits.block_lists() for block in each}
        changed = values.differing(self._values, now, blocks) | self._edits.not_put_back(blocks)
        if scene.session_uid in changed:
            return True
        sources = _sources(scene) if changed or unsure or self._edits.blocks else set()
        if any(blocks.get(uid) in sources for uid in self._edits.blocks):
            # There is no telling whether such an edit is ever taken back.
            edits.listeners.remove(self._edits)
            return True
        self._edits.blocks.clear()
        return any(blocks[uid] in sources for uid in changed) or not all(
            self._is_same_file(path, block in sources)
            for block, path in _files()
            if block in unsure
        )

    def _is_same_file(self, path: Path, matters: bool) -> bool:
        """Copying a project changes the times of its files."""
        if matters and _full_stamp(path) not in self.stamps:
            return False
        if matters:
            self.stamps.add(_quick_stamp(path))
        return True


def _sources(scene: Scene) -> set[ID]:
    """The data-blocks that can shape its outlines, and their libraries."""
    uses = defaultdict(list)
    for block, users in bpy.data.user_map().items():
        for user in users:
            uses[user].append(block)
    found: set[Any] = {scene}
    pending: list[ID] = [scene]
    while pending:
        user = pending.pop()
        new = [block for block in uses[user] if block not in found and _shapes(block, user)]
        found.update(new)
        pending += new
    return (found | {block.library for block in found}) - {None}


def _shapes(block: Any, user: Any) -> bool:
    """A light or a world counts only if something else reads it, as a driver can."""
    if isinstance(user, Scene | Collection) and isinstance(block, Object):
        return block.type != "LIGHT" or block == getattr(user, "camera", None)
    if isinstance(user, Scene):
        return isinstance(block, Collection | Action | Material) or block == user.background_set
    return not (isinstance(block, Light) and block == getattr(user, "data", None))


def _files() -> Iterator[tuple[ID, Path]]:
    data: Any = bpy.data
    for block in (*data.libraries, *data.images, *data.cache_files, *data.volumes, *data.fonts):
        if block.filepath and not getattr(block, "packed_file", None):
            yield block, files.absolute(block.filepath, block.library)


def _stamp_files(scene: Scene) -> Iterator[str]:
    sources = _sources(scene)
    for block, path in _files():
        yield _quick_stamp(path)
        if block in sources:
            yield _full_stamp(path)


def _quick_stamp(path: Path) -> str:
    try:
        found = path.stat()
    except OSError:
        return f"{path.name} is missing"
    return f"{path.name} {found.st_size} at {found.st_mtime_ns}"


def _full_stamp(path: Path) -> str:
    checksum = 0
    try:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                checksum = zlib.crc32(chunk, checksum)
    except OSError:
        return _quick_stamp(path)
    return f"{path.name} {checksum:x}"
