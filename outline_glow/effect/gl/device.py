"""Groups to a texture, pass by pass."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..fades import split_fades
from ..frame import Exposure, Tile, covering
from ..group_draw import GroupDraw
from ..layout import Placement, cut_groups
from ..rect import Rect, largest
from ..samples import SAMPLE_OFFSETS
from ..tuning import CLOSE_REACH
from . import parameters, programs
from .backend import Backend, Handle, Size
from .looks import draw_with_looks, map_dashes_with_numpy
from .mask import draw_masks
from .pages import Page, Slot
from .programs import Program
from .resources import Resources, with_headroom
from .smear import Picture, add_smeared, add_weighted, empty_sum
from .tiling import cut_for_looks, plan_pages

BLOCK, TILE = (8, 4), (32, 32)  # as in seed.glsl

# The passes from mask to field, by the texture that each writes: a group's program, if it has one.
SEED_PASSES: dict[str, Callable[[GroupDraw], Program | None]] = {
    "blocks": lambda group: programs.seeds(group.tests_depth, group.separates),
    "tiles": lambda group: programs.tiles(_has_field(group)),
    "sectors": lambda group: programs.sectors() if _has_field(group) else None,
    "nodes": lambda group: (
        programs.field(group.tests_depth, group.metrics.is_world) if _has_field(group) else None
    ),
    "field": lambda group: programs.smooth() if any(group.metrics.glows) else None,
}


@dataclass(frozen=True)
class Canvas:
    """The premultiplied overlay of `rect`, starting at the texture's first texel."""

    rect: Rect
    texture: Handle
    capacity: Size  # how large a picture it can be used for again
    extras: str = "extras"  # the scratch texture for the rest of its ink


