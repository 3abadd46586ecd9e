/* Nearness goes to a colour target, which keeps it more precisely than the depth buffer does. */

#if HAS_STENCIL
int wrap(int texel, int size)
{
  int mode = int(stencil_rule.y);
  if (mode == EXTENSION_REPEAT || mode == EXTENSION_MIRROR) {
    /* GLSL leaves % undefined for negative numbers. */
    int period = mode == EXTENSION_MIRROR ? 2 * size : size;
    int place = texel < 0 ? period - 1 - (-1 - texel) % period : texel % period;
    return place < size ? place : period - 1 - place;
  }
  return clamp(texel, 0, size - 1);
}

float stencil_alpha(ivec2 texel, ivec2 size)
{
  return texelFetch(stencil, ivec2(wrap(texel.x, size.x), wrap(texel.y, size.y)), 0).r;
}

bool is_solid(vec2 place)
{
  ivec2 size = textureSize(stencil, 0);
  bool is_crisp = stencil_rule.z > 0.0;
  vec2 between = is_crisp ? floor(place * vec2(size)) : place * vec2(size) - 0.5;
  ivec2 low = ivec2(floor(between));
  vec2 f = between - floor(between);
  float below = mix(stencil_alpha(low, size), stencil_alpha(low + ivec2(1, 0), size), f.x);
  float above = mix(stencil_alpha(low + ivec2(0, 1), size), stencil_alpha(low + 1, size), f.x);
  bool is_outside = min(place.x, place.y) < 0.0 || max(place.x, place.y) > 1.0;
  bool is_clipped = is_outside && int(stencil_rule.y) == EXTENSION_CLIP;
  return (is_clipped ? 0.0 : mix(below, above, f.y)) > stencil_rule.x;
}
#endif

void main()
{
  /* A shader that can discard is not spared the fragments that fail the depth test. */
#if CULLS_BACKFACES
  if (gl_FrontFacing ? facing < 0.0 : facing > 0.0) {
    discard;
  }
#endif
#if HAS_STENCIL
  if (!is_solid(stencil_uv)) {
    discard;
  }
#endif
  float nearness = nearness_times_w * gl_FragCoord.w;
  first_output = vec4(nearness >= far_nearness ? nearness : 0.0);
  second_output = vec4(object_id);
}
