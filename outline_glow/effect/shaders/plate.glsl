/* Turns a plate's coverage into one sample of each pixel, so that it mixes with geometry. */

void main()
{
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  ivec2 source = ivec2(floor(vec2(pixel) + plate_sample.xy));
  if (!is_within(pixel, ivec2(plate_rect.zw)) || !is_within(source, textureSize(plate, 0))) {
    return;
  }
  ivec2 texel = atlas_texel(pixel + ivec2(plate_rect.xy), int(plate_sample.w), atlas_layout);
  vec3 coverage_nearness_id = texelFetch(plate, source, 0).xyz;
  float nearness = max(coverage_nearness_id.y, 1e-30);
  if (coverage_nearness_id.x > plate_sample.z && nearness > imageLoad(atlas_image, texel).x) {
    imageStore(atlas_image, texel, vec4(nearness));
    if (keeps_ids > 0.0) {
      imageStore(atlas_ids_image, texel, vec4(owners < 0.0 ? coverage_nearness_id.z : owners));
    }
  }
}
