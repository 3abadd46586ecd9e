/* Moves, cuts and colours a group's coded picture. With EMITS, it gives only the light that the
 * lines give off; otherwise it draws into the canvas. Places are square pixels of the frame. */

#define TAU 6.283185307

struct Coded {
  vec4 inks;   /* coverage of the line and of the glow, and how much of both is hidden */
  vec4 extras; /* `far_square` less the squared distance, the shape's coverage, and the owner */
};

/* The slots' boxes, anchors and planes of dashes are in one table. */
vec4 listed(int row)
{
  return texelFetch(look_lists, table_texel(row), 0);
}

float corner_weight(vec2 texel, int corner)
{
  vec2 near = abs(vec2(1 - (corner & 1), 1 - (corner >> 1)) - fract(texel));
  return near.x * near.y;
}

ivec2 corner_texel(vec2 texel, int corner)
{
  return ivec2(floor(texel)) + ivec2(corner & 1, corner >> 1);
}

/* Bilinear, but for the owner: that is the strongest corner's. */
Coded coded_at(vec2 pixel)
{
  Coded coded;
  coded.inks = vec4(0.0);
  coded.extras = vec4(0.0);
  float strongest = 0.0;
  for (int i = 0; i < 4; i++) {
    ivec2 texel = corner_texel(pixel, i);
    float weight = corner_weight(pixel, i);
    if (weight > 0.0 && is_in_region(texel)) {
      vec4 inks = texelFetch(codes, texel, 0) * weight;
      vec4 extras = texelFetch(coded_extras, texel, 0);
      coded.inks += inks;
      coded.extras.xy += extras.xy * weight;
      coded.extras.zw = inks.x + inks.y > strongest ? extras.zw : coded.extras.zw;
      strongest = max(inks.x + inks.y, strongest);
    }
  }
  return coded;
}

vec2 arrow_at(vec2 texel, vec2 turn)
{
  vec4 sum = vec4(0.0);
  for (int i = 0; i < 4; i++) {
    sum += texelFetch(noise_tile, corner_texel(texel, i) & (NOISE_SIDE - 1), 0) * corner_weight(texel, i);
  }
  return sum.xy * turn.x + sum.zw * turn.y;
}

vec2 noise_at(vec2 place)
{
  vec2 anchor = vec2(0.0);
  for (int i = 0; i < anchor_count; i++) {
    vec4 box = listed(first_anchor + 2 * i);
    bool is_inside = place.x >= box.x && place.y >= box.y && place.x < box.z && place.y < box.w;
    anchor = is_inside || i == 0 ? listed(first_anchor + 2 * i + 1).xy : anchor;
  }
  vec2 texel = (place - anchor) * noise_density;
  vec2 fine = arrow_at(texel.yx * FINE_SCALE, noise_turns.zw);
  return mix(arrow_at(texel, noise_turns.xy), fine, FINE_SHARE) * noise_amount;
}

/* How far around its object a place is, and how far along; then what a pixel adds to each. */
vec4 position_on(vec2 place, float id)
{
  int row = first_box + 2 * min(int(id), box_count - 1);
  vec4 box = listed(row);
  vec2 wipe = listed(row + 1).xy;
  vec2 arm = place - box.xy;
  float around = fract(atan(arm.x / box.z, arm.y / box.w + 1e-9) / TAU - first_turn);
  float along = clamp((dot(place, direction) - wipe.x) / wipe.y, 0.0, 1.0);
  return vec4(around, along, 1.0 / (TAU * max(length(arm), 1.0)), 1.0 / wipe.y);
}

/* 1 everywhere for an edge at 0, and 0 everywhere for one at 1. */
float wiped(float along, float edge, float soft)
{
  return clamp((along - edge * (1.0 + soft)) / soft + 1.0, 0.0, 1.0);
}

float revealed(vec4 position)
{
  float soft = max(reveal.z, EDGE_SOFTNESS * (reveals_around ? position.z : position.w));
  float from_middle = abs(fract(position.x - reveal.x - reveal.y / 2.0 + 0.5) - 0.5);
  float end = reveal.x + reveal.y;
  float share = reveals_around ? (reveal.y / 2.0 - from_middle) / soft + reveal.y :
                                 wiped(position.y, reveal.x, soft) - wiped(position.y, end, soft) +
                                     1.0 - wiped(position.y, end - 1.0, soft);
  return smoothstep(0.0, 1.0, share);
}

/* The share of a pixel in bands of this width around whole numbers; `density` is its size. */
float banded(float place, float width, float density)
{
  float size = density * EDGE_SOFTNESS;
  vec2 ends = fract(place + width / 2.0) + vec2(-0.5, 0.5) * size;
  vec2 sums = floor(ends) * width + min(fract(ends), vec2(width));
  return (sums.y - sums.x) / size;
}

float dashed(vec2 place)
{
  vec2 cell = (place / pixel_aspect - dash_cells.xy) / dash_cells.z;
  vec2 sum = vec2(1e-6);
  for (int i = 0; i < 4; i++) {
    ivec2 texel = clamp(corner_texel(cell - 0.5, i), ivec2(0), dash_size - 1);
    float row = texelFetch(dash_rows, table_texel(first_dash_row + texel.y * dash_size.x + texel.x), 0).r;
    vec4 plane = listed(first_plane + int(row));
    float density = max(length(plane.xy / pixel_aspect) / dash_cells.z, 1e-4);
    float share = banded(dot(plane.xy, cell) + plane.z - dash_shift, dash_share, density);
    sum += vec2(share, 1.0) * plane.w * corner_weight(cell - 0.5, i);
  }
  return sum.x / sum.y;
}

