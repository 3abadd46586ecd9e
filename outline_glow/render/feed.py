"""One view layer's outline on its way from the scene to a picture, frame after frame."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from bpy.types import Depsgraph, Scene

from ..effect.frame import Tile, draw_frame
from ..effect.limits import OutlineError
from ..effect.rect import Rect
from ..effect.shot import Paint, Shot, plain_paint
from ..host import devices, messages
from ..scene import camera
from ..scene.color import paint
from .capture import Capture
from .channels import Channel


class Target(Protocol):
    """Where the pixels go."""

    def begin(self, frame: "Frame", eye: str) -> None: ...

    def put(self, rect: Rect, tile: Tile) -> None:
        """`rect` counts from the corner of the frame's window."""

    def end(self) -> None: ...


@dataclass
class Frame:
    number: int
    time: float
    window: Rect  # the part that is rendered
    picture: Rect  # the part that is output
    eyes: list[str]
    paint: Paint = plain_paint
    capture: Capture | None = None  # None once the frame has failed


class Cancelled(Exception):
    """The user pressed Esc."""


@dataclass(eq=False)
class LayerOutline:
    scene_uid: int
    layer: str
    channels: list[Channel]
    device: str
    graded_by: Scene | None  # whose view transform the picture gets; None for exact colours
    frame: Frame | None = None
    failures: int = 0
    late_target: Target | None = None  # drawn into if Blender turns out to skip our engine
    early_target: Target | None = None  # drawn into on recording, where no engine of ours runs

    def record(self, depsgraph: Depsgraph) -> None:
        scene = depsgraph.scene_eval
        if self.frame is None:
            picture = window = camera.render_window(scene)
            if not scene.render.use_crop_to_border:
                picture = Rect(0, 0, *camera.frame_size(scene))
            eyes = camera.eyes(scene)
            self.frame = Frame(scene.frame_current, scene.frame_float, window, picture, eyes)
            self._guarded(lambda: self._start(scene))
        if capture := self.frame.capture:
            self._guarded(lambda: capture.record(depsgraph))
        # Engines come back to the frame's own time once they have stepped through the shutter.
        if self.early_target and abs(scene.frame_float - self.frame.time) < 1e-4:
            self.draw(self.early_target)

    def draw(
        self,
        target: Target,
        has_context: bool = False,
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        """A frame that cannot be drawn comes out clear. `on_progress` may raise `Cancelled`."""
        frame = self.frame
        for eye in frame.eyes:
            target.begin(frame, eye)
            if frame.capture:
                self._guarded(self._draw_eye, eye, target, has_context, on_progress)
            self._guarded(target.end)

    def _start(self, scene: Scene) -> None:
        if self.graded_by:
            is_own = self.graded_by.session_uid == self.scene_uid
            self.frame.paint = paint.render_paint(scene if is_own else self.graded_by)
        self.frame.capture = Capture()

    def _guarded(self, work: Callable[..., None], *arguments: object) -> None:
        try:
            work(*arguments)
        except Cancelled:
            raise
        except Exception as error:  # Whatever it is, the user keeps the rendered frame.
            self.fail(error)

    def fail(self, error: Exception) -> None:
        messages.report_error(f"frame {self.frame.number} has no outline", error)
        self.frame.capture = None
        self.failures += 1

    def _draw_eye(
        self, eye: str, target: Target, has_context: bool, on_progress: Callable[[float], None]
    ) -> None:
        shots = self.frame.capture.shots(self.layer, eye, self.frame.paint)
        if devices.prefers_gpu(self.device, has_context):
            try:
                return self._draw_shots(shots, "GPU", target, on_progress)
            except (OutlineError, Cancelled):
                raise
            except Exception as error:
                devices.get.cache_clear()
                messages.report_once(f"the GPU failed, so outlines fall back to the CPU: {error}")
        started = time.monotonic()
        self._draw_shots(shots, "CPU", target, on_progress)
        devices.numpy_seconds += time.monotonic() - started
        return None

    def _draw_shots(
        self, shots: list[Shot], kind: str, target: Target, on_progress: Callable[[float], None]
    ) -> None:
        window, extras = self.frame.window, self.channels != [Channel.OVERLAY]
        written = []
        try:
            for tile in draw_frame(shots, devices.get(kind), window, extras):
                rows, columns = tile.rect.within(window)
                written.append(Rect(columns.start, rows.start, columns.stop, rows.stop))
                target.put(written[-1], tile)
                on_progress(tile.progress)
        except Exception:
            for rect in written:
                target.put(rect, Tile.empty(rect, extras))
            raise
