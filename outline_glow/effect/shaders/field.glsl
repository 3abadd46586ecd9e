/* For one node of the coarse field: its nearest seed, its nearest visible seed, and the squared
 * distance to each in style units. */

uint squared_distance(uint name, vec2 point)
{
  float square = field_ceiling;
  if (name != NO_SEED) {
    Seed seed = load_seed(name);
    float span = max(length((point - seed.point) * pixel_aspect) - seed.radius, 0.0) / unit_at(seed);
    square = min(span * span, square);
  }
  return floatBitsToUint(square);
}

uint nearest_to(vec2 point, uint wanted)
{
  /* Within the shape, the field is needed only as deep as the inner glow and the smoothing go,
   * unless an occluder beside it shows another object's glow. */
  bool is_inside = TESTS_DEPTH == 0 && texelFetch(mask, in_region(ivec2(floor(point))), 0).w == 1.0;
  float reach = is_inside ? inner_reach : field_reach;
  return search_far(start_search(point, reach, field_weight, wanted)).best;
}

void main()
{
  ivec2 node = ivec2(gl_GlobalInvocationID.xy) + first_node;
  if (!is_within(node - first_node, node_count)) {
    return;
  }
  vec2 point = vec2(node) * node_step + node_origin;
  uint nearest = nearest_to(point, ANY_SEED);
  uint nearest_visible = nearest;
#if TESTS_DEPTH
  if (nearest != NO_SEED && !load_seed(nearest).is_visible) {
    nearest_visible = nearest_to(point, VISIBLE_SEEDS);
  }
#endif
  imageStore(nodes_image,
             node,
             uvec4(nearest,
                   nearest_visible,
                   squared_distance(nearest, point),
                   squared_distance(nearest_visible, point)));
}
