import functools

import pytest

from tools import system
from tools.build_zip import build_zip

from ..conftest import unavailable
from .harness import run_in_window


@pytest.fixture(scope="session")
def window(pytestconfig, tmp_path_factory):
    """`window("module.function", *arguments)` is `run_in_window` with the extension under test."""
    try:
        system.install_window()
    except system.MissingSoftwareError as error:
        unavailable(str(error))
    zip_path = pytestconfig.getoption("--zip") or build_zip(
        tmp_path_factory.mktemp("zip") / "a.zip"
    )
    return functools.partial(run_in_window, zip_path)
