/* What seeds draw on one pixel: line and glow, less what stands in front of them. */

/* Distance to the seed's piece of edge, a pixel's size that way, and the signed part. */
vec3 distances(Seed seed, ivec2 pixel)
{
  vec2 offset = (vec2(pixel) + 0.5 - seed.point) * pixel_aspect;
  vec2 outward = seed.outward / pixel_aspect;
  float size = max(length(outward), 1e-6);
  float side = dot(offset, outward) / size;
  float square = dot(offset, offset);
  /* A seed stands for a pixel's length of edge; as a point it would leave scallops. */
  float along = max(sqrt(max(square - side * side, 0.0)) - (size > 1e-3 ? 0.5 : 0.0), 0.0);
  vec2 stretched = offset * pixel_aspect;
  float ramp = sqrt((dot(stretched, stretched) + 1e-9) / (square + 1e-9));
  return vec3(sqrt(side * side + along * along) - seed.radius, ramp, side);
}

float past(float edge, float span, float ramp)
{
  return clamp((span - edge) / (ramp * EDGE_SOFTNESS) + 0.5, 0.0, 1.0);
}

/* Coverage of the line, and of the glow beyond it. */
vec2 bands(Seed seed, float span, float ramp)
{
  float inner = unit_at(seed) * line_gap;
  float outer = unit_at(seed) * line_outer;
  float rim = max(RIM * ramp - inner, 0.0);
  float line_rim = min(rim, outer - inner);
  float covered = past(inner - line_rim, span, ramp) - past(outer, span, ramp);
  return vec2(covered, min(past(outer - rim + line_rim, span, ramp), 1.0 - covered));
}

/* What the passes need to know of a pixel. */
struct Spot {
  ivec2 pixel;
  float interior;  /* coverage of the shape as the picture shows it */
  Occluder occluder;
  vec2 node;       /* its centre, in nodes of the field */
};

/* The share of the pixel in which nothing stands well in front of the seed. */
float showing(Seed seed, Spot spot, float clearance)
{
#if TESTS_DEPTH
  if (has_occluders) {
    return 1.0 - dot(in_front(spot.occluder, seed, clearance), vec4(0.25));
  }
#endif
  return 1.0;
}

float line_showing(Seed seed, Spot spot)
{
  return showing(seed, spot, line_clearance) * clamp(2.0 - 2.0 * seed.faintness / LINELESS, 0.0, 1.0);
}

Ink tint_of(int kind, float coverage, Seed seed)
{
  return tint(kind, coverage, seed.nearness, seed.id, seed.is_visible);
}

float falloff(float square, vec2 fade)
{
  float strength = clamp((fade.x - sqrt(square)) * fade.y, 0.0, 1.0);
  return strength > 0.0 ? pow(strength, falloff_power) : 0.0;
}

/* The smoothed squared distance: a quadratic B-spline through the field's nodes. */
float smooth_square(Spot spot)
{
  ivec2 centre = ivec2(floor(spot.node + 0.5));
  vec2 f = spot.node - vec2(centre);
  vec3 across = vec3((0.5 - f.x) * (0.5 - f.x) / 2.0, 0.75 - f.x * f.x, (0.5 + f.x) * (0.5 + f.x) / 2.0);
  vec3 up = vec3((0.5 - f.y) * (0.5 - f.y) / 2.0, 0.75 - f.y * f.y, (0.5 + f.y) * (0.5 + f.y) / 2.0);
  float sum = 0.0;
  for (int y = 0; y < 3; y++) {
    for (int x = 0; x < 3; x++) {
      sum += texelFetch(field, centre + ivec2(x, y) - 1, 0).x * (across[x] * up[y]);
    }
  }
  return sum;
}

vec4 linear_weights(vec2 f)
{
  return vec4(1.0 - f.x, f.x, 1.0 - f.x, f.x) * vec4(1.0 - f.y, 1.0 - f.y, f.y, f.y);
}

vec4 cubic_weights(float f)
{
  float g = 1.0 - f;
  return vec4(g * g * g, 4.0 - f * f * (6.0 - 3.0 * f), 4.0 - g * g * (6.0 - 3.0 * g), f * f * f) / 6.0;
}

/* The seeds of the four nodes around the pixel. One that has none borrows the first that there is. */
uvec4 seeds_around(Spot spot)
{
  uvec4 names;
  uint lead = NO_SEED;
  for (int i = 0; i < 4; i++) {
    names[i] = texelFetch(nodes, ivec2(spot.node) + ivec2(i & 1, i >> 1), 0).x;
    lead = lead == NO_SEED ? names[i] : lead;
  }
  for (int i = 0; i < 4; i++) {
    names[i] = names[i] == NO_SEED ? lead : names[i];
  }
  return names;
}

float glow_showing(Spot spot, uvec4 names)
{
#if TESTS_DEPTH
  if (!has_occluders) {
    return 1.0;
  }
  vec4 weights = linear_weights(fract(spot.node));
  float shown = 0.0;
  for (int i = names.x == NO_SEED ? 4 : 0; i < ROLLED(4); i++) {
    shown += weights[i] * showing(load_seed(names[i]), spot, glow_clearance);
  }
  return shown;
#else
  return 1.0;
#endif
}

