"""A page's numbers as one uniform buffer, and the GLSL names that read it."""

import itertools
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ..arrays import Array
from ..group_draw import GroupDraw
from ..limits import MAX_GROUPS
from ..metrics import Metrics
from ..rect import Rect
from .pages import MAX_SLOTS, WINDOW_MARGIN, Page, Slot

# Everything travels as floats, four to a row; none may straddle two rows, so the widest go first.
NAMES_BY_TYPE = {
    "vec4": "to_x to_y to_nearness to_w",
    "vec2": "nearness_per_pixel pixel_aspect unit shape_weights node_origin node_step outer_fade "
    "lifts inner_fade blur_texel recipe_origin",
    "ivec2": "seeds_origin seeds_size seed_shift "
    "region_origin scene_shift first_node "
    "region_size target_origin target_size canvas_origin canvas_size dispatch_origin "
    "node_count recipe_size",
    "float": "depth_scale far_nearness sample_weight max_unit "
    "line_gap line_outer line_reach edge_reach "
    "full_reach cell_size inner_reach field_reach "
    "field_weight field_ceiling field_variance falloff_power blur_spread "
    "box_step line_clearance glow_clearance",
    "int": "box_iterations window_margin object_count first_size size_count",
    "bool": "has_ids has_occluders has_fill has_extras is_first is_additive shows_hidden_color",
}
FIELDS = [
    (name, kind, int(kind[-1]) if "vec" in kind else 1)
    for kind, names in NAMES_BY_TYPE.items()
    for name in names.split()
]
_ENDS = list(itertools.accumulate(width for _, _, width in FIELDS))
COLUMNS = {name: range(end - n, end) for (name, _, n), end in zip(FIELDS, _ENDS, strict=True)}
ROWS = -(-_ENDS[-1] // 4)
STRUCT = f"struct Parameters {{ vec4 rows[{MAX_SLOTS * ROWS}]; }};\n"


def accessors() -> str:
    lines = []
    for name, kind, width in FIELDS:
        row, column = divmod(COLUMNS[name].start, 4)
        value = f"parameters.rows[SLOT * {ROWS} + {row}].{'xyzw'[column:][:width]}"
        lines.append(f"#define {name} {kind}({value})\n")
    return "".join(lines)


def recipe_size(group: GroupDraw) -> tuple[int, int]:
    rect = group.blur_texels if group.style.method == "BLUR" else group.region
    return rect.width, rect.height


def pack(page: Page, canvas: Rect, is_first: bool, has_extras: bool, samples: int) -> Array:
    """`is_first` tells that nothing has been drawn on the canvas yet."""
    view = page.slots[0].group.view
    table = np.zeros((MAX_SLOTS, ROWS * 4), np.float32)
    used = table[: len(page.slots)]
    used[:] = [_style_row(slot.group.metrics) for slot in page.slots]
    slots = [_slot_values(slot, page, canvas, is_first and slot.number == 0) for slot in page.slots]
    used[:, _columns(*slots[0])] = [_flat(values) for values in slots]
    shared = {
        "to_nearness": view.world_to_raster[2].tolist(),
        "to_w": view.world_to_raster[3].tolist(),
        "nearness_per_pixel": view.nearness_per_pixel,
        "pixel_aspect": view.pixel_aspect,
        "far_nearness": view.far_nearness,
        "canvas_size": canvas.size,
        "window_margin": WINDOW_MARGIN if page.seeded else 0,
        "depth_scale": min(page.depth_scales),
        "sample_weight": 1 / samples,
        "has_extras": has_extras,
    }
    used[:, _columns(*shared)] = _flat(shared)
    return table.ravel()


@cache
def _columns(*names: str) -> Array:
    return np.concatenate([COLUMNS[name] for name in names])


def _flat(values: dict[str, Any]) -> list[float]:
    flat: list[float] = []
    for value in values.values():
        flat += value if isinstance(value, (tuple, list)) else (value,)
    return flat


@lru_cache(maxsize=2 * MAX_GROUPS)
def _style_row(metrics: Metrics) -> Array:
    """What depends on the style alone. It is kept, since a redraw has little time to spare."""
    style = metrics.style
    values = {
        "unit": metrics.unit,
        "outer_fade": metrics.fade(metrics.outer, metrics.glows[0]),
        "inner_fade": metrics.fade(0, metrics.glows[1]),
        "lifts": metrics.lifts,
        "blur_texel": metrics.blur_texel,
        "max_unit": metrics.max_unit,
        "line_gap": style.gap,
        "line_outer": metrics.outer,
        "line_reach": metrics.line_reach,
        "edge_reach": metrics.edge_reach,
        "full_reach": metrics.reach,
        "cell_size": metrics.cell,
        "inner_reach": metrics.inner_reach,
        "field_reach": metrics.field_reach,
        "field_weight": metrics.field_weight,
        "field_ceiling": metrics.field_ceiling,
        "field_variance": metrics.field_variance,
        "falloff_power": metrics.falloff_power,
        "blur_spread": style.blur_spread,
        "box_step": metrics.box_step,
        "box_iterations": style.box_iterations,
    }
    row = np.zeros(ROWS * 4, np.float32)
    row[_columns(*values)] = _flat(values)
    return row


def _slot_values(slot: Slot, page: Page, canvas: Rect, is_first: bool) -> dict[str, Any]:
    """All positions are texels of the scratch textures, which keeps them precise in float32."""
    group, (first_x, first_y) = slot.group, slot.first_node
    view, region, target, nodes = group.view, group.region, group.target, group.nodes
    (step_x, step_y), (texel_x, texel_y) = group.node_step, group.metrics.blur_texel
    x, y, _, w = view.world_to_raster.tolist()
    left, bottom = region.left - slot.origin[0], region.bottom - slot.origin[1]
    scene, seeded = page.occluded or region, page.seeded

    def local(x: float, y: float) -> tuple[float, float]:
        return x - left, y - bottom

    texels = group.blur_texels if group.style.method == "BLUR" else region
    frame, object_rows = view.framing.frame, group.palette.object_rows
    earlier = (each.group for each in page.slots[: slot.number] if each.group.separates)
    start, separates = canvas if is_first else target, group.separates
    return {
        "to_x": [x[i] - left * w[i] for i in range(4)],
        "to_y": [y[i] - bottom * w[i] for i in range(4)],
        "shape_weights": group.shape_weights,
        "node_origin": local((nodes.left - first_x) * step_x, (nodes.bottom - first_y) * step_y),
        "node_step": group.node_step,
        "line_clearance": group.clearances[0],
        "glow_clearance": group.clearances[1],
        "node_count": nodes.size,
        "first_node": slot.first_node,
        "recipe_origin": local(frame[0] + texels[0] * texel_x, frame[1] + texels[1] * texel_y),
        "recipe_size": texels.size,
        "region_origin": slot.origin,
        "region_size": region.size,
        "scene_shift": (left - scene.left, bottom - scene.bottom),
        "seeds_origin": (0, 0) if seeded else slot.origin,
        "seeds_size": (seeded or region).size,
        "seed_shift": (left - seeded.left, bottom - seeded.bottom) if seeded else (0, 0),
        "target_origin": local(target.left, target.bottom),
        "target_size": target.size,
        "canvas_origin": local(canvas.left, canvas.bottom),
        "dispatch_origin": (start.left - canvas.left, start.bottom - canvas.bottom),
        "object_count": 0 if object_rows is None else len(object_rows),
        "first_size": sum(len(each.object_sizes) for each in earlier) if separates else 0,
        "size_count": len(group.object_sizes) if separates else 0,
        "has_ids": group.needs_ids,
        "has_occluders": bool(group.occluders),
        "has_fill": group.has_fill,
        "is_first": is_first,
        "is_additive": group.is_additive,
        "shows_hidden_color": group.shows_hidden_color,
    }
