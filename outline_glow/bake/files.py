"""A baked sequence on disk, known by its path up to the frame number.

Beside it lies a list of the .blend files that were saved with it. A .blend cannot hold that list,
because it never learns of the files that were later saved from it. With no list, anyone may use it.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

import bpy
from bpy.types import Library

# The sequences made in this session, for as long as no file has been saved with them.
unsaved: set[Path] = set()


def absolute(path: str, library: Library | None = None) -> Path:
    """Links are not followed, as that would lead out of a linked folder or a mapped drive."""
    return Path(os.path.normpath(bpy.path.abspath(path, library=library))).absolute()


def relative(path: Path, folder: Path) -> Path:
    """The way from a folder to a path, which may name that folder through a link."""
    for parent in path.parents:
        with suppress(OSError):
            if parent.samefile(folder):
                return path.relative_to(parent)
    return Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path


def frames(prefix: Path) -> list[Path]:
    pattern = re.compile(re.escape(prefix.name) + r"_\d+\.exr")
    return [path for path in prefix.parent.glob("*.exr") if pattern.fullmatch(path.name)]


def delete(prefix: Path) -> None:
    for path in (*frames(prefix), _user_list(prefix)):
        path.unlink(missing_ok=True)


def is_only_for(prefix: Path, blend_path: str) -> bool:
    return prefix in unsaved or _users(prefix) == {_user(prefix, blend_path)}


def add_user(prefix: Path, blend_path: str) -> None:
    is_first, user = prefix in unsaved, _user(prefix, blend_path)
    unsaved.discard(prefix)
    users = _users(prefix)
    try:
        if is_first or (users and user not in users):
            with _user_list(prefix).open("ab") as file:
                file.write(user + b"\n")
    except OSError:
        # A full disk can still remove a list that now leaves a file out.
        with suppress(OSError):
            _user_list(prefix).unlink()


def _users(prefix: Path) -> set[bytes]:
    try:
        return set(_user_list(prefix).read_bytes().splitlines())
    except OSError:
        return set()


def _user_list(prefix: Path) -> Path:
    return prefix.with_name(f".{prefix.name}.users")


def _user(prefix: Path, blend_path: str) -> bytes:
    """Relative where it can be, so that the project can move."""
    if not blend_path:
        return b"(unsaved)"
    return os.fsencode(relative(absolute(blend_path), prefix.parent).as_posix())
