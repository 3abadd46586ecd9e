"""Calls that work on Linux, where the tests run, and go wrong on Windows."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[2] / "outline_glow"
SLOW_BUFFER = "np.int32 and np.uint32 are 60 times slower in foreach_get: use host.attributes.read"
FOLLOWS_LINKS = "it leaves a linked folder and turns a mapped drive into a UNC path: use abspath"


def mistakes(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef):
            words = {getattr(x, "attr", None) or getattr(x, "value", None) for x in ast.walk(node)}
            if words & {"foreach_get", "foreach_set"} and words & {"int32", "uint32", "i4", "u4"}:
                yield node.lineno, SLOW_BUFFER
        elif isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None)
            if name == "realpath" or (name == "resolve" and not node.args):
                yield node.lineno, FOLLOWS_LINKS


def test_the_package_makes_none():
    found = [(str(path), *x) for path in PACKAGE.rglob("*.py") for x in mistakes(path.read_bytes())]
    assert found == []


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("a = np.empty(9, np.int32); b.foreach_get('c', a)", "b.foreach_get('c', np.intc([0]))"),
        ("b.foreach_set('c', a.astype('uint32'))", "a.astype(np.uint32)"),
        ("Path(a).resolve(strict=True)", "hierarchy.resolve(a)"),
        ("os.path.realpath(a)", "os.path.abspath(a)"),
    ],
)
def test_a_mistake_is_noticed(wrong, right):
    assert list(mistakes(f"def f(): {wrong}"))
    assert not list(mistakes(f"def f(): {right}"))
