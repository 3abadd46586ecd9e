/* Tells the ground from an occluder. Both are nearer than the silhouette, but the ground runs back
 * to it without a step, and the outline lies on it. Each of two tests is blind where the other sees. */

vec2 offset_from(Seed seed, ivec2 pixel)
{
  return vec2(pixel) + 0.5 - seed.point;
}

float occluder_at(ivec2 pixel)
{
  return texelFetch(occluders, in_region(pixel), 0).r;
}

vec2 slope_at(ivec2 pixel, float centre)
{
  vec2 before = centre - vec2(occluder_at(pixel - ivec2(1, 0)), occluder_at(pixel - ivec2(0, 1)));
  vec2 after = vec2(occluder_at(pixel + ivec2(1, 0)), occluder_at(pixel + ivec2(0, 1))) - centre;
  /* The gentler side, so that the edge of another surface is not taken for a slope. */
  return vec2(abs(before.x) < abs(after.x) ? before.x : after.x,
              abs(before.y) < abs(after.y) ? before.y : after.y);
}

/* Whether the surface on `pixel` does not fall away before it gets to `there`. */
bool goes_on(ivec2 pixel, float centre, vec2 slope, ivec2 there)
{
  vec2 offset = vec2(in_region(there) - pixel);
  float rise = dot(slope, offset);
  float bend = (abs(rise) + pixel_depth(centre) * length(offset)) / 2.0;
  return occluder_at(there) >= max(centre + rise - bend, 1e-30);
}

/* Whether a wide, unbroken surface that faces upward passes through the pixel. */
bool is_level_ground(ivec2 pixel)
{
  float centre = occluder_at(pixel);
  vec2 slope = slope_at(pixel, centre);
  float tolerance = LINE_CLEARANCE * pixel_depth(centre) + abs(slope.x) + abs(slope.y);
  bool is_unbroken = centre > 0.0;
  for (int i = 0; i < 4; i++) {
    ivec2 away = 4 * ivec2(i & 1, i >> 1) - 2;
    float expected = centre + dot(slope, vec2(away));
    is_unbroken = is_unbroken && abs(occluder_at(pixel + away) - expected) <= tolerance;
  }
  bool is_wide = goes_on(pixel, centre, slope, pixel - ivec2(ground_span, 0)) ||
                 goes_on(pixel, centre, slope, pixel + ivec2(ground_span, 0));
  vec3 facing = to_nearness.xyz - slope.x * to_x.xyz - slope.y * to_y.xyz -
                (centre - dot(slope, vec2(pixel) + 0.5)) * to_w.xyz;
  return is_unbroken && is_wide && facing.z > LEVEL * length(facing);
}

/* Flat ground: its plane reaches the seed's depth on the way there, and it does not end first.
 * This holds before a wall, and for a hidden seed. */
float flat_ground(Seed seed, ivec2 pixel, float centre, float clearance)
{
  vec2 slope = slope_at(pixel, centre);
  vec2 offset = offset_from(seed, pixel);
  float drop = centre - seed.nearness;
  float whole_way = dot(slope, offset);
  vec2 stride = floor(0.5 - RUN_PROBE * clamp(drop / max(whole_way, 1e-30), 0.0, 1.0) * offset);
  float shortfall = centre + dot(slope, stride) - occluder_at(pixel + ivec2(stride));
  float steepness = abs(slope.x) + abs(slope.y);
  float per_pixel = length(offset) < 2.0 ? steepness : whole_way / length(offset);
  float sunk = (drop - whole_way - clearance) / max(per_pixel, 1e-30);
  bool is_unended = shortfall <= clearance + drop * (1.0 - RUN_PROBE) / 2.0;
  /* A pillar's side, seen edge on, is as steep as a distant floor, but ends within a pixel or two. */
  is_unended = is_unended && occluder_at(pixel + 2 * ivec2(sign(slope))) - centre >= 1.5 * steepness;
  return is_unended ? clamp(2.0 - sunk / SINK, 0.0, 1.0) : 0.0;
}

/* Hilly or rough ground: it recedes about evenly, all the way to behind the seed. */
bool is_even_ground(Seed seed, ivec2 pixel, float centre, float clearance)
{
  vec2 offset = offset_from(seed, pixel);
  float behind = occluder_at(pixel + ivec2(floor(0.5 - offset)));
  float fall = centre - behind;
  float slack = clearance + max(fall, 0.0) / max(length(offset), 4.0);
  bool is_even = behind > 0.0 && behind <= seed.nearness + slack;
  for (int quarter = 1; quarter < 4; quarter++) {
    float share = float(quarter) / 4.0;
    float so_far = centre - occluder_at(pixel + ivec2(floor(0.5 - share * offset)));
    is_even = is_even && abs(so_far - share * fall) <= GROUND_BUMPS * fall + clearance;
  }
  return is_even;
}

/* 1 on ground, 0 on an occluder. */
float ground_share(Seed seed, ivec2 pixel)
{
  float centre = occluder_at(pixel);
  float clearance = LINE_CLEARANCE * pixel_depth(seed.nearness);
  float share = centre > 0.0 ? flat_ground(seed, pixel, centre, clearance) : 0.0;
  return share == 1.0 || is_even_ground(seed, pixel, centre, clearance) ? 1.0 : share;
}
