"""Sources bundled so that a redraw handles a few dozen things however large the scene is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..effect.arrays import Array
from ..effect.geometry import SMALL_PART_TRIANGLES, Part, finite_box
from ..scene.geometry.instances import Source, copy_boxes
from ..scene.geometry.meshes import Surface
from ..scene.geometry.ticks import Membership
from ..scene.materials.visibility import Visibility

# Ticked objects are all drawn anyway. The size only bounds what is rebuilt when one of them moves.
SUBJECTS_PER_BATCH = 4096
OCCLUDER_BATCHES = 64
# So many light occluders are read again when one of them starts to move.
JOINED_ENTRIES = 256
FAR_AWAY = 1e30


@dataclass(eq=False)
class Entry:
    """A source, and what has been read of it so far."""

    source: Source
    membership: Membership
    visibility: Visibility
    color: tuple[float, ...]
    first_id: int = 0
    surfaces: Sequence[Surface] | None = None
    earlier: Sequence[Surface] = ()  # from before the geometry changed
    materials: frozenset[int] = frozenset()  # `session_uid`s, known once `surfaces` is

    @property
    def groups(self) -> frozenset[int]:
        return self.membership.groups

    def must_split(self, membership: Membership, restyled: set[int]) -> bool:
        """Whether its surfaces are out of date, given the materials that have changed."""
        is_restyled = not restyled.isdisjoint(self.materials)
        return is_restyled or membership.detail != self.membership.detail

    def is_placed_like(self, other: "Entry") -> bool:
        is_alike = (self.membership, self.visibility) == (other.membership, other.visibility)
        is_alike = is_alike and self.color == other.color
        return is_alike and np.array_equal(self.source.matrices, other.source.matrices)


@dataclass(eq=False)
class Batch:
    """Either ticked entries, or occluders that lie near each other."""

    copies: dict[Entry, Array]  # which of each entry's matrices
    box: Array | None = None  # of occluders; they are read once this box may hide something
    parts: list[Part] | None = None

    def without(self, gone: set[Entry]) -> "Batch":
        if self.copies.keys().isdisjoint(gone):
            return self
        return Batch({e: chosen for e, chosen in self.copies.items() if e not in gone}, self.box)


def make_batches(entries: Sequence[Entry]) -> Iterator[Batch]:
    subjects = [entry for entry in entries if entry.groups]
    for start in range(0, len(subjects), SUBJECTS_PER_BATCH):
        share = subjects[start : start + SUBJECTS_PER_BATCH]
        yield Batch({entry: np.arange(len(entry.source.matrices)) for entry in share})
    if occluders := [entry for entry in entries if entry.visibility.occludes and not entry.groups]:
        yield from occluder_batches(occluders)


def occluder_batches(entries: Sequence[Entry]) -> Iterator[Batch]:
    counts = np.array([len(entry.source.matrices) for entry in entries])
    firsts, holders = np.cumsum(counts) - counts, np.repeat(np.arange(len(entries)), counts)
    boxes = copy_boxes([entry.source for entry in entries])
    boxes[~np.isfinite(boxes).all(axis=(1, 2))] = [[-FAR_AWAY], [FAR_AWAY]]
    for cluster in clusters(boxes.mean(axis=1), -(-len(boxes) // OCCLUDER_BATCHES)):
        present, starts = np.unique(holders[cluster], return_index=True)
        shares = zip(present, np.split(cluster, starts[1:]), strict=True)
        copies = {entries[index]: share - firsts[index] for index, share in shares}
        yield Batch(copies, finite_box(boxes[cluster].reshape(-1, 3)))


def join_light(batches: Iterable[Batch]) -> list[Batch]:
    """Occluders whose surfaces have been read, in fewer batches where they have few triangles."""
    kept: list[Batch] = []
    joined: Batch | None = None
    for batch in batches:
        triangles = sum(
            len(surface.mesh.triangles) * len(chosen)
            for entry, chosen in batch.copies.items()
            for surface in entry.surfaces or ()
        )
        if triangles > SMALL_PART_TRIANGLES:
            kept.append(batch)
        elif joined and len(joined.copies) + len(batch.copies) <= JOINED_ENTRIES:
            for entry, chosen in batch.copies.items():
                known = joined.copies.get(entry)
                joined.copies[entry] = chosen if known is None else np.union1d(known, chosen)
            joined.box = finite_box(np.concatenate([joined.box, batch.box]))
        else:
            kept.append(joined := batch)
    return kept


def clusters(points: Array, size: int) -> Iterator[Array]:
    """The sorted indices of compact sets of at most `size` points."""
    pending = [np.arange(len(points))]
    while pending:
        indices = pending.pop()
        if len(indices) <= size:
            yield np.sort(indices)
            continue
        axes, half = points[indices].T, len(indices) // 2
        order = np.argpartition(max(axes, key=np.ptp), half)
        pending += [indices[order[:half]], indices[order[half:]]]
