/* Notes which blocks of one tile hold seeds. */

void main()
{
  ivec2 tile = ivec2(gl_GlobalInvocationID.xy);
  if (!is_within(tile * TILE_PIXELS, region_size)) {
    return;
  }
  uint bits = 0u;
  for (int bit = 0; bit < 32; bit++) {
    ivec2 block = tile * TILE + ivec2(bit & 3, bit >> 2);
    ivec2 clamped = min(block, (region_size - 1) / BLOCK);
    bool has_seeds = texelFetch(blocks, clamped, 0).r != 0u;
    bits |= has_seeds && is_within(block * BLOCK, region_size) ? 1u << bit : 0u;
  }
  imageStore(tiles_image, tile, uvec4(bits));
}
