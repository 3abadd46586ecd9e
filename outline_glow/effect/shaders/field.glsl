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

void main()
{
  ivec2 node = ivec2(gl_GlobalInvocationID.xy);
  if (!is_within(node, node_count)) {
    return;
  }
  vec2 point = vec2(node) * node_step + node_origin;
  uint closest = nearest_seed(point, field_reach, field_weight, ANY_SEED, NO_SEED);
  uint closest_visible = closest;
#if TESTS_DEPTH
  if (closest != NO_SEED && !load_seed(closest).is_visible) {
    closest_visible = nearest_seed(point, field_reach, field_weight, VISIBLE_SEEDS, NO_SEED);
  }
#endif
  imageStore(nodes_image,
             node,
             uvec4(closest,
                   closest_visible,
                   squared_distance(closest, point),
                   squared_distance(closest_visible, point)));
}
