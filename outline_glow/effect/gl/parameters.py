"""A page's numbers as one uniform buffer, and the GLSL names that read it."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..layer import FALLOFF_POWERS, GroupDraw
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
ROWS = -(-sum(width for _, _, width in FIELDS) // 4)
STRUCT = f"struct Parameters {{ vec4 rows[{MAX_SLOTS * ROWS}]; }};\n"


def accessors() -> str:
    lines, start = [], 0
    for name, kind, width in FIELDS:
        row, column = divmod(start, 4)
        value = f"parameters.rows[SLOT * {ROWS} + {row}].{'xyzw'[column:][:width]}"
        lines.append(f"#define {name} {kind}({value})\n")
        start += width
    return "".join(lines)


def recipe_size(layer: GroupDraw) -> tuple[int, int]:
    rect = layer.blur_texels if layer.style.method == "BLUR" else layer.region
    return rect.width, rect.height


def pack(page: Page, canvas: Rect, is_first: bool, has_extras: bool, samples: int) -> Array:
    """`is_first` tells that nothing has been drawn on the canvas yet."""
    shared = {
        "depth_scale": min(page.depth_scales),
        "sample_weight": 1 / samples,
        "has_extras": has_extras,
    }
    table = np.zeros((MAX_SLOTS, ROWS * 4), np.float32)
    for slot in page.slots:
        values = _slot_values(slot, page, canvas, is_first and slot.number == 0) | shared
        flat: list[float] = []
        for name, _, width in FIELDS:
            flat += values[name] if width > 1 else (values[name],)
        table[slot.number, : len(flat)] = flat
    return table.ravel()


def _slot_values(slot: Slot, page: Page, canvas: Rect, is_first: bool) -> dict[str, Any]:
    """All positions are texels of the scratch textures, which keeps them precise in float32."""
    layer = slot.layer
    metrics, style, view, region = layer.metrics, layer.style, layer.view, layer.region
    target, nodes, step, texel = layer.target, layer.nodes, layer.node_step, metrics.blur_texel
    x, y, nearness, w = view.world_to_raster.tolist()

    left, bottom = region.left - slot.origin[0], region.bottom - slot.origin[1]
    scene, seeded = page.occluded or region, page.seeded

    def local(x: float, y: float) -> tuple[float, float]:
        return x - left, y - bottom

    texels = layer.blur_texels if style.method == "BLUR" else region
    earlier = [
        each.layer for each in page.slots[: slot.number * layer.separates] if each.layer.separates
    ]
    object_rows = layer.palette.object_rows
    start = canvas if is_first else target
    return {
        "to_x": [a - left * b for a, b in zip(x, w, strict=True)],
        "to_y": [a - bottom * b for a, b in zip(y, w, strict=True)],
        "to_nearness": nearness,
        "to_w": w,
        "nearness_per_pixel": view.nearness_per_pixel,
        "pixel_aspect": view.pixel_aspect,
        "unit": metrics.unit,
        "shape_weights": layer.shape_weights,
        "node_origin": local(*((nodes[i] - slot.first_node[i]) * step[i] for i in (0, 1))),
        "node_step": step,
        "outer_fade": metrics.fade(metrics.outer, metrics.glows[0]),
        "inner_fade": metrics.fade(0, metrics.glows[1]),
        "lifts": metrics.lifts,
        "line_clearance": metrics.clearances[0],
        "glow_clearance": metrics.clearances[1],
        "blur_texel": texel,
        "recipe_origin": local(*(view.frame[i] + texels[i] * texel[i] for i in (0, 1))),
        "region_origin": slot.origin,
        "scene_shift": (left - scene.left, bottom - scene.bottom),
        "seeds_origin": (0, 0) if seeded else slot.origin,
        "seeds_size": (seeded or region).size,
        "seed_shift": (left - seeded.left, bottom - seeded.bottom) if seeded else (0, 0),
        "window_margin": WINDOW_MARGIN if seeded else 0,
        "first_node": slot.first_node,
        "region_size": (region.width, region.height),
        "target_origin": local(*target[:2]),
        "target_size": (target.width, target.height),
        "canvas_origin": local(*canvas[:2]),
        "canvas_size": (canvas.width, canvas.height),
        "dispatch_origin": (start.left - canvas.left, start.bottom - canvas.bottom),
        "node_count": (nodes.width, nodes.height),
        "recipe_size": (texels.width, texels.height),
        "far_nearness": view.far_nearness,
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
        "falloff_power": FALLOFF_POWERS[style.glow_falloff],
        "blur_spread": style.blur_spread,
        "box_step": metrics.box_step,
        "box_iterations": style.box_iterations,
        "object_count": 0 if object_rows is None else len(object_rows),
        "first_size": sum(len(layer.object_sizes) for layer in earlier),
        "size_count": len(layer.object_sizes) if layer.separates else 0,
        "has_ids": layer.needs_ids,
        "has_occluders": bool(layer.occluders),
        "has_fill": layer.has_fill,
        "is_first": is_first,
        "is_additive": layer.is_additive,
        "shows_hidden_color": layer.shows_hidden_color,
    }
