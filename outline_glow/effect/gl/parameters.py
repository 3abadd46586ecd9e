"""What the uniform buffer holds of a page: rows that all share, then each slot's."""

from ..palette import FIRST_OBJECT_ROW
from .fields import Fields

SHARED = Fields(
    "vec4 to_x to_y to_nearness to_w,"  # the first two lead to the first slot's texels
    "vec2 nearness_per_pixel pixel_aspect first_corner,"
    "ivec2 extras_origin extras_size near_origin near_size,"
    "float far_nearness depth_scale sample_weight, bool is_window"
)
# All positions are texels of the scratch textures, which keeps them precise in float32.
PLACE = Fields(
    "vec2 frame_corner node_origin,"
    "ivec2 region_origin region_size target_origin target_size canvas_origin scene_shift "
    "first_node node_count covered_origin covered_size atlas_origin "
    "seeds_origin seeds_size seed_shift,"
    "float line_clearance glow_clearance, int owner_column first_size size_count object_count,"
    "vec2 recipe_origin, ivec2 recipe_size first_recipe_texel"
)
KIND = Fields(
    "vec2 unit shape_weights node_step outer_fade lifts inner_fade blur_texel,"
    "float max_unit line_gap line_outer line_reach edge_reach full_reach cell_size inner_reach "
    "field_reach field_weight field_ceiling field_variance falloff_power blur_spread box_step,"
    "int box_iterations,"
    "bool has_ids has_occluders has_fill is_additive shows_hidden_color"
)
COLOR_ROWS = 3 * FIRST_OBJECT_ROW
SLOT_ROWS = PLACE.rows + KIND.rows + COLOR_ROWS


def accessors() -> str:
    place = f"{SHARED.rows} + SLOT * {SLOT_ROWS}"
    return (
        SHARED.accessors("0")
        + PLACE.accessors(place)
        + KIND.accessors(f"{place} + {PLACE.rows}")
        + f"#define first_color ({place} + {PLACE.rows + KIND.rows})\n"
    )
