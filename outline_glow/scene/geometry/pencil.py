"""Grease Pencil strokes as arrays. Blender's interface for them differs in 4.2, 4.3 and 5.1."""

from typing import Any, NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...host import attributes
from ...host.compat import VERSION


class Strokes(NamedTuple):
    """One Grease Pencil layer. All but `points` have an entry for each stroke."""

    points: Array  # (n, 4) position and radius
    counts: Array
    is_cyclic: Array
    slots: Array
    has_line: Array
    fills: Array  # strokes with the same number above 0 bound one fill


def pencil_shows(style: Any) -> tuple[bool, bool]:
    """Whether a material draws lines, and fills. From 5.1 the strokes hold the two switches."""
    if style is None:
        return True, VERSION >= (5, 1)
    line, fill = (True, True) if VERSION >= (5, 1) else (style.show_stroke, style.show_fill)
    return (
        line and not style.hide and style.color[3] > 0,
        fill and not style.hide and style.fill_color[3] > 0,
    )


def pencil_strokes(data: Any, layer: Any) -> Strokes | None:
    """The evaluated layer's strokes on the current frame."""
    if VERSION < (4, 3):
        return _legacy_pencil_strokes(data, layer)
    frame = layer.current_frame()
    drawing = frame and frame.drawing
    if not drawing or len(positions := attributes.positions(drawing)) == 0:
        return None
    counts = np.diff(attributes.read(drawing.curve_offsets, "value", np.int32))
    radii = attributes.numbers(drawing, "radius", len(positions), 0.01)
    cyclic, slots, hidden, fills = (
        attributes.numbers(drawing, name, len(counts), 0)
        for name in ("cyclic", "material_index", "hide_stroke", "fill_id")
    )
    if VERSION < (5, 1):
        fills = np.arange(len(counts)) + 1
    matrix = np.array(layer.matrix_local, np.float32)
    points = np.column_stack([positions @ matrix[:3, :3].T + matrix[:3, 3], radii])
    return Strokes(points, counts, cyclic != 0, slots, hidden == 0, fills)


def _legacy_pencil_strokes(data: Any, layer: Any) -> Strokes | None:
    strokes = layer.active_frame.strokes if layer.active_frame else ()
    if not len(strokes):
        return None
    runs = []
    for stroke in strokes:
        radius = max(stroke.line_width + layer.line_change, 1) * data.pixel_factor / 2000
        pressures = attributes.read(stroke.points, "pressure", np.float32)
        positions = attributes.read(stroke.points, "co", np.float32, 3)
        runs.append(np.column_stack([positions, pressures * radius]))
    return Strokes(
        np.concatenate(runs),
        np.array([len(run) for run in runs]),
        attributes.read(strokes, "use_cyclic", np.bool_),
        attributes.read(strokes, "material_index", np.int32),
        np.ones(len(runs), bool),
        np.arange(len(runs)) + 1,
    )
