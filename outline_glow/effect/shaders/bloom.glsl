/* One step between two of a bloom's grids. `mapping` takes a texel to the source's texels, and
 * `gains` are for what the texel held and for what comes from the source. */

void main()
{
  ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
  if (!is_within(texel, imageSize(light_image))) {
    return;
  }
  vec2 point = (vec2(texel) + 0.5) * mapping.zw + mapping.xy;
  vec4 held = gains.x > 0.0 ? imageLoad(light_image, texel) * gains.x : vec4(0.0);
  imageStore(light_image, texel, held + resampled(point, max(mapping.zw, vec2(1.0))) * gains.y);
}
