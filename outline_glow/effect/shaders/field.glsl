/* For one node of the coarse field: its seed, the squared distance to that in style units, and
 * whether a fainter seed is nearer, with the squared distance to that one. */

void main()
{
  ivec2 node = ivec2(gl_GlobalInvocationID.xy) + first_node;
  if (!is_within(node - first_node, node_count)) {
    return;
  }
  vec2 point = vec2(node) * node_step + node_origin;
  /* Within the shape, the field is needed only as deep as the inner glow and the smoothing go,
   * unless the glow can fall on an occluder there. */
  ivec2 pixel = ivec2(floor(point));
  bool is_known = (TESTS_DEPTH == 0 || !has_occluders) && (!is_window || is_in_region(pixel));
  bool is_inside = is_known && texelFetch(mask, in_region(pixel), 0).w == 1.0;
  float reach = is_inside ? inner_reach : field_reach;
  Search search = search_far(start_search(point, reach, field_weight, lifts.y, ANY_SEED));
  float square = field_ceiling;
  if (search.best != NO_SEED) {
    Seed seed = load_seed(search.best);
    float span = max(length((point - seed.point) * pixel_aspect) - seed.radius, 0.0);
    span = length(vec2(span, seed.faintness * lifts.y)) / unit_at(seed);
    square = min(span * span, square);
  }
  bool has_fainter = search.least < search.cost;
  float least = max(sqrt(search.least) - 1.0, 0.0) / max_unit;
  uint nearest = floatBitsToUint(has_fainter ? least * least : square);
  imageStore(nodes_image, node, uvec4(search.best, floatBitsToUint(square), nearest, has_fainter ? 1u : 0u));
}
