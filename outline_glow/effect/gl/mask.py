"""A page's masks on the GPU. Shapes are drawn into atlases that hold four samples of each pixel."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..geometry import Mesh, Part, RenderedMask, Shape
from ..rect import Rect, largest
from ..samples import DRAFT_SAMPLES, SAMPLE_OFFSETS, SAMPLES_PER_ROUND
from . import programs
from .backend import Constants, Handle, Passes, Size
from .inner_lines import draw_inner_lines
from .pages import Page
from .resources import Resources

OFFSETS = [(x, y) for x, y in SAMPLE_OFFSETS.tolist()]
GRID_OFFSETS = [(0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)]
OWN_IDS = -1.0  # in place of `owners`: each copy writes its id


class Round(NamedTuple):
    """Four samples. Each has a quarter of an atlas, unless they form a grid: that is simply a
    picture of twice the size, which takes one draw instead of four."""

    offsets: Sequence[tuple[float, float]]
    is_grid: bool
    quarter: Size

    @property
    def layout(self) -> tuple[int, int, int]:
        """See `atlas_texel`."""
        return (1, 1, 2) if self.is_grid else (*self.quarter, 1)


class Drawing(NamedTuple):
    """Shapes as they show within `rect` of the frame, at `origin` of an atlas."""

    shapes: Sequence[tuple[Shape, float]]  # with what each writes beside its nearness
    rect: Rect
    origin: tuple[int, int]
    nearest: float = 1.0  # no shape has a higher nearness


def draw_masks(resources: Resources, page: Page, sample_count: int) -> None:
    groups, size, occluded = [slot.group for slot in page.slots], page.regions.size, page.occluded
    resources.reserve("mask", size)
    resources.reserve("surface", size)
    subjects = [
        Drawing(
            [(shape, OWN_IDS) for shape in slot.group.subjects],
            slot.group.region,
            slot.origin,
            slot.group.nearest,
        )
        for slot in page.slots
    ]
    names = ["subjects", "subject_ids"][: 1 + any(each.needs_ids for each in groups)]
    scene, has_owners, tables = [], False, {}
    scene_size = occluded.size if occluded else size
    resources.reserve("depth", (2 * max(size[0], scene_size[0]), 2 * max(size[1], scene_size[1])))
    if occluded:
        resources.reserve("occluders", size)
        # One group's subject is another's occluder, so each writes a number for its set of owners.
        keys = [group.key for group in groups]
        numbers: dict[frozenset[int], int] = {}
        shapes = [(s, numbers.setdefault(s.groups, len(numbers))) for s in page.occluders]
        is_owner = np.array([key in owners for owners in numbers for key in keys], np.float32)
        if has_owners := bool(is_owner.any()):
            tables["is_owner"] = resources.table(is_owner[:, None])
        scene = [Drawing(shapes, occluded, (0, 0))]

    is_grid = sample_count == DRAFT_SAMPLES
    region = largest(group.region for group in groups)
    # The first samples come last, since later passes read the occluders of the last round.
    for step, first in enumerate(reversed(range(0, sample_count, SAMPLES_PER_ROUND))):
        offsets = GRID_OFFSETS if is_grid else OFFSETS[first : first + SAMPLES_PER_ROUND]
        samples, scene_samples = (Round(offsets, is_grid, each) for each in (size, scene_size))
        atlases = _draw_atlases(resources, subjects, names, samples, page)
        if scene:
            scene_names = ["scene", "scene_owners"][: 1 + has_owners]
            atlases |= _draw_atlases(resources, scene, scene_names, scene_samples, page)
        x, y = zip(*offsets, strict=True)
        constants: Constants = {
            "offsets_x": x,
            "offsets_y": y,
            "atlas_layout": samples.layout,
            "scene_layout": scene_samples.layout,
            "is_continued": step,
            "is_last": first == 0,
            "owner_count": has_owners * len(groups),
        }
        resources.run(programs.mask(), region, constants, range(len(groups)), **atlases, **tables)
    if any(group.has_inner_lines for group in groups):
        sampling: Constants = {"atlas_layout": samples.layout, "first_sample": offsets[0]}
        draw_inner_lines(
            resources, page, atlases["subjects"], sampling, partial(_copies, resources)
        )


def _draw_atlases(
    resources: Resources, drawings: list[Drawing], names: list[str], samples: Round, page: Page
) -> dict[str, Handle]:
    size = 2 * samples.quarter[0], 2 * samples.quarter[1]
    # The textures of a framebuffer must have one size.
    atlases = [resources.reserve(name, resources.size("depth"), exactly=True) for name in names]
    rendered_masks = []
    with resources.backend.drawing_into(resources.textures["depth"], atlases, size):
        for drawing in drawings:
            passes = _passes(drawing, samples, page)
            for shape, owners in drawing.shapes:
                if isinstance(shape, Part):
                    _draw_part(resources, shape, owners, passes)
                elif not shape.rect.overlap(drawing.rect).is_empty:
                    rendered_masks.append(drawing._replace(shapes=[(shape, owners)]))
    if rendered_masks:
        # OpenGL may not draw into what a shader has stored to without a barrier that Blender lacks.
        copies = [resources.reserve(f"stored_{name}", size) for name in names]
        for atlas, copy in zip(atlases, copies, strict=True):
            resources.run(programs.copy_atlas(), size, source=atlas, atlas_image=copy)
        atlases = copies
        for rendered in rendered_masks:
            _draw_rendered_mask(resources, rendered, samples, atlases, page)
    return dict(zip(names, atlases, strict=True))


def _passes(drawing: Drawing, samples: Round, page: Page) -> Passes:
    anchor = page.slots[0].group.region  # the mesh shaders read the first slot's parameters
    rect, (x, y) = drawing.rect, drawing.origin
    width, height = rect.width, rect.height

    def placement(offset: tuple[float, float]) -> Constants:
        """From pixels to clip space, so that this point of a pixel lands on a texel's centre."""
        left = rect.left - anchor.left + offset[0] - 0.5
        bottom = rect.bottom - anchor.bottom + offset[1] - 0.5
        return {
            "placement": (2 / width, 2 / height, left + width / 2, bottom + height / 2),
            # Subjects get all of the depth buffer's range, which tells coplanar ones apart.
            "subject_scale": max(0.5 / max(drawing.nearest, 1e-20), 1),
        }

    if samples.is_grid:
        return [((2 * x, 2 * y, 2 * width, 2 * height), placement((0.5, 0.5)))]
    across, up = samples.quarter
    return [
        ((x + i % 2 * across, y + i // 2 * up, width, height), placement(offset))
        for i, offset in enumerate(samples.offsets)
    ]


def _draw_part(resources: Resources, part: Part, owners: float, passes: Passes) -> None:
    if not part.triangle_count:
        return
    mesh, stencil = part.mesh, part.mesh.stencil
    textures = {"copies": _copies(resources, part)}
    constants: Constants = {"owners": owners}
    if stencil is not None:
        textures["stencil"] = resources.uploaded(
            stencil.alpha, "stencil", lambda: _stencil_texture(resources, stencil.alpha)
        )
        rule = stencil.cutoff, programs.EXTENSIONS.index(stencil.extension)
        constants = {**constants, "stencil_rule": rule}
    batch = _batch(resources, mesh)
    program = programs.mesh(mesh.id_offsets is not None, bool(stencil), mesh.backface_culling)
    shader = resources.bind(program, **textures)
    first = passes[0][0], {**passes[0][1], **constants}
    resources.backend.draw(shader, batch, len(part.matrices), [first, *passes[1:]])


def _draw_rendered_mask(
    resources: Resources, drawing: Drawing, samples: Round, atlases: list[Handle], page: Page
) -> None:
    ((rendered, owners),) = drawing.shapes
    assert isinstance(rendered, RenderedMask)
    # Only what is needed goes up: a whole frame can be larger than any texture.
    rect = rendered.rect.overlap(drawing.rect)
    left, bottom = rect.left - rendered.origin[0], rect.bottom - rendered.origin[1]
    column, row = max(int(left), 0), max(int(bottom), 0)
    needed = np.s_[row : row + rect.height + 1, column : column + rect.width + 1]
    planes = [
        plane[needed]
        for plane in (rendered.coverage, rendered.nearness, rendered.ids, rendered.ids)
    ]

    def upload() -> Handle:
        data = np.stack(planes, axis=-1, dtype=np.float32)
        return resources.backend.texture((data.shape[1], data.shape[0]), "RGBA32F", data)

    textures = {
        "rendered": resources.uploaded(page, f"rendered {id(rendered)} {rect}", upload),
        "atlas_image": atlases[0],
        "atlas_ids_image": atlases[1] if len(atlases) > 1 else resources.textures["unused_ids"],
    }
    x, y = (drawing.origin[i] + rect[i] - drawing.rect[i] for i in (0, 1))
    for index, offset in enumerate(samples.offsets):
        constants: Constants = {
            "rendered_sample": (left - column + offset[0], bottom - row + offset[1], index),
            "rendered_rect": (x, y, rect.width, rect.height),
            "atlas_layout": samples.layout,
            "owners": owners,
            "keeps_ids": len(atlases) - 1,
        }
        resources.run(programs.rendered_mask(), (rect.width, rect.height), constants, **textures)


def _stencil_texture(resources: Resources, alpha: Array) -> Handle:
    """Thinned out if it is larger than the driver allows."""
    rows, columns = (-(-side // resources.backend.max_texture_side) for side in alpha.shape)
    data = np.ascontiguousarray(alpha[::rows, ::columns], np.float32)
    return resources.backend.texture((data.shape[1], data.shape[0]), "R16F", data)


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
    return resources.uploaded(part, "copies", lambda: resources.table(_copy_rows(part)))


def _copy_rows(part: Part) -> Array:
    rows = np.array(part.matrices, np.float32)
    rows[:, 3, 0] = part.ids
    if part.mesh.backface_culling:
        with np.errstate(invalid="ignore", over="ignore"):
            rows[:, 3, 1] = np.sign(np.linalg.det(part.matrices[:, :3, :3]))
    return rows.reshape(-1, 4)
