"""Asks Blender what a view transform displays, and keeps the answers as tables.

Saving an image is the one way to run a transform that every Blender has. That is safe only on the
main thread, and not while drawing.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Color

from ...effect.arrays import Array
from ...host import compat, events, main_thread
from .table import Table, cube

REMEMBERED_TABLES = 6
REST_SECONDS = 0.2
# The primaries of FilmLight's E-Gamut in Rec. 709. AgX takes any colour between them.
WIDE_PRIMARIES = (
    (1.9072, -0.1625, -0.1276),
    (-0.6930, 1.3767, -0.2352),
    (-0.2142, -0.2142, 1.3628),
)
NO_COLORS = np.empty((0, 3), np.float32)
BEYOND_REC_709 = np.array([(-0.3, 0.6, 0.6), (0.6, -0.1, 0.6)], np.float32)


@dataclass(frozen=True)
class Transform:
    display: str
    view: str
    look: str
    red: tuple[float, ...]  # pure red in Rec. 709, which tells Blender 5's working spaces apart
    may_be_negative: bool  # whether it can be given colours beyond the working space

    @property
    def is_standard(self) -> bool:
        return self.view == "Standard" and self.look == "None"

    @property
    def is_srgb(self) -> bool:
        return self.is_standard and self.display == "sRGB" and abs(self.red[0] - 1) < 1e-3

    @property
    def standard(self) -> "Transform":
        """Standard on the same display."""
        return replace(self, view="Standard", look="None", may_be_negative=False)


SRGB = Transform("sRGB", "Standard", "None", (1, 0, 0), False)

_tables: dict[Transform, Table | None] = {}
_colors: dict[tuple[Transform, bytes], Array] = {}
_asked: dict[Transform, dict[bytes, Array]] = {}
_tried: set[Transform] = set()


def is_measured(transform: Transform) -> bool:
    return all(each.is_srgb or each in _tables for each in (transform, transform.standard))


def table(transform: Transform) -> Table | None:
    """Of a measured transform. None stands for plain sRGB."""
    return None if transform.is_srgb else _tables[transform]


def measure(transform: Transform) -> None:
    """The transform, and Standard on its display. About 0.2 s for each that is new."""
    if len(_tables) >= REMEMBERED_TABLES and not is_measured(transform):
        _tables.clear()
    for each in (transform, transform.standard):
        if not each.is_srgb and each not in _tables:
            try:
                _tables[each] = Table(_displayed(each, cube(axes(each))), axes(each))
            except TypeError:  # A studio's own OpenColorIO configuration may have no Standard.
                _tables[each] = None


def ask(transform: Transform, colors: Array = NO_COLORS) -> Array | None:
    """For code that draws: what the colours display as, or None until that has been measured."""
    names = [color.tobytes() for color in colors]
    pairs = zip(names, colors, strict=True)
    new = {name: color for name, color in pairs if (transform, name) not in _colors}
    if new or not is_measured(transform):
        _asked.setdefault(transform, {}).update(new)
        if not bpy.app.background:
            events.stop_timer(_answer_at_rest)  # Not on each step while a colour is dragged.
            events.start_timer(_answer_at_rest, REST_SECONDS if new else 0)
            return None
        answer()
    return np.array([_colors[transform, name] for name in names])


def answer() -> None:
    """Measure all that was asked."""
    while _asked:
        transform, colors = _asked.popitem()
        measure(transform)
        if colors:
            shown = _displayed(transform, np.array(list(colors.values())))
            _colors.update(zip([(transform, name) for name in colors], shown, strict=True))


def answer_count() -> int:
    return len(_colors)


def _answer_at_rest() -> float | None:
    is_playing = any(
        window.screen.is_animation_playing for window in bpy.context.window_manager.windows
    )
    if main_thread.is_render_job_running() or (is_playing and all(map(is_measured, _asked))):
        return REST_SECONDS
    # Blender loads a transform on first use, and the window can be drawn between that and the rest.
    if untried := _asked.keys() - _tried:
        _tried.add(transform := untried.pop())
        main_thread.with_write_access(partial(axes, transform))
        return main_thread.TICK_SECONDS
    main_thread.with_write_access(answer)
    events.groups_changed()
    return None


@cache
def axes(transform: Transform) -> Array:
    """Wide ones only if they reach further: where a transform clips, a table of it is coarse."""
    if transform.may_be_negative and not transform.is_standard:
        tries = _in_working_space(np.concatenate([BEYOND_REC_709, BEYOND_REC_709.clip(0)]))
        beyond, clipped = np.split(_displayed(transform, tries), 2)
        if np.abs(beyond - clipped).max() > 0.05:
            return _in_working_space(np.array(WIDE_PRIMARIES))
    return np.eye(3, dtype=np.float32)


def _in_working_space(colors: Array) -> Array:
    converted = [Color(color).from_rec709_linear_to_scene_linear() for color in colors.tolist()]
    return np.array(converted, np.float32)


@contextmanager
def _as_no_edit() -> Iterator[None]:
    """Removing a data-block has Blender update every object and material."""
    events.fire("before_measuring")
    try:
        yield
    finally:
        events.fire("after_measuring")


@_as_no_edit()
def _displayed(transform: Transform, colors: Array) -> Array:
    side = int(len(colors) ** 0.5) + 1
    pixels = np.ones((side * side, 4), np.float32)
    pixels[: len(colors), :3] = colors
    scene: Any = bpy.data.scenes.new("~Outline Glow Colors")
    image: Any = bpy.data.images.new(scene.name, side, side, float_buffer=True)
    images = [image]
    try:
        scene.display_settings.display_device = transform.display
        scene.view_settings.view_transform = transform.view
        scene.view_settings.look = transform.look
        scene.render.dither_intensity = 0
        settings = scene.render.image_settings
        compat.set_file_format(settings, "TIFF")
        settings.color_mode, settings.color_depth, settings.tiff_codec = "RGB", "16", "NONE"
        image.pixels.foreach_set(pixels.ravel())
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = str(Path(folder, "colors.tif"))
            image.save_render(path, scene=scene)
            images.append(saved := bpy.data.images.load(path))
            saved.colorspace_settings.is_data = True
            saved.pixels.foreach_get(pixels.ravel())
    finally:
        bpy.data.batch_remove([scene, *images])  # `scenes.remove` crashes with no window.
    return pixels[: len(colors), :3].copy()
