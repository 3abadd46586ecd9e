/* What one group draws on a pixel. */

Spot spot_at(ivec2 pixel, vec2 node)
{
  Spot spot;
  spot.pixel = pixel;
  spot.node = node;
  spot.interior = texelFetch(mask, pixel, 0).w;
  return spot;
}

Ink draw_outline(Spot spot, float strength)
{
#if TESTS_DEPTH
  if (has_occluders) {
    spot.occluder = occluder_on(spot.pixel);
  }
#endif
#if IS_CLASSIC
  uvec4 names = seeds_around(spot);
  return glow_ink(spot, names.x, strength * glow_showing(spot, names));
#else
  Ink ink = draw_stroke(spot);
#  if SEPARATES
  if (spot.interior >= 0.5) {
    ink = stronger(ink, draw_on_object(spot, uint(texelFetch(surface, spot.pixel, 0).y)));
  }
#  endif
  return ink;
#endif
}

/* In the colours of the subject that the pixel shows. */
Ink tint_surface(int kind, float coverage, Spot spot)
{
  vec4 texel = texelFetch(mask, spot.pixel, 0);
  vec4 front = texelFetch(surface, spot.pixel, 0);
  return tint(kind, coverage * spot.interior, front.x, uint(front.y), texel.y * 2.0 >= texel.x);
}

/* Fill and inner glow. */
Ink draw_interior(Spot spot, bool is_near_edge)
{
  Ink ink = tint_surface(FILL, 1.0, spot);
  if (is_near_edge && inner_fade.y > 0.0) {
    ink = over(tint_surface(GLOW, falloff(smooth_square(spot), inner_fade), spot), ink);
  }
  return ink;
}

vec2 node_at(ivec2 pixel)
{
  return (vec2(pixel) + 0.5 - node_origin) / node_step;
}

bool is_near_an_edge(ivec2 pixel)
{
#if HAS_FIELD
  return texelFetch(nodes, ivec2(node_at(pixel) + 0.5), 0).x != NO_SEED;
#else
  return texelFetch(tiles, in_seeds(pixel + seed_shift) / TILE_PIXELS, 0).y != 0u;
#endif
}

Stored draw_on(Stored stored, ivec2 pixel)
{
  Ink ink = no_ink();
  float coverage = 0.0;
  float strength = 0.0;
#if IS_CLASSIC
  strength = classic_strength(pixel);
  bool is_near_edge = strength > 0.0;
#else
  bool is_near_edge = is_near_an_edge(pixel);
#endif
  if (is_near_edge || has_fill || extras_size.x > 0 || HAS_INNER_LINES == 1) {
    Spot spot = spot_at(pixel, node_at(pixel));
    coverage = spot.interior;
    if (is_near_edge) {
      ink = draw_outline(spot, strength);
    }
#if HAS_INNER_LINES
    if (coverage > 0.0) {
      float lines = min(log(texelFetch(inner_lines, pixel, 0).r + 1.0) / MAXIMUM_POWER, 1.0);
      ink = topped_up(tint_surface(LINE, lines, spot), ink);
    }
#endif
#if HAS_INTERIOR
    if (coverage > 0.0) {
      ink = over(ink, draw_interior(spot, is_near_edge));
    }
#endif
  }
  stored = laid_on(stored, ink, coverage);
#if KEEPS_DISTANCE
  if (is_near_edge) {
    stored.ink.light_alpha = field_ceiling - smooth_square(spot_at(pixel, node_at(pixel)));
  }
#endif
  return stored;
}
