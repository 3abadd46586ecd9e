/* The nearest seed to a point, exactly, visiting nothing that cannot beat the best so far.
 *
 * A search is a chain of dependent reads, and neighbouring threads wait for each other. So the
 * candidates are first gathered as bits, and each thread then works through its own in one loop. */

/* A seed is named by its texel, in one word. */
#define NO_SEED 0xFFFFFFFFu

/* Which seeds compete: all, or else those with this `beside`. */
#define ANY_SEED 0u

struct Search {
  vec2 point;   /* in texels of `seeds` */
  float weight; /* a seed with larger units wins as far as this many of them */
  float lift;   /* a faint seed counts as up to this far off the picture */
  uint wanted;
  uint best;
  float cost;
  float least; /* the lowest cost but for the lift */
};

Search start_search(vec2 point, float reach, float weight, float lift, uint wanted)
{
  Search search;
  search.point = point + vec2(seed_shift) + vec2(ASIDE_X, ASIDE_Y);
  search.weight = weight;
  search.lift = lift;
  search.wanted = wanted;
  search.best = NO_SEED;
  search.cost = reach * reach;
  search.least = search.cost;
  return search;
}

Seed load_seed(uint name)
{
  ivec2 texel = ivec2(name & 0xFFFFu, name >> 16);
  return unpack_seed(texel - seed_shift, texelFetch(seeds, seed_store(texel), 0));
}

/* Pixels in a style unit. */
float unit_at(Seed seed)
{
  return clamp(seed.nearness * unit.x + unit.y, 1e-9, max_unit);
}

Search consider(Search search, uint name)
{
  Seed seed = load_seed(name);
  vec2 offset = (search.point - vec2(seed_shift) - seed.point) * pixel_aspect;
  float cost = dot(offset, offset);
#if IS_WORLD
  cost += search.weight * search.weight * (max_unit - unit_at(seed)) * (max_unit + unit_at(seed));
#endif
  search.least = min(cost, search.least);
#if TESTS_DEPTH
  cost += seed.faintness * seed.faintness * search.lift * search.lift;
#endif
#if SEPARATES
  cost = search.wanted == ANY_SEED || search.wanted == seed.beside ? cost : search.cost;
#endif
  search.best = cost < search.cost ? name : search.best;
  search.cost = min(cost, search.cost);
  return search;
}

/* The least that a seed of these pixels can cost. */
float least_cost(Search search, ivec2 corner, ivec2 size)
{
  vec2 radii = vec2(size) / 2.0;
  vec2 gaps = abs(search.point - vec2(corner) - radii) - radii - (SEED_OFFSET - 0.5);
  gaps = max(gaps, vec2(0.0)) * pixel_aspect;
  return dot(gaps, gaps);
}

Search search_block(Search search, ivec2 block)
{
  uint rest = texelFetch(blocks, block, 0).r;
  uint corner = uint(block.x * BLOCK.x) | uint(block.y * BLOCK.y) << 16;
  while (rest != 0u) {
    /* Four reads at once; the last seed is read again if there are fewer. */
    uint bit = 0u;
    for (int i = 0; i < ROLLED(4); i++) {
      bit = rest != 0u ? uint(findLSB(rest)) : bit;
      rest &= rest - 1u;
      search = consider(search, corner + (bit & 7u) + (bit >> 3 << 16));
    }
  }
  return search;
}

/* For a reach of at most CLOSE_REACH, which spans no more than 4x8 blocks. */
Search search_close(Search search)
{
  vec2 reach = sqrt(search.cost) / pixel_aspect + (SEED_OFFSET - 0.5);
  ivec2 first = in_seeds(ivec2(search.point - reach)) / BLOCK;
  ivec2 last = in_seeds(ivec2(search.point + reach)) / BLOCK;
  uint open_blocks = 0u;
  for (int y = 0; y <= last.y - first.y; y++) {
    for (int x = 0; x < 4; x++) {
      bool has_seeds = first.x + x <= last.x && texelFetch(blocks, first + ivec2(x, y), 0).r != 0u;
      open_blocks |= has_seeds ? 1u << (y * 4 + x) : 0u;
    }
  }
  while (open_blocks != 0u) {
    int bit = int(findLSB(open_blocks));
    open_blocks &= open_blocks - 1u;
    search = search_block(search, first + ivec2(bit & 3, bit >> 2));
  }
  return search;
}

