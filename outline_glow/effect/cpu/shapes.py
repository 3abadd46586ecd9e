"""A group's subjects or occluders on screen, ready to be sampled."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import Array, differs_from_neighbour
from ..geometry import Part, RenderedMask, Shape, Stencil
from ..group_draw import GroupDraw
from ..tuning import COPLANAR, ID_SCATTER
from .cells import Cells, Peaks, pixel_boxes
from .contours import Edges, find_contours
from .coverage import ALL_SAMPLES
from .raster import DepthBuffer, Pixels
from .triangles import Sieve, Triangles, joined, project

# With fewer, sorting triangles out takes longer than drawing them.
FEW_TRIANGLES = 500
# In the pixel of a contour, its surface may come this many pixel widths nearer than the contour.
EDGE_DOUBT = 8


class Shapes:
    def __init__(
        self,
        group: GroupDraw,
        shapes: Sequence[Shape],
        with_ids: bool = False,
        sieve: Sieve | None = None,
    ) -> None:
        self.view, self.region, self.with_ids = group.view, group.region, with_ids
        self.key, self.shape = group.key, (group.region.height, group.region.width)
        self.rendered_masks = [
            s
            for s in shapes
            if isinstance(s, RenderedMask) and not s.rect.overlap(self.region).is_empty
        ]
        parts = [shape for shape in shapes if isinstance(shape, Part)]
        sieve = sieve if sum(part.triangle_count for part in parts) > FEW_TRIANGLES else None
        self.batches = joined(b for p in parts for b in project(p, self.view, self.region, sieve))

    def __bool__(self) -> bool:
        return bool(self.batches or self.rendered_masks)

    def flatten(self, occluders: "Shapes", with_edges: bool) -> tuple[Array, Edges]:
        """Take out the triangles that need no depth test, and fill them from their contours."""
        peaks = None
        if occluders:
            peaks = Peaks(self.shape, *occluders.edges, occluders.first.nearness)
        plain, rest = [], []
        for batch in self.batches:
            is_plain = (batch.farthest >= self.view.far_nearness) & (batch.stencil is None)
            if peaks:
                # Pixels to spare, since the occluders were sampled at one point of each.
                grown = batch.boxes + np.array([[-1], [-1], [1], [1]], np.int32)
                is_plain &= batch.farthest >= peaks.within(pixel_boxes(grown, self.region))
            plain += [batch.where(is_plain)] if is_plain.any() else []
            rest += [] if is_plain.all() else [batch.where(~is_plain)]
        covered, edges = find_contours(plain).filled(self.shape, with_edges)
        # The far side of a shape mostly lies behind its plain side, and adds nothing.
        if plain and rest:
            open_cells = Cells.of_image(covered != ALL_SAMPLES)
            rest = [batch.where(open_cells.touch(batch.boxes, 1)) for batch in rest]
        self.batches = joined(batch for batch in rest if len(batch))
        return covered, edges

    @cached_property
    def first(self) -> DepthBuffer:
        """The first sample of every pixel."""
        return self.draw_first()

    def draw_first(self) -> DepthBuffer:
        buffer = DepthBuffer(self.region, self.with_ids)
        for batch in self.batches:
            buffer.draw_triangles(self._ranked(batch))
        return self._finished(buffer)

    def draw_all(self, pixels: Pixels, floors: Array) -> DepthBuffer:
        """Every sample of some pixels. What lies below a pixel's floor may be left out.

        Most likely nothing shows in a pixel that is below all the first samples around it. That is
        drawn only where a sample is still lower without it.
        """
        buffer = DepthBuffer(self.region, self.with_ids, pixels)
        batches = [self._ranked(batch) for batch in self.batches]
        ceilings = np.full(len(floors), np.inf, np.float32)
        if batches:
            around = self._lowest_around(pixels.index)
            guesses = np.maximum(around - self.view.pixel_depth(around), floors)
            self._draw_between(buffer, batches, guesses, ceilings)
            floors = np.maximum(buffer.nearness.min(axis=0), floors)
            self._draw_between(buffer, batches, floors, guesses)
        return self._finished(buffer)

    def _draw_between(
        self, buffer: DepthBuffer, batches: Sequence[Triangles], floors: Array, ceilings: Array
    ) -> None:
        assert buffer.pixels
        wanted = np.flatnonzero(floors < ceilings)
        if not len(wanted):
            return
        if sum(map(len, batches)) > FEW_TRIANGLES:
            depths = Peaks(self.shape, buffer.pixels.index.take(wanted), -floors.take(wanted))
            batches = joined(b.where(b.nearest >= -depths.within(b.boxes)) for b in batches)
        for batch in batches:
            buffer.draw_triangles(batch, floors, ceilings)

    def _finished(self, buffer: DepthBuffer) -> DepthBuffer:
        if buffer.ids is not None:
            buffer.nearness -= self._lead(buffer.nearness, buffer.ids)
        if any(batch.farthest.min() < self.view.far_nearness for batch in self.batches):
            buffer.nearness[buffer.nearness < self.view.far_nearness] = 0
        for rendered in self.rendered_masks:
            buffer.draw_rendered_mask(rendered, self.key in rendered.groups)
        return buffer

    def _lead(self, nearness: Array, ids: Array) -> Array:
        """Of subjects that share a plane, the same one must win everywhere."""
        ranks = ids.astype(np.float32) * np.float32(ID_SCATTER)
        return COPLANAR * (ranks - np.floor(ranks)) * self.view.pixel_depth(nearness)

    def _ranked(self, batch: Triangles) -> Triangles:
        if not self.with_ids:
            return batch
        vertices = batch.vertices.copy()
        vertices[2] += self._lead(vertices[2], batch.vertex_ids)
        nearest = batch.nearest + COPLANAR * self.view.pixel_depth(batch.nearest)
        return replace(batch, vertices=vertices, nearest=nearest)

    @cached_property
    def edges(self) -> Edges:
        """Those of stencils too."""
        by_stencil: dict[Stencil | None, list[Triangles]] = defaultdict(list)
        for batch in self.batches:
            by_stencil[batch.stencil].append(batch)
        found = [find_contours(some).edges(self.shape) for some in by_stencil.values()]
        return Edges.joined([*found, *self.first.cuts])

    def unhidden(self, edges: Edges) -> Edges:
        """Those that may show before these shapes, each as near as its surface may come."""
        nearness = edges.nearness + EDGE_DOUBT * self.view.pixel_depth(edges.nearness)
        kept = np.flatnonzero(nearness >= self._lowest_around(edges.pixels))
        return Edges(edges.pixels.take(kept), nearness.take(kept))

    def _lowest_around(self, index: Array) -> Array:
        """The lowest first sample of each of these pixels and its four neighbours."""
        image, width = self.first.nearness, self.region.width
        lowest = image.take(index)
        for step in (-1, 1, -width, width):
            np.minimum(lowest, image.take(index + step, mode="clip"), out=lowest)
        return lowest

    def mark_rendered_masks(self, marks: Array) -> None:
        """Mark the pixels where a rendered mask's samples may disagree."""
        for rendered in self.rendered_masks:
            self._mark_rendered_mask(marks, rendered)

    def _mark_rendered_mask(self, marks: Array, rendered: RenderedMask) -> None:
        uneven = np.pad((rendered.coverage > 0) & (rendered.coverage < 1), 1)
        if any(offset % 1 for offset in rendered.origin):
            # Each pixel then samples four texels.
            uneven |= differs_from_neighbour(np.pad(rendered.coverage, 1))
            uneven[1:] |= uneven[:-1]
            uneven[:, 1:] |= uneven[:, :-1]
        window = rendered.rect.overlap(self.region)
        marks[window.within(self.region)] |= uneven[1:, 1:][window.within(rendered.rect)]
