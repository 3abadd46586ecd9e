"""One view layer's outline on its way from the scene to a picture, frame after frame."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import chain, islice
from typing import Any, Protocol

import numpy as np
from bpy.types import Depsgraph

from ..effect.arrays import Array
from ..effect.frame import draw_frame
from ..effect.limits import OutlineError
from ..effect.rect import around
from ..effect.shot import Shot, plain_paint
from ..host import compat, devices, main_thread, messages
from ..scene.camera import FrameFormat
from ..scene.color.paint import RenderPaint
from .blur.shutter import shutter_times
from .capture import Capture
from .channels import COLOR_CHANNELS, PACKED_CHANNELS, Channel, pixels_of, styles_of
from .compositor.analysis import LayerRef
from .compositor.grading import Grading
from .masks.mask_scene import MaskScene
from .packing import Packer

# A window that is this slow to answer may be waiting for the render to end. numpy needs no window.
GLSL_PATIENCE_SECONDS = 3
SAME_TIME = 1e-4


class Target(Protocol):
    """Where the pixels go."""

    channels: list[Channel]
    dtype: Any

    def store(self, frame: int, eye: str, pictures: Mapping[Channel, Array]) -> None: ...

    def forget(self, frame: int) -> None:
        """Leave the frame with no outline."""


class State(Enum):
    RECORDED = auto()  # the target does not yet hold all that was recorded
    DRAWN = auto()
    FAILED = auto()  # the user has been told, and the target is clear


@dataclass
class Frame:
    number: int
    time: float
    format: FrameFormat
    capture: Capture
    paint: RenderPaint | None = None
    state: State = State.RECORDED
    evaluations: list[float] = field(default_factory=list)  # in frames after `time`


@dataclass(eq=False)
class LayerOutline:
    scene_uid: int
    layer: str
    target: Target
    device: str  # the user's choice
    grading: Grading | None  # None leaves the colours as they were picked
    mask_scenes: list[MaskScene]
    frame: Frame | None = None  # from the layer's first evaluation to the end of the frame
    failures: int = 0
    is_abandoned: bool = False  # The user has been told. The render's thread may still be at work.
    # If given, each group is drawn alone into a target of its own, by the group's key.
    separate: Mapping[int, Target] = field(default_factory=dict)

    def record(self, depsgraph: Depsgraph, frame_format: FrameFormat) -> bool:
        """Call at each evaluation. Returns whether it may be the frame's last."""
        scene = depsgraph.scene_eval
        if self.frame is None:
            capture = Capture(frame_format, self.mask_scenes)
            self.frame = Frame(scene.frame_current, scene.frame_float, frame_format, capture)
        # Grease Pencil then steps through the shutter once more, in many small steps.
        if not has_all_steps(self.frame.evaluations, depsgraph):
            self.frame.evaluations.append(scene.frame_float - self.frame.time)
            self._attempt(lambda: self._record(depsgraph))
        return may_be_last(self.frame.evaluations, depsgraph)

    def draw(self, with_glsl: bool) -> None:
        if self.frame and self.frame.state == State.RECORDED:
            self._attempt(lambda: self._draw(with_glsl))

    def draw_stand_in(self, with_glsl: bool) -> None:
        """From triangles, in case Blender skips the scenes that render the masks."""
        self.draw(with_glsl)
        if self.frame.state == State.DRAWN:
            self.frame.state = State.RECORDED

    def forget(self, frame: int) -> None:
        for target in self.separate.values() or [self.target]:
            target.forget(frame)

    def _attempt(self, work: Callable[[], None]) -> None:
        frame = self.frame
        if frame.state == State.FAILED:
            return
        try:
            work()
        except Exception as error:  # Whatever it is, the user keeps the rendered frame.
            if self.is_abandoned:
                return
            messages.report_error(f"frame {frame.number} has no outline", error)
            frame.state = State.FAILED
            self.failures += 1
            self.forget(frame.number)

    def _record(self, depsgraph: Depsgraph) -> None:
        frame = self.frame
        if self.grading and len(frame.evaluations) == 1:
            styles = styles_of(LayerRef(depsgraph.scene_eval, self.layer))
            is_matched = any(style.match_swatch for style in styles)
            frame.paint = self.grading.paint(depsgraph.scene_eval, is_matched)
        if frame.capture.record(depsgraph):
            frame.state = State.RECORDED

    def _draw(self, with_glsl: bool) -> None:
        frame = self.frame
        for eye in frame.format.eyes:
            shots = frame.capture.shots(self.layer, eye, frame.paint or plain_paint)
            jobs = [(target, _of_group(shots, key)) for key, target in self.separate.items()]
            for target, own in jobs or [(self.target, shots)]:
                pictures = self._draw_with_glsl(own) if with_glsl and own else None
                target.store(frame.number, eye, pictures or self._draw_with_numpy(own))
        frame.state = State.DRAWN

    def _draw_with_glsl(self, shots: list[Shot]) -> dict[Channel, Array] | None:
        def draw() -> dict[Channel, Array] | None:
            is_faster = devices.prefers_gpu(self.device)
            return self._pictures(shots, "GPU") if is_faster else None

        try:
            return main_thread.run_unless_blocked(draw, GLSL_PATIENCE_SECONDS)
        except main_thread.NoAnswerError:
            pass
        except OutlineError:
            raise
        except Exception as error:
            messages.report_once(f"the GPU failed, so outlines fall back to the CPU: {error}")
        return None

    def _draw_with_numpy(self, shots: list[Shot]) -> dict[Channel, Array]:
        started = time.monotonic()
        pictures = self._pictures(shots, "CPU")
        devices.numpy_seconds += (time.monotonic() - started) * bool(shots)
        return pictures

    def _pictures(self, shots: list[Shot], kind: str) -> dict[Channel, Array]:
        whole, dtype = self.frame.format.picture, self.target.dtype
        wanted, paint = self.target.channels, self.frame.paint
        channels = {*wanted} - {*PACKED_CHANNELS}
        extras = bool(channels - COLOR_CHANNELS)
        tiles = draw_frame(shots, devices.get(kind), self.frame.format.window, extras)
        first = list(islice(tiles, 1))
        middle = whole.middle(around(tile.bounds for tile in first))
        packer = Packer(whole, middle) if Channel.PACKED in wanted else None
        rects = {each: middle if each == Channel.MIDDLE else whole for each in channels}
        pictures = {each: np.zeros((*rect.size[::-1], 4), dtype) for each, rect in rects.items()}
        for tile in chain(first, tiles):
            if packer:
                packer.add(tile)
            if paint and (Channel.OVERLAY in channels or not packer):
                paint.finish(tile.overlay)
            for channel, picture in pictures.items():
                place = picture[tile.rect.within(rects[channel])]
                np.minimum(pixels_of(tile, channel), np.finfo(dtype).max, out=place)
        if packer:
            pictures |= packer.pictures(dtype)
            paint.finish(pictures[Channel.PACKED])
        return pictures


