"""A layer's mask on the GPU: the shapes are drawn once for each sample, four to a round."""

from collections.abc import Sequence

import numpy as np

from ..geometry import Mesh, Part, RenderedMask
from ..layer import GroupDraw, Shape
from ..rect import Rect
from ..samples import SAMPLE_OFFSETS, SAMPLE_THRESHOLDS, SAMPLES_PER_ROUND
from . import programs
from .backend import Constants, Handle, Passes
from .resources import Resources

OFFSETS = [(x, y) for x, y in SAMPLE_OFFSETS.tolist()]


def draw_mask(resources: Resources, layer: GroupDraw, sample_count: int) -> None:
    size = layer.region.width, layer.region.height
    resources.reserve("mask", size)
    resources.reserve("surface", size)
    # The first samples come last, since later passes read the occluders of the last round.
    for step, first in enumerate(reversed(range(0, sample_count, SAMPLES_PER_ROUND))):
        samples = range(first, first + SAMPLES_PER_ROUND)
        names = ["subjects", "subject_ids"][: 1 + layer.needs_ids]
        _draw_shapes(resources, layer.subjects, layer.region, samples, names)
        if layer.occluders:
            _draw_shapes(resources, layer.occluders, layer.region, samples, ["occluders"])
        x, y = zip(*OFFSETS[first : samples.stop], strict=True)
        resources.run(programs.mask(), size, {"offsets_x": x, "offsets_y": y, "is_continued": step})


def _draw_shapes(
    resources: Resources, shapes: Sequence[Shape], region: Rect, samples: range, names: list[str]
) -> None:
    """Draw each sample into its own quarter of the named atlases."""
    width, height = region.width, region.height
    depth = resources.reserve("depth", (2 * width, 2 * height))
    # The textures of a framebuffer must have one size.
    atlases = [resources.reserve(name, resources.size("depth")) for name in names]
    passes: Passes = [
        ((i % 2 * width, i // 2 * height, width, height), {"sample_offset": OFFSETS[sample]})
        for i, sample in enumerate(samples)
    ]
    with resources.backend.drawing_into(depth, atlases):
        for shape in shapes:
            if isinstance(shape, Part) and shape.triangle_count:
                _draw_part(resources, shape, passes)
    for shape in shapes:
        if isinstance(shape, RenderedMask) and not shape.rect.overlap(region).is_empty:
            _draw_plate(resources, shape, region, samples, atlases)


def _draw_part(resources: Resources, part: Part, passes: Passes) -> None:
    mesh, stencil = part.mesh, part.mesh.stencil
    textures = {"copies": resources.uploaded(part, "copies", lambda: _copies(resources, part))}
    constants: Constants = {"culling": float(mesh.backface_culling)}
    if stencil is not None:
        textures["stencil"] = resources.uploaded(
            stencil.alpha,
            "stencil",
            lambda: resources.backend.texture(
                (stencil.alpha.shape[1], stencil.alpha.shape[0]),
                "R16F",
                np.ascontiguousarray(stencil.alpha, np.float32),
            ),
        )
        rule = stencil.cutoff, programs.EXTENSIONS.index(stencil.extension)
        constants = {**constants, "stencil_rule": rule}
    batch = _batch(resources, mesh)
    shader = resources.bind(programs.mesh(mesh.id_offsets is not None, bool(stencil)), **textures)
    first = passes[0][0], {**passes[0][1], **constants}
    resources.backend.draw(shader, batch, len(part.matrices), [first, *passes[1:]])


def _draw_plate(
    resources: Resources, plate: RenderedMask, region: Rect, samples: range, atlases: list[Handle]
) -> None:
    def upload() -> Handle:
        height, width = plate.coverage.shape
        planes = [plate.coverage, plate.nearness, plate.ids, plate.ids]
        data = np.stack(planes, axis=-1, dtype=np.float32)
        return resources.backend.texture((width, height), "RGBA32F", data)

    left, bottom = region.left - plate.origin[0], region.bottom - plate.origin[1]
    textures = {
        "plate": resources.uploaded(plate, "plate", upload),
        "atlas_image": atlases[0],
        "atlas_ids_image": resources.textures["subject_ids"],
    }
    for quarter, sample in enumerate(samples):
        (x, y), threshold = OFFSETS[sample], SAMPLE_THRESHOLDS[sample]
        place = left + x, bottom + y, threshold, quarter
        constants: Constants = {"plate_sample": place, "keeps_ids": len(atlases) - 1}
        resources.run(programs.plate(), (region.width, region.height), constants, **textures)


def _batch(resources: Resources, mesh: Mesh) -> Handle:
    def upload() -> Handle:
        attributes = {
            "position": mesh.positions,
            "id_offset": None if mesh.id_offsets is None else mesh.id_offsets[:, None],
            "uv": mesh.uvs if mesh.stencil else None,
        }
        present = {
            name: np.ascontiguousarray(values, np.float32)
            for name, values in attributes.items()
            if values is not None
        }
        # A deforming mesh shares its triangles with the frame before.
        triangles = mesh.triangles
        indices = resources.uploaded(triangles, "indices", lambda: backend.indices(triangles))
        return backend.batch(present, indices)

    backend = resources.backend
    return resources.uploaded(mesh, "batch", upload)


def _copies(resources: Resources, part: Part) -> Handle:
    rows = np.array(part.matrices, np.float32)
    rows[:, 3, 0] = part.ids
    if part.mesh.backface_culling:
        with np.errstate(invalid="ignore", over="ignore"):
            rows[:, 3, 1] = np.sign(np.linalg.det(part.matrices[:, :3, :3]))
    return resources.table(rows.reshape(-1, 4))
