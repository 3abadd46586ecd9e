"""Installs the system software that pip cannot. Needs only the standard library."""

from __future__ import annotations

import ctypes.util
import os
import shutil
import subprocess
import sys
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

# Debian 13 is the first release whose own Blender is new enough.
CHROOT = Path("/opt/outline-glow-window")
CHROOT_SUITE = "trixie"
CHROOT_PACKAGES = "blender python3-numpy libgl1-mesa-dri libegl1 libegl-mesa0 libglx-mesa0 libgl1"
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


def own_blender() -> str | None:
    """The Blender application that `BLENDER` names, or else the one on the path."""
    return os.environ.get("BLENDER") or shutil.which("blender")


def needs_chroot() -> bool:
    return not own_blender() and not CHROOT.exists()


def make_chroot() -> None:
    """From the Debian mirror that this machine uses, or else debootstrap's default."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirror = subprocess.check_output(query, text=True).split()[:1]
    # Built under another name, so that an interrupted run leaves nothing that looks finished.
    partial = CHROOT.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    inside = ["chroot", str(partial), "env", "DEBIAN_FRONTEND=noninteractive"]
    for command in (
        ["debootstrap", "--variant=minbase", CHROOT_SUITE, str(partial), *mirror],
        [*inside, "apt-get", "update", "-qq"],
        inside + APT_INSTALL + CHROOT_PACKAGES.split(),
    ):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    partial.rename(CHROOT)


def install_window_programs() -> None:
    """The quick part of `install_window`, and the only one that may ask for a password."""
    if sys.platform != "linux":
        raise MissingSoftwareError("The window tests need Linux, for Xvfb.")
    if not own_blender() and os.geteuid():
        raise MissingSoftwareError(
            "The window tests need Blender 4.2 or later, on the path or named by BLENDER."
        )
    programs = WINDOW_PROGRAMS | ({"debootstrap": "debootstrap"} if needs_chroot() else {})
    install([package for name, package in programs.items() if not shutil.which(name)])


def install_window() -> None:
    """A virtual screen, and a Blender with a window to put on it."""
    install_window_programs()
    if needs_chroot():
        make_chroot()
