/* The last step of the BLUR and BOX recipes, and what their earlier steps share with it. */

/* A texel of the recipe, or one of the mask from the region's corner on; clamped at the edges. */
float recipe_texel(ivec2 texel, bool of_mask)
{
  if (!of_mask) {
    return texelFetch(recipe, clamp(texel, ivec2(0), recipe_size - 1) + first_recipe_texel, 0).r;
  }
  /* For windows, the mask's stand-in holds only the coverage. */
  vec4 shares = texelFetch(mask, in_region(texel + region_origin), 0);
  return is_window ? shares.x : shares.w;
}

/* Linear between texel centres. */
float bilinear(vec2 point, bool of_mask)
{
  vec2 between = point - 0.5;
  vec2 f = between - floor(between);
  ivec2 low = ivec2(floor(between));
  float below = mix(recipe_texel(low, of_mask), recipe_texel(low + ivec2(1, 0), of_mask), f.x);
  float above = mix(recipe_texel(low + ivec2(0, 1), of_mask), recipe_texel(low + 1, of_mask), f.x);
  return mix(below, above, f.y);
}

/* The most that a tap along one axis finds. */
float box_taps(ivec2 pixel, ivec2 axis, bool of_mask)
{
  float most = recipe_texel(pixel, of_mask);
  if (box_step == floor(box_step)) {
    for (int tap = 1; tap <= box_iterations; tap++) {
      ivec2 offset = axis * (tap * int(box_step));
      most = max(most, max(recipe_texel(pixel - offset, of_mask), recipe_texel(pixel + offset, of_mask)));
    }
    return most;
  }
  for (int tap = -box_iterations; tap <= box_iterations; tap++) {
    float offset = float(tap) * box_step;
    ivec2 low = pixel + axis * int(floor(offset));
    most = max(most, mix(recipe_texel(low, of_mask), recipe_texel(low + axis, of_mask), fract(offset)));
  }
  return most;
}

float classic_strength(ivec2 pixel)
{
#if IS_BOX
  float found = box_taps(pixel - ivec2(recipe_origin), ivec2(0, 1), false);
#else
  float found = bilinear((vec2(pixel) + 0.5 - recipe_origin) / blur_texel, false);
#endif
  if (found == 0.0) {
    return 0.0;
  }
  float own = texelFetch(mask, pixel, 0).w;
  return IS_BOX == 1 ? found * (1.0 - own) : max(found - own, 0.0);
}