/* Of the cells named by `bits`, in rows of `columns`, those that could hold a better seed. */
uint promising(Search search, uint bits, ivec2 first, int columns, ivec2 size)
{
  uint found = 0u;
  for (uint rest = bits; rest != 0u; rest &= rest - 1u) {
    int bit = int(findLSB(rest));
    ivec2 cell = first + ivec2(bit % columns, bit / columns);
    found |= least_cost(search, cell * size, size) < search.cost ? 1u << bit : 0u;
  }
  return found;
}

/* Of the same, the one whose centre is nearest, unless `known` (x, y, squared distance) is. */
vec3 closest(Search search, uint bits, ivec2 first, int columns, ivec2 size, vec3 known)
{
  for (uint rest = bits; rest != 0u; rest &= rest - 1u) {
    int bit = int(findLSB(rest));
    vec2 cell = vec2(first + ivec2(bit % columns, bit / columns));
    vec2 offset = (cell + 0.5) * vec2(size) - search.point;
    known = dot(offset, offset) < known.z ? vec3(cell, dot(offset, offset)) : known;
  }
  return known;
}

Search search_far(Search search)
{
  vec2 reach = sqrt(search.cost) / pixel_aspect + (SEED_OFFSET - 0.5);
  ivec2 first = in_seeds(ivec2(search.point - reach)) / TILE_PIXELS;
  ivec2 last = in_seeds(ivec2(search.point + reach)) / TILE_PIXELS;

  ivec2 next = first;
  ivec2 sector = first;
  ivec2 tile = first;
  uint open_tiles = 0u;
  uint open_blocks = 0u;

  /* A good first guess rules out nearly everything else. */
  if (search.best == NO_SEED) {
    vec3 none = vec3(0.0, 0.0, 1e30);
    vec3 guess = none;
    for (int y = first.y; y <= last.y; y += SECTOR.y) {
      for (int x = first.x; x <= last.x; x += SECTOR.x) {
        uint bits = texelFetch(sectors, ivec2(x, y), 0).r;
        guess = closest(search, bits, ivec2(x, y), SECTOR.x, ivec2(TILE_PIXELS), guess);
      }
    }
    if (guess.z == none.z) {
      return search;
    }
    tile = ivec2(guess.xy);
    guess = closest(search, texelFetch(tiles, tile, 0).r, tile * TILE, TILE.x, BLOCK, none);
    ivec2 block = ivec2(guess.xy) - tile * TILE;
    open_blocks = 1u << (block.y * TILE.x + block.x);
  }

  /* One loop serves the guess too: each call is a copy, which takes long to compile. */
  while (true) {
    while (open_blocks == 0u && (open_tiles != 0u || next.y <= last.y)) {
      while (open_tiles == 0u && next.y <= last.y) {
        sector = next;
        next = next.x + SECTOR.x <= last.x ? ivec2(next.x + SECTOR.x, next.y) :
                                             ivec2(first.x, next.y + SECTOR.y);
        uint bits = texelFetch(sectors, sector, 0).r;
        open_tiles = promising(search, bits, sector, SECTOR.x, ivec2(TILE_PIXELS));
      }
      if (open_tiles != 0u) {
        int bit = int(findLSB(open_tiles));
        open_tiles &= open_tiles - 1u;
        tile = sector + ivec2(bit % SECTOR.x, bit / SECTOR.x);
        open_blocks = promising(search, texelFetch(tiles, tile, 0).r, tile * TILE, TILE.x, BLOCK);
      }
    }
    if (open_blocks == 0u) {
      break;
    }
    int bit = int(findLSB(open_blocks));
    open_blocks &= open_blocks - 1u;
    search = search_block(search, tile * TILE + ivec2(bit % TILE.x, bit / TILE.x));
  }
  return search;
}
