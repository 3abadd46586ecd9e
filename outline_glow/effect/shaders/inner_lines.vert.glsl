/* Lays a rectangle around one edge of one copy, if that edge is a line from this view.
 * `position` is a corner of the rectangle, and which of an instance's edges it is for. */

vec3 to_world(int copy, vec4 local)
{
  return vec3(dot(texelFetch(copies, table_texel(copy * 4), 0), local),
              dot(texelFetch(copies, table_texel(copy * 4 + 1), 0), local),
              dot(texelFetch(copies, table_texel(copy * 4 + 2), 0), local));
}

/* x, y and nearness, each times w, and w. Pixels are made square. */
vec4 to_raster(vec4 world)
{
  float w = dot(to_w, world);
  vec2 across = vec2(dot(to_x, world), dot(to_y, world)) + (first_corner - frame_corner) * w;
  return vec4(across * pixel_aspect, dot(to_nearness, world), w);
}

/* How far inside the region's four sides. */
vec4 insides(vec4 point)
{
  vec2 low = vec2(region_origin) * pixel_aspect;
  vec2 high = vec2(region_origin + region_size) * pixel_aspect;
  return vec4(point.xy - low * point.w, high * point.w - point.xy);
}

/* Narrows a range to where a linear value is positive. */
vec2 clipped(vec2 range, float value, float change)
{
  if (change == 0.0) {
    return value < 0.0 ? vec2(1.0, 0.0) : range;
  }
  float crossing = -value / change;
  return change > 0.0 ? vec2(max(range.x, crossing), range.y) : vec2(range.x, min(range.y, crossing));
}

void main()
{
  gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
  int index = gl_InstanceID * EDGES_PER_INSTANCE + int(position.z);
  int copy = index / int(counts.x);
  if (copy >= int(counts.y)) {
    return;
  }
  ivec4 corners = ivec4(texelFetch(edges, table_texel(index % int(counts.x)), 0));
  int kind = int(texelFetch(edge_kinds, table_texel(index % int(counts.x)), 0).r);
  vec3 first = texelFetch(points, table_texel(corners.x), 0).xyz;
  /* Directions stay precise where the points themselves would not. */
  vec3 along = to_world(copy, vec4(texelFetch(points, table_texel(corners.y), 0).xyz - first, 0.0));
  vec3 left = to_world(copy, vec4(texelFetch(points, table_texel(corners.z), 0).xyz - first, 0.0));
  vec3 right = to_world(copy, vec4(texelFetch(points, table_texel(corners.w), 0).xyz - first, 0.0));

  vec4 origin = to_raster(vec4(to_world(copy, vec4(first, 1.0)), 1.0));
  vec4 change = to_raster(vec4(along, 0.0));
  vec2 range = clipped(vec2(0.0, 1.0), origin.w - origin.z, change.w - change.z);
  for (int i = 0; i < 4; i++) {
    range = clipped(range, insides(origin)[i], insides(change)[i]);
  }
  vec4 start = origin + change * range.x;
  vec4 end = origin + change * range.y;
  vec3 from = start.xyz / start.w;
  vec3 run = (change.xyz - from * change.w) * ((range.y - range.x) / end.w);
  float size = length(run.xy);
  if (!(range.x < range.y && size > SHORTEST_EDGE)) {
    return;
  }
  run /= size;

  /* Each face's side of the edge on screen, and how fast it comes nearer from there. */
  vec2 sides;
  vec2 slopes;
  for (int i = 0; i < 2; i++) {
    vec4 wing = to_raster(vec4(i == 0 ? left : right, 0.0));
    vec3 way = wing.xyz - from * wing.w;
    float across = run.x * way.y - run.y * way.x;
    sides[i] = across > 0.0 ? 1.0 : -1.0;
    slopes[i] = (way.z - run.z * dot(way.xy, run.xy)) / max(abs(across), 1e-20);
  }
  bool is_contour = sides.x == sides.y;

  vec3 heading = normalize(along);
  float fold = -dot(normalize(cross(heading, normalize(left))), normalize(cross(heading, normalize(right))));
  float crease = clamp((crease_cosines.x - fold) / (crease_cosines.x - crease_cosines.y), 0.0, 1.0);
  float certain = (kind & int(drawn_kinds)) != 0 ? 1.0 : (kind & (OPEN | DIAGONAL)) != 0 ? 0.0 : crease;
  float as_contour = is_contour ? uses_contours : 0.0;
  if (!(certain + as_contour > 0.0)) {
    return;
  }

  segment = vec4(from.xy, run.xy);
  depths = vec4(from.z, run.z, size, is_contour ? -sides.x : 0.0);
  faces = vec4(is_contour ? vec2(max(slopes.x, slopes.y)) : sides.x > 0.0 ? slopes : slopes.yx,
               certain,
               as_contour);
  float reach = inner_width * max_unit / 2.0 + 1.0;
  vec2 offset = vec2(position.x * (size + 2.0 * reach) - reach, (2.0 * position.y - 1.0) * reach);
  place = (from.xy + run.xy * offset.x + vec2(-run.y, run.x) * offset.y) / pixel_aspect;
  gl_Position = vec4(2.0 * (place - vec2(region_origin)) / vec2(region_size) - 1.0, 0.5, 1.0);
}
