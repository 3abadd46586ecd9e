/* Adds one round of samples to the mask.
 * `mask` holds the shares of the pixel that are covered, visible, one object's, and outlined.
 * `surface` holds the highest nearness, that object's id, and the outlined samples' moment. */

void main()
{
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (!is_within(pixel, region_size)) {
    return;
  }
  vec4 shares = vec4(0.0);
  vec4 front = vec4(0.0);
  if (is_continued > 0.0) {
    shares = imageLoad(mask_image, pixel);
    front = shares.x > 0.0 ? imageLoad(surface_image, pixel) : front;
  }
  for (int i = 0; i < 4; i++) {
    ivec2 texel = atlas_texel(pixel, i);
    float own = texelFetch(subjects, texel, 0).r;
    if (own > 0.0) {
      float other = has_occluders ? texelFetch(occluders, texel, 0).r : 0.0;
      float id = has_ids ? texelFetch(subject_ids, texel, 0).r : 0.0;
      float seen = float(other <= own + COPLANAR * pixel_depth(own));
      float outlined = dot(vec2(1.0, seen), shape_weights);
      front.x = max(front.x, own);
      front.y = shares.x == 0.0 ? id : front.y;
      front.zw += (vec2(offsets_x[i], offsets_y[i]) - 0.5) * outlined * sample_weight;
      shares += vec4(1.0, seen, float(id == front.y), outlined) * sample_weight;
    }
  }
  /* Within one surface, numpy knows only the first sample; both devices then use that. */
  if (shares.z == 1.0 && fract(shares.y) == 0.0) {
    front.x = texelFetch(subjects, pixel, 0).r;
  }
  imageStore(mask_image, pixel, shares);
  /* `surface` is read only where something is covered. */
  if (shares.x > 0.0) {
    imageStore(surface_image, pixel, front);
  }
}
