/* A pixel's colour, and the ways in which two combine. */

struct Ink {
  vec4 color;         /* premultiplied */
  float light_alpha;  /* the alpha with added light */
  vec2 owner;         /* nearness and id of the object that the pixel belongs to */
};

Ink no_ink()
{
  Ink ink;
  ink.color = vec4(0.0);
  ink.light_alpha = 0.0;
  ink.owner = vec2(0.0);
  return ink;
}

vec4 palette_color(int kind, uint id, bool is_visible)
{
  int row = PLAIN_ROW;
#if VARIES_COLOR
  if (object_count > 0) {
    row = int(texelFetch(object_rows, table_texel(min(int(id), object_count - 1)), 0).r);
  }
  row = shows_hidden_color && !is_visible ? HIDDEN_ROW : row;
  if (row >= FIRST_OBJECT_ROW) {
    return texelFetch(colors, table_texel(row * 3 + kind), 0);
  }
#endif
  return parameters.rows[first_color + row * 3 + kind];
}

Ink inked(int kind, vec4 color, vec2 owner)
{
  Ink ink;
  ink.light_alpha = min(color.a, 1.0);
  ink.color = vec4(color.rgb, kind == GLOW && is_additive ? 0.0 : ink.light_alpha);
  ink.owner = owner;
  return ink;
}

Ink tint(int kind, float coverage, float nearness, uint id, bool is_visible)
{
  return inked(kind, palette_color(kind, id, is_visible) * coverage, vec2(nearness, float(id)));
}

Ink over(Ink top, Ink bottom)
{
  float below = bottom.light_alpha * (1.0 - top.light_alpha);
  top.owner = below > top.light_alpha ? bottom.owner : top.owner;
  top.color += bottom.color * (1.0 - top.color.a);
  top.light_alpha += below;
  return top;
}

Ink stronger(Ink first, Ink second)
{
  if (second.light_alpha > first.light_alpha) {
    return second;
  }
  return first;
}

/* Two inks that cover different parts of the pixel. */
Ink beside(Ink first, Ink second)
{
  Ink ink = stronger(first, second);
  ink.color = first.color + second.color;
  ink.light_alpha = first.light_alpha + second.light_alpha;
  return ink;
}

/* All of `top`, and of `bottom` only what it covers beyond that. */
Ink topped_up(Ink top, Ink bottom)
{
  float rest = max(1.0 - top.light_alpha / max(bottom.light_alpha, 1e-6), 0.0);
  bottom.color *= rest;
  bottom.light_alpha *= rest;
  return beside(top, bottom);
}

/* The new ink on top, unless the old one belongs to another object that is clearly nearer. */
Ink in_depth_order(Ink fresh, Ink old)
{
  float lead = (old.owner.x - fresh.owner.x) / pixel_depth(max(old.owner.x, 1e-30));
  float under = clamp((lead - TOUCHING) / (APART - TOUCHING), 0.0, 1.0);
  under = old.owner.y == fresh.owner.y ? 0.0 : under;
  Ink ink = over(fresh, old);
  Ink below = over(old, fresh);
  ink.color = mix(ink.color, below.color, under);
  ink.owner = under > 0.5 ? below.owner : ink.owner;
  return ink;
}

/* A pixel of the canvas. */
struct Stored {
  Ink ink;
  float coverage; /* of the outlined shapes */
};

Stored nothing_stored()
{
  Stored stored;
  stored.ink = no_ink();
  stored.coverage = 0.0;
  return stored;
}

Stored laid_on(Stored stored, Ink ink, float coverage)
{
#if IS_ORDERED
  ink = in_depth_order(ink, stored.ink);
#endif
  stored.ink = ink;
  stored.coverage = max(coverage, stored.coverage);
  return stored;
}
