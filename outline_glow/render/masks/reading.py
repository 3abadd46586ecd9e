"""Turns the passes that a stage rendered into plates."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np

from ...effect.arrays import Array
from ...effect.geometry import Part, Plate
from ...effect.limits import OutlineError
from ...scene.camera import Camera
from ...scene.geometry import Geometry
from ...scene.groups import Group
from . import identity, silhouette
from .exr import read_channels
from .framing import SAMPLES_PER_PIXEL, Framing
from .mask import Mask
from .stage import Stage

# Engines write 1e10 or so where a ray met nothing.
NO_DEPTH = 1e9
Kind = tuple[frozenset[int], bool]  # a plate's `groups` and `occludes`


def read_mask(
    stage: Stage,
    camera: Camera,
    framing: Framing,
    parts: Sequence[Part],
    geometry: Geometry,
    groups: Sequence[Group],
) -> Mask:
    passes = {name: framing.crop(plane) for name, plane in read_passes(stage.scene).items()}
    alpha = framing.mean(passes["Combined.A"].astype(np.float32))
    depth = -framing.highest(-passes["Depth.Z"])
    is_hit = (depth > 0) & (depth < NO_DEPTH)
    nearness = np.where(is_hit, camera.view.nearness(depth).clip(1e-20, 1), 0).astype(np.float32)
    # The first sample alone gives depth, and may have missed what later ones met.
    nearness = fill_in(nearness, 3)

    kinds = kinds_by_id(parts) or {(frozenset(), stage.cast.occludes): [0]}
    each_matters = any(group.style.separate or group.style.use_object_color for group in groups)
    ids = np.zeros(alpha.shape, np.int32)
    if any(keys for keys, _ in kinds):
        hashes = np.zeros(alpha.shape, np.uint32)
        if "CryptoObject00.r" in passes:
            hashes = framing.highest(passes["CryptoObject00.r"].view("<u4"))
        ids = identify(camera, framing, parts, geometry, nearness, hashes, alpha, each_matters)

    is_cycles = stage.scene.render.engine == "CYCLES"
    is_sharp = is_cycles and not framing.is_reduced
    coverage = silhouette.clean(
        alpha, ids, SAMPLES_PER_PIXEL, is_sharp, is_hit if is_cycles else None
    )
    if (lacks_depth := (coverage > 0) & (nearness == 0)).any():
        nearness = np.where(lacks_depth, centre_nearness(camera, parts, geometry)[ids], nearness)

    wraps = camera.wraps and framing.canvas.width == camera.view.size[0]
    coverage, nearness, ids = (framing.extend(plane, wraps) for plane in (coverage, nearness, ids))
    plates = []
    for kind, members in kinds.items():
        own = coverage * np.isin(ids, members) if len(kinds) > 1 else coverage
        if own.any():
            plates.append(Plate(own.astype(np.float32), nearness, ids, framing.wanted[:2], *kind))
    return Mask(camera.view, plates, stage.owners, read_flow(passes, framing, wraps))


def read_passes(scene: bpy.types.Scene) -> dict[str, Array]:
    """The channels of a scene's render, by names such as "Depth.Z"."""
    result = next((image for image in bpy.data.images if image.type == "RENDER_RESULT"), None)
    if result is None:
        raise OutlineError("Rendered masks need the Render Result image, which is missing")
    with tempfile.TemporaryDirectory(prefix="outline-glow-") as folder:
        result.save_render(str(Path(folder, "mask.exr")), scene=scene, quality=0)
        channels = read_channels(next(Path(folder).iterdir()))
    # The name is the layer, the pass, with stereoscopy the view, and the channel.
    return {
        "{1}.{0}".format(name.split(".")[-1], *name.split(".")[1:]): channels[name]
        for name in channels
    }


def kinds_by_id(parts: Sequence[Part]) -> dict[Kind, list[int]]:
    """A copy with several materials is ticked, or hides things, if any of them is or does."""
    by_id: dict[int, Kind] = {}
    for part in parts:
        for copy_id in part.ids.tolist():
            keys, occludes = by_id.get(copy_id, (part.groups, False))
            by_id[copy_id] = (keys or part.groups, occludes or part.occludes)
    kinds = defaultdict(list)
    for copy_id, kind in by_id.items():
        kinds[kind].append(copy_id)
    return kinds


def identify(
    camera: Camera,
    framing: Framing,
    parts: Sequence[Part],
    geometry: Geometry,
    nearness: Array,
    hashes: Array,
    alpha: Array,
    each_matters: bool,
) -> Array:
    """The id of the copy in each pixel that has any alpha, or lies close to one."""
    candidates = np.unique(np.concatenate([part.ids for part in parts]))
    if len(candidates) == 1:
        return np.full(alpha.shape, candidates[0], np.int32)
    names = {name: identity.cryptomatte_hash(name) for name in set(geometry.names)}
    id_hashes = np.array([names[name] for name in geometry.names], np.uint32)
    ids = identity.ids_by_name(hashes, id_hashes, candidates)
    has_twins = len(np.unique(id_hashes[candidates])) < len(candidates)
    is_open = (has_twins and each_matters) or ((ids == 0) & (alpha > 0)).any()
    if is_open and not camera.is_panoramic:
        view, rect = camera.view, framing.covered
        placed = identity.ids_by_place(view, rect, parts, nearness, hashes, id_hashes)
        ids = np.where(placed > 0, placed, ids)
    ids = fill_in(ids * (alpha > 0), sum(silhouette.NOISE_RADII))
    return np.where(ids > 0, ids, candidates[0]).astype(np.int32)


def centre_nearness(camera: Camera, parts: Sequence[Part], geometry: Geometry) -> Array:
    """By id. Volumes and faint surfaces leave no depth, so their centres stand in."""
    depths = np.full(len(geometry.owners), 1e6)
    for part in parts:
        centres = part.boxes.mean(axis=1) @ camera.view.world_to_camera[:3, :3].T
        centres += camera.view.world_to_camera[:3, 3]
        depths[part.ids] = (
            np.linalg.norm(centres, axis=1) if camera.is_panoramic else -centres[:, 2]
        )
    return camera.view.nearness(depths).clip(1e-20, 1).astype(np.float32)


def fill_in(plane: Array, reach: int) -> Array:
    """Zeros take the highest value next to them, ring by ring."""
    for _ in range(reach):
        plane = np.where(plane > 0, plane, silhouette.spread(plane, 1))
    return plane


def read_flow(passes: dict[str, Array], framing: Framing, wraps: bool) -> Array | None:
    if "Vector.X" not in passes:
        return None
    is_hit = (passes["Depth.Z"] < NO_DEPTH).astype(np.float32)
    weight = silhouette.box_mean(framing.mean(is_hit), 1)
    planes = []
    # X and Y lead to the previous frame; Z and W come from the next.
    for name, scale in zip("XYZW", np.divide((1, 1, -1, -1), framing.zoom * 2), strict=True):
        total = silhouette.box_mean(framing.mean(passes[f"Vector.{name}"] * is_hit), 1)
        planes.append(framing.extend(total / np.maximum(weight, 1e-6) * np.float32(scale), wraps))
    return np.stack(planes, axis=-1).reshape(*planes[0].shape, 2, 2)
