/* Notes which blocks of one tile hold seeds, and whether any within CLOSE_REACH of it does. */

/* CLOSE_REACH, in blocks. */
#define MARGIN ivec2(2, 3)

void main()
{
  ivec2 tile = ivec2(gl_GlobalInvocationID.xy) + seeds_origin / TILE_PIXELS;
  if (!is_within(tile * TILE_PIXELS - seeds_origin, seeds_size)) {
    return;
  }
  ivec2 last = (seeds_origin + seeds_size - 1) / BLOCK;
  uint bits = 0u;
  for (int bit = 0; bit < 32; bit++) {
    ivec2 block = tile * TILE + ivec2(bit % TILE.x, bit / TILE.x);
    bool has_seeds = texelFetch(blocks, min(block, last), 0).r != 0u;
    bits |= has_seeds && is_within(block, last + 1) ? 1u << bit : 0u;
  }
  uint near = 0u;
#if !HAS_FIELD
  for (int y = -MARGIN.y; y < TILE.y + MARGIN.y; y++) {
    for (int x = -MARGIN.x; x < TILE.x + MARGIN.x; x++) {
      near |= texelFetch(blocks, in_seeds((tile * TILE + ivec2(x, y)) * BLOCK) / BLOCK, 0).r;
    }
  }
#endif
  imageStore(tiles_image, tile, uvec4(bits, near, 0u, 0u));
}
