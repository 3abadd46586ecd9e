/* The nearest seed to a point, exactly: tiles ring by ring, then their blocks nearest first, and
 * nothing that cannot beat the best so far. */

/* A seed is named by its pixel, in one word. */
#define NO_SEED 0xFFFFFFFFu

/* Which seeds compete: all, the visible ones, or else those with this `beside`. */
#define ANY_SEED 0u
#define VISIBLE_SEEDS 0xFFFFFFFFu

Seed load_seed(uint name)
{
  ivec2 pixel = ivec2(name & 0xFFFFu, name >> 16);
  return unpack_seed(pixel, texelFetch(seeds, pixel, 0));
}

/* Pixels in a style unit. */
float unit_at(Seed seed)
{
  return clamp(seed.nearness * unit.x + unit.y, 1e-9, max_unit);
}

/* A seed with larger units wins as far as `weight` of them. */
float seed_cost(Seed seed, vec2 point, float weight)
{
  vec2 offset = (point - seed.point) * pixel_aspect;
  float size = unit_at(seed);
  return dot(offset, offset) + weight * weight * (max_unit - size) * (max_unit + size);
}

/* The least that a seed of these pixels can cost. */
float least_cost(vec2 point, ivec2 corner, ivec2 size)
{
  vec2 radii = vec2(size) / 2.0;
  vec2 gaps = abs(point - vec2(corner) - radii) - radii - (SEED_OFFSET - 0.5);
  gaps = max(gaps, vec2(0.0)) * pixel_aspect;
  return dot(gaps, gaps);
}

/* `hint` is any competing seed, or NO_SEED; a near one saves work. */
uint nearest_seed(vec2 point, float reach, float weight, uint wanted, uint hint)
{
  uint best = NO_SEED;
  float best_cost = reach * reach;
  if (hint != NO_SEED) {
    float cost = seed_cost(load_seed(hint), point, weight);
    best = cost < best_cost ? hint : best;
    best_cost = min(cost, best_cost);
  }
  ivec2 home = ivec2(floor(point / float(TILE_PIXELS)));
  vec2 inset = point - vec2(home * TILE_PIXELS);
  inset = min(inset, float(TILE_PIXELS) - inset);
  float clear_radius = 0.0;
  for (int ring = 0; clear_radius * clear_radius < best_cost; ring++) {
    clear_radius = max(float(ring * TILE_PIXELS) + min(inset.x, inset.y) - 0.25, 0.0);
    for (int y = -ring; y <= ring; y++) {
      for (int x = -ring; x <= ring; x += abs(y) == ring ? 1 : 2 * ring) {
        ivec2 tile = home + ivec2(x, y);
        ivec2 corner = tile * TILE_PIXELS;
        if (!is_within(corner, region_size) ||
            least_cost(point, corner, ivec2(TILE_PIXELS)) >= best_cost)
        {
          continue;
        }
        uint open_blocks = texelFetch(tiles, tile, 0).r;
        while (open_blocks != 0u) {
          int next = -1;
          float next_cost = best_cost;
          for (uint rest = open_blocks; rest != 0u; rest &= rest - 1u) {
            int bit = int(findLSB(rest));
            float cost = least_cost(point, corner + ivec2(bit & 3, bit >> 2) * BLOCK, BLOCK);
            open_blocks &= cost < best_cost ? ~0u : ~(1u << bit);
            next = cost < next_cost ? bit : next;
            next_cost = min(cost, next_cost);
          }
          if (next < 0) {
            break;
          }
          open_blocks &= ~(1u << next);
          ivec2 block = tile * TILE + ivec2(next & 3, next >> 2);
          for (uint rest = texelFetch(blocks, block, 0).r; rest != 0u; rest &= rest - 1u) {
            int bit = int(findLSB(rest));
            ivec2 pixel = block * BLOCK + ivec2(bit & 7, bit >> 3);
            if (least_cost(point, pixel, ivec2(1)) >= best_cost) {
              continue;
            }
            uint name = uint(pixel.x) | uint(pixel.y) << 16;
            Seed seed = load_seed(name);
            float cost = seed_cost(seed, point, weight);
            bool competes = wanted == ANY_SEED ||
                            (wanted == VISIBLE_SEEDS ? seed.is_visible : seed.beside == wanted);
            if (competes && cost < best_cost) {
              best = name;
              best_cost = cost;
            }
          }
        }
      }
    }
  }
  return best;
}
