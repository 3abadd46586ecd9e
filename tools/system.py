"""Installs the system software that pip cannot. Needs only the standard library."""

from __future__ import annotations

import ctypes.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# What the bpy wheel links against on Linux, and the Debian package of each.
LIBRARIES = {
    "EGL": "libegl1",
    "GL": "libgl1",
    "gomp": "libgomp1",
    "ICE": "libice6",
    "SM": "libsm6",
    "X11": "libx11-6",
    "Xext": "libxext6",
    "Xfixes": "libxfixes3",
    "Xi": "libxi6",
    "Xrender": "libxrender1",
    "Xt": "libxt6",
    "Xxf86vm": "libxxf86vm1",
    "xkbcommon": "libxkbcommon0",
}
# Software OpenGL and Vulkan, so that the GLSL passes are tested with no graphics card.
DRIVERS = {"EGL_mesa": "libegl-mesa0 libgl1-mesa-dri", "vulkan_lvp": "mesa-vulkan-drivers"}
WINDOW_PROGRAMS = {"Xvfb": "xvfb", "xdotool": "xdotool"}

# The Blenders with a window are Debian's, each unpacked into a chroot: version and suite.
WINDOWS = {"5.2": "sid", "4.3": "trixie"}
DEFAULT_WINDOW = "5.2"
CHROOTS = Path("/opt/outline-glow-windows")
CHROOT_PACKAGES = (
    "base-files dash blender python3-numpy python3-cattr python3-requests"
    " libgl1-mesa-dri libegl1 libegl-mesa0 libglx-mesa0 libgl1"
)
DEBIAN = "http://deb.debian.org/debian"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
APT_INSTALL = ["apt-get", "install", "--yes", "-qq", "--no-install-recommends"]


class MissingSoftwareError(Exception):
    """Something is needed and cannot be installed from here. The message says what."""


def install(packages: list[str]) -> None:
    if not packages:
        return
    names = " ".join(packages)
    as_root = ["sudo"] if os.geteuid() else []
    try:
        for command in (["apt-get", "update", "-qq"], APT_INSTALL + names.split()):
            subprocess.run(
                [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", *command], check=True
            )
    except (OSError, subprocess.CalledProcessError) as error:
        raise MissingSoftwareError(
            f"These system packages are missing and could not be installed: {names}\n"
            "Install them, or your distribution's equivalents, and run this command again."
        ) from error


def install_libraries(libraries: dict[str, str]) -> None:
    if sys.platform == "linux":
        install([libraries[name] for name in libraries if not ctypes.util.find_library(name)])


def install_programs(programs: dict[str, str]) -> None:
    install([package for name, package in programs.items() if not shutil.which(name)])


def install_metal_check() -> None:
    if sys.platform == "linux":
        install_programs({"clang++": "clang"})


def own_blender() -> str | None:
    """The Blender that `BLENDER` names, or the one on the path for a user who cannot chroot."""
    is_root = sys.platform == "linux" and not os.geteuid()
    return os.environ.get("BLENDER") or (None if is_root else shutil.which("blender"))


def download_packages(suite: str, folder: Path) -> list[Path]:
    """All that a chroot needs, by this machine's apt and mirror, with an index of its own."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirror, *_ = [*subprocess.check_output(query, text=True).split(), DEBIAN]
    (folder / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror} {suite} main\n")
    (folder / "status").touch()
    for name in ("lists", "archives"):
        (folder / name / "partial").mkdir(parents=True)
    folder.chmod(0o755)  # apt downloads as a user of its own.
    places = {
        "Etc::sourcelist": "sources.list",
        "Etc::sourceparts": "none",
        "State::lists": "lists",
        "State::status": "status",
        "Cache": "",
        "Cache::archives": "archives",
    }
    options = [f"-oDir::{name}={folder / place}" for name, place in places.items()]
    subprocess.run(["apt-get", "update", "-qq", *options], check=True)
    download = [*APT_INSTALL, "--download-only", *options, *CHROOT_PACKAGES.split()]
    subprocess.run(download, check=True, stdout=subprocess.DEVNULL)
    return sorted(folder.glob("archives/*.deb"))


def make_chroot(version: str) -> None:
    """Unpack the packages without running their scripts, which Blender does not need."""
    CHROOTS.mkdir(parents=True, exist_ok=True)
    # Built under another name, so that an interrupted run leaves nothing that looks finished.
    with tempfile.TemporaryDirectory(dir=CHROOTS) as folder:
        root = Path(folder, "root")
        for package in download_packages(WINDOWS[version], Path(folder)):
            subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
        libraries = next(root.glob("usr/lib/*/blas")).parent
        for library in (*libraries.glob("blas/*.so.3"), *libraries.glob("lapack/*.so.3")):
            (libraries / library.name).symlink_to(library.relative_to(libraries))
        for device in ("dev/null", "dev/urandom"):
            original = Path("/", device).stat()
            os.mknod(root / device, original.st_mode, original.st_rdev)
        root.rename(CHROOTS / version)


def install_window_programs() -> None:
    """The quick part of `install_window`, and the only one that may ask for a password."""
    if sys.platform != "linux":
        raise MissingSoftwareError("The window tests need Linux, for Xvfb.")
    if not own_blender() and os.geteuid():
        raise MissingSoftwareError(
            "The window tests need Blender 4.2 or later, on the path or named by BLENDER."
        )
    install_programs(WINDOW_PROGRAMS)
    if not own_blender() and not KEYRING.exists():
        install(["debian-archive-keyring"])


def install_window(version: str = DEFAULT_WINDOW) -> None:
    """A virtual screen, and a Blender with a window to put on it."""
    install_window_programs()
    if not own_blender() and not (CHROOTS / version).exists():
        make_chroot(version)
