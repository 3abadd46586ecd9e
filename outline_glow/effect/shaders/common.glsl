/* Shared by all passes. The host declares the resources, parameters, switches and constants. */

/* Long lists are stored in textures, row after row. */
ivec2 table_texel(int index)
{
  return ivec2(index % TABLE_WIDTH, index / TABLE_WIDTH);
}

/* Clamped, so that the region's border is never an edge. */
ivec2 in_region(ivec2 pixel)
{
  return clamp(pixel, ivec2(0), region_size - 1);
}

bool is_within(ivec2 pixel, ivec2 size)
{
  return pixel.x >= 0 && pixel.y >= 0 && pixel.x < size.x && pixel.y < size.y;
}

/* The four samples of one round lie side by side, two by two, in an atlas. */
ivec2 atlas_texel(ivec2 pixel, int index)
{
  return pixel + ivec2(index & 1, index >> 1) * region_size;
}

/* The change of nearness over one pixel's width. */
float pixel_depth(float nearness)
{
  return nearness * nearness_per_pixel.x + nearness_per_pixel.y;
}
