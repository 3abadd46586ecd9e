"""A layer's mask: one sample a pixel everywhere, and all samples where something changes."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, differs_from_neighbour
from ..layer import GroupDraw
from ..samples import SAMPLE_OFFSETS, SAMPLES_PER_ROUND
from .obstruction import unobstructed
from .raster import Pixels
from .shapes import Shapes

# A pixel takes the id of its first covered sample, in the order that the GPU draws them.
DRAWING_ORDER = np.arange(len(SAMPLE_OFFSETS)).reshape(-1, SAMPLES_PER_ROUND)[::-1].ravel()
SAMPLE_ARMS = ((SAMPLE_OFFSETS.T - 0.5) / len(SAMPLE_OFFSETS)).astype(np.float32)


@dataclass(frozen=True)
class Mask:
    """Arrays over the layer's region."""

    cover: Array  # share of each pixel that the subjects cover
    visible: Array  # the same, less what is hidden
    nearness: Array  # of the nearest subject; without `ids`, known only along edges
    ids: Array | None = None  # of one of the subjects in the pixel
    share: Array | None = None  # of the pixel that this one covers
    occluders: Array | None = None  # (4, height, width) nearness at four samples
    moments: Array | None = None  # (2, height, width) of the outlined samples about the centre

    def shape(self, layer: GroupDraw) -> Array:
        """Coverage of what is outlined."""
        of_cover, of_visible = layer.shape_weights
        if not of_visible:
            return self.cover
        return self.cover - self.visible if of_cover else self.visible


# Triangles with NaN or huge corners are dropped or clipped, but are computed with first.
@np.errstate(all="ignore")
def draw_mask(layer: GroupDraw) -> Mask:
    shape = layer.region.height, layer.region.width
    occluders = Shapes(layer, layer.occluders)
    others = occluders.draw().nearness if layer.occluders else None
    is_plain = None if layer.needs_ids else unobstructed(layer.view, others, occluders.edges)
    subjects = Shapes(layer, layer.subjects, layer.needs_ids, is_plain)
    marks = np.zeros(shape, bool)
    own, covered, seen = subjects.sample(others)
    if subjects.batches or subjects.plates:
        marks |= differs_from_neighbour(covered.view(np.uint8) + seen)
    if layer.separates and own.ids is not None:
        marks |= differs_from_neighbour(own.ids)
    subjects.mark_edges(marks)
    occluders.mark_edges(marks)

    pixels = Pixels(shape, np.flatnonzero(marks))
    others_fine = occluders.draw(pixels).nearness if layer.occluders else None
    own_fine, covered_fine, seen_fine = subjects.sample(others_fine, pixels)

    def refined(coarse: Array, fine: Array) -> Array:
        coverage = coarse.astype(np.float32)
        coverage.ravel()[pixels.index] = fine.sum(axis=0, dtype=np.uint8) / len(fine)
        return coverage

    cover = visible = refined(covered, covered_fine)
    share = samples = None
    if others is not None and others_fine is not None:
        visible = refined(seen, seen_fine)
        samples = np.repeat(others[None], SAMPLES_PER_ROUND, axis=0)
        samples.reshape(len(samples), -1)[:, pixels.index] = others_fine[: len(samples)]
    alike = covered_fine
    if own.ids is not None and own_fine.ids is not None:
        first = DRAWING_ORDER[covered_fine[DRAWING_ORDER].argmax(axis=0)]
        first_ids = np.take_along_axis(own_fine.ids, first[None], axis=0)
        own.ids.ravel()[pixels.index] = first_ids[0]
        alike = covered_fine & (own_fine.ids == first_ids)
        share = refined(covered, alike) if layer.separates else None
    on_edge = ~alike.all(axis=0) | (seen_fine != seen_fine[0]).any(axis=0)
    own.nearness.ravel()[pixels.index[on_edge]] = own_fine.nearness.max(axis=0)[on_edge]
    for index, nearness in subjects.plain_edges:
        np.maximum.at(own.nearness.ravel(), index, nearness)
    of_cover, of_visible = map(np.float32, layer.shape_weights)
    moments = np.zeros((2, *shape), np.float32)
    outlined = of_cover * covered_fine + of_visible * seen_fine
    moments.reshape(2, -1)[:, pixels.index] = SAMPLE_ARMS @ outlined
    return Mask(cover, visible, own.nearness, own.ids, share, samples, moments)
