"""A page's masks on the GPU. Shapes are drawn into atlases that hold four samples of each pixel."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..cast import Cast
from ..geometry import Mesh, Part, RenderedMask, Shape
from ..rect import NO_RECT, Rect
from ..samples import DRAFT_SAMPLES, SAMPLE_OFFSETS, SAMPLES_PER_ROUND
from . import programs
from .backend import Constants, Draw, Handle, Size, Viewport
from .inner_lines import draw_inner_lines
from .pages import Page
from .programs import Program
from .resources import ATLASES, Resources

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

    shapes: Sequence[Shape]
    rect: Rect
    origin: tuple[int, int]
    nearest: float = 1.0  # no shape has a higher nearness
    # What they write beside their nearness, by their groups; if not their ids.
    owners: Mapping[frozenset[int], int] | None = None


def draw_masks(resources: Resources, page: Page, sample_count: int) -> None:
    slots, occluded = page.slots, page.occluded
    size = max(page.samples.size[0], 1), max(page.samples.size[1], 1)
    resources.reserve("mask", page.regions.size)
    resources.reserve("surface", page.regions.size)
    subjects = [
        Drawing(slot.group.subjects, slot.covered, slot.atlas_origin, slot.group.nearest)
        for slot in slots
        if slot.covered is not NO_RECT
    ]
    names = ATLASES[: 1 + any(slot.kind.needs_ids for slot in slots)]
    scene, column_count, tables = [], 0, {}
    scene_size = occluded.size if occluded else size
    resources.reserve("depth", (2 * max(size[0], scene_size[0]), 2 * max(size[1], scene_size[1])))
    if occluded:
        resources.reserve("occluders", page.regions.size)
        # One group's subject is another's occluder, so each writes a number for its set of owners.
        owners: Mapping[frozenset[int], int] = defaultdict(int)
        if not all(page.keys.isdisjoint(shape.groups) for shape in page.occluders):
            cast = slots[0].group.placement.shot.cast
            owners, tables["is_owner"] = resources.uploaded(
                cast, "owners", _owners, resources, cast
            )
            column_count = len(cast.key_numbers)
        scene = [Drawing(list(page.occluders), occluded, (0, 0), owners=owners)]

    is_grid = sample_count == DRAFT_SAMPLES
    # The first samples come last, since later passes read the occluders of the last round.
    for step, first in enumerate(reversed(range(0, sample_count, SAMPLES_PER_ROUND))):
        offsets = GRID_OFFSETS if is_grid else OFFSETS[first : first + SAMPLES_PER_ROUND]
        samples, scene_samples = Round(offsets, is_grid, size), Round(offsets, is_grid, scene_size)
        atlases = _draw_atlases(resources, subjects, names, samples, page)
        if scene:
            scene_names = ATLASES[2 : 3 + bool(column_count)]
            atlases |= _draw_atlases(resources, scene, scene_names, scene_samples, page)
        x, y = zip(*offsets, strict=True)
        constants: Constants = {
            "offsets_x": x,
            "offsets_y": y,
            "atlas_layout": samples.layout,
            "scene_layout": scene_samples.layout,
            "is_continued": step,
            "is_last": first == 0,
            "owner_count": column_count,
        }
        resources.run(
            programs.mask(), page.regions.largest, constants, range(len(slots)), **atlases, **tables
        )
    if any(slot.kind.has_inner_lines for slot in slots):
        sampling: Constants = {"atlas_layout": samples.layout, "first_sample": offsets[0]}
        draw_inner_lines(
            resources, page, atlases["subjects"], sampling, partial(_copies, resources)
        )


def _owners(resources: Resources, cast: Cast) -> tuple[dict[frozenset[int], int], Handle]:
    """A number for each set of groups, and a table of whether each group is in each set."""
    sets, columns = dict.fromkeys(shape.groups for shape in cast), cast.key_numbers
    table = np.zeros((len(sets) * len(columns), 1), np.float32)
    table[[row * len(columns) + columns[key] for row, keys in enumerate(sets) for key in keys]] = 1
    return {keys: row for row, keys in enumerate(sets)}, resources.table(table)


def _draw_atlases(
    resources: Resources,
    drawings: Sequence[Drawing],
    names: Sequence[str],
    samples: Round,
    page: Page,
) -> dict[str, Handle]:
    size, backend = (2 * samples.quarter[0], 2 * samples.quarter[1]), resources.backend
    # The textures of a framebuffer must have one size.
    atlases = [resources.reserve(name, resources.size("depth"), exactly=True) for name in names]
    anchor = page.slots[0].group.region  # the mesh shaders give the first slot's texels
    rendered_masks, bound, shader = [], None, None
    with backend.drawing_into(resources.textures["depth"], atlases, size):
        for drawing in drawings:
            runs: list[tuple[Program, list[Draw]]] = []
            for shape in drawing.shapes:
                if not isinstance(shape, Part):
                    if not shape.rect.overlap(drawing.rect).is_empty:
                        rendered_masks.append((shape, drawing))
                elif found := resources.uploaded(shape, "draw", _draw_of, resources, shape):
                    program, draw = found
                    if drawing.owners is not None:
                        draw = *draw[:3], {**draw[3], "owners": drawing.owners[shape.groups]}
                    if not runs or runs[-1][0] is not program:
                        runs.append((program, []))
                    runs[-1][1].append(draw)
            passes = _passes(drawing, samples, anchor)
            for program, draws in runs:
                if program is not bound:
                    shader, bound = resources.bind(program, **draws[0][2]), program
                for viewport, constants in passes:
                    backend.draw(shader, viewport, constants, draws)
    if rendered_masks:
        # OpenGL may not draw into what a shader has stored to without a barrier that Blender lacks.
        copies = [resources.reserve(f"stored_{name}", size) for name in names]
        for atlas, copy in zip(atlases, copies, strict=True):
            resources.run(programs.copy_atlas(), size, source=atlas, atlas_image=copy)
        atlases = copies
        for rendered, drawing in rendered_masks:
            _draw_rendered_mask(resources, rendered, drawing, samples, atlases, page)
    return dict(zip(names, atlases, strict=True))


def _passes(drawing: Drawing, samples: Round, anchor: Rect) -> list[tuple[Viewport, Constants]]:
    """`placement` leads from pixels to clip space, with the sample on each texel's centre."""
    _, (left, bottom, right, top), (x, y), nearest, _ = drawing
    width, height = right - left, top - bottom
    across, up = (left + right) / 2 - anchor[0], (bottom + top) / 2 - anchor[1]
    # Subjects get all of the depth buffer's range, which tells coplanar ones apart.
    scale = 1 if nearest > 0.5 else 0.5 / max(nearest, 1e-20)
    if samples.is_grid:
        constants = {"placement": (2 / width, 2 / height, across, up), "subject_scale": scale}
        return [((2 * x, 2 * y, 2 * width, 2 * height), constants)]
    return [
        (
            (x + i % 2 * samples.quarter[0], y + i // 2 * samples.quarter[1], width, height),
            {
                "placement": (2 / width, 2 / height, across + offset_x - 0.5, up + offset_y - 0.5),
                "subject_scale": scale,
            },
        )
        for i, (offset_x, offset_y) in enumerate(samples.offsets)
    ]


def _draw_of(resources: Resources, part: Part) -> tuple[Program, Draw] | None:
    """As a subject; None if there is nothing to draw."""
    if not part.triangle_count:
        return None
    mesh, stencil = part.mesh, part.mesh.stencil
    textures = {"copies": _copies(resources, part)}
    constants: Constants = {"owners": OWN_IDS}
    if stencil is not None:
        textures["stencil"] = resources.uploaded(
            stencil.alpha, "stencil", lambda: _stencil_texture(resources, stencil.alpha)
        )
        rule = stencil.cutoff, programs.EXTENSIONS.index(stencil.extension), stencil.is_crisp
        constants = {**constants, "stencil_rule": rule}
    program = programs.mesh(mesh.id_offsets is not None, bool(stencil), mesh.backface_culling)
    return program, (_batch(resources, mesh), len(part.matrices), textures, constants)


def _draw_rendered_mask(
    resources: Resources,
    rendered: RenderedMask,
    drawing: Drawing,
    samples: Round,
    atlases: list[Handle],
    page: Page,
) -> None:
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
            "owners": OWN_IDS if drawing.owners is None else drawing.owners[rendered.groups],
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
