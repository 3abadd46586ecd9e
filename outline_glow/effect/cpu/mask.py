"""A group's mask: one sample a pixel everywhere, and all samples where something changes."""

from dataclasses import dataclass

import numpy as np

from ..arrays import SIDE_X, SIDE_Y, Array, differs_from_neighbour, flat_index
from ..geometry import Part
from ..group_draw import GroupDraw
from ..samples import SAMPLE_OFFSETS, SAMPLES_PER_ROUND
from .cells import Cells
from .inner_lines import draw_inner_lines
from .obstruction import Reach, unobstructed
from .raster import Pixels
from .shapes import Shapes

# A pixel takes the id of its first covered sample, in the order that the GPU draws them.
DRAWING_ORDER = np.arange(len(SAMPLE_OFFSETS)).reshape(-1, SAMPLES_PER_ROUND)[::-1].ravel()
SAMPLE_ARMS = ((SAMPLE_OFFSETS.T - 0.5) / len(SAMPLE_OFFSETS)).astype(np.float32)
BITS = np.arange(8, dtype=np.uint8)[:, None]
HALF_MOMENTS = [
    arms @ (np.arange(256, dtype=np.uint8) >> BITS & 1) for arms in np.hsplit(SAMPLE_ARMS, 2)
]
# With fewer, sorting out the occluders takes longer than drawing them.
FEW_TRIANGLES = 500
# In the pixel of a contour, its surface may come this many pixel widths nearer than the contour.
EDGE_DOUBT = 8


@dataclass(frozen=True)
class Mask:
    """Arrays over the group's region."""

    cover: Array  # share of each pixel that the subjects cover
    visible: Array  # the same, less what is hidden
    nearness: Array  # of the nearest subject; without `ids`, known only along edges
    ids: Array | None = None  # of one of the subjects in the pixel
    share: Array | None = None  # of the pixel that this one covers
    occluders: Array | None = None  # (4, height, width) nearness at four samples
    moments: Array | None = None  # (2, height, width) of the outlined samples about the centre
    inner_lines: Array | None = None  # their coverage, as if nothing were in front of the subjects

    def shape(self, group: GroupDraw) -> Array:
        """Coverage of what is outlined."""
        of_cover, of_visible = group.shape_weights
        if not of_visible:
            return self.cover
        return self.cover - self.visible if of_cover else self.visible


