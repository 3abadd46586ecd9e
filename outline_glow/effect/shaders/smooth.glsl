/* Blurs the field's squared distances. That changes them only by a constant beside a straight edge,
 * so it removes the creases in concave corners and leaves the glow's width exact. */

float binomial(int offset)
{
  return (offset == 0 ? 6.0 : abs(offset) == 1 ? 4.0 : 1.0) / 16.0;
}

void main()
{
  ivec2 node = ivec2(gl_GlobalInvocationID.xy) + first_node;
  if (!is_within(node - first_node, node_count)) {
    return;
  }
  float square = field_ceiling;
  /* A node with no seed in reach lies too far out to matter. */
  if (texelFetch(nodes, node, 0).x != 0xFFFFFFFFu) {
    square = 0.0;
    for (int y = -2; y <= 2; y++) {
      for (int x = -2; x <= 2; x++) {
        ivec2 there = clamp(node + ivec2(x, y), first_node, first_node + node_count - 1);
        uvec4 words = texelFetch(nodes, there, 0);
        square += uintBitsToFloat(words.y) * binomial(x) * binomial(y);
      }
    }
  }
  imageStore(field_image, node, vec4(square));
}
