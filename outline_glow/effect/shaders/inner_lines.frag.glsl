/* One edge's line on one pixel. See cpu/inner_lines.py for the rules.
 *
 * segment: its start and direction.  depths: nearness at the start and its slope, the length, and
 * the side that has no face (1 left, -1 right, 0 neither).  faces: the slope of the face on the
 * left and on the right, the line's strength anyway, and its strength as a contour. */

float nearness_at(ivec2 pixel)
{
  pixel = in_region(pixel);
  return may_be_covered(pixel) ? texelFetch(subjects, subject_texel(pixel, 0, atlas_layout), 0).r : 0.0;
}

float cover_at(vec2 point)
{
  ivec2 low = ivec2(floor(point - 0.5));
  vec2 f = fract(point - 0.5);
  vec4 taps;
  for (int i = 0; i < 4; i++) {
    taps[i] = texelFetch(mask, in_region(low + ivec2(i & 1, i >> 1)), 0).x;
  }
  return mix(mix(taps.x, taps.y, f.x), mix(taps.z, taps.w, f.x), f.y);
}

/* The share of the samples around a point that lie behind this nearness. */
float share_behind(vec2 point, float nearness)
{
  vec2 low = floor(point - first_sample);
  vec2 f = point - first_sample - low;
  vec4 taps;
  for (int i = 0; i < 4; i++) {
    taps[i] = nearness_at(ivec2(low) + ivec2(i & 1, i >> 1));
  }
  taps = clamp((nearness - taps) / (pixel_depth(nearness) * CONTOUR_DROP), vec4(0.0), vec4(1.0));
  return mix(mix(taps.x, taps.y, f.x), mix(taps.z, taps.w, f.x), f.y);
}

float strength_at(float along)
{
  vec2 normal = vec2(-segment.w, segment.z);
  vec2 point = segment.xy + segment.zw * along;
  float pixel = pixel_depth(depths.x + depths.y * along);
  float steepest = STEEPEST_FACE * pixel + 2.0 * abs(depths.y);
  ivec2 low = ivec2(floor(point / pixel_aspect - first_sample - spacing / 2.0));
  bool is_seen = false;
  bool is_there = may_be_cut == 0.0;
  for (int i = 0; i < 4; i++) {
    ivec2 there = low + ivec2(i & 1, i >> 1) * (1 + int(spacing));
    float found = nearness_at(there);
    vec2 offset = (vec2(there) + first_sample) * pixel_aspect - point;
    float across = dot(offset, normal);
    float further = along + dot(offset, segment.zw);
    float on_edge = clamp(further, 0.0, depths.z);
    float ahead = found - depths.x - depths.y * on_edge;
    float slack = EDGE_SLACK * pixel + ROUNDING * found +
                  min(abs(depths.y), STEEPEST_FACE * pixel) * abs(further - on_edge);
    bool is_beyond = across * depths.w > 0.0;
    float slope = is_beyond ? 0.0 : across > 0.0 ? faces.x : faces.y;
    is_seen = is_seen || ((found > 0.0 || is_beyond) && ahead <= clamp(slope, 0.0, steepest) * abs(across) + slack);
    is_there = is_there || (found > 0.0 && ahead >= min(slope, 0.0) * abs(across) - 2.0 * slack);
  }
  float strength = is_seen ? faces.z : 0.0;
  if (faces.w > strength) {
    float share = 0.0;
    for (int i = -1; i <= 1; i++) {
      vec2 probe = point + normal * (depths.w * CONTOUR_PROBE) + segment.zw * float(i);
      share += share_behind(probe / pixel_aspect, depths.x + depths.y * along) / 3.0;
    }
    strength = max(strength, clamp((share - 1.0 / 3.0) * CONTOUR_GAIN, 0.0, 1.0));
  }
  if (depths.w != 0.0) {
    float behind = cover_at((point + normal * (depths.w * SILHOUETTE_PROBE)) / pixel_aspect);
    strength *= clamp(4.0 * behind - 1.5, 0.0, 1.0);
  }
  return is_there ? strength : 0.0;
}

/* See `Doubt`. */
float agreed_strength(float along)
{
  float highest = 0.0;
  float sum = 0.0;
  for (float shift = -steps; shift <= steps; shift += 1.0) {
    float vote = strength_at(clamp(along + shift, 0.0, depths.z));
    highest = max(highest, vote);
    sum += vote;
  }
  return min(highest, sum / max(steps, 1.0));
}

void main()
{
  vec2 offset = (floor(place) + 0.5) * pixel_aspect - segment.xy;
  float along = clamp(dot(offset, segment.zw), 0.0, depths.z);
  float span = length(offset - segment.zw * along);
  float radius = inner_width / 2.0 * min((depths.x + depths.y * along) * unit.x + unit.y, max_unit);
  vec2 ramps = clamp(vec2(radius - span, -radius - span) / EDGE_SOFTNESS + 0.5, vec2(0.0), vec2(1.0));
  float pieces = ceil(depths.z);
  float piece = clamp(floor(along / depths.z * pieces), 0.0, pieces - 1.0);
  piece = pieces > 2.0 ? clamp(piece, 1.0, pieces - 2.0) : piece;
  float coverage = ramps.x > 0.0 ? (ramps.x - ramps.y) * agreed_strength((piece + 0.5) / pieces * depths.z) : 0.0;
  /* Blender cannot blend by maximum, but a sum of steep exponentials comes to the same. */
  first_output = vec4(exp(MAXIMUM_POWER * coverage) - 1.0);
  second_output = vec4(0.0);
}
