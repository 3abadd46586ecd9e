"""Spreads the compiling of shaders over several redraws, so that Blender keeps responding."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..effect.gl.backend import Handle
from ..effect.gl.programs import Program
from ..host.gpu_backend import BlenderBackend

# A redraw that has taken this long starts on no further shader.
PATIENCE_SECONDS = 0.03


class StillCompiling(Exception):
    """The picture is unfinished. The next attempt gets further."""


class PacedBackend(BlenderBackend):
    def __init__(self) -> None:
        self._known: set[Program] = set()
        self._deadline = math.inf
        # Then the next shader is compiled however late it is, or a slow scene would never get it.
        self.is_behind = False

    @contextmanager
    def redraw(self) -> Iterator[None]:
        """Within this, a draw that needs new shaders may raise `StillCompiling`."""
        self._deadline = time.perf_counter() + PATIENCE_SECONDS
        try:
            yield
        finally:
            self._deadline = math.inf

    def compile(self, program: Program) -> Handle:
        if program not in self._known:
            if time.perf_counter() > self._deadline and not self.is_behind:
                self.is_behind = True
                raise StillCompiling
            self._known.add(program)
            self.is_behind = False
        return super().compile(program)
