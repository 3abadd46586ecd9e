/* One step between two of a bloom's grids. */

vec4 step_row(int row)
{
  return texelFetch(bloom_steps, table_texel(4 * (int(first_slot) + int(gl_WorkGroupID.z)) + row), 0);
}

void main()
{
  vec4 mapping = step_row(0); /* from a texel to the source's texels */
  vec4 given = step_row(1);
  ivec4 made = ivec4(step_row(2));
  vec2 gains = step_row(3).xy; /* for what the texel held, and for what comes from the source */
  ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
  if (!is_within(texel, made.zw)) {
    return;
  }
  vec2 point = (vec2(texel) + 0.5) * mapping.zw + mapping.xy;
  vec2 stretch = max(mapping.zw, vec2(1.0));
  ivec2 first = first_texel(point, stretch);
  vec4 sum = gains.x > 0.0 ? imageLoad(light_image, texel + made.xy) * gains.x : vec4(0.0);
  ivec2 blocks = ivec2(ceil(stretch));
  if (is_within(first + 4 * blocks, ivec2(given.zw) + 4 * blocks)) {
    for (int y = 0; y < blocks.y; y++) {
      for (int x = 0; x < blocks.x; x++) {
        sum += block_share(given, first + 4 * ivec2(x, y), point, stretch) * gains.y;
      }
    }
  }
  imageStore(light_image, texel + made.xy, sum);
}
