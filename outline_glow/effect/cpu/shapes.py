"""A group's subjects or occluders on screen, ready to be sampled."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import Array, differs_from_neighbour
from ..geometry import Part, RenderedMask, Shape
from ..group_draw import GroupDraw
from ..tuning import COPLANAR, ID_SCATTER
from .cells import Cells
from .contours import Contours, find_contours
from .raster import DepthBuffer, Pixels
from .triangles import Sieve, Triangles, joined, project

MANY_TRIANGLES = 8000
MANY_CUT_TRIANGLES = 24
DEPTH_SLICES = 6

Edges = tuple[Array, Array]  # the pixels that contours pass through, and their nearness there


class Shapes:
    def __init__(
        self,
        group: GroupDraw,
        shapes: Sequence[Shape],
        with_ids: bool = False,
        sieve: Sieve | None = None,
    ) -> None:
        self.view, self.region, self.with_ids = group.view, group.region, with_ids
        self.key = group.key
        self.rendered_masks = [
            s
            for s in shapes
            if isinstance(s, RenderedMask) and not s.rect.overlap(self.region).is_empty
        ]
        parts = (shape for shape in shapes if isinstance(shape, Part))
        self.batches = joined(b for p in parts for b in project(p, self.view, self.region, sieve))
        self.plain: Contours | None = None
        self.plain_edges = self._touched([])
        self.solid = np.zeros((self.region.height, self.region.width), bool)  # all plain samples

    def flatten(self, is_plain: Callable[[Triangles], Array]) -> None:
        """Keep only the contours of the triangles that need no depth test."""
        contours, rest = [], []
        for batch in self.batches:
            plain = np.zeros(1, bool) if batch.stencil else is_plain(batch)
            contours += [find_contours(batch.where(plain))] if plain.any() else []
            rest += [] if plain.all() else [batch.where(~plain)]
        if not contours:
            return
        self.plain = Contours.joined(contours)
        self.plain_edges, self._first_covered = (
            self._touched([self.plain]),
            self.plain.covered(self.region),
        )
        self.solid = self._first_covered.copy()
        self.solid.ravel()[self.plain_edges[0]] = False
        # The far side of a shape mostly lies behind its plain side, and adds nothing.
        if rest:
            open_cells = Cells.of_image(~self.solid)
            rest = [batch.where(open_cells.touch(batch.boxes, 1)) for batch in rest]
        self.batches = [batch for batch in rest if len(batch.ids)]

    @cached_property
    def edges(self) -> Edges:
        """Those of stencils too, so draw the first samples beforehand."""
        return self._touched(map(find_contours, self.batches), self._first.cuts)

    def _touched(self, contours: Iterable[Contours], more: Iterable[Edges] = ()) -> Edges:
        hits = [hit for each in contours for hit in each.touched(self.region)]
        index, nearness = zip(
            (np.zeros(0, np.intp), np.zeros(0, np.float32)), *hits, *more, strict=True
        )
        return np.concatenate(index), np.concatenate(nearness)

    def draw(self, pixels: Pixels | None = None) -> DepthBuffer:
        buffer = DepthBuffer(self.region, self.with_ids, pixels)
        for batch in self.batches:
            batch = self._ranked(batch) if self.with_ids else batch
            if pixels and len(batch.ids) > (
                MANY_CUT_TRIANGLES if batch.stencil else MANY_TRIANGLES
            ):
                # From front to back, so that each slice can skip the pixels that are hidden.
                for some in np.array_split(np.argsort(-batch.nearest), DEPTH_SLICES):
                    buffer.draw_triangles(batch.take(some), buffer.nearness.min(axis=0))
            else:
                buffer.draw_triangles(batch)
        if not pixels:
            self._first = buffer
        if buffer.ids is not None:
            buffer.nearness -= self._lead(buffer.nearness, buffer.ids)
        if any(batch.values[0].min() < self.view.far_nearness for batch in self.batches):
            buffer.nearness[buffer.nearness < self.view.far_nearness] = 0
        for rendered in self.rendered_masks:
            buffer.draw_rendered_mask(rendered, self.key in rendered.groups)
        return buffer

    def _lead(self, nearness: Array, ids: Array) -> Array:
        """Of subjects that share a plane, the same one must win everywhere."""
        ranks = ids.astype(np.float32) * np.float32(ID_SCATTER)
        return COPLANAR * (ranks - np.floor(ranks)) * self.view.pixel_depth(nearness)

    def _ranked(self, batch: Triangles) -> Triangles:
        values = batch.values.copy()
        values[0] += self._lead(values[0], batch.ids)
        return replace(batch, values=values)

    def sample(
        self, others: Array | None, pixels: Pixels | None = None
    ) -> tuple[DepthBuffer, Array, Array]:
        """The depth buffer, which samples are covered, and which of those `others` do not hide."""
        buffer = self.draw(pixels)
        covered = seen = buffer.nearness > 0
        if others is not None and (self.batches or self.rendered_masks):
            slope, constant = (COPLANAR * value for value in self.view.nearness_per_pixel)
            seen = covered & (
                others <= buffer.nearness * np.float32(1 + slope) + np.float32(constant)
            )
        if self.plain:
            plain = self.plain.covered(self.region, pixels) if pixels else self._first_covered
            covered, seen = covered | plain, seen | plain
        return buffer, covered, seen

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
