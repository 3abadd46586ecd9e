"""A baked sequence on disk, known by its path up to the frame number.

Beside it lies a list of the .blend files that were saved with it. A .blend cannot hold that list,
because it never learns of the files that were later saved from it.
"""

import os
import re
from pathlib import Path


def frames(prefix: Path) -> list[Path]:
    pattern = re.compile(re.escape(prefix.name) + r"_\d+\.exr")
    return [path for path in prefix.parent.glob("*.exr") if pattern.fullmatch(path.name)]


def delete(prefix: Path) -> None:
    for path in (*frames(prefix), _user_list(prefix)):
        path.unlink(missing_ok=True)


def users(prefix: Path) -> set[bytes]:
    path = _user_list(prefix)
    return set(path.read_bytes().splitlines()) if path.exists() else set()


def has_other_users(prefix: Path, blend_path: str) -> bool:
    return bool(users(prefix) - {_user(prefix, blend_path)})


def add_user(prefix: Path, blend_path: str) -> None:
    if (user := _user(prefix, blend_path)) not in users(prefix):
        with _user_list(prefix).open("ab") as file:
            file.write(user + b"\n")


def _user_list(prefix: Path) -> Path:
    return prefix.with_name(f".{prefix.name}.users")


def _user(prefix: Path, blend_path: str) -> bytes:
    """Relative where it can be, so that the project can move."""
    path = Path(blend_path).resolve()
    if path.drive == prefix.drive:
        path = Path(os.path.relpath(path, prefix.parent))
    return os.fsencode(path.as_posix()) if blend_path else b"(unsaved)"