# Triangles with NaN or huge corners are dropped or clipped, but are computed with first.
@np.errstate(all="ignore")
def draw_mask(group: GroupDraw) -> Mask:
    shape = group.region.height, group.region.width
    only_id = _only_id(group)
    subjects = Shapes(group, group.subjects, group.needs_ids and only_id is None)
    reach = Reach(group, subjects.batches, subjects.rendered_masks) if group.occluders else None
    is_crowded = (
        sum(s.triangle_count for s in group.occluders if isinstance(s, Part)) > FEW_TRIANGLES
    )
    occluders = Shapes(
        group, group.occluders, sieve=reach.may_hide if reach and is_crowded else None
    )
    others = occluders.draw().nearness if group.occluders else None
    # Contours give depth only to a few pixel widths, which would show in lengths that follow it.
    flattens = not (subjects.with_ids or group.metrics.is_world)
    depth = subjects.draw().nearness if group.has_inner_lines and flattens else None
    if flattens:
        subjects.flatten(
            unobstructed(group.view, others, occluders.edges if group.occluders else None)
        )
    own, covered, seen = subjects.sample(others)

    marks = np.zeros(shape, bool)
    if subjects.batches or subjects.rendered_masks:
        marks |= differs_from_neighbour(covered.view(np.uint8) + seen)
        marks.ravel()[subjects.edges[0]] = True
        subjects.mark_rendered_masks(marks)
        marks &= ~subjects.solid
    marks.ravel()[subjects.plain_edges[0]] = True
    if reach and others is not None:
        hideable = covered & ~subjects.solid
        _mark_occluders(marks, group, occluders, reach, others, own.nearness, hideable)
    if _draws_inside(group) and own.ids is not None:
        marks |= differs_from_neighbour(own.ids)

    pixels = Pixels(shape, np.flatnonzero(marks))
    others_fine = occluders.draw(pixels).nearness if group.occluders else None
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
    lines = None
    if group.has_inner_lines:
        lines = draw_inner_lines(group, own.nearness if depth is None else depth, cover)
    alike = covered_fine
    if own.ids is not None and own_fine.ids is not None:
        first = DRAWING_ORDER[covered_fine[DRAWING_ORDER].argmax(axis=0)]
        first_ids = np.take_along_axis(own_fine.ids, first[None], axis=0)
        own.ids.ravel()[pixels.index] = first_ids[0]
        alike = covered_fine & (own_fine.ids == first_ids)
        share = refined(covered, alike) if group.separates else None
    on_edge = ~alike.all(axis=0) | (seen_fine != seen_fine[0]).any(axis=0)
    own.nearness.ravel()[pixels.index[on_edge]] = own_fine.nearness.max(axis=0)[on_edge]
    np.maximum.at(own.nearness.ravel(), *subjects.plain_edges)
    moments = np.zeros((2, *shape), np.float32)
    of_cover, of_visible = group.shape_weights
    outlined = (
        (covered_fine & ~seen_fine if of_cover else seen_fine) if of_visible else covered_fine
    )
    moments.reshape(2, -1)[:, pixels.index] = _moments(outlined)
    ids = own.ids if only_id is None else np.full(shape, only_id, np.int32)
    return Mask(cover, visible, own.nearness, ids, share, samples, moments, lines)


def _draws_inside(group: GroupDraw) -> bool:
    has_inner_glow = group.metrics.glows[1] > 0
    return group.separates or group.has_fill or has_inner_glow or group.has_inner_lines


def _only_id(group: GroupDraw) -> int | None:
    """The id of a lone subject, if that saves drawing ids and depth all over it."""
    if not group.needs_ids or _draws_inside(group):
        return None
    parts = [s for s in group.subjects if isinstance(s, Part) and s.mesh.id_offsets is None]
    if not parts or len(parts) < len(group.subjects):
        return None
    ids = np.concatenate([part.ids for part in parts])
    return int(ids[0]) if ids.min() == ids.max() else None


def _mark_occluders(
    marks: Array,
    group: GroupDraw,
    occluders: Shapes,
    reach: Reach,
    others: Array,
    own: Array,
    hideable: Array,
) -> None:
    """Add the occluders' edges that show before a subject, or well before what `marks` outlines."""
    index, nearness = occluders.edges
    nearness = nearness + EDGE_DOUBT * group.view.pixel_depth(nearness)
    is_on_subject = hideable.take(index) & (nearness > own.take(index))
    kept = np.flatnonzero(is_on_subject | ((nearness > reach.outline_limit) & group.tests_depth))
    index, nearness, is_on_subject = index[kept], nearness[kept], is_on_subject[kept]
    row = index // marks.shape[1]
    column = index - row * marks.shape[1]
    is_marked = nearness >= others.take(flat_index(marks.shape, row + SIDE_Y, column + SIDE_X)).min(
        axis=0
    )
    if not is_on_subject.all():
        is_marked &= is_on_subject | Cells.of_image(marks).touch([column, row] * 2, reach.margin)
    marks.ravel()[index[is_marked]] = True
    occluders.mark_rendered_masks(marks)


def _moments(samples: Array) -> Array:
    """(2, n) of (16, n) booleans, from a table for each half of the samples."""
    halves = (samples.view(np.uint8).reshape(2, 8, -1) << BITS).sum(axis=1, dtype=np.uint8)
    return HALF_MOMENTS[0].take(halves[0], axis=1) + HALF_MOMENTS[1].take(halves[1], axis=1)
