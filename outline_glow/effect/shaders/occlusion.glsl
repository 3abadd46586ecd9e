/* The DEPTH rule: what is visible is outlined, and only what is well in front hides the outline. */

/* The nearness of unticked surfaces at four samples of a pixel; 0 where there is none. */
vec4 occluders_at(ivec2 pixel)
{
  return texelFetch(occluders, in_region(pixel), 0);
}

float highest_of(vec4 values)
{
  return max(max(values.x, values.y), max(values.z, values.w));
}

struct Occluder {
  ivec2 pixel;
  vec4 samples;
  vec2 slope; /* of nearness, for each pixel along x and y */
};

Occluder occluder_on(ivec2 pixel)
{
  Occluder occluder;
  occluder.pixel = pixel;
  occluder.samples = occluders_at(pixel);
  vec4 sides = vec4(occluders_at(pixel - ivec2(1, 0)).x,
                    occluders_at(pixel - ivec2(0, 1)).x,
                    occluders_at(pixel + ivec2(1, 0)).x,
                    occluders_at(pixel + ivec2(0, 1)).x);
  occluder.slope = gentler(occluder.samples.x - sides.xy, sides.zw - occluder.samples.x);
  /* Where the subject fills the pixel, all that is not visible of it is under the occluder. */
  vec4 shares = texelFetch(mask, in_region(pixel), 0);
  if (shares.x == 1.0 && shares.y < 1.0) {
    occluder.samples = vec4(highest_of(max(occluder.samples, sides)));
  }
  return occluder;
}

/* For each sample, from 0 where it is `clearance` pixel widths in front of the seed to 1 at twice
 * that. Its plane is carried to the seed, so a floor is never in front, however steep on screen. */
vec4 in_front(Occluder occluder, Seed seed, float clearance)
{
  float fall = min(dot(occluder.slope, seed.point - vec2(occluder.pixel) - 0.5), 0.0);
  vec4 ahead = (occluder.samples + (fall - seed.nearness)) / pixel_depth(seed.nearness);
  return smoothstep(vec4(clearance), vec4(2.0 * clearance), ahead);
}

/* See `faintness` in occlusion.py. */
float faintness_of(Seed seed)
{
  float visible = 0.0;
  float covered = 0.0;
  float best = 0.0;
  ivec2 hidden = seed.pixel;
  for (int i = 0; i < WINDOW * WINDOW; i++) {
    ivec2 offset = ivec2(i % WINDOW, i / WINDOW) - WINDOW / 2;
    vec4 shares = texelFetch(mask, in_region(seed.pixel + offset), 0);
    visible += shares.y;
    covered += shares.x;
    float score = (shares.x - shares.y) * float(WINDOW * WINDOW - offset.x * offset.x - offset.y * offset.y);
    hidden = score > best ? in_region(seed.pixel + offset) : hidden;
    best = max(best, score);
  }
  if (best == 0.0) {
    return 0.0;
  }
  float ahead = highest_of(in_front(occluder_on(hidden), seed, line_clearance));
  float least_cover = 1.0;
  for (int i = 1; i < 9; i += 2) {
    ivec2 side = in_region(seed.pixel + ivec2(i % 3, i / 3) - 1);
    least_cover = min(least_cover, texelFetch(mask, side, 0).x);
  }
  float cut = ahead * max(2.0 * least_cover - 1.0, 0.0);
  float needed = min(mix(SPECK_AREA, SLIVER_AREA, ahead), covered / 2.0);
  return max(seed.beside == 0u ? cut : 0.0, max(1.0 - visible / needed, 0.0));
}
