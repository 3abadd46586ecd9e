"""A layer's subjects or occluders on screen, ready to be sampled."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import Array, differs_from_neighbour
from ..geometry import Part, RenderedMask
from ..layer import COPLANAR, GroupDraw, Shape
from .contours import Contours, find_contours
from .raster import DepthBuffer, Pixels
from .triangles import Triangles, project


class Shapes:
    """Triangles that `is_plain` picks need no depth test, and are kept only as their contours."""

    def __init__(
        self,
        layer: GroupDraw,
        shapes: Sequence[Shape],
        with_ids: bool = False,
        is_plain: Callable[[Triangles], Array] | None = None,
    ) -> None:
        self.view, self.region, self.with_ids = layer.view, layer.region, with_ids
        self.key = layer.key
        self.plates = [
            s
            for s in shapes
            if isinstance(s, RenderedMask) and not s.rect.overlap(self.region).is_empty
        ]
        self.batches: list[Triangles] = []
        contours = []
        parts = (shape for shape in shapes if isinstance(shape, Part))
        for batch in (batch for part in parts for batch in project(part, self.view, self.region)):
            plain = is_plain(batch) if is_plain and not batch.stencil else np.zeros(1, bool)
            if plain.any():
                contours.append(find_contours(batch.where(plain)))
            if not plain.all():
                self.batches.append(batch.where(~plain))
        self.plain = Contours.joined(contours) if contours else None

    @cached_property
    def edges(self) -> list[tuple[Array, Array]]:
        return [hit for batch in self.batches for hit in find_contours(batch).touched(self.region)]

    @cached_property
    def plain_edges(self) -> list[tuple[Array, Array]]:
        return list(self.plain.touched(self.region)) if self.plain else []

    def draw(self, pixels: Pixels | None = None) -> DepthBuffer:
        buffer = DepthBuffer(self.region, self.with_ids, pixels)
        for batch in self.batches:
            buffer.draw_triangles(batch)
        if any(batch.values[0].min() < self.view.far_nearness for batch in self.batches):
            buffer.nearness[buffer.nearness < self.view.far_nearness] = 0
        for plate in self.plates:
            buffer.draw_plate(plate, self.key in plate.groups)
        return buffer

    def sample(
        self, others: Array | None, pixels: Pixels | None = None
    ) -> tuple[DepthBuffer, Array, Array]:
        """The depth buffer, which samples are covered, and which of those `others` do not hide."""
        buffer = self.draw(pixels)
        covered = seen = buffer.nearness > 0
        if others is not None:
            own = buffer.nearness[covered]
            seen = covered.copy()
            seen[covered] = others[covered] <= own + COPLANAR * self.view.pixel_depth(own)
        if self.plain:
            plain = self.plain.covered(self.region, pixels)
            covered, seen = covered | plain, seen | plain
        return buffer, covered, seen

    def mark_edges(self, marks: Array) -> None:
        """Mark the pixels where these shapes' samples may disagree."""
        for index, _ in self.edges + self.plain_edges:
            marks.ravel()[index] = True
        if stencilled := [batch for batch in self.batches if batch.stencil]:
            uncut = DepthBuffer(self.region, with_ids=False)
            for batch in stencilled:
                uncut.draw_triangles(replace(batch, values=batch.values[:1], stencil=None))
            marks |= uncut.nearness > 0
        for plate in self.plates:
            self._mark_plate(marks, plate)

    def _mark_plate(self, marks: Array, plate: RenderedMask) -> None:
        uneven = np.pad((plate.coverage > 0) & (plate.coverage < 1), 1)
        if any(offset % 1 for offset in plate.origin):
            # Each pixel then samples four texels.
            uneven |= differs_from_neighbour(np.pad(plate.coverage, 1))
            uneven[1:] |= uneven[:-1]
            uneven[:, 1:] |= uneven[:, :-1]
        window = plate.rect.overlap(self.region)
        marks[window.within(self.region)] |= uneven[1:, 1:][window.within(plate.rect)]