def _of_group(shots: Sequence[Shot], key: int) -> list[Shot]:
    return [replace(shot, styles={key: shot.styles[key]}) for shot in shots if key in shot.styles]


def may_be_last(evaluations: list[float], depsgraph: Depsgraph) -> bool:
    """Cycles and EEVEE come back to the frame's own time after stepping through the shutter."""
    if abs(evaluations[-1]) > SAME_TIME:
        return False
    engine = depsgraph.scene_eval.render.engine
    shutter = shutter_times(depsgraph.scene_eval, depsgraph.view_layer_eval)
    if not shutter or engine not in ("CYCLES", compat.EEVEE):
        return True
    if engine == "CYCLES":  # It goes no further than what moves needs.
        return len(evaluations) > 1
    return _spans(evaluations, shutter)


def has_all_steps(evaluations: list[float], depsgraph: Depsgraph) -> bool:
    """Whether the engine has been through the shutter, and is back at the frame's own time."""
    scene = depsgraph.scene_eval
    steps = scene.eevee.motion_blur_steps if scene.render.engine == compat.EEVEE else 1
    if len({round(time, 4) for time in evaluations}) <= 2 * steps:
        return False
    shutter = shutter_times(scene, depsgraph.view_layer_eval)
    return abs(evaluations[-1]) <= SAME_TIME and bool(shutter) and _spans(evaluations, shutter)


def _spans(evaluations: list[float], shutter: list[float]) -> bool:
    return max(evaluations) - min(evaluations) > 0.75 * (shutter[-1] - shutter[0])
