"""The zip against the extensions platform's rules that `extension validate` does not check."""

import ast
import re
import tomllib
import zipfile

import pytest

from tools.build_zip import validate

FORBIDDEN_MODULES = {
    *("outline_glow", "bl_ext"),  # Imports are relative.
    *("threading", "_thread", "concurrent", "multiprocessing", "signal", "atexit"),
    *("socket", "urllib", "http", "requests", "pip", "ensurepip"),
    *("ctypes", "inspect", "gc", "pickle", "marshal", "runpy"),
}
FORBIDDEN_NAMES = {"eval", "exec", "compile", "__import__", "sys.path", "sys.meta_path"}
STACK_INSPECTION = {
    *("walk_stack", "extract_stack", "format_stack", "print_stack"),
    *("_getframe", "_current_frames", "f_back", "f_locals", "tb_frame", "settrace", "setprofile"),
}
# Handler lists are shared with other add-ons. These take out more than one's own function.
EMPTYING = re.compile(r"handlers\b.*(\.(clear|pop)\(|\[-?\w*:-?\w*\] =)|del .*handlers\b")


def broken_rules(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from FORBIDDEN_MODULES & {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield from FORBIDDEN_MODULES & {node.module.split(".")[0]}
            yield from STACK_INSPECTION & {alias.name for alias in node.names}
        elif isinstance(node, ast.Name | ast.Attribute):
            yield from FORBIDDEN_NAMES & {ast.unparse(node)}
            yield from STACK_INSPECTION & {getattr(node, "attr", None)}
        elif isinstance(node, ast.Expr | ast.Assign | ast.Delete):
            yield from filter(EMPTYING.search, [ast.unparse(node)])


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
    assert files.keys() == source - {"clean_exit.py"} | {"blender_manifest.toml", "LICENSE"}


def test_blenders_own_tool_accepts_it(extension_zip):
    validate(extension_zip)


def test_is_gpl_and_asks_only_for_files(files):
    manifest = tomllib.loads(files["blender_manifest.toml"].decode())
    assert manifest["license"] == ["SPDX:GPL-3.0-or-later"]
    assert b"GNU GENERAL PUBLIC LICENSE" in files["LICENSE"]
    assert manifest["copyright"]
    assert list(manifest["permissions"]) == ["files"]


def test_code_keeps_the_platforms_rules(files):
    code = {name: source for name, source in files.items() if name.endswith(".py")}
    assert [(name, rule) for name, source in code.items() for rule in broken_rules(source)] == []


@pytest.mark.parametrize(
    "source",
    [
        *("import threading", "from outline_glow.ui import a", "sys.path.append(a)", "eval(a)"),
        *("import ctypes.util", "from inspect import stack", "import atexit", "sys._getframe(1)"),
        *("traceback.walk_stack(None)", "from traceback import extract_stack"),
        *("bpy.app.handlers.render_pre.clear()", "getattr(bpy.app.handlers, name)[:] = []"),
        *("del handlers[1:]", "a = handlers.pop()"),
    ],
)
def test_a_broken_rule_is_noticed(source):
    assert list(broken_rules(source))
