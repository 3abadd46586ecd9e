/* One step between two of a bloom's grids. `mapping` takes a texel to the source's texels, and
 * `gains` are for what the texel held and for what comes from the source. */

void main()
{
  ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
  if (!is_within(texel, imageSize(light_image))) {
    return;
  }
  vec2 point = (vec2(texel) + 0.5) * mapping.zw + mapping.xy;
  vec2 stretch = max(mapping.zw, vec2(1.0));
  ivec2 first = first_texel(point, stretch);
  vec4 sum = gains.x > 0.0 ? imageLoad(light_image, texel) * gains.x : vec4(0.0);
  for (int y = 0; float(y) < stretch.y; y++) {
    for (int x = 0; float(x) < stretch.x; x++) {
      sum += block_share(first + 4 * ivec2(x, y), point, stretch) * gains.y;
    }
  }
  imageStore(light_image, texel, sum);
}
