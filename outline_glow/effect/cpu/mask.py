"""A group's mask: one sample a pixel everywhere, and all samples where something changes."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, differs_from_neighbour
from ..geometry import Part
from ..group_draw import GroupDraw
from ..samples import SAMPLES_PER_ROUND
from ..tuning import COPLANAR
from .contours import Edges
from .coverage import ALL_SAMPLES, SAMPLES, packed, shares
from .inner_lines import draw_inner_lines
from .obstruction import OccluderDepths, Reach
from .raster import Pixels
from .shapes import Shapes

# A pixel takes the id of its first covered sample, in the order that the GPU draws them.
DRAWING_ORDER = np.arange(SAMPLES).reshape(-1, SAMPLES_PER_ROUND)[::-1].ravel()


@dataclass(frozen=True)
class Mask:
    """Arrays over the group's region."""

    cover: Array  # share of each pixel that the subjects cover
    visible: Array  # the same, less what is hidden
    nearness: Array  # of the nearest subject; without `ids`, known only along edges, if needed
    ids: Array | None = None  # of one of the subjects in the pixel
    share: Array | None = None  # of the pixel that this one covers
    occluders: OccluderDepths | None = None
    samples: Array | None = None  # a bit for each that is outlined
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
    reach = Reach(group, subjects.batches, subjects.rendered_masks)
    occluders = Shapes(group, group.occluders, sieve=reach.may_hide)
    # Contours give depth only to a few pixel widths, which would show in lengths that follow it.
    flattens = not (subjects.with_ids or group.metrics.is_world)
    depth = subjects.draw_first().nearness if group.has_inner_lines and flattens else None
    plain, plain_edges = np.zeros(shape, np.uint16), Edges.joined([])
    if flattens:
        plain, plain_edges = subjects.flatten(occluders, with_edges=not group.is_uniform)

    own, others = subjects.first, occluders.first.nearness
    covered = seen = plain
    # The pixels that need all samples, that an occluder could hide, and that may hold a seed.
    marks, hideable, outlined = np.zeros((3, *shape), bool)
    if subjects:
        is_open = plain != ALL_SAMPLES
        is_covered = is_seen = own.nearness > 0
        if occluders:
            is_seen = is_covered & _is_unhidden(group, own.nearness, others)
            outlined.ravel()[occluders.unhidden(subjects.edges).pixels] = True
        covered, seen = plain | is_covered * ALL_SAMPLES, plain | is_seen * ALL_SAMPLES
        outlined |= differs_from_neighbour(is_seen)
        subjects.mark_rendered_masks(outlined)
        marks = outlined | differs_from_neighbour(is_covered)
        marks.ravel()[subjects.edges.pixels] = True
        marks, hideable, outlined = marks & is_open, is_covered & is_open, outlined & is_open
    outlined.ravel()[plain_edges.pixels] = True
    occluder_marks = reach.marks(occluders, own.nearness, hideable, outlined)
    marks |= occluder_marks
    if _draws_inside(group) and own.ids is not None:
        marks |= differs_from_neighbour(own.ids)

    pixels = Pixels(shape, np.flatnonzero(marks))
    index = pixels.index
    own_fine = subjects.draw_all(pixels, np.zeros(len(index), np.float32))
    is_covered = own_fine.nearness > 0
    # Occluders matter before the subject's lowest sample, and on their edges before its outline.
    floors = (own_fine.nearness + ~is_covered).min(axis=0)
    is_uneven = occluder_marks.take(index)
    np.minimum(floors, reach.outline_limit, out=floors, where=is_uneven)
    others_fine = occluders.draw_all(pixels, floors).nearness
    plain_fine = plain.take(index)
    covered_fine = seen_fine = packed(is_covered) | plain_fine
    if occluders:
        seen_fine = packed(is_covered & _is_unhidden(group, own_fine.nearness, others_fine))
        seen_fine |= plain_fine
    covered.ravel()[index], seen.ravel()[index] = covered_fine, seen_fine
    cover = shares(covered)
    visible = shares(seen) if subjects and occluders else cover

    lines = None
    if group.has_inner_lines:
        lines = draw_inner_lines(group, own.nearness if depth is None else depth, cover)
    alike, share = covered_fine, None
    if own.ids is not None and own_fine.ids is not None:
        first = DRAWING_ORDER[is_covered[DRAWING_ORDER].argmax(axis=0)]
        first_ids = np.take_along_axis(own_fine.ids, first[None], axis=0)
        own.ids.ravel()[index] = first_ids[0]
        alike = covered_fine & packed(own_fine.ids == first_ids)
        if group.separates:
            share = cover.copy()
            share.ravel()[index] = shares(alike)
    on_edge = (alike != ALL_SAMPLES) | ((seen_fine != 0) & (seen_fine != ALL_SAMPLES))
    own.nearness.ravel()[index[on_edge]] = own_fine.nearness.max(axis=0)[on_edge]
    np.maximum.at(own.nearness.ravel(), *plain_edges)
    of_cover, of_visible = group.shape_weights
    samples = (covered & ~seen if of_cover else seen) if of_visible else covered
    ids = own.ids if only_id is None else np.full(shape, only_id, np.int32)
    depths = None
    if group.tests_depth:
        on_edges = others_fine[:SAMPLES_PER_ROUND].compress(is_uneven, axis=1)
        depths = OccluderDepths(others, index.compress(is_uneven), on_edges)
    return Mask(cover, visible, own.nearness, ids, share, depths, samples, lines)


def _is_unhidden(group: GroupDraw, own: Array, others: Array) -> Array:
    slope, constant = (COPLANAR * value for value in group.view.nearness_per_pixel)
    return others <= own * np.float32(1 + slope) + np.float32(constant)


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
