"""Layers to a texture, pass by pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..frame import Tile, covering
from ..layer import CLOSE_REACH, GroupDraw
from ..layout import cut_layers, place_groups
from ..rect import Rect
from ..samples import SAMPLE_OFFSETS
from ..shot import Shot
from . import parameters, programs
from .backend import Backend, Handle, Size
from .mask import draw_mask
from .resources import Resources, with_headroom

BLOCK, TILE = (8, 4), (32, 32)  # as in seed.glsl


@dataclass(frozen=True)
class Canvas:
    """The premultiplied overlay of `rect`, starting at the texture's first texel."""

    rect: Rect
    texture: Handle
    capacity: Size


class GlslDevice:
    def __init__(self, backend: Backend) -> None:
        self.resources = Resources(backend)

    def draw(
        self, shot: Shot, window: Rect, samples: int = 16, reuse: Canvas | None = None
    ) -> Canvas | None:
        """Draw for the screen, with 4, 8 or 16 samples a pixel. Nothing is read back."""
        layers = cut_layers(place_groups(shot), window)
        if not layers:
            self.resources.free_unused()
            return None
        rect = covering(layers)
        if reuse and rect.width <= reuse.capacity[0] and rect.height <= reuse.capacity[1]:
            canvas = Canvas(rect, reuse.texture, reuse.capacity)
        else:
            canvas = self.new_canvas(rect, with_headroom((rect.width, rect.height)))
        self._draw_layers(layers, canvas, samples, extras=False)
        return canvas

    def draw_tile(self, layers: Sequence[GroupDraw], extras: bool) -> Tile:
        rect, backend = covering(layers), self.resources.backend
        canvas = self.new_canvas(rect, (rect.width, rect.height))
        self._draw_layers(layers, canvas, len(SAMPLE_OFFSETS), extras)
        tile = Tile(rect, backend.read(canvas.texture))
        if extras:
            planes = backend.read(self.resources.textures["extras"])[: rect.height, : rect.width]
            tile.alpha, tile.mask = (np.ascontiguousarray(planes[..., i]) for i in (0, 1))
        return tile

    def new_canvas(self, rect: Rect, capacity: Size) -> Canvas:
        format = programs.IMAGE_FORMATS["overlay_image"]
        return Canvas(rect, self.resources.backend.texture(capacity, format), capacity)

    def _draw_layers(
        self, layers: Sequence[GroupDraw], canvas: Canvas, samples: int, extras: bool
    ) -> None:
        resources, rect = self.resources, canvas.rect
        resources.free_unused()
        extras = extras or any(layer.is_ordered for layer in layers)
        if extras:
            resources.reserve("extras", (rect.width, rect.height))
        for layer in layers:
            is_first = layer is layers[0]
            values = parameters.pack(layer, rect, is_first, extras, samples)
            resources.parameters = resources.backend.parameters(values)
            draw_mask(resources, layer, samples)
            self.run_passes(layer, canvas, is_first)

    def run_passes(self, layer: GroupDraw, canvas: Canvas, is_first: bool) -> None:
        """From the mask to the overlay."""
        resources, metrics, palette = self.resources, layer.metrics, layer.palette
        if not (metrics.is_classic and layer.is_uniform):
            self._find_seeds(layer)
        textures = {"overlay_image": canvas.texture}
        if metrics.is_classic:
            textures["recipe"] = self._run_recipe(layer)
        ramps, rows = palette.ramps, palette.object_rows
        textures["ramps"] = resources.uploaded(
            ramps, "ramps", lambda: resources.table(ramps.reshape(-1, 4))
        )
        if rows is not None:
            textures["object_rows"] = resources.uploaded(
                rows, "rows", lambda: resources.table(rows[:, None])
            )
        shade = programs.shade(
            tests_depth=layer.tests_depth,
            separates=layer.separates,
            varies_color=layer.varies_color,
            is_ordered=layer.is_ordered,
            is_classic=metrics.is_classic,
            is_world=metrics.is_world,
            has_field=_has_field(layer),
            is_box=layer.style.method == "BOX",
        )
        rect = canvas.rect if is_first else layer.target
        resources.run(shade, (rect.width, rect.height), **textures)

    def _find_seeds(self, layer: GroupDraw) -> None:
        resources, region = self.resources, layer.region
        blocks, tiles = ((-(-region.width // x), -(-region.height // y)) for x, y in (BLOCK, TILE))
        nodes = layer.nodes.width, layer.nodes.height
        resources.reserve("seeds", (region.width, region.height))
        has_field, tables = _has_field(layer), {}
        if layer.separates:
            tables["object_sizes"] = resources.table(layer.object_sizes[:, None])
        for name, size, program in (
            ("blocks", blocks, programs.seeds(layer.tests_depth, layer.separates)),
            ("tiles", tiles, programs.tiles(has_field)),
            *[("sectors", tiles, programs.sectors())] * has_field,
            *[("nodes", nodes, programs.field(layer.tests_depth, layer.metrics.is_world))]
            * has_field,
            *[("field", nodes, programs.smooth())] * any(layer.metrics.glows),
        ):
            resources.reserve(name, size)
            resources.run(program, size, **tables)

    def _run_recipe(self, layer: GroupDraw) -> Handle:
        resources, size = self.resources, parameters.recipe_size(layer)
        is_box = layer.style.method == "BOX"
        result = resources.reserve("spare_recipe", (1, 1) if is_box else size)
        spare = resources.reserve("recipe", size)
        for step in range(1 if is_box else 1 + layer.style.blur_iterations):
            constants = {} if is_box else {"step_index": step}
            resources.run(
                programs.recipe(is_box), size, constants, recipe=result, recipe_image=spare
            )
            result, spare = spare, result
        return result


def _has_field(layer: GroupDraw) -> bool:
    """All but a thin line with one kind of seed needs it."""
    metrics = layer.metrics
    is_plain = not (
        metrics.is_classic or any(metrics.glows) or layer.tests_depth or layer.separates
    )
    return not is_plain or metrics.line_reach > CLOSE_REACH
