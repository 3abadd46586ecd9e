"""A layer's mask: one sample a pixel everywhere, and all samples where something changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..geometry import Part, Plate
from ..layer import COPLANAR, Layer, Shape
from ..samples import SAMPLE_OFFSETS, SAMPLES_PER_ROUND
from ..view import View
from .raster import DepthBuffer, Pixels, mark_edges
from .triangles import Triangles, contour_edges, project

# A pixel takes the id of its first covered sample, in the order that the GPU draws them.
DRAWING_ORDER = np.arange(len(SAMPLE_OFFSETS)).reshape(-1, SAMPLES_PER_ROUND)[::-1].ravel()


@dataclass(frozen=True)
class Mask:
    """Arrays over the layer's region."""

    cover: Array  # share of each pixel that the subjects cover
    visible: Array  # the same, less what is hidden
    nearness: Array  # of the nearest subject in the pixel
    ids: Array | None = None  # of one of the subjects in the pixel
    share: Array | None = None  # of the pixel that this one covers
    occluders: Array | None = None  # (4, height, width) nearness at four samples
    moments: Array | None = None  # (2, height, width) of the outlined samples about the centre

    @cached_property
    def front(self) -> Array:
        """The nearest occluder in each pixel."""
        assert self.occluders is not None
        return self.occluders.max(axis=0)

    def shape(self, layer: Layer) -> Array:
        """Coverage of what is outlined."""
        of_cover, of_visible = layer.shape_weights
        if not of_visible:
            return self.cover
        return self.cover - self.visible if of_cover else self.visible


def pixel_depth(view: View, nearness: Array) -> Array:
    """The change of nearness over one pixel's width."""
    slope, constant = view.nearness_per_pixel
    return nearness * np.float32(slope) + np.float32(constant)


def differs_from_neighbour(image: Array) -> Array:
    """Pixels that differ from one of their four neighbours."""
    found = np.zeros(image.shape, bool)
    across, up = image[:, 1:] != image[:, :-1], image[1:] != image[:-1]
    found[:, 1:] = across
    found[:, :-1] |= across
    found[1:] |= up
    found[:-1] |= up
    return found


def draw_mask(layer: Layer) -> Mask:
    # Triangles with NaN or huge corners are dropped or clipped, but are computed with first.
    with np.errstate(all="ignore"):
        subjects, occluders = _Shapes(layer, layer.subjects), _Shapes(layer, layer.occluders)
        marks = np.zeros((layer.region.height, layer.region.width), bool)
        own = subjects.draw(layer.needs_ids)
        subjects.mark_edges(marks)
        state = covered = own.nearness > 0
        if layer.occluders:
            others = occluders.draw(with_ids=False)
            occluders.mark_edges(marks)
            seen = _is_seen(layer.view, own.nearness, others.nearness)
            state = covered.view(np.uint8) + seen
        marks |= differs_from_neighbour(state)
        if layer.separates and own.ids is not None:
            marks |= differs_from_neighbour(own.ids)

        pixels = Pixels((layer.region.height, layer.region.width), np.flatnonzero(marks))
        own_fine = subjects.draw(layer.needs_ids, pixels)
        others_fine = occluders.draw(False, pixels)

    def refined(coarse: Array, fine: Array) -> Array:
        coverage = coarse.astype(np.float32)
        coverage.ravel()[pixels.index] = fine.sum(axis=0, dtype=np.uint8) / len(fine)
        return coverage

    covered_fine = seen_fine = own_fine.nearness > 0
    cover = visible = refined(covered, covered_fine)
    share = samples = None
    if layer.occluders:
        seen_fine = _is_seen(layer.view, own_fine.nearness, others_fine.nearness)
        visible = refined(seen, seen_fine)
        samples = np.repeat(others.nearness[None], SAMPLES_PER_ROUND, axis=0)
        samples.reshape(len(samples), -1)[:, pixels.index] = others_fine.nearness[: len(samples)]
    own.nearness.ravel()[pixels.index] = own_fine.nearness.max(axis=0)
    if own.ids is not None and own_fine.ids is not None:
        first = DRAWING_ORDER[covered_fine[DRAWING_ORDER].argmax(axis=0)]
        first_ids = np.take_along_axis(own_fine.ids, first[None], axis=0)
        own.ids.ravel()[pixels.index] = first_ids[0]
        if layer.separates:
            share = refined(covered, covered_fine & (own_fine.ids == first_ids))
    of_cover, of_visible = np.float32(layer.shape_weights)
    arms = ((SAMPLE_OFFSETS.T - 0.5) / len(SAMPLE_OFFSETS)).astype(np.float32)
    moments = np.zeros((2, *cover.shape), np.float32)
    moments.reshape(2, -1)[:, pixels.index] = arms @ (
        of_cover * covered_fine + of_visible * seen_fine
    )
    return Mask(cover, visible, own.nearness, own.ids, share, samples, moments)


def _is_seen(view: View, own: Array, others: Array) -> Array:
    return (own > 0) & (others <= own + COPLANAR * pixel_depth(view, own))


class _Shapes:
    def __init__(self, layer: Layer, shapes: Sequence[Shape]) -> None:
        self.view, self.region = layer.view, layer.region
        self.plates = [
            s for s in shapes if isinstance(s, Plate) and not s.rect.overlap(self.region).is_empty
        ]
        self.batches: list[Triangles] = []
        for shape in shapes:
            if isinstance(shape, Part):
                self.batches += project(shape, self.view, self.region)

    def draw(self, with_ids: bool, pixels: Pixels | None = None) -> DepthBuffer:
        buffer = DepthBuffer(self.region, with_ids, pixels)
        for batch in self.batches:
            buffer.draw_triangles(batch)
        if any(batch.values[0].min() < self.view.far_nearness for batch in self.batches):
            buffer.nearness[buffer.nearness < self.view.far_nearness] = 0
        for plate in self.plates:
            buffer.draw_plate(plate)
        return buffer

    def mark_edges(self, marks: Array) -> None:
        """Mark the pixels where these shapes' samples may disagree."""
        stencilled = DepthBuffer(self.region, with_ids=False)
        for batch in self.batches:
            mark_edges(marks, contour_edges(batch))
            if batch.stencil is not None:
                stencilled.draw_triangles(replace(batch, values=batch.values[:1], stencil=None))
        if any(batch.stencil for batch in self.batches):
            marks |= stencilled.nearness > 0
        for plate in self.plates:
            self._mark_plate(marks, plate)

    def _mark_plate(self, marks: Array, plate: Plate) -> None:
        uneven = np.pad((plate.coverage > 0) & (plate.coverage < 1), 1)
        if any(offset % 1 for offset in plate.origin):
            # Each pixel then samples four texels.
            uneven |= differs_from_neighbour(np.pad(plate.coverage, 1))
            uneven[1:] |= uneven[:-1]
            uneven[:, 1:] |= uneven[:, :-1]
        window = plate.rect.overlap(self.region)
        marks[window.within(self.region)] |= uneven[1:, 1:][window.within(plate.rect)]
