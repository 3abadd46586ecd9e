"""Runs the looks' pass, and a bloom's blurs, on a group's coded picture."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ..arrays import Array
from ..group_draw import GroupDraw
from ..looks import noise, plan
from ..looks.bloom import Level
from ..looks.plan import Looks, Numbers
from ..rect import Rect
from . import parameters
from .backend import Handle
from .pages import Page
from .programs import CONSTANTS, IMAGE_FORMATS, Program, source
from .resources import Resources

if TYPE_CHECKING:
    from .device import Canvas, GlslDevice

# Each of the numbers takes a row of the uniform buffer, after those of the first slot.
FIRST_ROW = parameters.ROWS
NUMPY_TRIANGLES = 50_000
GLSL_TYPES = {bool: "bool", float: "float", plan.Pair: "vec2", plan.Quad: "vec4"}


class Layout(NamedTuple):
    """Of the textures that the pass reads. It follows the numbers in the uniform buffer, since
    Blender refuses a push constant that a variant leaves unused."""

    table_sizes: plan.Pair  # of `boxes` and `anchors`
    dash_cells: plan.Quad  # origin and size
    bloom_cells: plan.Quad = (0, 0, 0, 0)  # first texel and size
    light_size: plan.Pair = (0, 0)


@cache
def looks_program(
    is_ordered: bool, emits: bool, adds_bloom: bool, moves_ink: bool, cuts_dashes: bool
) -> Program:
    """The looks that read much are left out of the shader while they are off."""
    values = {
        name: value
        for name, value in (vars(noise) | vars(plan)).items()
        if name.isupper() and type(value) in (int, float) and name not in CONSTANTS
    }
    values |= {"EMITS": int(emits), "ADDS_BLOOM": int(adds_bloom)}
    values |= {"MOVES_INK": int(moves_ink), "CUTS_DASHES": int(cuts_dashes)}
    fields = Numbers.__annotations__ | Layout.__annotations__
    for row, (name, kind) in enumerate(fields.items(), FIRST_ROW):
        values[name] = f"{GLSL_TYPES[kind]}(parameters.rows[{row}].{_swizzle(GLSL_TYPES[kind])})"
    defines = "".join(f"#define {name} {value}\n" for name, value in values.items())
    textures = "codes coded_extras colors object_rows boxes anchors noise_tile dash_rows"
    textures += " dash_planes light_source overlay_image extras_image"
    return Program(
        defines + source("ink canvas resample looks", varies_color=True, is_ordered=is_ordered),
        tuple(textures.split()),
    )


@cache
def bloom_program() -> Program:
    constants = ("vec4", "mapping"), ("vec2", "gains"), ("vec2", "light_size")
    return Program(source("resample bloom"), ("light_source", "light_image"), constants, (8, 8))


def map_dashes_with_numpy(groups: Sequence[GroupDraw]) -> None:
    """Where lines meet, one sample can move dashes. So in a render, all machines of a farm map
    them in the same way, unless that would be slow."""
    for group in groups:
        if group.style.has_looks and group.style.has_dashes:
            from ..cpu import NumpyDevice

            if sum(part.triangle_count for part in group.placement.shot.parts) < NUMPY_TRIANGLES:
                Looks(group).dash_map(NumpyDevice().draw_tile)


def draw_with_looks(
    device: "GlslDevice",
    group: GroupDraw,
    canvas: "Canvas",
    samples: int,
    has_extras: bool,
    is_first: bool,
) -> None:
    """`is_first` tells that nothing has been drawn on the canvas yet."""
    resources, looks = device.resources, Looks(group)
    dashes, rect = looks.dash_map(device.draw_tile), looks.coded.target
    coded = replace(device.scratch_canvas(rect, "codes"), extras="coded_extras")
    device.draw_groups([looks.coded], coded, samples, extras=True)

    def table(rows: Array) -> Handle:
        return resources.uploaded(rows, "table", lambda: resources.table(rows.reshape(-1, 4)))

    def image(texels: Array, format: str) -> Handle:
        size = texels.shape[1], texels.shape[0]
        return resources.uploaded(
            texels, "image", lambda: resources.backend.texture(size, format, texels)
        )

    textures = device.palette_textures(group) | {
        "boxes": table(looks.boxes),
        "anchors": table(looks.anchors),
        "dash_rows": image(dashes.rows, "R32F"),
        "dash_planes": table(dashes.planes),
        "noise_tile": image(noise.noise_tile(), "RGBA32F")
        if group.style.noise_amount
        else coded.texture,
        "light_source": coded.texture,
    }
    layout = Layout((len(looks.boxes), len(looks.anchors)), (*dashes.origin, dashes.cell, 0))

    def run(target: Rect, canvas: "Canvas", is_first: bool, emits: bool) -> None:
        page = Page(device.page_side)
        page.add(replace(group, target=target, region=rect))
        values = parameters.pack(page, canvas.rect, is_first, has_extras, samples)
        rows = (each if isinstance(each, tuple) else (each,) for each in (*looks.numbers, *layout))
        numbers = [value for row in rows for value in (*row, 0, 0, 0)[:4]]
        values[4 * FIRST_ROW :][: len(numbers)] = numbers
        resources.parameters = resources.backend.parameters(values)
        size = (canvas.rect if is_first else target).size
        program = looks_program(
            is_ordered=group.is_ordered and not emits,
            emits=emits,
            adds_bloom=bool(looks.levels) and not emits,
            moves_ink=bool(looks.numbers.noise_amount or looks.numbers.shadow_fades[1]),
            cuts_dashes=group.style.has_dashes,
        )
        resources.run(program, size, overlay_image=canvas.texture, **textures)

    if levels := looks.levels:
        lines = device.scratch_canvas(looks.lines, "emitted")
        run(lines.rect, lines, is_first=True, emits=True)
        textures["light_source"] = _bloom(resources, lines, levels)
        cell, texels, _ = levels[0]
        layout = layout._replace(bloom_cells=(*texels[:2], *cell), light_size=texels.size)
    run(group.target, canvas, is_first, emits=False)


def _bloom(resources: Resources, lines: "Canvas", levels: list[Level]) -> Handle:
    """The light on the finest grid."""
    grids = [(Level((1, 1), lines.rect, 0), lines.texture)]
    for level in levels:
        grids.append(
            (level, resources.backend.texture(level.rect.size, IMAGE_FORMATS["light_image"]))
        )

    def step(given: tuple[Level, Handle], made: tuple[Level, Handle], *gains: float) -> None:
        (old, old_texture), (new, texture) = given, made
        x, y = new.cell[0] / old.cell[0], new.cell[1] / old.cell[1]
        shift = new.rect.left * x - old.rect.left, new.rect.bottom * y - old.rect.bottom
        constants = {"mapping": (*shift, x, y), "gains": gains, "light_size": old.rect.size}
        textures = {"light_source": old_texture, "light_image": texture}
        resources.run(bloom_program(), new.rect.size, constants, **textures)

    for finer, coarser in itertools.pairwise(grids):
        step(finer, coarser, 0, levels[-1].gain if coarser is grids[-1] else 1)
    for coarser, finer in itertools.pairwise(grids[:0:-1]):
        step(coarser, finer, finer[0].gain, 1)
    return grids[1][1]


def _swizzle(glsl_type: str) -> str:
    return "xyzw"[: int(glsl_type[-1]) if "vec" in glsl_type else 1]
