"""Runs a script in a Blender with a real window, on a virtual screen of its own."""

import contextlib
import importlib
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tools import system

from .. import faults

# The window may have numpy 2, whose pickles name modules that numpy 1 has elsewhere.
if np.__version__.startswith("1."):
    for name in ("", ".numeric", ".multiarray"):
        sys.modules[f"numpy._core{name}"] = importlib.import_module(f"numpy.core{name}")

TESTS = Path(__file__).resolve().parents[1]
START = "import sys; sys.path.insert(0, {!r}); from tests.window import driver; driver.start({})"


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def virtual_screen(folder, size):
    """Yields the display's name. The picture on it is kept in a file in `folder`."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-fbdir", folder]
    command += ["-dpi", "96", "-screen", "0", "{}x{}x24".format(*size)]
    with running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        number = server.stdout.readline().strip()
        assert number, "Xvfb did not start"
        yield f":{number}"


def serve(connection, env, timeout):
    """Makes the real input that the script asks for. Returns its last message."""
    deadline = time.monotonic() + timeout
    with contextlib.suppress(EOFError, ConnectionResetError):
        while connection.poll(max(deadline - time.monotonic(), 0)):
            kind, value = connection.recv()
            if kind != "xdotool":
                return kind, value
            subprocess.run(["xdotool", *value], env=env, check=True)
            connection.send(None)
        return "error", f"not finished after {timeout} s"
    return "error", "Blender crashed"


def run_in_window(
    zip_path,
    script,
    *arguments,
    files=(),
    size=(1000, 700),
    timeout=300,
    allow=(),
    version=system.DEFAULT_WINDOW,
):
    """Run the generator `script`, named as "module.function" in `scripts`, and return its result.

    It starts in an empty file, with the zip installed in a clean profile. `files` are copied into
    `screen.FOLDER`, and the script's module may be among them. A fault in Blender's output
    fails the run, unless it is in `allow`.
    """
    blender = system.own_blender()
    root = Path("/") if blender else system.CHROOTS / version
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=root / "tmp")))
        inside = "/" / folder.relative_to(root)
        shutil.copytree(TESTS, folder / "tests", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(zip_path, folder / "outline_glow.zip")
        for path in files:
            copy = shutil.copytree if Path(path).is_dir() else shutil.copy
            copy(path, folder / Path(path).name)
        (folder / "profile").mkdir()
        env = {
            "DISPLAY": stack.enter_context(virtual_screen(folder, size)),
            "BLENDER_USER_RESOURCES": str(inside / "profile"),
            "HOME": str(Path.home()),
            "LANG": "C.UTF-8",
            # Blender would take a virtual environment's Python for its own.
            "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
            "PYTHONUNBUFFERED": "1",
            "TMPDIR": str(inside),
        }
        ours, theirs = multiprocessing.Pipe()
        command = [blender] if blender else ["chroot", root, "blender"]
        command += ["--factory-startup", "-noaudio", "--window-geometry", "0", "0", *map(str, size)]
        command += ["--python-expr", START.format(str(inside), theirs.fileno())]
        log = stack.enter_context((folder / "log").open("w"))
        with ours, running(command, env=env, stdout=log, stderr=log, pass_fds=[theirs.fileno()]):
            theirs.close()
            ours.send((script, arguments, size))
            kind, value = serve(ours, os.environ | {"DISPLAY": env["DISPLAY"]}, timeout)
        output = (folder / "log").read_text(errors="replace")
    print(output)
    assert kind == "result", value
    faults.assert_none(output, allow)
    return value
