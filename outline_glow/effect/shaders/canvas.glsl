/* Puts some slots on the canvas, each on top of those before it. `painted_slots` holds the first,
 * the one after the last, and whether `painted_rect` is blank. */

Stored load(ivec2 texel)
{
  Stored stored = nothing_stored();
#if IS_ORDERED
  vec4 extras = imageLoad(extras_image, texel - extras_origin);
  stored.ink.color = imageLoad(overlay_image, texel);
  stored.ink.light_alpha = extras.x;
  stored.ink.owner = extras.zw;
  stored.coverage = extras.y;
#endif
  return stored;
}

/* A bit for each slot that draws on any pixel of this work group. */
uint slots_nearby()
{
  ivec2 size = GROUP_SIZE;
  ivec2 last = ivec2(gl_WorkGroupID.xy) * size + ivec2(painted_rect.xy) + size - 1;
  uint bits = 0u;
  for (current_slot = int(painted_slots.x); current_slot < int(painted_slots.y); current_slot++) {
    bool is_near = is_within(last + canvas_origin - target_origin, target_size + size - 1);
    bits |= is_near ? 1u << current_slot : 0u;
  }
  return bits;
}

void main()
{
  ivec2 offset = ivec2(gl_GlobalInvocationID.xy);
  if (!is_within(offset, ivec2(painted_rect.zw))) {
    return;
  }
  ivec2 texel = offset + ivec2(painted_rect.xy);
  bool is_changed = painted_slots.z > 0.0;
  Stored stored = nothing_stored();
  for (uint rest = slots_nearby(); rest != 0u; rest &= rest - 1u) {
    current_slot = int(findLSB(rest));
    ivec2 pixel = texel + canvas_origin;
    if (is_within(pixel - target_origin, target_size)) {
      if (!is_changed) {
        stored = load(texel);
      }
      stored = draw_on(stored, pixel);
      is_changed = true;
    }
  }
  if (is_changed) {
    imageStore(overlay_image, texel, stored.ink.color);
    if (is_within(texel - extras_origin, extras_size)) {
      vec4 extras = vec4(stored.ink.light_alpha, stored.coverage, stored.ink.owner);
      imageStore(extras_image, texel - extras_origin, extras);
    }
  }
}
