/* Puts a group's ink on the canvas. */

struct Stored {
  Ink ink;
  float coverage; /* of the outlined shapes */
};

/* Together with what earlier groups have drawn there. */
Stored with_canvas(Ink ink, float coverage, ivec2 texel)
{
  Stored stored;
  stored.ink = ink;
  stored.coverage = coverage;
#if IS_ORDERED
  if (!is_first) {
    vec4 extras = imageLoad(extras_image, texel);
    Ink old;
    old.color = imageLoad(overlay_image, texel);
    old.light_alpha = extras.x;
    old.owner = extras.zw;
    stored.ink = in_depth_order(ink, old);
    stored.coverage = max(coverage, extras.y);
  }
#endif
  return stored;
}

void store(Stored stored, ivec2 texel)
{
  imageStore(overlay_image, texel, stored.ink.color);
  if (has_extras) {
    imageStore(extras_image, texel, vec4(stored.ink.light_alpha, stored.coverage, stored.ink.owner));
  }
}