float patterned(vec2 place)
{
  vec2 spot = vec2(dot(place, pattern_x.xy) + pattern_x.z, dot(place, pattern_y.xy) + pattern_y.z);
  if (has_stripes) {
    return banded(spot.y, 0.5, pattern_y.w);
  }
  float size = pattern_y.w * EDGE_SOFTNESS;
  float dot_share = clamp((DOT_RADIUS - length(fract(spot + 0.5) - 0.5)) / size + 0.5, 0.0, 1.0);
  /* Dots too small to draw become their average. */
  return mix(dot_share, TAU / 2.0 * DOT_RADIUS * DOT_RADIUS, smoothstep(0.3, 0.6, size));
}

/* The coded glow only tells where a shadow may fall. */
float shadow_at(vec2 pixel, Coded here)
{
  vec2 there = coded_at(pixel - glow_shift / pixel_aspect).extras.xy;
  vec2 spans = sqrt(max(far_square - vec2(there.x, here.extras.x), vec2(0.0)));
  vec2 strengths = clamp((shadow_fades.xz - spans) * shadow_fades.yw, vec2(1e-9), vec2(1.0));
  strengths = pow(strengths, vec2(shadow_power));
  return mix(max(strengths.x, there.y), strengths.y, here.extras.y);
}

float gradient_at(vec4 position, Coded coded)
{
  if (gradient_across.y > 0.0) {
    float span = sqrt(max(far_square - coded.extras.x - gradient_across.z, 0.0)) - gradient_across.x;
    return clamp(span / (gradient_across.y - gradient_across.x), 0.0, 1.0) * (1.0 - coded.extras.y);
  }
  float around = min(position.x / (1.0 - GRADIENT_RETURN), (1.0 - position.x) / GRADIENT_RETURN);
  return gradient_around ? around : gradient_along ? position.y : 0.0;
}

vec4 color_of(int kind, float id, float hidden)
{
  vec4 shown = palette_color(kind, uint(id), true);
  return mix(shown, palette_color(kind, uint(id), false), uses_hidden_color ? hidden : 0.0);
}

Ink bloom_at(vec2 place, float interior)
{
  vec2 texel = (place - glow_shift) / pixel_aspect / bloom_cells.zw - bloom_cells.xy;
  vec4 light = block_share(light_rect, first_texel(texel, vec2(1.0)), texel, vec2(1.0));
  light *= 1.0 - interior * min(length(glow_shift), 1.0);
  if (gradient_across.y > 0.0) {
    float strength = light.a / full_light;
    light = mix(gradient_glow * strength, light, sqrt(clamp(strength, 0.0, 1.0)));
  }
  /* Paint stops at full cover. */
  return inked(GLOW, is_additive ? light : light / max(light.a, 1.0), vec2(0.0));
}

Stored draw_on(Stored stored, ivec2 pixel)
{
  vec2 place = (vec2(pixel) + frame_corner + 0.5) * pixel_aspect;
  vec4 own = is_in_region(pixel) ? texelFetch(coded_extras, pixel, 0) : vec4(0.0);
#if MOVES_INK
  vec2 moved = noise_amount > 0.0 ? noise_at(place) : vec2(0.0);
  vec2 source = vec2(pixel) + moved / pixel_aspect;
  Coded coded = coded_at(source);
#else
  vec2 moved = vec2(0.0);
  Coded coded;
  coded.inks = is_in_region(pixel) ? texelFetch(codes, pixel, 0) : vec4(0.0);
  coded.extras = own;
#endif
  float line = coded.inks.x;
  float glow = coded.inks.y;
  Ink ink = no_ink();
  vec4 light = vec4(0.0);
  if (line + glow > 0.0 || (has_fill && own.y > 0.0)) {
    vec2 owner = line + glow > 0.0 ? coded.extras.zw : own.zw;
    float hidden = min(coded.inks.z / max(line + glow, 1e-6), 1.0);
    vec4 position = position_on(place + moved, owner.y);
    float shown = has_reveal ? revealed(position) : 1.0;
#if CUTS_DASHES
    if (line > 0.0) {
      float gaps = line * (1.0 - dashed(place + moved)) * (dashes_hidden_only ? hidden : 1.0);
      line -= gaps;
      glow += outer_fade.y > 0.0 ? gaps * (1.0 - coded.extras.y) : 0.0;
    }
#endif
#if MOVES_INK
    glow *= shadow_fades.y > 0.0 ? shadow_at(source, coded) : 1.0;
#endif
    float blend = gradient_at(position, coded);
    vec4 line_color = mix(color_of(LINE, owner.y, hidden), gradient_line, blend);
    vec4 glow_color = color_of(GLOW, owner.y, hidden);
    light = mix(glow_color, gradient_glow, gradient_across.y > 0.0 ? 0.0 : blend) * line * shown;
    ink = beside(inked(LINE, line_color * (has_line ? line * shown : 0.0), owner),
                 inked(GLOW, mix(glow_color, gradient_glow, blend) * glow * shown, owner));
    float fill = (has_fill ? own.y * shown : 0.0) * (has_stripes || has_dots ? patterned(place) : 1.0);
    ink = over(ink, inked(FILL, palette_color(FILL, uint(own.w), true) * fill, own.zw));
    ink.owner *= float(ink.light_alpha > FAINTEST_OWNED);
  }
#if EMITS
  stored.ink.color = light;
#else
  stored = laid_on(stored, ink, own.y);
  if (ADDS_BLOOM == 1) {
    /* Light lies over everything, and paint under everything. */
    Ink bloom = bloom_at(place, own.y);
    vec2 owner = stored.ink.owner;
    if (is_additive) {
      stored.ink = over(bloom, stored.ink);
    }
    else {
      stored.ink = over(stored.ink, bloom);
    }
    stored.ink.owner = owner;
  }
#endif
  return stored;
}
