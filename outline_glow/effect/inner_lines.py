"""Which edges become inner lines, and the tolerances that both devices draw them with."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from .edges import MARKED, MATERIAL_BORDER, OPEN
from .geometry import Part
from .group_draw import GroupDraw
from .style import Style

# Lengths and depths are in pixel widths.
SHORTEST_EDGE = 1e-4
EDGE_SLACK = 0.5  # a surface this close in front does not hide an edge
ROUNDING = 1.2e-7  # of a nearness in float32, which tells in a deep orthographic scene
STEEPEST_FACE = 4.0  # a face seen more edge-on cannot vouch for its edge
CONTOUR_DROP = 1.0  # a smooth contour fades out where the surface behind it comes this close
CONTOUR_PROBE = 0.9  # how far beyond a contour that surface is looked for
CONTOUR_GAIN = 1.7  # makes up for the probes' samples that fall short of the contour
SILHOUETTE_PROBE = 1.0  # an edge with nothing this far beyond it is the outer line's
CREASE_FADE = math.radians(3)  # so that a crease does not pop as it bends


class Doubt(NamedTuple):
    """How the picture of a part may differ from its mesh, and how an edge is tested against it."""

    may_be_cut: bool = False  # some of its surface may be missing
    spacing: int = 0  # pixels left out between the samples around the edge
    steps: int = 0  # it is also tested this many pixels each way, and this many tests must agree


_CUT = Doubt(may_be_cut=True, spacing=1)  # cuts are less exact than edges
_RENDERED = Doubt(may_be_cut=True, steps=2)  # an engine takes each depth somewhere in its pixel


def drawn_kinds(style: Style) -> int:
    """The bits of `Edges.kinds` that make an edge a line from any view."""
    kinds = OPEN * style.use_contours | MARKED * style.use_creases
    return kinds | MATERIAL_BORDER * style.use_material_borders


def crease_cosines(style: Style) -> tuple[float, float]:
    """Of the angle from flat at which a crease begins, and at which it is whole."""
    if not style.use_creases or style.crease_angle >= math.pi - CREASE_FADE:
        return -2.0, -3.0
    # Rounding must not turn a flat face's diagonal, or a cube's edge at 90 degrees, into a crease.
    angle = style.crease_angle + 0.01
    return math.cos(angle), math.cos(angle + CREASE_FADE)


def lined_parts(group: GroupDraw) -> Iterator[tuple[Part, Doubt]]:
    for shape in group.subjects:
        for part in [shape] if isinstance(shape, Part) else shape.parts:
            if part.triangle_count and part.mesh.marks is not None:
                own = _CUT if part.mesh.stencil else Doubt(may_be_cut=part.mesh.backface_culling)
                yield part, own if part is shape else _RENDERED
