/* The last step of the BLUR and BOX recipes, and what their earlier steps share with it. */

/* Linear between texel centres, clamped at the edges. */
float bilinear(vec2 point, ivec2 size, bool of_mask)
{
  vec2 between = point - 0.5;
  vec2 f = between - floor(between);
  ivec2 low = clamp(ivec2(floor(between)), ivec2(0), size - 1);
  ivec2 high = clamp(ivec2(floor(between)) + 1, ivec2(0), size - 1);
  vec4 taps;
  if (of_mask) {
    taps = vec4(texelFetch(mask, low, 0).w,
                texelFetch(mask, ivec2(high.x, low.y), 0).w,
                texelFetch(mask, ivec2(low.x, high.y), 0).w,
                texelFetch(mask, high, 0).w);
  }
  else {
    taps = vec4(texelFetch(recipe, low, 0).r,
                texelFetch(recipe, ivec2(high.x, low.y), 0).r,
                texelFetch(recipe, ivec2(low.x, high.y), 0).r,
                texelFetch(recipe, high, 0).r);
  }
  return mix(mix(taps.x, taps.y, f.x), mix(taps.z, taps.w, f.x), f.y);
}

float box_texel(ivec2 pixel, bool of_mask)
{
  return of_mask ? texelFetch(mask, in_region(pixel), 0).w :
                   texelFetch(recipe, in_region(pixel), 0).r;
}

/* The most that a tap along one axis finds. */
float box_taps(ivec2 pixel, ivec2 axis, bool of_mask)
{
  float most = box_texel(pixel, of_mask);
  if (box_step == floor(box_step)) {
    for (int tap = 1; tap <= box_iterations; tap++) {
      ivec2 offset = axis * (tap * int(box_step));
      most = max(most, max(box_texel(pixel - offset, of_mask), box_texel(pixel + offset, of_mask)));
    }
    return most;
  }
  for (int tap = -box_iterations; tap <= box_iterations; tap++) {
    float offset = float(tap) * box_step;
    ivec2 low = pixel + axis * int(floor(offset));
    most = max(most, mix(box_texel(low, of_mask), box_texel(low + axis, of_mask), fract(offset)));
  }
  return most;
}

float classic_strength(ivec2 pixel)
{
#if IS_BOX
  float found = box_taps(pixel, ivec2(0, 1), false);
#else
  float found = bilinear((vec2(pixel) + 0.5 - recipe_origin) / blur_texel, recipe_size, false);
#endif
  if (found == 0.0) {
    return 0.0;
  }
  float own = texelFetch(mask, pixel, 0).w;
  return IS_BOX == 1 ? found * (1.0 - own) : max(found - own, 0.0);
}
