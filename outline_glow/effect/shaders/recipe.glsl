/* One step of a classic recipe: BOX's horizontal taps, or BLUR's resampling or one iteration. */

void main()
{
  ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
  if (!is_within(texel, recipe_size)) {
    return;
  }
#if IS_BOX
  float value = box_taps(texel, ivec2(1, 0), true);
#else
  vec2 centre = vec2(texel) + 0.5;
  float value;
  if (step_index == 0.0) {
    value = bilinear(centre * blur_texel + recipe_origin - vec2(region_origin), true);
  }
  else {
    float offset = blur_spread * (step_index - 1.0) + 0.5;
    value = recipe_texel(texel, false);
    for (int i = 0; i < 4; i++) {
      value += bilinear(centre + (vec2(i & 1, i >> 1) * 2.0 - 1.0) * offset, false);
    }
    value /= 5.0;
  }
#endif
  imageStore(recipe_image, texel + first_recipe_texel, vec4(value));
}
