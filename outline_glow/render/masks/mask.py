"""What a mask scene rendered, in the two forms that the effect takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Mesh, Part, RenderedMask, Stencil
from ...effect.view import View
from ...scene.geometry.extract import Geometry
from ..blur.motion import Track
from .share import Share

SHEET_CELLS = 6000


@dataclass(frozen=True, eq=False)
class MaskPicture:
    view: View
    masks: list[RenderedMask]
    share: Share
    flow: Array | None  # (height, width, 2, 2): pixels to the previous frame and to the next

    def remainder(self, part: Part, geometry: Geometry) -> list[Part]:
        """What is left to triangles."""
        if not part.groups and any(mask.groups for mask in self.masks) and self.share.is_plain:
            return [part]  # Holdout faces of a ticked object have no alpha, and still hide things.
        return self.share.remainder(part, geometry)

    def tracks(self, times: Sequence[float]) -> list[Track]:
        """The masks as geometry, which can move and be seen from across the lens."""
        return [self._sheet(mask, times) for mask in self.masks]

    def _sheet(self, mask: RenderedMask, times: Sequence[float]) -> Track:
        """A grid draped over the mask's depth, and cut out by its coverage."""
        height, width = mask.coverage.shape
        grid = CoveredCells(mask.coverage > 0)
        pixels = grid.corners * grid.step
        nearness = grid.at_corners(mask.nearness)
        flow = np.zeros((len(pixels), 2, 2)) if self.flow is None else grid.at_corners(self.flow)
        to_world = np.linalg.inv(self.view.world_to_raster)

        def positions(time: float) -> Array:
            moved = pixels + mask.origin + flow[:, int(time > 0)] * abs(time)
            world = np.column_stack([moved, nearness, np.ones(len(moved))]) @ to_world.T
            return (world[:, :3] / world[:, 3:]).astype(np.float32)

        firsts = 4 * np.arange(len(pixels) // 4, dtype=np.int32)[:, None, None]
        mesh = Mesh(
            positions(0.0),
            (firsts + np.array([(0, 1, 2), (0, 2, 3)], np.int32)).reshape(-1, 3),
            (pixels / (width, height)).astype(np.float32),
            Stencil(mask.coverage, extension="EXTEND"),
            id_offsets=grid.cells(mask.ids).max(axis=(1, 2)).repeat(4).astype(np.float32),
        )
        identity = np.eye(4, dtype=np.float32)[None]
        role = mask.groups, mask.occludes, mask.alpha, mask.ignored_by
        part = Part(mesh, identity, np.zeros(1, np.int32), *role)
        moves = np.abs(flow).max() > 1e-2
        return Track(part, positions=[positions(time) for time in times] if moves else None)


class CoveredCells:
    """The square cells that hold any covered pixel."""

    def __init__(self, is_covered: Array) -> None:
        self.step = max(2, math.ceil(math.sqrt(is_covered.size / SHEET_CELLS)))
        self._is_covered = is_covered
        self._rows, self._columns = np.nonzero(self._blocks(is_covered).any(axis=(2, 3)))
        origins = np.column_stack([self._columns, self._rows])[:, None]
        # Four for each cell, so that each cell can have its own id.
        self.corners = (origins + np.array([(0, 0), (1, 0), (1, 1), (0, 1)])).reshape(-1, 2)

    def cells(self, plane: Array) -> Array:
        """(cells, step, step, ...) values, 0 where nothing is covered."""
        is_covered = self._is_covered.reshape(plane.shape[:2] + (1,) * (plane.ndim - 2))
        return self._blocks(plane * is_covered)[self._rows, self._columns]

    def at_corners(self, plane: Array) -> Array:
        """The mean of the covered pixels around each corner. Neighbours agree, so none gape."""
        _, shared = np.unique(self.corners @ (1, 1 << 20), return_inverse=True)
        sums = np.zeros((shared.max() + 1, *plane.shape[2:]))
        np.add.at(sums, shared, self.cells(plane).sum(axis=(1, 2)).repeat(4, axis=0))
        counts = np.bincount(shared, self.cells(self._is_covered).sum(axis=(1, 2)).repeat(4))
        return (sums.T / counts).T[shared]

    def _blocks(self, plane: Array) -> Array:
        padding = [(0, -side % self.step) for side in plane.shape[:2]]
        padded = np.pad(plane, padding + [(0, 0)] * (plane.ndim - 2))
        shape = (-1, self.step, padded.shape[1] // self.step, self.step, *plane.shape[2:])
        return padded.reshape(shape).swapaxes(1, 2)
