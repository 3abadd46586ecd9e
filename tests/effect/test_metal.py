"""Every shader as C++, which is how Blender hands it to Metal. This is clang, not Apple's compiler.

Shaders are found by themselves: any function in `effect.gl` that is annotated to return a Program.
"""

import inspect
import itertools
import pkgutil
import random
import re
import shutil
import subprocess
import typing
from importlib import import_module
from pathlib import Path

import pytest

from outline_glow.effect import gl
from outline_glow.effect.gl import programs
from outline_glow.effect.gl.fields import STRUCT

from ..conftest import unavailable

CLANG = "clang++ -x c++ -std=c++17 -fsyntax-only -w -flax-vector-conversions=none"
# As in Metal, 0.5 is a float.
COMMAND = [*CLANG.split(), "-Xclang", "-cl-single-precision-constant", "-"]
PRELUDE = Path(__file__).with_name("metal.hh").read_text()


@pytest.fixture(scope="module")
def errors():
    if not shutil.which("clang++"):
        unavailable("The Metal check needs clang++")

    def check(members, source):
        # Blender makes the shader a class, with its resources as members.
        text = f"{PRELUDE}{STRUCT}struct Shader {{\n{members}\n{source}\n}};"
        done = subprocess.run(COMMAND, input=text, capture_output=True, text=True)
        return done.stderr if done.returncode else ""

    return check


def makers():
    for module in pkgutil.iter_modules(gl.__path__, f"{gl.__name__}."):
        for name, value in vars(import_module(module.name)).items():
            is_own = getattr(value, "__module__", None) == module.name and name[0] != "_"
            types = getattr(value, "__annotations__", {})
            # One that is told its files serves the others.
            if (
                is_own
                and types.get("return") in (programs.Program, "Program")
                and "files" not in types
            ):
                yield value


def choices(maker):
    """The values that each argument can have."""
    found = {}
    for name, parameter in inspect.signature(maker, eval_str=True).parameters.items():
        kind = parameter.annotation
        if parameter.kind is parameter.VAR_KEYWORD:
            found |= {switch.lower(): (False, True) for switch in programs.SWITCHES}
        else:
            assert kind is bool or typing.get_origin(kind) is typing.Literal, (
                f"Annotate `{name}` as bool or Literal, so that its variants can be listed"
            )
            found[name] = typing.get_args(kind) or (False, True)
    return found


def variants(options):
    """Few sets of arguments, among which any three arguments meet with all their values."""
    size, rng = min(len(options), 3), random.Random(0)
    wanted = {
        tuple(zip(names, values, strict=True))
        for names in itertools.combinations(options, size)
        for values in itertools.product(*(options[name] for name in names))
    }
    while wanted:
        variant = {name: rng.choice(values) for name, values in options.items()}
        variant |= dict(min(wanted))
        wanted -= set(itertools.combinations(variant.items(), size))
        yield variant


def members(program):
    typed = [*program.constants, *program.attributes, *program.varyings]
    typed += [("Parameters", "parameters"), *(("vec4", name) for name in programs.OUTPUTS)]
    for name in program.textures:
        if format := programs.IMAGE_FORMATS.get(name):
            typed.append(("u" * format.endswith("UI") + "image2D", name))
        else:
            typed.append(("u" * (name in programs.UINT_SAMPLERS) + "sampler2D", name))
    return " ".join(f"{kind.split()[-1]} {name};" for kind, name in typed)


def sources(maker):
    for variant in variants(choices(maker)):
        program = maker(**variant)
        for source in filter(None, (program.source, program.vertex)):
            yield variant, members(program), source


@pytest.mark.parametrize("maker", list(makers()), ids=lambda maker: maker.__name__)
def test_each_variant_is_valid_metal(errors, maker):
    for variant, declared, source in sources(maker):
        assert not (found := errors(declared, source)), f"{variant}\n{found}"


def test_no_shader_file_is_left_out():
    checked = "".join(source for maker in makers() for _, _, source in sources(maker))
    files = programs.SHADERS.glob("*.glsl")
    assert [path.name for path in files if path.read_text("utf-8") not in checked] == []


def test_shaders_written_out_in_python_are_valid_metal(errors):
    """Their declarations are read from calls such as `info.push_constant("VEC4", "rect")`."""
    for path in programs.SHADERS.parents[1].rglob("*.py"):
        text = path.read_text("utf-8")
        typed = re.findall(r'"([IU]?VEC\d|FLOAT|INT|FLOAT_2D)", "(\w+)"\)', text)
        declared = " ".join(f"{kind.lower()} {name};" for kind, name in typed)
        for source in re.findall(r'"([^"]*void main[^"]*)"', text):
            assert errors(declared.replace("float_2d", "sampler2D"), source) == "", path


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("vec2 a = place * pixel;", "vec2 a = place * vec2(pixel);"),
        ("vec2 a = pixel;", "vec2 a = vec2(pixel);"),
        ("vec2 a = pixel + 0.5;", "vec2 a = vec2(pixel) + 0.5;"),
        ("vec2 a = min(place, pixel);", "vec2 a = min(place, vec2(pixel));"),
        ("vec3 a = vec3(pixel, 1.0);", "vec3 a = vec3(place, 1.0);"),
        ("vec2 a = vec2(gl_FragCoord);", "vec2 a = vec2(gl_FragCoord.xy);"),
        ("ivec2 a = gl_WorkGroupID.xy;", "ivec2 a = ivec2(gl_WorkGroupID.xy);"),
        ("if (pixel == pixel) {}", "if (all(equal(pixel, pixel))) {}"),
        ("float kernel;", "float weights;"),
    ],
)
def test_what_metal_refuses_is_refused(errors, wrong, right):
    declared = "vec2 place; ivec2 pixel;"
    assert errors(declared, f"void main() {{ {right} }}") == ""
    assert errors(declared, f"void main() {{ {wrong} }}")
