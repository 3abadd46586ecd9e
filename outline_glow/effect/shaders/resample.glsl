/* `light_source` around a point in its texels, weighed by a cubic B-spline that is stretched over
 * `stretch` texels a knot. Beyond `light_size` it is dark. */

float spline(float offset)
{
  vec2 rest = max(vec2(2.0, 1.0) - abs(offset), vec2(0.0));
  return dot(rest * rest * rest, vec2(1.0, -4.0)) / 6.0;
}

vec4 resampled(vec2 point, vec2 stretch)
{
  ivec2 first = max(ivec2(ceil(point - 0.5 - 2.0 * stretch)), ivec2(0));
  ivec2 stop = min(ivec2(ceil(point - 0.5 + 2.0 * stretch)), ivec2(light_size));
  vec4 sum = vec4(0.0);
  for (int y = first.y; y < stop.y; y++) {
    vec4 row = vec4(0.0);
    for (int x = first.x; x < stop.x; x++) {
      row += texelFetch(light_source, ivec2(x, y), 0) * spline((float(x) + 0.5 - point.x) / stretch.x);
    }
    sum += row * spline((float(y) + 0.5 - point.y) / stretch.y);
  }
  return sum / (stretch.x * stretch.y);
}
