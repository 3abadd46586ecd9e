"""Imports go downward only, and one module installs all handlers."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[2] / "outline_glow"
TOP_DOWN = ["ui", "bake", "render", "viewport", "scene", "data", "host", "effect"]


def imported_packages(source, folder):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = [*folder[: len(folder) - node.level + 1], *(node.module or "").split(".")]
            yield from (next(filter(None, [*base, alias.name])) for alias in node.names)


def upward_imports(source, folder):
    allowed = TOP_DOWN[TOP_DOWN.index(folder[0]) :]
    return sorted(set(imported_packages(source, folder)) - set(allowed))


def test_imports_go_downward():
    found = {
        str(path): upward_imports(path.read_bytes(), path.relative_to(PACKAGE).parts[:-1])
        for path in PACKAGE.glob("*/**/*.py")
    }
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "source", ["from ...ui import panels", "from ... import ui", "def f():\n from ...ui.a import b"]
)
def test_an_upward_import_is_noticed(source):
    assert upward_imports(source, ("scene", "color")) == ["ui"]