class GlslDevice:
    def __init__(self, backend: Backend, page_side: int = 1408) -> None:
        """Scratch textures take 100 to 140 bytes for each pixel of a square of `page_side`."""
        self.resources, self.page_side = Resources(backend), page_side

    def draw(
        self,
        placements: Sequence[Placement],
        window: Rect,
        samples: int = 16,
        reuse: Canvas | None = None,
    ) -> Canvas | None:
        """Draw for the screen, with 4, 8 or 16 samples a pixel. Nothing is read back."""
        groups = cut_groups(placements, window)
        if not groups:
            self.resources.free_unused()
            return None
        rect = covering(groups)
        if reuse and all(
            n <= room < 2 * n + 128 for n, room in zip(rect.size, reuse.capacity, strict=True)
        ):
            canvas = Canvas(rect, reuse.texture, reuse.capacity)
        else:
            canvas = self.new_canvas(rect, with_headroom((rect.width, rect.height)))
        pictures = split_fades(groups)
        total = empty_sum(self.resources, rect) if len(pictures) > 1 else None
        for picture, weight in pictures:
            self.draw_groups(picture, canvas, samples, extras=False)
            if total:
                add_weighted(self.resources, total, Picture(canvas.texture, rect), weight)
        self.resources.trim()
        return Canvas(rect, total.texture, (0, 0)) if total else canvas

    def draw_tile(self, groups: Sequence[GroupDraw], extras: bool) -> Tile:
        return self._read(self._pictures(groups, extras))

    def draw_sum(self, exposures: Sequence[Exposure], rect: Rect, extras: bool) -> Tile:
        totals: list[Picture] = []
        for groups, smears in exposures:
            pictures = self._pictures(groups, extras)
            totals = totals or [empty_sum(self.resources, rect) for _ in pictures]
            for total, picture in zip(totals, pictures, strict=True):
                add_smeared(self.resources, total, picture, smears)
        return self._read(totals)

    def _pictures(self, groups: Sequence[GroupDraw], extras: bool) -> list[Picture]:
        """The overlay, and if asked for the extras, which last until the next draw."""
        rect = covering(groups)
        canvas = self.new_canvas(rect, (rect.width, rect.height))
        map_dashes_with_numpy(groups)
        self.draw_groups(groups, canvas, len(SAMPLE_OFFSETS), extras)
        textures = canvas.texture, self.resources.textures["extras"]
        return [Picture(texture, rect) for texture in textures[: 1 + extras]]

    def _read(self, pictures: Sequence[Picture]) -> Tile:
        """As 32-bit floats, since a driver widens half floats slowly on their way back."""
        (overlay, rect), *extras = pictures
        size = rect.width, rect.height
        tile = Tile(rect, self.resources.read(overlay, size, "RGBA32F"))
        if extras:
            planes = self.resources.read(extras[0].texture, size, "RGBA32F")
            tile.alpha, tile.mask = (np.ascontiguousarray(planes[..., i]) for i in (0, 1))
        return tile

    def new_canvas(self, rect: Rect, capacity: Size) -> Canvas:
        format = programs.IMAGE_FORMATS["overlay_image"]
        return Canvas(rect, self.resources.backend.texture(capacity, format), capacity)

    def scratch_canvas(self, rect: Rect, name: str) -> Canvas:
        return Canvas(rect, self.resources.reserve(name, rect.size), (0, 0))

    def draw_groups(
        self, groups: Sequence[GroupDraw], canvas: Canvas, samples: int, extras: bool
    ) -> None:
        resources, rect = self.resources, canvas.rect
        extras = extras or any(group.is_ordered for group in groups)
        if extras:
            resources.reserve(canvas.extras, rect.size)
        largest_side, is_first = resources.backend.max_texture_side // 2, True
        side = min(self.page_side, largest_side)
        for has_looks, run in itertools.groupby(groups, lambda group: group.style.has_looks):
            if has_looks:
                for piece in (each for group in run for each in cut_for_looks(group, side)):
                    draw_with_looks(self, piece, canvas, samples, extras, is_first)
                    is_first = False
                continue
            for page in plan_pages(list(run), side, largest_side):
                resources.free_unused()
                values = parameters.pack(page, rect, is_first, extras, samples)
                resources.parameters = resources.backend.parameters(values)
                draw_masks(resources, page, samples)
                self.run_passes(page, canvas, is_first)
                is_first = is_first and not page.is_shaded

    def run_passes(self, page: Page, canvas: Canvas, is_first: bool) -> None:
        """From the masks to the overlay."""
        group = page.slots[0].group
        if not (group.metrics.is_classic and group.is_uniform):
            self._find_seeds(page)
        # Each group goes on top of the ones before, so this pass cannot serve all at once.
        for slot in page.slots if page.is_shaded else ():
            self._shade(slot, canvas, is_first and slot.number == 0)

    def palette_textures(self, group: GroupDraw) -> dict[str, Handle]:
        resources, colors, rows = self.resources, group.palette.colors, group.palette.object_rows
        textures = {
            "colors": resources.uploaded(
                colors, "colors", lambda: resources.table(colors.reshape(-1, 4))
            )
        }
        if rows is not None:
            textures["object_rows"] = resources.uploaded(
                rows, "rows", lambda: resources.table(rows[:, None])
            )
        return textures

    def _shade(self, slot: Slot, canvas: Canvas, is_first: bool) -> None:
        resources, group, metrics = self.resources, slot.group, slot.group.metrics
        textures = self.palette_textures(group)
        textures["overlay_image"] = canvas.texture
        textures["extras_image"] = resources.textures[canvas.extras]
        if metrics.is_classic:
            textures["recipe"] = self._run_recipe(group)
        shade = programs.shade(
            tests_depth=group.tests_depth,
            separates=group.separates,
            varies_color=group.varies_color,
            is_ordered=group.is_ordered,
            is_classic=metrics.is_classic,
            is_world=metrics.is_world,
            has_field=_has_field(group),
            has_wide_line=metrics.is_world or metrics.line_reach > CLOSE_REACH,
            has_inner_lines=group.has_inner_lines,
            keeps_distance=group.keeps_distance,
            is_box=group.style.method == "BOX",
        )
        rect = canvas.rect if is_first else group.target
        slots = range(slot.number, slot.number + 1)
        resources.run(shade, (rect.width, rect.height), None, slots, **textures)

    def _find_seeds(self, page: Page) -> None:
        resources, groups = self.resources, [slot.group for slot in page.slots]
        region = largest(group.region for group in groups)
        seeds = page.seeded.size if page.seeded else page.regions.size
        resources.reserve("seeds", seeds)
        blocks = _cells(seeds, BLOCK), _cells(region, BLOCK)
        tiles = _cells(seeds, TILE), _cells(seeds if page.seeded else region, TILE)
        nodes = page.nodes.size, largest(group.nodes for group in groups)
        sizes = {"blocks": blocks, "tiles": tiles, "sectors": tiles, "nodes": nodes, "field": nodes}
        tables = {}
        if sizes_by_id := [group.object_sizes for group in groups if group.separates]:
            tables["object_sizes"] = resources.table(np.concatenate(sizes_by_id)[:, None])
        for name, program_for in SEED_PASSES.items():
            if page.seeded and page.is_shaded == (name == "blocks"):
                continue
            whole, one = sizes[name]
            first = 0
            for program, alike in itertools.groupby(groups, program_for):
                slots = range(first, first := first + len(list(alike)))
                if program:
                    resources.reserve(name, whole)
                    resources.run(program, one, None, slots, **tables)

    def _run_recipe(self, group: GroupDraw) -> Handle:
        resources, size = self.resources, parameters.recipe_size(group)
        is_box = group.style.method == "BOX"
        result = resources.reserve("spare_recipe", (1, 1) if is_box else size)
        spare = resources.reserve("recipe", size)
        for step in range(1 if is_box else 1 + group.style.blur_iterations):
            constants = {} if is_box else {"step_index": step}
            resources.run(
                programs.recipe(is_box), size, constants, recipe=result, recipe_image=spare
            )
            result, spare = spare, result
        return result


def _cells(size: Size, cell: Size) -> Size:
    return -(-size[0] // cell[0]), -(-size[1] // cell[1])


def _has_field(group: GroupDraw) -> bool:
    """All but a thin line with one kind of seed needs it."""
    metrics = group.metrics
    is_plain = not (metrics.is_classic or any(metrics.glows) or group.separates)
    return not is_plain or metrics.line_reach > CLOSE_REACH
