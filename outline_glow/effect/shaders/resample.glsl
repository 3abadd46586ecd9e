/* A rectangle of `light_source` around a point in its texels, weighed by a cubic B-spline. Beyond
 * the rectangle it is dark. */

vec4 spline(vec4 offsets)
{
  vec4 outer = max(2.0 - abs(offsets), vec4(0.0));
  vec4 inner = max(outer - 1.0, vec4(0.0));
  return (outer * outer * outer - 4.0 * inner * inner * inner) / 6.0;
}

/* The share of 4x4 texels from `first` on. A knot of the spline is `stretch` texels. */
vec4 block_share(vec4 rect, ivec2 first, vec2 point, vec2 stretch)
{
  vec4 columns = float(first.x) + vec4(0.5, 1.5, 2.5, 3.5);
  vec4 rows = float(first.y) + vec4(0.5, 1.5, 2.5, 3.5);
  vec4 across = spline((columns - point.x) / stretch.x) / stretch.x;
  vec4 up = spline((rows - point.y) / stretch.y) / stretch.y;
  across *= step(vec4(0.0), columns) * step(columns, vec4(rect.z));
  up *= step(vec4(0.0), rows) * step(rows, vec4(rect.w));
  vec4 sum = vec4(0.0);
  for (int y = 0; y < 4; y++) {
    for (int x = 0; x < 4; x++) {
      ivec2 texel = clamp(first + ivec2(x, y), ivec2(0), ivec2(rect.zw) - 1) + ivec2(rect.xy);
      sum += texelFetch(light_source, texel, 0) * (across[x] * up[y]);
    }
  }
  return sum;
}

ivec2 first_texel(vec2 point, vec2 stretch)
{
  return ivec2(ceil(point - 0.5 - 2.0 * stretch));
}
