/* A jump flood that draws the same anti-aliased line. STAGE 0 seeds, 1 floods, 2 shades.
 * A seed is one word, in sixteenths of a pixel, which keeps the memory traffic low. */

#define NONE 0xFFFFFFFFu

vec2 unpack(uint word)
{
  return vec2(word & 0xFFFFu, word >> 16) / 16.0;
}

float coverage(ivec2 pixel)
{
  return texelFetch(mask, clamp(pixel, ivec2(0), size - 1), 0).w;
}

void main()
{
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(pixel, size))) {
    return;
  }
  vec2 centre = vec2(pixel) + 0.5;
#if STAGE == 0
  float own = coverage(pixel);
  vec4 sides = vec4(coverage(pixel - ivec2(1, 0)), coverage(pixel + ivec2(1, 0)),
                    coverage(pixel - ivec2(0, 1)), coverage(pixel + ivec2(0, 1)));
  vec2 slope = sides.yw - sides.xz;
  bool is_edge = own >= 0.5 ? any(lessThanEqual(sides, vec4(1.0 - own))) :
                              any(greaterThan(sides, vec4(1.0 - own)));
  uint word = NONE;
  if (is_edge && slope != vec2(0.0)) {
    vec2 outward = -normalize(slope);
    vec2 point = centre + outward * (own - 0.5) * max(abs(outward.x), abs(outward.y));
    uvec2 steps = uvec2(point * 16.0 + 0.5);
    word = steps.x | steps.y << 16;
  }
  imageStore(words_out, pixel, uvec4(word));
#elif STAGE == 1
  uint best = NONE;
  float best_square = 1e30;
  for (int i = 0; i < 9; i++) {
    ivec2 there = clamp(pixel + (ivec2(i % 3, i / 3) - 1) * int(amount), ivec2(0), size - 1);
    uint word = texelFetch(words, there, 0).r;
    vec2 offset = unpack(word) - centre;
    if (word != NONE && dot(offset, offset) < best_square) {
      best_square = dot(offset, offset);
      best = word;
    }
  }
  imageStore(words_out, pixel, uvec4(best));
#else
  uint word = texelFetch(words, pixel, 0).r;
  float span = word == NONE ? 1e6 : distance(unpack(word), centre);
  span = coverage(pixel) >= 0.5 ? -span : span;
  float alpha = clamp((span + 1.0) / 1.25 + 0.5, 0.0, 1.0) -
                clamp((span - amount) / 1.25 + 0.5, 0.0, 1.0);
  imageStore(picture, pixel, vec4(alpha, 0.0, 0.0, alpha));
#endif
}
