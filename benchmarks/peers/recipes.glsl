/* The classic recipes as written, with hardware filtering, and a plain pass.
 * STAGE 0 is plain, 1 is BOX; BLUR is 2 (resample), 3 (one iteration) and 4 (composite). */

float tap(sampler2D image, vec2 place)
{
  return textureLod(image, place, 0.0).r;
}

void main()
{
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(pixel, size))) {
    return;
  }
  vec2 place = (vec2(pixel) + 0.5) / vec2(size);
#if STAGE == 0
  imageStore(picture, pixel, texelFetch(mask, pixel, 0));
#elif STAGE == 1
  float found = 0.0;
  float own = tap(mask, place);
  for (int y = -taps; y <= taps && own < 1.0; y++) {
    for (int x = -taps; x <= taps; x++) {
      found = max(found, tap(mask, place + vec2(x, y) * amount / vec2(size)));
    }
  }
  imageStore(picture, pixel, vec4(1.0, 0.0, 0.0, 1.0) * found * (1.0 - own));
#elif STAGE == 2
  imageStore(small_out, pixel, vec4(tap(mask, place)));
#elif STAGE == 3
  float sum = tap(small, place);
  for (int i = 0; i < 4; i++) {
    sum += tap(small, place + (vec2(i & 1, i >> 1) * 2.0 - 1.0) * amount / vec2(size));
  }
  imageStore(small_out, pixel, vec4(sum / 5.0));
#else
  imageStore(picture, pixel, vec4(clamp(tap(small, place) - tap(mask, place), 0.0, 1.0), 0, 0, 0));
#endif
}
