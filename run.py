"""The project's commands. Each installs what it needs, into `.venv`, on first use."""

import argparse
import contextlib
import functools
import importlib.util
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from tools import build_zip as packaging
from tools import system

ROOT = Path(__file__).resolve().parent
ZIP = "dist/outline_glow.zip"

# Blender version: the Python that its wheel needs, and the packages that stand for it.
BLENDERS = {
    "4.2": ("3.11", ["bpy==4.2.*", "numpy==1.24.*"]),
    "4.5": ("3.11", ["bpy==4.5.*"]),
    "5.2": ("3.13", ["bpy==5.2.*"]),
    "5.3": ("3.13", ["bpy==5.3.*"]),
}
WHOLE_SUITE = ("4.5", "5.2")
DEFAULT_BLENDER = "4.5" if sys.version_info[:2] == (3, 11) else "5.2"
BENCHMARKS = (
    "render",
    "window_render",
    "scaling",
    "rendered_mask",
    "inner_lines",
    "viewport",
    "interface",
    "passes",
    "looks",
    "bloom",
    "memory",
    "video_memory",
)


def call(*command):
    subprocess.run(command, check=True)


def program(environment, name="python"):
    return ROOT / ".venv" / environment / ("Scripts" if os.name == "nt" else "bin") / name


@functools.cache
def uv():
    """uv finds or fetches each Python, and shares downloads between the environments."""
    done = ROOT / ".venv/uv/ready"
    if not done.exists():
        if not importlib.util.find_spec("ensurepip"):  # Debian packages it separately.
            system.install(["python3-venv"])
        call(sys.executable, "-m", "venv", "--clear", done.parent)
        call(program("uv"), "-m", "pip", "install", "--quiet", "uv>=0.7")
        done.touch()
    return program("uv", "uv")


def environment(name, python, packages):
    print(f"Preparing .venv/{name}", flush=True)
    # uv would download a Python that pyenv has but has not put on the path.
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    python = next(pyenv.glob(f"versions/{python}.*[0-9]"), python)
    call(uv(), "venv", "--quiet", "--allow-existing", "--python", python, f".venv/{name}")
    call(uv(), "pip", "install", "--quiet", "--python", f".venv/{name}", *packages)
    return program(name)


@functools.cache
def blender(version):
    """A Python that has this Blender as the bpy module."""
    system.install_libraries(system.LIBRARIES)
    python, packages = BLENDERS[version]
    return environment(f"blender-{version}", python, [*packages, "--group", "test"])


def run_side_by_side(jobs):
    """Run commands in the given order on all cores, and print each one's output in one piece."""

    # Idle BLAS threads spin on the other jobs' cores, and the tests start Python dozens of times.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}

    def run(name):
        start = time.monotonic()
        done = subprocess.run(jobs[name], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=env)
        return name, done, time.monotonic() - start

    failed = []
    print(f"Running: {'; '.join(jobs)}", flush=True)
    # One more than the cores, because a window test or an install mostly waits.
    with ThreadPoolExecutor(min(os.cpu_count(), 4) + 1) as pool:
        for future in as_completed([pool.submit(run, name) for name in jobs]):
            name, done, seconds = future.result()
            print(f"\n== {name} ({seconds:.0f} s)\n{done.stdout.decode(errors='replace')}", end="")
            sys.stdout.flush()
            failed += [name] if done.returncode else []
    if failed:
        raise SystemExit(f"\nFailed: {'; '.join(failed)}")


def lint_jobs(version):
    python = environment("lint", BLENDERS[version][0], ["--group", "lint"])
    return {
        "ruff check": [python, "-m", "ruff", "check"],
        "ruff format": [python, "-m", "ruff", "format", "--check"],
        "mypy": [python, "-m", "mypy"],
    }


def build_zip(options):
    """build dist/outline_glow.zip"""
    packaging.build_zip(ROOT / ZIP)
    print(f"Built {ZIP}", flush=True)


def demo(options):
    """build the zip, install it, and render a still and an animation into dist/demo"""
    build_zip(options)
    call(blender(options.blender), "-m", "tools.demo", ZIP, "dist/demo")


def lint(options):
    """run ruff and mypy"""
    run_side_by_side(lint_jobs(options.blender))


def test(options):
    """run the linters and every layer of tests"""
    system.install_libraries(system.LIBRARIES | system.DRIVERS)
    for install in (system.install_window_programs, system.install_metal_check):
        with contextlib.suppress(system.MissingSoftwareError):  # The tests that need it report it.
            install()
    build_zip(options)

    def pytest(folder, *arguments, version=options.blender):
        command = [blender(version), "-m", "pytest", "-qra", "-p", "no:cacheprovider"]
        return [*command, f"tests/{folder}", "--zip", ZIP, *arguments]

    # The longest jobs start first, so that no core is idle at the end.
    jobs = {f"window {system.DEFAULT_WINDOW}": pytest("window")}
    whole_suite = WHOLE_SUITE if options.all else [options.blender]
    for version in whole_suite:
        jobs[f"Blender {version}"] = pytest("blender", version=version)
    jobs["effect"] = pytest("effect")
    if options.all:
        only = ("-m", "main_path")
        for window in system.WINDOWS.keys() - {system.DEFAULT_WINDOW}:
            jobs[f"window {window}, main paths"] = pytest("window", "--window", window, *only)
        for version in sorted(BLENDERS.keys() - whole_suite):
            jobs[f"Blender {version}, main paths"] = pytest("blender", *only, version=version)
    jobs["package"] = pytest("package")
    run_side_by_side(jobs | lint_jobs(options.blender))


def pictures(options):
    """regenerate docs/images"""
    system.install_libraries(system.LIBRARIES | system.DRIVERS)
    build_zip(options)
    call(blender(options.blender), "-m", "tools.pictures", ZIP, *options.names)


def benchmarks(options):
    """measure speed and memory beside their peers, on Blender 5.2"""
    system.install_libraries(system.LIBRARIES | system.DRIVERS)
    build_zip(options)
    for name in options.names or BENCHMARKS:
        call(blender(options.blender), "-m", f"benchmarks.{name}", *["--quick"] * options.quick)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    commands = {}
    for function in (demo, test, lint, build_zip, pictures, benchmarks):
        name = function.__name__.removeprefix("build_")
        commands[name] = subparsers.add_parser(name, help=function.__doc__)
        commands[name].set_defaults(function=function)
        if function not in (benchmarks, build_zip):
            commands[name].add_argument("--blender", choices=BLENDERS, default=DEFAULT_BLENDER)
    commands["test"].add_argument("--all", action="store_true", help="on four Blenders, as CI does")
    commands["benchmarks"].add_argument("--quick", action="store_true", help="with tiny sizes")
    for name in ("pictures", "benchmarks"):
        commands[name].add_argument(
            "names", nargs="*", help="only these, as in `explainer` or `render`"
        )
    commands["benchmarks"].set_defaults(blender="5.2")
    options = parser.parse_args()
    os.chdir(ROOT)
    try:
        options.function(options)
    except system.MissingSoftwareError as error:
        raise SystemExit(error) from None
    except subprocess.CalledProcessError as error:
        raise SystemExit(f"Failed: {' '.join(map(str, error.cmd))}") from None


if __name__ == "__main__":
    main()
