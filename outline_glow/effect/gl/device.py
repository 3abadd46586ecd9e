"""Groups to a texture."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..fades import split_fades
from ..frame import Exposure, Tile, covering
from ..group_draw import GroupDraw
from ..layout import Placement, cut_groups
from ..rect import Rect
from ..samples import SAMPLE_OFFSETS
from . import programs
from .backend import Backend, Handle, Size
from .budget import EXTRAS_BYTES, Budget, plan_budget
from .canvas import Canvas
from .looks import draw_with_looks, map_dashes_with_numpy
from .passes import draw_page
from .resources import READ_BYTES, Resources, with_headroom
from .smear import SUM_BYTES, Picture, add_smeared, empty_sum
from .tiling import cut_to, plan_pages

OVERLAY_FORMAT, OVERLAY_BYTES = programs.IMAGE_FORMATS["overlay_image"], 8


@dataclass
class Screen:
    """The premultiplied overlay of `rect`, starting at the texture's first texel."""

    rect: Rect | None = None  # None while nothing shows
    texture: Handle = None
    capacity: Size = (0, 0)


class GlslDevice:
    def __init__(self, backend: Backend, memory: float = 400e6, page_side: int = 1408) -> None:
        """Its textures take at most `memory` bytes, besides meshes and images."""
        self.resources, self.memory, self.page_side = Resources(backend), memory, page_side
        self._budget = Budget(0, frozenset(), 0)

    def draw(
        self, placements: Sequence[Placement], window: Rect, screen: Screen, samples: int = 16
    ) -> None:
        """Draw for the screen, with 4, 8 or 16 samples a pixel."""
        resources, groups = self.resources, cut_groups(placements, window)
        screen.rect = None
        if not groups:
            screen.texture, screen.capacity = None, (0, 0)
            resources.free_unused()
            return
        rect, (first, total), *others = covering(groups), *split_fades(groups)
        width, height = with_headroom(window.size)
        held = width * height * OVERLAY_BYTES * (2 if others else 1)
        self._plan(groups, window, held, is_faded=bool(others))
        if not all(
            n <= room < 2 * n + 128 for n, room in zip(rect.size, screen.capacity, strict=True)
        ):
            screen.texture, screen.capacity = None, (0, 0)
            screen.texture = resources.backend.texture(with_headroom(rect.size), OVERLAY_FORMAT)
            screen.capacity = with_headroom(rect.size)
        self._draw_groups(first, Canvas(rect, screen.texture, rect), samples)
        for picture, weight in others:
            faded, total = resources.reserve("faded", rect.size), total + weight
            self._draw_groups(picture, Canvas(rect, faded, rect), samples)
            constants = {"mixed": (*rect.size, weight / total)}
            resources.run(programs.mix(), rect.size, constants, overlay_image=screen.texture)
        screen.rect = rect

    def draw_tile(self, groups: Sequence[GroupDraw], extras: bool) -> Tile:
        rect = covering(groups)
        self._plan(groups, rect, READ_BYTES + rect.area * (OVERLAY_BYTES + extras * EXTRAS_BYTES))
        return self._draw_tile(groups, extras)

    def draw_sum(self, exposures: Sequence[Exposure], rect: Rect, extras: bool) -> Tile:
        everything = [group for groups, _ in exposures for group in groups]
        held = READ_BYTES + rect.area * SUM_BYTES * (1 + extras)
        are_copies = all(smear.is_copy for _, smears in exposures for smear in smears)
        per_pixel = OVERLAY_BYTES + extras * EXTRAS_BYTES + (0 if are_copies else 2 * SUM_BYTES)
        # A smear of a picture is the sum of the smears of its tiles.
        tiles = [covering(everything)]
        while tiles[0].area * per_pixel > max(self.memory - held, self.memory / 4) * 0.4:
            tiles = [half for tile in tiles for half in tile.halves()]
        self._plan(everything, tiles[0], held + tiles[0].area * per_pixel)
        totals = [empty_sum(self.resources, rect) for _ in range(1 + extras)]
        for (groups, smears), tile in itertools.product(exposures, tiles):
            if pieces := cut_to(groups, tile):
                for total, picture in zip(totals, self._pictures(pieces, extras), strict=True):
                    add_smeared(self.resources, total, picture, smears)
                del picture
        return self._read(totals)

    def _plan(
        self, groups: Sequence[GroupDraw], rect: Rect, held: float, is_faded: bool = False
    ) -> None:
        side = min(self.page_side, self.resources.backend.max_texture_side // 2)
        old, new = self._budget, plan_budget(groups, rect, side, self.memory, held)
        if is_faded:
            new = new._replace(scratch=new.scratch | {"faded"})
        self._budget = new
        if new.side < old.side or new.wide_bytes < old.wide_bytes:
            self.resources.release_scratch()
        elif new.scratch != old.scratch:
            self.resources.release_scratch(kept=new.scratch)

    def _draw_tile(self, groups: Sequence[GroupDraw], extras: bool) -> Tile:
        return self._read(self._pictures(groups, extras))

    def _pictures(self, groups: Sequence[GroupDraw], extras: bool) -> list[Picture]:
        """The overlay, and if asked for the extras."""
        rect, texture = covering(groups), self.resources.backend.texture
        canvas = Canvas(rect, texture(rect.size, OVERLAY_FORMAT), rect)
        if extras:
            canvas.extras = texture(rect.size, programs.IMAGE_FORMATS["extras_image"])
            canvas.extras_rect = rect
        map_dashes_with_numpy(groups)
        self._draw_groups(groups, canvas, len(SAMPLE_OFFSETS))
        return [Picture(each, rect) for each in (canvas.texture, canvas.extras)[: 1 + extras]]

    def _read(self, pictures: Sequence[Picture]) -> Tile:
        (overlay, rect), *extras = pictures
        tile = Tile(rect, self.resources.read(overlay, rect.size))
        if extras:
            planes = self.resources.read(extras[0].texture, rect.size)
            tile.alpha, tile.mask = (np.ascontiguousarray(planes[..., i]) for i in (0, 1))
        return tile

    def _draw_groups(self, groups: Sequence[GroupDraw], canvas: Canvas, samples: int) -> None:
        ordered = [group for group in groups if group.is_ordered]
        # The others touch no other group, so they can go first, where they share more passes.
        groups = [group for group in groups if not group.is_ordered] + ordered
        if canvas.extras is not None or not ordered:
            self._draw_in_order(groups, canvas, samples)
            return
        for tile in canvas.rect.split(self._budget.tile):
            if pieces := groups if tile == canvas.rect else cut_to(groups, tile):
                canvas.extras = self.resources.reserve("extras", tile.size)
                canvas.extras_rect, canvas.blank = tile, canvas.blank or tile
                self._draw_in_order(pieces, canvas, samples)
                canvas.extras = None

    def _draw_in_order(self, groups: Sequence[GroupDraw], canvas: Canvas, samples: int) -> None:
        resources, budget = self.resources, self._budget
        for has_looks, run in itertools.groupby(
            groups, lambda group: group.metrics.style.has_looks
        ):
            if has_looks:
                draw_with_looks(resources, list(run), canvas, samples, budget, self._draw_tile)
            else:
                for page in plan_pages(list(run), budget):
                    draw_page(resources, page, canvas, samples)
