"""Options and fixtures of every test layer."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from tools import system
from tools.build_zip import build_zip

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption(
        "--zip", type=Path, help="test this extension zip, installed, in place of the source tree"
    )
    parser.addoption(
        "--window",
        choices=system.WINDOWS,
        default=system.DEFAULT_WINDOW,
        help="the Blender of the window tests",
    )


def unavailable(reason):
    """Skip on a machine that lacks something, except in CI, where nothing may skip unnoticed."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def assets():
    """The folder of real files made by others, which is not part of the repository."""
    folder = os.environ.get("OUTLINE_GLOW_ASSETS", "")
    if not (folder and Path(folder).is_dir()):
        unavailable(f"OUTLINE_GLOW_ASSETS must name the folder of test models, and is {folder!r}")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def extension_zip(pytestconfig, tmp_path_factory):
    """The zip that `--zip` names, or else a new one from the source tree."""
    given = pytestconfig.getoption("--zip")
    return given.resolve() if given else build_zip(tmp_path_factory.mktemp("zip") / "built.zip")
