"""Draws a page's inner lines into one texture, which the shading then reads."""

from collections.abc import Callable
from functools import cache

import numpy as np

from .. import edges, inner_lines
from ..geometry import Part
from .backend import Constants, Handle
from .pages import Page, Slot
from .programs import Program, source
from .resources import Resources

# Drivers are slow at many small instances, so each holds the rectangles of this many edges.
EDGES_PER_INSTANCE = 256


@cache
def program() -> Program:
    values = vars(inner_lines) | {
        "DIAGONAL": edges.DIAGONAL,
        "EDGES_PER_INSTANCE": EDGES_PER_INSTANCE,
    }
    defines = "".join(
        f"#define {name} {value}\n"
        for name, value in values.items()
        if name.isupper() and name[0] != "_"
    )
    floats = "first_slot", "inner_width", "drawn_kinds", "uses_contours", *inner_lines.Doubt._fields
    return Program(
        defines + source("inner_lines.frag", "int(first_slot)"),
        ("copies", "points", "edges", "edge_kinds", "subjects", "mask"),
        (
            ("vec3", "atlas_layout"),
            *(("vec2", name) for name in ("first_sample", "counts", "crease_cosines")),
            *(("float", name) for name in floats),
        ),
        vertex=defines + source("inner_lines.vert", "int(first_slot)"),
        attributes=(("vec3", "position"),),
        varyings=(
            ("smooth vec2", "place"),
            *(("flat vec4", name) for name in ("segment", "depths", "faces")),
        ),
    )


def draw_inner_lines(
    resources: Resources,
    page: Page,
    subjects: Handle,
    sampling: Constants,
    copies_of: Callable[[Part], Handle],
) -> None:
    """`subjects` is the atlas of the last round, and `sampling` tells how to read it."""
    target = resources.reserve("inner_lines", page.regions.size)
    with resources.backend.drawing_into(None, [target], page.regions.size, adds=True):
        for number, slot in enumerate(page.slots):
            if slot.kind.has_inner_lines:
                for part, doubt in inner_lines.lined_parts(slot.group):
                    textures = {"subjects": subjects, "copies": copies_of(part)}
                    constants = {**sampling, **doubt._asdict(), "first_slot": number}
                    _draw_part(resources, slot, part, textures, constants)


def _draw_part(
    resources: Resources, slot: Slot, part: Part, textures: dict[str, Handle], constants: Constants
) -> None:
    (points, found), style, region = edges.edges_of(part.mesh), slot.group.style, slot.group.region
    if not len(found.kinds):
        return
    textures |= {
        "points": resources.uploaded(
            points, "points", lambda: resources.table(np.pad(points, ((0, 0), (0, 1))))
        ),
        "edges": resources.uploaded(found, "edges", lambda: resources.table(found.corners)),
        "edge_kinds": resources.uploaded(
            found, "kinds", lambda: resources.table(found.kinds[:, None])
        ),
    }
    constants = {
        **constants,
        "counts": (len(found.kinds), len(part.matrices)),
        "inner_width": style.inner_width,
        "drawn_kinds": inner_lines.drawn_kinds(style),
        "uses_contours": style.use_contours,
        "crease_cosines": inner_lines.crease_cosines(style),
    }
    batch = resources.uploaded(resources, "rectangles", lambda: _rectangles(resources))
    instances = -(-len(found.kinds) * len(part.matrices) // EDGES_PER_INSTANCE)
    shader, viewport = resources.bind(program(), **textures), (*slot.origin, *region.size)
    resources.backend.draw(shader, viewport, constants, [(batch, instances, {}, {})])


def _rectangles(resources: Resources) -> Handle:
    corners = np.indices((EDGES_PER_INSTANCE, 2, 2), np.float32).reshape(3, -1)[::-1].T
    triangles = 4 * np.arange(EDGES_PER_INSTANCE)[:, None, None] + [(0, 1, 2), (2, 1, 3)]
    indices = resources.backend.indices(triangles.reshape(-1, 3).astype(np.intc))
    return resources.backend.batch({"position": np.ascontiguousarray(corners)}, indices)
