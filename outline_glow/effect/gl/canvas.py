"""Where groups are drawn, and a page's parameters for drawing there."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..group_draw import GroupDraw
from ..palette import FIRST_OBJECT_ROW, Palette
from ..rect import NO_RECT, Rect, spanning
from .backend import Handle
from .fields import BUFFER_ROWS
from .pages import Page, Point, recipe_texels
from .parameters import PLACE, SHARED
from .programs import Program
from .resources import Resources


@dataclass(slots=True)
class Canvas:
    """The premultiplied overlay of `rect`, starting at the texture's first texel."""

    rect: Rect
    texture: Handle
    # The next pass fills this part anew, which saves clearing it.
    blank: Rect | None = None
    extras: Handle = None  # the rest of its ink
    extras_rect: Rect = NO_RECT
    # Where it holds groups side by side: by key, how far each is moved from its place in the frame.
    shifts: Mapping[int, Point] = field(default_factory=dict)


def pack(page: Page, canvas: Canvas, samples: int, more: bytes = b"") -> bytes:
    """The uniform buffer, with `more` at its end."""
    first, window, scene = page.slots[0], page.window, page.occluded or NO_RECT
    view, columns = first.group.view, first.group.placement.shot.cast.key_numbers
    (canvas_x, canvas_y, _, _), extras, shifts = canvas.rect, canvas.extras_rect, canvas.shifts
    seeded, near = (window.seeded, window.near) if window else (NO_RECT, NO_RECT)
    x, y, nearness, w = view.world_to_raster.tolist()
    left, bottom = first.group.region[0] - first.origin[0], first.group.region[1] - first.origin[1]
    # fmt: off
    rows = [SHARED.pack(
        *[x[i] - left * w[i] for i in range(4)], *[y[i] - bottom * w[i] for i in range(4)],
        *nearness, *w,
        *view.nearness_per_pixel, *view.pixel_aspect, left, bottom,
        extras[0] - canvas_x, extras[1] - canvas_y, *extras.size,
        near[0] - seeded[0], near[1] - seeded[1], *near.size,
        view.far_nearness, page.depth_scale, 1 / samples, window is not None,
    )]
    # fmt: on
    first_size = 0
    for slot in page.slots:
        group, kind, (x, y), (node_x, node_y) = slot.group, slot.kind, slot.origin, slot.first_node
        region, target, nodes, metrics = group.region, group.target, slot.nodes, group.metrics
        left, bottom = region[0] - x, region[1] - y
        width, height = region[2] - region[0], region[3] - region[1]
        (step_x, step_y), (shift_x, shift_y) = metrics.node_step, shifts.get(group.key, (0, 0))
        covered, seeds = slot.covered, (x, y, width, height, 0, 0)
        if window:
            seeds = (0, 0, *seeded.size, left - seeded[0], bottom - seeded[1])
        recipe: tuple[float, ...] = (0, 0, 0, 0)
        if kind.recipe:
            texels, (frame_x, frame_y, _, _) = recipe_texels(group, window), view.frame
            (across, up), is_blur = metrics.blur_texel, kind.recipe[0] == "BLUR"
            start = (frame_x + texels[0] * across, frame_y + texels[1] * up) if is_blur else texels
            recipe = (start[0] - left, start[1] - bottom, *texels.size)
        palette, size_count = group.palette, len(group.object_sizes) if kind.separates else 0
        # fmt: off
        rows.append(PLACE.pack(
            left, bottom,
            (nodes[0] - node_x) * step_x - left, (nodes[1] - node_y) * step_y - bottom,
            x, y, width, height,
            target[0] - left, target[1] - bottom, target[2] - target[0], target[3] - target[1],
            canvas_x - shift_x - left, canvas_y - shift_y - bottom,
            left - scene[0], bottom - scene[1],
            node_x, node_y, nodes[2] - nodes[0], nodes[3] - nodes[1],
            covered[0] - left, covered[1] - bottom, *covered.size,
            *slot.atlas_origin, *seeds,
            *group.clearances, columns[group.key], first_size, size_count,
            0 if palette.object_rows is None else len(palette.object_rows),
            *recipe, *slot.first_recipe_texel,
        ))
        # fmt: on
        rows += kind.rows, palette.colors[:FIRST_OBJECT_ROW].tobytes()
        first_size += size_count
    return b"".join(rows).ljust(16 * BUFFER_ROWS - len(more), b"\0") + more


def paint(
    resources: Resources,
    page: Page,
    canvas: Canvas,
    programs: Sequence[Program | None],
    **textures: Handle,
) -> None:
    """Put each slot on top of those before it, with its program. A pass serves all that follow
    one another and have the same program and the same colours of objects."""
    (left, bottom, _, _), slots, end = canvas.rect, page.slots, 0
    textures["overlay_image"] = canvas.texture
    if canvas.extras is not None:
        textures["extras_image"] = canvas.extras
    palettes = [None if (p := slot.group.palette).object_rows is None else p for slot in slots]
    for (program, palette), alike in itertools.groupby(zip(programs, palettes, strict=True)):
        first, end = end, end + len(list(alike))
        if program is None:
            continue
        area = canvas.blank or spanning([_target(slot.group, canvas) for slot in slots[first:end]])
        constants = {
            "painted_slots": (first, end, canvas.blank is not None),
            "painted_rect": (area[0] - left, area[1] - bottom, *area.size),
        }
        tables = _object_colors(resources, palette) if palette else {}
        resources.run(program, area.size, constants, **textures, **tables)
        canvas.blank = None


def _target(group: GroupDraw, canvas: Canvas) -> Rect:
    return group.target.moved(*canvas.shifts[group.key]) if canvas.shifts else group.target


def _object_colors(resources: Resources, palette: Palette) -> dict[str, Handle]:
    colors, rows = palette.colors, palette.object_rows
    assert rows is not None
    return {
        "colors": resources.uploaded(
            colors, "colors", lambda: resources.table(colors.reshape(-1, 4))
        ),
        "object_rows": resources.uploaded(rows, "rows", lambda: resources.table(rows[:, None])),
    }
