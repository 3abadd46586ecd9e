"""Turns the passes that a mask scene rendered into the effect's rendered masks."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Part, RenderedMask
from ...effect.rect import Rect
from ...effect.view import View
from ...host import compat
from ...scene.camera import Camera
from ...scene.geometry.extract import Geometry
from ...scene.groups import Group
from . import identity, silhouette
from .framing import Framing
from .mask import MaskPicture
from .mask_scene import MaskScene
from .render_result import read_passes
from .share import Share

Kind = tuple[frozenset[int], bool, frozenset[int]]  # `groups`, `occludes` and `ignored_by`
# Glass and fog are faint without fading out, so they count as at least this opaque.
FULL_LINE_ALPHA = 0.1


def read_mask(
    mask_scene: MaskScene,
    camera: Camera,
    framing: Framing,
    parts: Sequence[Part],
    share: Share,
    geometry: Geometry,
    groups: Sequence[Group],
) -> MaskPicture:
    passes = {name: framing.crop(plane) for name, plane in read_passes(mask_scene.scene).items()}
    if camera.image_circle:
        passes = carry_past_circle(passes, camera.image_circle, framing.covered)
    alpha = framing.mean(passes["Combined.A"].astype(np.float32))
    depth = passes.get("Depth.Z", np.zeros_like(passes["Combined.A"], np.float32))
    has_depth = (depth > 0) & (depth < empty_depth(depth, mask_scene.lens.clip_end))
    nearness = np.where(has_depth, camera.view.nearness(depth).clip(1e-20, 1), 0)
    nearness = framing.pick(nearness.astype(np.float32))
    is_hit = nearness > 0
    # The first sample alone gives depth, and may have missed what later ones met.
    nearness = fill_in(nearness, 3)

    kinds = kinds_by_id(parts) or {(frozenset(), mask_scene.occludes, share.ignored_by): []}
    ids = np.zeros(alpha.shape, np.int32)
    if len(kinds) > 1 or any(part.groups for part in parts):
        hashes = np.zeros(alpha.shape, np.uint32)
        if "CryptoObject00.r" in passes:
            hashes = framing.pick(passes["CryptoObject00.r"].view("<u4"))
        view = None if camera.is_panoramic else framing.summed_view(camera.view)
        each_matters = any(group.style.tells_objects_apart for group in groups)
        ids = identify(view, parts, geometry.names, (alpha, nearness, hashes), each_matters)

    is_cycles = mask_scene.scene.render.engine == "CYCLES"
    coverage, peaks = silhouette.clean(alpha, ids, is_hit if is_cycles else None)
    if (lacks_depth := (coverage > 0) & (nearness == 0)).any():
        nearness = np.where(lacks_depth, centre_nearness(camera, parts, geometry)[ids], nearness)

    wraps = camera.wraps and framing.canvas.width == camera.view.size[0]
    coverage = framing.restore(coverage.astype(np.float32), wraps, blend=True)
    if framing.is_reduced:
        coverage, nearness = silhouette.sharpen(coverage), fill_in(nearness, 1)
    nearness, ids = framing.restore(nearness, wraps), framing.restore(ids, wraps)
    masks = []
    for (keys, occludes, ignored_by), members in kinds.items():
        own = coverage * np.isin(ids, members) if len(kinds) > 1 else coverage
        if own.any():
            peak = float(peaks[ids[own > 0]].max())
            if keys and (mask_scene.mask_set.is_glassy or not occludes):
                peak = max(peak, FULL_LINE_ALPHA)
            # Too few samples meet a surface in the last steps of a fade to measure it.
            peak = min(peak, max((part.alpha for part in parts), default=1.0))
            role = keys, occludes, peak, ignored_by
            # A panorama bends the edges that inner lines follow.
            shown = [part for part in parts if part.groups & keys and not camera.is_panoramic]
            masks.append(RenderedMask(own, nearness, ids, framing.wanted[:2], *role, parts=shown))
    flow = read_flow(passes, has_depth, framing, wraps)
    if flow is not None and compat.mirrors_motion_vectors(mask_scene.lens):
        flow[..., 0] *= -1
    return MaskPicture(camera.view, masks, share, flow)


def carry_past_circle(
    passes: dict[str, Array], circle: tuple[float, ...], rect: Rect
) -> dict[str, Array]:
    """Replace the opaque black around a fisheye's picture by the picture's own rim."""
    centre_x, centre_y, radius_x, radius_y = circle
    y, x = np.ogrid[rect.bottom : rect.top, rect.left : rect.right]
    x, y = (x + 0.5 - centre_x).astype(np.float32), (y + 0.5 - centre_y).astype(np.float32)
    beyond = np.maximum(np.hypot(x / max(radius_x - 1.5, 1), y / max(radius_y - 1.5, 1)), 1)
    rows = np.floor(y / beyond + (centre_y - rect.bottom)).astype(np.int32)
    columns = np.floor(x / beyond + (centre_x - rect.left)).astype(np.int32)
    is_rendered = (rows >= 0) & (rows < rect.height) & (columns >= 0) & (columns < rect.width)
    index = rows * is_rendered, columns * is_rendered
    return {name: plane[index] * is_rendered for name, plane in passes.items()}


def empty_depth(depth: Array, clip_end: float) -> float:
    """What the pass holds where nothing is: 1e10, or in EEVEE roughly the far clip distance."""
    highest = float(depth.max())
    return highest * 0.999 if highest > clip_end / 2 else math.inf


def kinds_by_id(parts: Sequence[Part]) -> dict[Kind, list[int]]:
    """A copy with several materials is ticked, or hides things, if any of them is or does."""
    by_id: dict[int, Kind] = {}
    for part in parts:
        for copy_id in part.ids.tolist():
            keys, occludes, _ = by_id.get(copy_id, (part.groups, False, None))
            by_id[copy_id] = (keys or part.groups, occludes or part.occludes, part.ignored_by)
    kinds = defaultdict(list)
    for copy_id, kind in by_id.items():
        kinds[kind].append(copy_id)
    return kinds


def identify(
    view: View | None,
    parts: Sequence[Part],
    names: Sequence[str],
    planes: tuple[Array, Array, Array],
    each_matters: bool,
) -> Array:
    """The id of the copy in each pixel, from alpha, nearness and Cryptomatte."""
    alpha, nearness, hashes = planes
    candidates = np.unique(np.concatenate([part.ids for part in parts]))
    if len(candidates) == 1:
        return np.full(alpha.shape, candidates[0], np.int32)
    by_name = {name: identity.cryptomatte_hash(name) for name in set(names)}
    id_hashes = np.array([by_name[name] for name in names], np.uint32)
    ids = identity.ids_by_name(hashes, id_hashes, candidates)
    has_twins = len(np.unique(id_hashes[candidates])) < len(candidates)
    if view and ((has_twins and each_matters) or ((ids == 0) & (alpha > 0)).any()):
        placed = identity.ids_by_place(view, parts, nearness, hashes, id_hashes)
        ids = np.where(placed > 0, placed, ids)
    ids = fill_in(ids * (alpha > 0), sum(silhouette.NOISE_RADII))
    return np.where(ids > 0, ids, candidates[0]).astype(np.int32)


def centre_nearness(camera: Camera, parts: Sequence[Part], geometry: Geometry) -> Array:
    """Each copy's nearness at its centre, for volumes and faint surfaces, which leave no depth."""
    depths = np.full(len(geometry.owners), 1e6)
    for part in parts:
        centres = part.boxes.mean(axis=1) @ camera.view.world_to_camera[:3, :3].T
        centres += camera.view.world_to_camera[:3, 3]
        depths[part.ids] = (
            np.linalg.norm(centres, axis=1) if camera.is_panoramic else -centres[:, 2]
        )
    depths[0] = depths.min()  # for pixels of no known copy
    return camera.view.nearness(depths).clip(1e-20, 1).astype(np.float32)


def fill_in(plane: Array, reach: int) -> Array:
    """Zeros take the highest value next to them, ring by ring."""
    for _ in range(reach):
        plane = np.where(plane > 0, plane, silhouette.spread(plane, 1))
    return plane


def read_flow(
    passes: dict[str, Array], has_depth: Array, framing: Framing, wraps: bool
) -> Array | None:
    if "Vector.X" not in passes:
        return None
    is_hit = has_depth.astype(np.float32)
    weight = silhouette.box_mean(framing.mean(is_hit), 1)
    planes = []
    # X and Y lead to the previous frame; Z and W come from the next.
    for name, scale in zip("XYZW", np.divide((1, 1, -1, -1), framing.zoom * 2), strict=True):
        total = silhouette.box_mean(framing.mean(passes[f"Vector.{name}"] * is_hit), 1)
        planes.append(framing.restore(total / np.maximum(weight, 1e-6) * np.float32(scale), wraps))
    return np.stack(planes, axis=-1).reshape(*planes[0].shape, 2, 2)
