/* Adds one round of samples to the mask.
 * `mask` holds the shares of the pixel that are covered, visible, one object's, and outlined.
 * `surface` holds the highest nearness, that object's id, and the outlined samples' moment.
 * `occluders` holds the nearness of what else the camera sees, at each sample of the last round. */

/* The page's groups share one picture of the scene, in which each overlooks its own subjects. */
float occluder_sample(ivec2 pixel, int index)
{
  ivec2 texel = atlas_texel(pixel + scene_shift, index, scene_layout);
  float nearness = texelFetch(scene, texel, 0).r;
  if (nearness > 0.0 && owner_count > 0.0) {
    int row = int(texelFetch(scene_owners, texel, 0).r);
    nearness *= 1.0 - texelFetch(is_owner, table_texel(row * int(owner_count) + owner_column), 0).r;
  }
  return nearness;
}

void main()
{
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy) + region_origin;
  if (!is_in_region(pixel)) {
    return;
  }
  vec4 shares = vec4(0.0);
  vec4 front = vec4(0.0);
  vec4 others = vec4(0.0);
  if (is_continued > 0.0) {
    shares = imageLoad(mask_image, pixel);
    front = shares.x > 0.0 ? imageLoad(surface_image, pixel) : front;
  }
  for (int i = 0; i < 4; i++) {
    ivec2 texel = subject_texel(pixel, i, atlas_layout);
    float own = may_be_covered(pixel) ? texelFetch(subjects, texel, 0).r : 0.0;
    float other = has_occluders && own + is_last > 0.0 ? occluder_sample(pixel, i) : 0.0;
    others[i] = other;
    if (own > 0.0) {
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
    front.x = texelFetch(subjects, subject_texel(pixel, 0, atlas_layout), 0).r;
  }
  imageStore(mask_image, pixel, shares);
  if (has_occluders && is_last > 0.0) {
    imageStore(occluders_image, pixel, others);
  }
  /* `surface` is read only where something is covered. */
  if (shares.x > 0.0) {
    imageStore(surface_image, pixel, front);
  }
}
