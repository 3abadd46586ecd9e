/* Notes which tiles hold seeds in the sector that starts at one tile. */

void main()
{
  ivec2 first = ivec2(gl_GlobalInvocationID.xy) + seeds_origin / TILE_PIXELS;
  ivec2 last = (seeds_origin + seeds_size - 1) / TILE_PIXELS;
  if (!is_within(first, last + 1)) {
    return;
  }
  uint bits = 0u;
  for (int bit = 0; bit < SECTOR.x * SECTOR.y; bit++) {
    ivec2 tile = first + ivec2(bit % SECTOR.x, bit / SECTOR.x);
    bool has_seeds = texelFetch(tiles, min(tile, last), 0).r != 0u;
    bits |= has_seeds && is_within(tile, last + 1) ? 1u << bit : 0u;
  }
  imageStore(sectors_image, first, uvec4(bits));
}
