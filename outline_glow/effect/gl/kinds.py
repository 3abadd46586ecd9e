"""What the passes need of a group wherever it is. It is kept, as a redraw has little time."""

from ..group_draw import GroupDraw
from ..limits import MAX_GROUPS
from ..looks.bloom import FINEST_CELLS_PER_RADIUS
from ..metrics import Metrics
from ..tuning import CLOSE_REACH
from . import programs
from .parameters import KIND
from .resources import LIGHTS, SHEET_PAGES

SEED_TEXTURES = "blocks", "tiles", "sectors", "nodes", "field"


class Kind:
    def __init__(self, group: GroupDraw, may_be_hidden: bool, thins_seeds: bool) -> None:
        metrics, style = group.metrics, group.style
        is_classic, is_world, separates = metrics.is_classic, metrics.is_world, group.separates
        # Groups share shaders whether or not something is in front of them just now.
        tests_depth = (
            group.tests_depth if is_classic else may_be_hidden and style.occlusion == "DEPTH"
        )
        has_glow = any(metrics.glows)
        has_field = is_classic or has_glow or separates or metrics.line_reach > CLOSE_REACH

        self.needs_ids, self.separates = group.needs_ids, separates
        self.has_inner_lines = group.has_inner_lines
        # A classic recipe's method and number of steps.
        self.recipe = (
            (style.method, 1 if style.method == "BOX" else 1 + style.blur_iterations)
            if is_classic
            else None
        )
        self.needs_seeds = not (is_classic and group.is_uniform)
        # The passes from mask to field, each of which writes one of `SEED_TEXTURES`.
        self.seed_programs = (
            programs.seeds(tests_depth, separates, thins_seeds),
            programs.tiles(has_field),
            programs.sectors() if has_field else None,
            programs.field(tests_depth, is_world, thins_seeds) if has_field else None,
            programs.smooth() if has_glow else None,
        )
        self.shade = programs.shade(
            tests_depth=tests_depth,
            separates=separates,
            varies_color=group.varies_color,
            is_ordered=group.is_ordered,
            is_classic=is_classic,
            is_world=is_world,
            has_field=has_field,
            has_wide_line=is_world or metrics.line_reach > CLOSE_REACH,
            has_inner_lines=group.has_inner_lines,
            has_interior=group.has_fill or metrics.glows[1] > 0,
            keeps_distance=group.keeps_distance,
            is_box=style.method == "BOX",
            thins_seeds=thins_seeds,
        )
        self.margin, self.scratch = metrics.margin, _scratch(group)
        # Of the field, and of a bloom's light.
        self.cells_per_pixel = 1 / metrics.cell**2 + SHEET_PAGES * light_per_pixel(metrics)
        self.rows = _numbers(group)


_kinds: dict[tuple[object, ...], Kind] = {}


def kind_of(group: GroupDraw, thins_seeds: bool = False) -> Kind:
    opaque = group.placement.shot.cast.opaque
    may_be_hidden = bool(opaque) and group.key not in opaque.shared_groups
    switches = bool(group.occluders), group.is_ordered, group.keeps_distance
    key = group.metrics, group.palette.object_rows is None, switches, may_be_hidden, thins_seeds
    if (kind := _kinds.get(key)) is None:
        if len(_kinds) > 4 * MAX_GROUPS:
            _kinds.clear()
        kind = _kinds[key] = Kind(group, may_be_hidden, thins_seeds)
    return kind


def light_per_pixel(metrics: Metrics) -> float:
    """Texels of a bloom's finest grid."""
    return bool(metrics.bloom_radius) / max(metrics.bloom_radius / FINEST_CELLS_PER_RADIUS, 1) ** 2


def _scratch(group: GroupDraw) -> frozenset[str]:
    """The scratch textures that drawing it may use."""
    style, metrics = group.style, group.metrics
    uses = {
        ("depth", "subjects", "mask", "surface", "seeds", *SEED_TEXTURES): True,
        ("subject_ids",): group.needs_ids or (style.has_looks and style.uses_objects),
        ("scene", "occluders"): group.occluders or (style.has_looks and style.has_dashes),
        ("inner_lines",): group.has_inner_lines,
        ("recipe", "spare_recipe", "coverage"): metrics.is_classic,
        ("extras",): group.is_ordered,
        ("codes", "coded_extras"): style.has_looks,
        ("emitted", *LIGHTS): metrics.bloom_radius,
    }
    return frozenset(name for names, is_used in uses.items() if is_used for name in names)


def _numbers(group: GroupDraw) -> bytes:
    metrics, style = group.metrics, group.style
    return KIND.pack_named(
        {
            "unit": metrics.unit,
            "shape_weights": group.shape_weights,
            "node_step": metrics.node_step,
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
            "has_ids": group.needs_ids,
            "has_occluders": bool(group.occluders),
            "has_fill": group.has_fill,
            "is_additive": group.is_additive,
            "shows_hidden_color": group.shows_hidden_color,
        }
    )
