/* One step of a smear, from smear_source to smear_image. Positions count from the frame's corner.
 * smear_step holds the corner of smear_image, the step, and the scale or the number of taps. */

vec4 source_at(ivec2 place)
{
  ivec2 texel = place - ivec2(source_rect.xy);
  bool is_held = is_within(texel, ivec2(source_rect.zw - source_rect.xy));
  return is_held ? texelFetch(smear_source, texel, 0) : vec4(0.0);
}

float share_at(ivec2 pixel)
{
  ivec2 last = textureSize(smear_table, 0) - 1;
  vec2 place = clamp((vec2(pixel) + 0.5 - share_cells.xy) / share_cells.z - 0.5, vec2(0.0), vec2(last));
  ivec2 low = ivec2(place);
  ivec2 high = min(low + 1, last);
  vec2 part = place - vec2(low);
  float below = mix(texelFetch(smear_table, low, 0).r,
                    texelFetch(smear_table, ivec2(high.x, low.y), 0).r,
                    part.x);
  float above = mix(texelFetch(smear_table, ivec2(low.x, high.y), 0).r,
                    texelFetch(smear_table, high, 0).r,
                    part.x);
  return mix(below, above, part.y);
}

/* The smear's share of the picture, as texels. */
vec4 taken(ivec2 centre, int scale)
{
  vec4 total = vec4(0.0);
  for (int y = 1 - scale; y < scale; y++) {
    for (int x = 1 - scale; x < scale; x++) {
      ivec2 pixel = centre + ivec2(x, y);
      total += source_at(pixel) * share_at(pixel) * float((scale - abs(x)) * (scale - abs(y)));
    }
  }
  float area = float(scale * scale);
  return total / (area * area);
}

/* The table lists the kernel's entries that are not 0: x, y and weight. */
vec4 convolved(ivec2 texel, int count)
{
  vec4 total = vec4(0.0);
  for (int i = 0; i < count; i++) {
    vec4 tap = texelFetch(smear_table, table_texel(i), 0);
    total += source_at(texel - ivec2(tap.xy)) * tap.z;
  }
  return total;
}

vec4 enlarged(ivec2 pixel, int scale)
{
  ivec2 low = ivec2(floor((vec2(pixel) + 0.5) / float(scale)));
  vec2 part = vec2(pixel - low * scale) / float(scale);
  return mix(mix(source_at(low), source_at(low + ivec2(1, 0)), part.x),
             mix(source_at(low + ivec2(0, 1)), source_at(low + ivec2(1, 1)), part.x),
             part.y);
}

void main()
{
  ivec2 offset = ivec2(gl_GlobalInvocationID.xy);
  if (!is_within(offset, ivec2(written_rect.zw - written_rect.xy))) {
    return;
  }
  ivec2 place = ivec2(written_rect.xy) + offset;
  ivec2 texel = place - ivec2(smear_step.xy);
  int step_index = int(smear_step.z);
  int amount = int(smear_step.w);
  vec4 value = vec4(0.0);
  if (step_index == SMEAR_TAKE) {
    value = taken(place * amount, amount);
  }
  else if (step_index == SMEAR_CONVOLVE) {
    value = convolved(place, amount);
  }
  else if (step_index == SMEAR_ADD) {
    float weight = texelFetch(smear_table, table_texel(offset.y), 0).r;
    value = imageLoad(smear_image, texel) + enlarged(place, amount) * weight;
  }
  imageStore(smear_image, texel, value);
}
