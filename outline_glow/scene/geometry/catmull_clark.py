"""The limit surface of a cage of polygons, at the vertices of a few levels of subdivision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...effect.arrays import Array


@dataclass(frozen=True, eq=False)
class Topology:
    """Faces that are wound alike, at most two to an edge, and how to subdivide them.

    Its methods take one coordinate at a time, which keeps their arrays in the processor's cache.
    """

    levels: int  # still to come
    vertex_count: int
    sizes: Array  # of each face
    vertices: Array  # of each face corner
    edges: Array | None  # the one that leaves each corner; the last level needs none
    borders: Array  # (3, n) the edges of one face only, with their lower and higher vertices
    pinned: Array  # the vertices that stay in place
    is_turned: Array | bool = False  # for each quad, whether its diagonal is from corner 1 to 3

    def limit(self, cage: Array) -> Array:
        """(n, 3) float32 vertices of `triangles`."""
        with np.errstate(invalid="ignore", over="ignore"):
            return np.column_stack([self._limit(values) for values in cage.T])

    @cached_property
    def triangles(self) -> Array:
        if self.levels:
            return self._finer.triangles
        quads = self.vertices.astype(np.int32).reshape(-1, 4)
        quads[self.is_turned] = np.roll(quads[self.is_turned], -1, axis=1)
        return quads.take((0, 1, 2, 0, 2, 3), axis=1).reshape(-1, 3)

    @cached_property
    def following(self) -> Array:
        """The vertex at which each corner's edge ends."""
        return self.beside(self.vertices, 1)

    def beside(self, by_corner: Array, step: int) -> Array:
        """For each corner the value of the next one in its face, or with -1 of the one before."""
        lasts = np.cumsum(self.sizes, dtype=np.intp) - 1
        wrapped, source = (lasts, lasts - self.sizes + 1)[::step]
        moved = np.roll(by_corner, -step)
        moved[wrapped] = by_corner[source]
        return moved

    def _limit(self, values: Array) -> Array:
        valences, centres = self._valences, self._centres(values)
        # Every smooth rule sums, over corners, the next vertex and the face's centre.
        terms = (centres if self.levels else 2 * centres).repeat(self._size)
        terms += values.take(self.following)
        means = _sums(self.vertices, terms, self.vertex_count) / valences
        if not self.levels:
            smooth = (values * (valences - 1) + 2 * means) / (valences + 5)
            return self._with_borders(smooth, values, 1 / 6)
        smooth = self._with_borders((values * (valences - 2) + means) / valences, values, 1 / 8)
        middles = _sums(self.edges, terms, 0) / 4
        middles[self.borders[0]] = (values[self.borders[1]] + values[self.borders[2]]) / 2
        return self._finer._limit(np.concatenate([smooth, middles, centres]))

    def _centres(self, values: Array) -> Array:
        corners = values.take(self.vertices)
        if isinstance(self._size, int):  # Many times faster.
            return (corners[::4] + corners[1::4] + corners[2::4] + corners[3::4]) / 4
        sums = np.add.reduceat(corners, np.cumsum(self.sizes) - self.sizes)
        return sums / self.sizes.astype(np.float32)

    def _with_borders(self, smooth: Array, values: Array, pull: float) -> Array:
        """A vertex on a border follows that curve alone."""
        ends, places = self._border_vertices
        own, beside = values[ends], _sums(places, values[self.borders[:0:-1].ravel()], 0)
        smooth[ends] = own + (beside - 2 * own) * pull
        smooth[self.pinned] = values[self.pinned]
        return smooth

    @cached_property
    def _finer(self) -> "Topology":
        """A quad for each corner. Its vertices are these, then one for each edge and each face.

        Edge `e` becomes `2e` at its lower vertex and `2e + 1`, and each corner adds one.
        """
        own, edge_count = self.vertices, int(self.edges.max()) + 1
        middles, first_centre = self.edges + self.vertex_count, self.vertex_count + edge_count
        centres = np.arange(first_centre, first_centre + len(self.sizes)).repeat(self._size)
        vertices = np.column_stack([own, middles, centres, self.beside(middles, -1)]).ravel()
        edges = None
        if self.levels > 1:
            halves = 2 * self.edges + (own > self.following)
            added = np.arange(2 * edge_count, 2 * edge_count + len(own))
            before = self.beside(added, -1), self.beside(halves, -1) ^ 1
            edges = np.column_stack([halves, added, *before]).ravel()
        split, *ends = self.borders
        borders = np.hstack([(2 * split + i, ends[i], split + self.vertex_count) for i in (0, 1)])
        count, sizes = first_centre + len(self.sizes), np.full(len(own), 4, np.int8)
        # Blender splits all quads that come from one quad the same way, and a bent one shows that.
        places = np.arange(len(own)) - (np.cumsum(self.sizes) - self.sizes).repeat(self._size)
        is_turned = np.repeat(self.sizes == 4, self._size) & (places & 1 == 1)
        is_turned ^= np.broadcast_to(self.is_turned, len(self.sizes)).repeat(self._size)
        finer = count, sizes, vertices, edges, borders, self.pinned, is_turned
        return Topology(self.levels - 1, *finer)

    @cached_property
    def _size(self) -> int | Array:
        return 4 if (self.sizes == 4).all() else self.sizes

    @cached_property
    def _valences(self) -> Array:
        return np.bincount(self.vertices, minlength=self.vertex_count).clip(1).astype(np.float32)

    @cached_property
    def _border_vertices(self) -> tuple[Array, Array]:
        return np.unique(self.borders[1:].ravel(), return_inverse=True)


def _sums(places: Array, values: Array, count: int) -> Array:
    return np.bincount(places, values, count).astype(np.float32)
