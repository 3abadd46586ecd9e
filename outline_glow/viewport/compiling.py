"""Spreads work that is slow the first time over several redraws, so that Blender keeps responding.

Most of it is the compiling of shaders.
"""

import math
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from ..effect.gl.backend import Handle
from ..effect.gl.programs import Program
from ..host.gpu_backend import BlenderBackend

# A redraw that has taken this long starts on nothing new.
PATIENCE_SECONDS = 0.03


class StillCompiling(Exception):
    """The picture is unfinished. The next attempt gets further."""


class PacedBackend(BlenderBackend):
    def __init__(self) -> None:
        self._known: set[Hashable] = set()
        self._deadline = math.inf
        # The last redraw put off a step. The next takes it however late, so that all gets done.
        self.is_behind = False

    @contextmanager
    def redraw(self) -> Iterator[None]:
        """Within this, a step that is new may raise `StillCompiling`."""
        is_first = not (self._known or self.is_behind)  # The imports have used up its time.
        self._deadline = -math.inf if is_first else time.perf_counter() + PATIENCE_SECONDS
        try:
            yield
        finally:
            self._deadline = math.inf

    def pace(self, step: Hashable) -> None:
        """Call before a step that is slow the first time."""
        if step not in self._known:
            if time.perf_counter() > self._deadline and not self.is_behind:
                self.is_behind = True
                raise StillCompiling
            self._known.add(step)
            self.is_behind = False

    def compile(self, program: Program) -> Handle:
        self.pace(program)
        return super().compile(program)
