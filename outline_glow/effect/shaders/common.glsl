/* Shared by all passes. The host declares the resources, parameters, switches and constants. */

/* A count that the compiler cannot know. Unrolled, a large loop takes long to compile. */
#define ROLLED(count) (count + int(min(sample_weight, 0.0)))

/* Long lists are stored in textures, row after row. */
ivec2 table_texel(int index)
{
  return ivec2(index % TABLE_WIDTH, index / TABLE_WIDTH);
}

/* Clamped, so that the region's border is never an edge. */
ivec2 in_region(ivec2 pixel)
{
  return clamp(pixel, region_origin, region_origin + region_size - 1);
}

bool is_within(ivec2 pixel, ivec2 size)
{
  return pixel.x >= 0 && pixel.y >= 0 && pixel.x < size.x && pixel.y < size.y;
}

/* Groups lie side by side in the textures, so what is outside the region may be another's. */
bool is_in_region(ivec2 pixel)
{
  return is_within(pixel - region_origin, region_size);
}

/* An atlas holds four samples of each pixel: `steps.xy` apart, and `steps.z` from pixel to pixel. */
ivec2 atlas_texel(ivec2 pixel, int index, vec3 steps)
{
  return pixel * int(steps.z) + ivec2(index & 1, index >> 1) * ivec2(steps.xy);
}

/* Whether the subjects' atlas has this pixel. Elsewhere there is nothing of them. */
bool may_be_covered(ivec2 pixel)
{
  return is_within(pixel - covered_origin, covered_size);
}

ivec2 subject_texel(ivec2 pixel, int index, vec3 steps)
{
  return atlas_texel(pixel - covered_origin + atlas_origin, index, steps);
}

/* The change of nearness over one pixel's width. */
float pixel_depth(float nearness)
{
  return nearness * nearness_per_pixel.x + nearness_per_pixel.y;
}

/* The lesser of two slopes, and none on a ridge, so that a step is not taken for a slope. */
vec2 gentler(vec2 before, vec2 after)
{
  return max(min(before, after), min(max(before, after), vec2(0.0)));
}
