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
  float most = 0.0;
  for (int tap = -box_iterations; tap <= box_iterations; tap++) {
    float offset = float(tap) * box_step;
    ivec2 low = pixel + axis * int(floor(offset));
    float value = box_texel(low, of_mask);
    if (offset != floor(offset)) {
      value = mix(value, box_texel(low + axis, of_mask), offset - floor(offset));
    }
    most = max(most, value);
  }
  return most;
}

float classic_strength(ivec2 pixel)
{
  float own = texelFetch(mask, pixel, 0).w;
  if (own == 1.0) {
    return 0.0;
  }
#if IS_BOX
  return box_taps(pixel, ivec2(0, 1), false) * (1.0 - own);
#else
  return max(bilinear((vec2(pixel) + 0.5 - recipe_origin) / blur_texel, recipe_size, false) - own, 0.0);
#endif
}