/* The glow's ink, coloured as the seeds of the nodes around the pixel say. */
Ink glow_ink(Spot spot, uint lead, float strength)
{
#if VARIES_COLOR || IS_ORDERED
  if (lead == NO_SEED) {
    return no_ink();
  }
  Ink ink = tint_of(GLOW, strength, load_seed(lead));
#  if VARIES_COLOR
  /* A wider blend hides the nodes where two colours meet. */
  vec4 across = cubic_weights(fract(spot.node.x));
  vec4 up = cubic_weights(fract(spot.node.y));
  ink.color = vec4(0.0);
  ink.light_alpha = 0.0;
  for (int i = 0; i < ROLLED(16); i++) {
    uint name = texelFetch(nodes, ivec2(spot.node) + ivec2(i & 3, i >> 2) - 1, 0).x;
    Ink part = tint_of(GLOW, strength, load_seed(name == NO_SEED ? lead : name));
    float weight = across[i & 3] * up[i >> 2];
    ink.color += part.color * weight;
    ink.light_alpha += part.light_alpha * weight;
  }
#  endif
  return ink;
#else
  return tint(GLOW, strength, 0.0, 0u, true);
#endif
}

/* The seed whose line may touch the pixel. The nodes around it usually spare the search. */
uint line_seed(Spot spot)
{
  bool is_inside = spot.interior >= 0.5;
  /* A faint seed's overlap must fade before its lift takes it out of reach. */
  float reach = is_inside ? length(vec2(edge_reach, float(TESTS_DEPTH == 1 && has_occluders) * LINELESS * lifts.x)) : line_reach;
  Search search = start_search(vec2(spot.pixel) + 0.5, reach, is_inside ? 0.0 : line_outer, lifts.x, ANY_SEED);
#if HAS_FIELD
  ivec2 corner = ivec2(spot.node);
  vec2 f = spot.node - vec2(corner);
  uvec4 names;
  vec4 squares;
  bool has_fainter = false;
  for (int i = 0; i < 4; i++) {
    uvec4 words = texelFetch(nodes, corner + ivec2(i & 1, i >> 1), 0);
    names[i] = words.x;
    squares[i] = uintBitsToFloat(words.z);
    has_fainter = has_fainter || words.w != 0u;
  }
  /* A squared distance can sag below its interpolation by no more than a parabola does. */
  float sag = dot(f, 1.0 - f) * cell_size * cell_size;
  float at_least = sqrt(max(dot(squares, linear_weights(f)) * max_unit * max_unit - sag, 0.0));
#  if !IS_WORLD
  if (at_least > reach) {
    return NO_SEED;
  }
#  endif
  /* Left out where it is never needed, the far search cannot slow the first redraw's compiling. */
#  if HAS_WIDE_LINE
  if (reach > CLOSE_REACH) {
    for (int i = 0; i < ROLLED(4); i++) {
      if (names[i] != NO_SEED) {
        search = consider(search, names[i]);
      }
    }
#    if !IS_WORLD && !VARIES_COLOR && !IS_ORDERED
    /* Well within the line, or so far out that no other seed can be 1/8 pixel nearer. That will
     * not do where the seed also gives the colour, or the order among groups. */
    bool is_clear = sqrt(search.cost) < line_outer * max_unit - edge_reach;
    if (!has_fainter && at_least > line_gap * max_unit + edge_reach &&
        (is_clear || 2.0 * cell_size * cell_size < at_least + 2.0 * edge_reach))
    {
      return search.best;
    }
#    endif
    if (search.cost > CLOSE_REACH * CLOSE_REACH) {
      return search_far(search).best;
    }
  }
#  endif
#endif
  return search_close(search).best;
}

Ink draw_stroke(Spot spot)
{
  Ink ink = no_ink();
  float beyond = spot.interior < 0.5 ? 1.0 : 0.0;
  vec2 faded = vec2(0.0); /* the line's coverage outside the shape, and how much of it shows */
  uint name = line_seed(spot);
  if (name != NO_SEED) {
    Seed seed = load_seed(name);
    vec3 found = distances(seed, spot.pixel);
    bool is_inside = spot.interior >= 0.5;
    /* Coverage does not tell the two sides of an overlap apart. */
    is_inside = is_inside && !(seed.beside != 0u && found.x < 1.0 && found.z > 0.0);
    vec2 coverage = bands(seed, is_inside ? -found.x - seed.radius : found.x, found.y);
    faded = vec2(coverage.x * (1.0 - spot.interior), line_showing(seed, spot));
    ink = tint_of(LINE, coverage.x * faded.y, seed);
    beyond = seed.beside == 0u ? coverage.y : 0.0;
  }
#if HAS_FIELD
  bool is_lit = outer_fade.y > 0.0 && beyond + faded.x * (1.0 - faded.y) > 0.0;
  float strength = is_lit ? falloff(smooth_square(spot), outer_fade) : 0.0;
  if (strength > 0.0) {
    /* The glow is hidden later than the line, and fills the band that the line leaves. */
    uvec4 names = seeds_around(spot);
    float shown = glow_showing(spot, names);
    strength *= beyond * shown + faded.x * max(shown - faded.y, 0.0);
    ink = beside(ink, glow_ink(spot, names.x, strength));
  }
#endif
  return ink;
}

/* The line and glow of a subject in front, on the subject that the pixel shows. */
Ink draw_on_object(Spot spot, uint id)
{
  Search search = start_search(vec2(spot.pixel) + 0.5, full_reach, line_outer, lifts.x, beside_key(id));
  uint name = search_far(search).best;
  if (name == NO_SEED) {
    return no_ink();
  }
  Seed seed = load_seed(name);
  vec3 found = distances(seed, spot.pixel);
  float span = found.x < 1.0 && found.z < 0.0 ? -found.x : found.x;
  vec2 coverage = bands(seed, span, found.y) * line_showing(seed, spot);
  float in_units = span / unit_at(seed);
  coverage.y *= falloff(in_units * in_units + field_variance, outer_fade);
  return beside(tint_of(LINE, coverage.x, seed), tint_of(GLOW, coverage.y, seed));
}
