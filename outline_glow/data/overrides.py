"""Changes to a scene's settings that are taken back later.

The old values are kept in the scene itself, so they come along into undo steps, copies of the
scene and files saved in between.
"""

from typing import Any

from bpy.types import ID

KEY = "_outline_glow_borrowed"
# What `exact_colors` changes is kept apart, since it lasts as long as the rendered picture does.
EXACT_KEY = "_outline_glow_exact"


def borrow(block: ID, path: str, value: Any, key: str = KEY) -> None:
    """Set the property at `path`, such as "render.use_compositing", until `give_back`."""
    owner, name = _resolve(block, path)
    if getattr(owner, name) == value:
        return
    entry = {"path": path, "theirs": getattr(owner, name), "ours": value}
    block[key] = [*_entries(block, key), {k: held for k, held in entry.items() if held is not None}]
    setattr(owner, name, value)


def theirs(block: ID, path: str, key: str = KEY) -> Any:
    """The value that `give_back` would leave."""
    value = block.path_resolve(path)
    for entry in reversed(_entries(block, key)):
        if entry["path"] == path and value == entry.get("ours"):
            value = entry.get("theirs")
    return value


def is_borrowed(block: ID, path: str) -> bool:
    return any(entry["path"] == path for entry in _entries(block, KEY))


def had_value(block: ID, path: str) -> bool:
    """Whether a borrowed setting was on, or pointed at something. This Blender may not have it."""
    return any(entry["path"] == path and entry.get("theirs") for entry in _entries(block, KEY))


def give_back(block: ID, only: str = "", key: str = KEY) -> None:
    """Restore the borrowed settings whose paths start with `only`."""
    for entry in reversed([each for each in _entries(block, key) if each["path"].startswith(only)]):
        try:
            owner, name = _resolve(block, entry["path"])
        except ValueError:  # The user has removed the setting's owner.
            continue
        # A value that the user has changed since is theirs to keep.
        if hasattr(owner, name) and getattr(owner, name) == entry.get("ours"):
            setattr(owner, name, entry.get("theirs"))
    keep(block, (only,), key)


def keep(block: ID, paths: tuple[str, ...], key: str = KEY) -> None:
    """Leave the borrowed settings whose paths start with one of `paths` as they are now."""
    if rest := [entry for entry in _entries(block, key) if not entry["path"].startswith(paths)]:
        block[key] = rest
    else:
        block.pop(key, None)


def _entries(block: ID, key: str) -> list[dict[str, Any]]:
    return [entry.to_dict() for entry in block.get(key, ())]


def _resolve(block: ID, path: str) -> tuple[Any, str]:
    owner, _, name = path.rpartition(".")
    return block.path_resolve(owner) if owner else block, name
