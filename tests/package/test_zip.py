"""The zip against the extensions platform's rules that `extension validate` does not check."""

import ast
import tomllib
import zipfile

import pytest

FORBIDDEN_MODULES = {"outline_glow", "bl_ext", "threading", "socket", "urllib", "http", "requests"}
FORBIDDEN_NAMES = {"eval", "exec", "sys.path"}


def broken_rules(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from FORBIDDEN_MODULES & {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield from FORBIDDEN_MODULES & {node.module.split(".")[0]}
        elif isinstance(node, ast.Name | ast.Attribute):
            yield from FORBIDDEN_NAMES & {ast.unparse(node)}


@pytest.fixture(scope="module")
def files(extension_zip):
    with zipfile.ZipFile(extension_zip) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def test_holds_the_source_the_manifest_and_the_licence_and_nothing_else(files, pytestconfig):
    package = pytestconfig.rootpath / "outline_glow"
    source = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert files.keys() == source | {"blender_manifest.toml", "LICENSE"}


def test_is_gpl_and_asks_only_for_files(files):
    manifest = tomllib.loads(files["blender_manifest.toml"].decode())
    assert manifest["license"] == ["SPDX:GPL-3.0-or-later"]
    assert b"GNU GENERAL PUBLIC LICENSE" in files["LICENSE"]
    assert list(manifest["permissions"]) == ["files"]


def test_code_keeps_the_platforms_rules(files):
    code = {name: source for name, source in files.items() if name.endswith(".py")}
    assert [(name, rule) for name, source in code.items() for rule in broken_rules(source)] == []


@pytest.mark.parametrize(
    "source", ["import threading", "from outline_glow.ui import a", "sys.path.append(a)", "eval(a)"]
)
def test_a_broken_rule_is_noticed(source):
    assert list(broken_rules(source))
