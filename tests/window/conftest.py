import functools

import pytest

from tools import system

from ..conftest import unavailable
from .harness import run_in_window


@pytest.fixture(scope="session")
def window(extension_zip, pytestconfig):
    """`window("module.function", *arguments)` is `run_in_window` with the extension under test."""
    version = pytestconfig.getoption("--window")
    try:
        system.install_window(version)
    except system.MissingSoftwareError as error:
        unavailable(str(error))
    return functools.partial(run_in_window, extension_zip, version=version)
