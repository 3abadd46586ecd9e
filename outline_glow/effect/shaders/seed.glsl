/* A seed is a point on the shape's edge. A pixel holds at most one, packed into four words.
 * Words of bits lead a search to them: which pixels of a block hold seeds, which blocks of a tile,
 * and which tiles of a sector. */

#define BLOCK ivec2(8, 4)
#define TILE ivec2(4, 8)
#define SECTOR ivec2(5, 6)
#define TILE_PIXELS 32
#define VISIBLE_BIT 0x80000000u

/* A pixel's seed is stored `seed_shift` from it. That is 0 unless the region is only a window. */
ivec2 in_seeds(ivec2 texel)
{
  return clamp(texel, seeds_origin, seeds_origin + seeds_size - 1);
}

bool is_near(ivec2 texel)
{
  return is_within(texel - near_origin, near_size);
}

/* Where a seed's words are. Thinned out, the near seeds come first, and above them one a block. */
ivec2 seed_store(ivec2 texel)
{
#if THINS_SEEDS
  int columns = seeds_size.x / BLOCK.x;
  int width = max(near_size.x, columns);
  int index = texel.y / BLOCK.y * columns + texel.x / BLOCK.x;
  return is_near(texel) ? texel - near_origin : ivec2(index % width, near_size.y + index / width);
#else
  return texel;
#endif
}

struct Seed {
  ivec2 pixel;
  vec2 point;    /* in pixels from the region's corner */
  vec2 outward;  /* zero on something thinner than a pixel */
  float radius;  /* half the thickness of such a thing */
  float nearness;
  uint id;
  bool is_visible;
  float faintness; /* see occlusion.glsl */
  uint beside;   /* where one subject passes before another, `beside_key` of the one behind */
};

uint beside_key(uint id)
{
  return id % 0xFFFFu + 1u;
}

uint quantize(float value, float steps)
{
  return uint(clamp(value, 0.0, 1.0) * steps + 0.5);
}

uvec4 pack_seed(Seed seed)
{
  vec2 offset = (seed.point - vec2(seed.pixel) + 0.5) / 2.0;
  vec2 outward = seed.outward * 0.5 + 0.5;
  return uvec4(
      quantize(offset.x, 4092.0) | quantize(offset.y, 4092.0) << 12 |
          quantize(seed.radius, 255.0) << 24,
      floatBitsToUint(seed.nearness),
      seed.id | quantize(seed.faintness, 127.0) << 24 | (seed.is_visible ? VISIBLE_BIT : 0u),
      quantize(outward.x, 254.0) | quantize(outward.y, 254.0) << 8 | seed.beside << 16);
}

Seed unpack_seed(ivec2 pixel, uvec4 words)
{
  Seed seed;
  seed.pixel = pixel;
  seed.point = vec2(pixel) - 0.5 + vec2(words.x & 0xFFFu, words.x >> 12 & 0xFFFu) / 2046.0;
  seed.radius = float(words.x >> 24) / 255.0;
  seed.nearness = uintBitsToFloat(words.y);
  seed.id = words.z & 0xFFFFFFu;
  seed.faintness = float(words.z >> 24 & 0x7Fu) / 127.0;
  seed.is_visible = (words.z & VISIBLE_BIT) != 0u;
  seed.outward = (vec2(words.w & 0xFFu, words.w >> 8 & 0xFFu) - 127.0) / 127.0;
  seed.beside = words.w >> 16;
  return seed;
}
