/* The surface that a seed stands on or before. The outline may lie on it, which is how it shows on
 * the floor in front of an object. */

vec2 offset_from(Seed seed, ivec2 pixel)
{
  return vec2(pixel) + 0.5 - seed.point;
}

float occluder_at(ivec2 pixel)
{
  return texelFetch(occluders, in_region(pixel), 0).r;
}

/* The gentler side, so that the edge of another surface is not taken for a slope. */
float gentler_slope(float before, float after)
{
  return abs(before) < abs(after) ? before : after;
}

/* How near the outline comes by lying on that surface; -1 if it stands in front of the seed. */
float draped_nearness(Seed seed, ivec2 pixel)
{
  ivec2 there = seed.pixel + ivec2(floor(2.0 * seed.outward + 0.5));
  float centre = occluder_at(there);
  vec2 slope = vec2(gentler_slope(centre - occluder_at(there - ivec2(1, 0)),
                                  occluder_at(there + ivec2(1, 0)) - centre),
                    gentler_slope(centre - occluder_at(there - ivec2(0, 1)),
                                  occluder_at(there + ivec2(0, 1)) - centre));
  float base = centre - dot(slope, offset_from(seed, there));
  float steepness = abs(slope.x) + abs(slope.y);
  float tolerance = LINE_CLEARANCE * pixel_depth(seed.nearness) + SINK * steepness;
  if (centre == 0.0 || base > seed.nearness + tolerance) {
    return centre == 0.0 ? 0.0 : -1.0;
  }
  return base + 1.5 * steepness + DRAPE_SLACK * max(dot(slope, offset_from(seed, pixel)), 0.0);
}
