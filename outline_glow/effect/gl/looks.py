"""Runs the looks' pass on the coded pictures of groups, which lie side by side on one canvas."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ..group_draw import GroupDraw
from ..looks import noise, plan
from ..looks.dashes import DrawTile
from ..looks.plan import Looks, Numbers
from ..rect import NO_RECT, Rect
from .backend import Handle
from .bloom import Light
from .budget import WIDE_BLOOM, Budget
from .canvas import Canvas, pack, paint
from .fields import BUFFER_ROWS, Fields
from .kinds import kind_of
from .pages import Page, Shelves
from .parameters import SHARED, SLOT_ROWS
from .passes import draw_page
from .programs import CONSTANTS, Program, painting_pass
from .resources import SHEET_PAGES, Resources
from .tiling import cut_to, plan_pages

NUMPY_TRIANGLES = 50_000
GLSL_TYPES = {bool: "bool", float: "float", plan.Pair: "vec2", plan.Quad: "vec4"}
# `Numbers`, and where a slot's lists, dashes and light are. They end the uniform buffer.
FIELDS = Fields(
    "".join(f"{GLSL_TYPES[kind]} {name}," for name, kind in Numbers.__annotations__.items())
    + "int first_box box_count first_anchor anchor_count first_plane first_dash_row,"
    "ivec2 dash_size, vec3 dash_cells, vec4 bloom_cells light_rect"
)
MAX_SLOTS = (BUFFER_ROWS - SHARED.rows) // (SLOT_ROWS + FIELDS.rows)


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
    defines = "".join(f"#define {name} {value}\n" for name, value in values.items())
    defines += FIELDS.accessors(f"{BUFFER_ROWS} - (SLOT + 1) * {FIELDS.rows}")
    textures = "codes coded_extras look_lists noise_tile dash_rows light_source"
    program = painting_pass(
        "ink resample looks", textures, (16, 16), varies_color=True, is_ordered=is_ordered
    )
    return replace(program, source=defines + program.source)


def map_dashes_with_numpy(groups: Sequence[GroupDraw]) -> None:
    """Where lines meet, one sample can move dashes. So in a render, all machines of a farm map
    them in the same way, unless that would be slow."""
    for group in groups:
        if group.style.has_looks and group.style.has_dashes:
            from ..cpu import NumpyDevice

            if sum(part.triangle_count for part in group.placement.shot.parts) < NUMPY_TRIANGLES:
                Looks(group).dash_map(NumpyDevice().draw_tile)


class Piece(NamedTuple):
    looks: Looks
    coded: GroupDraw
    lines: Rect | None  # where it gives off light
    target: Rect | None  # what it draws


def draw_with_looks(
    resources: Resources,
    groups: Sequence[GroupDraw],
    canvas: Canvas,
    samples: int,
    budget: Budget,
    draw_tile: DrawTile,
) -> None:
    for batch, *rest in _batches(groups, budget.side):
        light = Light(resources, [piece.looks.levels for piece in batch], budget.side)
        for pieces in (batch, *rest):
            sheet = _Sheet(resources, pieces, samples, budget, draw_tile, light)
            if any(piece.lines for piece in pieces):
                sheet.emit()
            if any(piece.target for piece in pieces):
                light.spread()
                sheet.draw(canvas)


def _batches(groups: Sequence[GroupDraw], side: int) -> Iterator[list[list[Piece]]]:
    """Pieces that share a canvas of codes, in lists that share their light."""
    batch: list[Piece] = []
    shelves, lights = Shelves(side), Shelves(SHEET_PAGES * side)
    for looks in (piece for group in groups for piece in _cut(Looks(group), side)):
        key, is_large = looks.group.key, not _fits(looks.lines, side)
        light = looks.levels[0].rect if looks.levels else NO_RECT
        has_room = shelves.has_room_for(looks.lines) and lights.has_room_for(light)
        if batch and (not has_room or len(batch) == MAX_SLOTS or batch[-1].coded.key == key):
            yield [batch]
            batch, shelves, lights = [], Shelves(side), Shelves(SHEET_PAGES * side)
        if is_large and looks.metrics.bloom_reach > WIDE_BLOOM:
            yield [[piece] for piece in _in_two_rounds(looks, side)]
        else:
            lines = looks.lines if looks.levels else None
            batch.append(Piece(looks, looks.coded, lines, looks.group.target))
            shelves.add(looks.lines)
            lights.add(light)
    if batch:
        yield [batch]


def _fits(rect: Rect, side: int) -> bool:
    return rect.area <= SHEET_PAGES * side**2 and rect.fits(4 * side)


def _cut(looks: Looks, side: int) -> list[Looks]:
    group, metrics = looks.group, looks.metrics
    if _fits(looks.lines, side) or metrics.bloom_reach > WIDE_BLOOM:
        return [looks]
    sources = partial(looks.sources, spread=metrics.spread + looks.wobble)
    tiles = _tiles(group.target, sources, looks.lines, side)
    return [Looks(cut_to([group], tile)[0]) for tile in tiles]


def _tiles(rect: Rect, sources: Callable[[Rect], Rect], within: Rect, side: int) -> list[Rect]:
    """They fit with their margins, unless those alone are too large."""
    if _fits(sources(rect).overlap(within), side) or rect.fits(side // 2):
        return [rect]
    return [tile for half in rect.halves() for tile in _tiles(half, sources, within, side)]


def _in_two_rounds(looks: Looks, side: int) -> Iterator[Piece]:
    """A wide bloom gathers the light of all its lines before any of it is drawn."""
    sources = partial(Rect.grown, margin=looks.wobble + 1)
    for tile in _tiles(looks.lines, sources, looks.lines, side):
        yield Piece(looks, looks.coded_within(sources(tile)), tile, None)
    sources = partial(
        looks.sources, spread=looks.metrics.spread - int(looks.metrics.bloom_reach) + 1
    )
    for tile in _tiles(looks.group.target, sources, looks.lines, side):
        yield Piece(looks, looks.coded_within(sources(tile)), None, tile)


class _Sheet:
    """The coded pictures of some pieces, and the looks' pass over them."""

    def __init__(
        self,
        resources: Resources,
        pieces: Sequence[Piece],
        samples: int,
        budget: Budget,
        draw_tile: DrawTile,
        light: Light,
    ) -> None:
        self._resources, self._pieces, self._samples = resources, pieces, samples
        self._side, self._light = budget.side, light
        self._fill_tables(draw_tile)
        self._page = page = Page(budget.side)
        for looks, coded, *_ in pieces:
            rect = NO_RECT if coded.target.is_empty else coded.target
            # A copy of its own, whose target `emit` and `draw` set.
            page.place(replace(looks.group, region=rect), kind_of(looks.group))
        if coded_groups := [piece.coded for piece in pieces if not piece.coded.target.is_empty]:
            rect = Rect(0, 0, *page.regions.size)
            codes, extras = (self._reserve(n, rect) for n in ("codes", "coded_extras"))
            shifts = {slot.group.key: _shift(slot.group.region, slot.origin) for slot in page.slots}
            canvas = Canvas(rect, codes, rect, extras, rect, shifts)
            for each in plan_pages(coded_groups, budget):
                draw_page(resources, each, canvas, samples)

    def emit(self) -> None:
        shelves, shifts, sources = Shelves(self._side), {}, []
        for slot, piece in zip(self._page.slots, self._pieces, strict=True):
            lines = slot.group.target = piece.lines or NO_RECT
            origin = shelves.add(lines)
            shifts[slot.group.key] = _shift(lines, origin)
            sources.append((lines, origin))
        rect = Rect(0, 0, *shelves.size)
        texture = self._reserve("emitted", rect)
        self._run(Canvas(rect, texture, shifts=shifts), emits=True)
        self._light.gather(texture, sources)

    def draw(self, canvas: Canvas) -> None:
        for slot, piece in zip(self._page.slots, self._pieces, strict=True):
            slot.group.target = piece.target or NO_RECT
        self._run(canvas, emits=False)

    def _reserve(self, name: str, rect: Rect) -> Handle:
        return self._resources.reserve(name, rect.size, most=SHEET_PAGES * self._side**2)

    def _fill_tables(self, draw_tile: DrawTile) -> None:
        resources, lists, dash_rows, rows = self._resources, [], [], []
        listed = dashed = 0
        for (looks, *_), light in zip(self._pieces, self._light.finest, strict=True):
            dashes = looks.dash_map(draw_tile)
            places: list[float] = []
            for each in (looks.boxes, looks.anchors, dashes.planes):
                lists.append(each.reshape(-1, 4))
                places += listed, len(each)
                listed += len(lists[-1])
            places[-1:] = dashed, *dashes.rows.shape[::-1], *dashes.origin, dashes.cell
            dash_rows.append(dashes.rows.reshape(-1, 1))
            dashed += dashes.rows.size
            numbers = [
                n for each in looks.numbers for n in (each if type(each) is tuple else [each])
            ]
            rows.append(FIELDS.pack(*numbers, *places, *light))
        self._rows = b"".join(reversed(rows))
        self._textures = {"look_lists": resources.table(np.concatenate(lists))}
        styles = [piece.looks.style for piece in self._pieces]
        if any(style.has_dashes for style in styles):
            self._textures["dash_rows"] = resources.table(np.concatenate(dash_rows))
        if any(style.noise_amount for style in styles):
            tile = noise.noise_tile()
            self._textures["noise_tile"] = resources.uploaded(
                tile, "noise", lambda: resources.backend.texture(tile.shape[:2], "RGBA32F", tile)
            )

    def _run(self, canvas: Canvas, emits: bool) -> None:
        resources, page = self._resources, self._page
        resources.use_parameters(pack(page, canvas, self._samples, self._rows))
        programs = [
            looks_program(
                looks.group.is_ordered and not emits,
                emits,
                bool(looks.levels) and not emits,
                bool(looks.numbers.noise_amount or looks.numbers.shadow_fades[1]),
                looks.style.has_dashes,
            )
            if lines or not emits
            else None
            for looks, _, lines, _ in self._pieces
        ]
        paint(resources, page, canvas, programs, light_source=self._light.texture, **self._textures)


def _shift(rect: Rect, origin: tuple[int, int]) -> tuple[int, int]:
    return origin[0] - rect.left, origin[1] - rect.bottom
