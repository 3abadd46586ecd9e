/* Turns a rendered mask into one sample of each pixel, so that it mixes with geometry. */

vec3 rendered_at(ivec2 texel)
{
  return texelFetch(rendered, clamp(texel, ivec2(0), textureSize(rendered, 0) - 1), 0).xyz;
}

void main()
{
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  vec2 place = vec2(pixel) + rendered_sample.xy;
  ivec2 source = ivec2(floor(place));
  if (!is_within(pixel, ivec2(rendered_rect.zw)) || !is_within(source, textureSize(rendered, 0))) {
    return;
  }
  vec3 own = rendered_at(source); /* coverage, nearness and id */
  vec4 before = own.xxyy - vec4(rendered_at(source - ivec2(1, 0)).xy, rendered_at(source - ivec2(0, 1)).xy).xzyw;
  vec4 after = vec4(rendered_at(source + ivec2(1, 0)).xy, rendered_at(source + ivec2(0, 1)).xy).xzyw - own.xxyy;
  vec2 offset = fract(place) - 0.5;

  /* A texel fills from the side of the shape, so that the ground in front hides none of it. */
  vec2 inward = before.xy + after.xy;
  vec2 toward = offset * (2.0 * step(vec2(0.0), inward) - 1.0);
  float threshold = 0.5 - (abs(inward.x) >= abs(inward.y) ? toward.x : toward.y);

  /* Its depth is from somewhere near its centre. The subject gets the benefit of that doubt. */
  vec2 slope = gentler(before.zw, after.zw);
  float doubt = (owners < 0.0 ? DEPTH_DOUBT : -DEPTH_DOUBT) * (abs(slope.x) + abs(slope.y));
  float nearness = max(own.y + dot(slope, offset) + doubt, 1e-30);

  ivec2 texel = atlas_texel(pixel + ivec2(rendered_rect.xy), int(rendered_sample.z), atlas_layout);
  if ((own.x > threshold || own.x == 1.0) && nearness > imageLoad(atlas_image, texel).x) {
    imageStore(atlas_image, texel, vec4(nearness));
    if (keeps_ids > 0.0) {
      imageStore(atlas_ids_image, texel, vec4(owners < 0.0 ? own.z : owners));
    }
  }
}
