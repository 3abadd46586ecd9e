"""Changes to a scene's settings that are taken back later.

The old values are kept in the scene itself, so they come along into undo steps, copies of the
scene and files saved in between.
"""

from typing import Any

from bpy.types import Scene

KEY = "_outline_glow_borrowed"


def borrow(scene: Scene, path: str, value: Any) -> None:
    """Set the property at `path`, such as "render.use_compositing", until `give_back`."""
    owner, name = _resolve(scene, path)
    if getattr(owner, name) == value:
        return
    entry = {"path": path, "theirs": getattr(owner, name), "ours": value}
    scene[KEY] = [*_entries(scene), {key: held for key, held in entry.items() if held is not None}]
    setattr(owner, name, value)


def give_back(scene: Scene, only: str = "") -> None:
    """The settings whose paths start with `only`."""
    for entry in reversed([each for each in _entries(scene) if each["path"].startswith(only)]):
        try:
            owner, name = _resolve(scene, entry["path"])
        except ValueError:  # The user has removed the setting's owner.
            continue
        # A value that the user has changed since is theirs to keep.
        if hasattr(owner, name) and getattr(owner, name) == entry.get("ours"):
            setattr(owner, name, entry.get("theirs"))
    keep(scene, (only,))


def keep(scene: Scene, paths: tuple[str, ...]) -> None:
    """Leave the borrowed settings whose paths start with one of `paths` as they are now."""
    if rest := [entry for entry in _entries(scene) if not entry["path"].startswith(paths)]:
        scene[KEY] = rest
    else:
        scene.pop(KEY, None)


def _entries(scene: Scene) -> list[dict[str, Any]]:
    return [entry.to_dict() for entry in scene.get(KEY, ())]


def _resolve(scene: Scene, path: str) -> tuple[Any, str]:
    owner, _, name = path.rpartition(".")
    return scene.path_resolve(owner) if owner else scene, name
