/* Finds the seeds of one block, each placed to a fraction of a pixel from the coverage around it. */

vec4 mask_at(ivec2 pixel)
{
  return texelFetch(mask, in_region(pixel), 0);
}

vec4 surface_at(ivec2 pixel)
{
  vec4 texel = texelFetch(surface, in_region(pixel), 0);
  return mask_at(pixel).x > 0.0 ? texel : vec4(0.0);
}

float nearness_at(ivec2 pixel)
{
  return surface_at(pixel).x;
}

float id_at(ivec2 pixel)
{
  return surface_at(pixel).y;
}

ivec2 neighbour(ivec2 pixel, int index)
{
  return in_region(pixel + ivec2(index % 3, index / 3) - 1);
}

/* Of one object, or with an `id` of 0 of the whole shape. */
float coverage_at(ivec2 pixel, float id)
{
  vec4 texel = mask_at(pixel);
#if SEPARATES
  if (id > 0.0) {
    return id_at(pixel) == id ? texel.z : texel.x - texel.z;
  }
#endif
  return texel.w;
}

vec3 coverage_row(ivec2 pixel, float id)
{
  return vec3(coverage_at(pixel - ivec2(1, 0), id),
              coverage_at(pixel, id),
              coverage_at(pixel + ivec2(1, 0), id));
}

/* Stands for "this pixel holds no seed". Metal has no `out` parameters to say so. */
Seed no_seed()
{
  return unpack_seed(ivec2(-1), uvec4(0u));
}

bool exists(Seed seed)
{
  return seed.pixel.x >= 0;
}

Seed place(ivec2 pixel, float id)
{
  vec3 below = coverage_row(pixel - ivec2(0, 1), id);
  vec3 middle = coverage_row(pixel, id);
  vec3 above = coverage_row(pixel + ivec2(0, 1), id);
  float coverage = middle.y;
  vec3 binomial = vec3(0.25, 0.5, 0.25);
  vec3 columns = 0.25 * below + 0.5 * middle + 0.25 * above;
  vec2 slope = vec2(columns.z - columns.x, dot(above - below, binomial)) / 2.0;
  bool along_x = abs(slope.x) >= abs(slope.y);
  ivec2 inward = along_x ? ivec2(slope.x < 0.0 ? -1 : 1, 0) : ivec2(0, slope.y < 0.0 ? -1 : 1);
  float inner = along_x ? (slope.x < 0.0 ? middle.x : middle.z) :
                          (slope.y < 0.0 ? below.y : above.y);
  vec3 lowest = min(below, min(middle, above));
  vec3 highest = max(below, max(middle, above));
  vec3 sums = below + middle + above;
  float total = sums.x + sums.y + sums.z;
  /* Thin: no more than a pixel across along one axis, and not the fringe of something solid. */
  float across = min(max(middle.x, middle.z), max(below.y, above.y));
  float most = max(highest.x, max(highest.y, highest.z));
  bool is_thin = across + coverage <= 1.0 && total < 3.3 && coverage > 0.0 &&
                 min(lowest.x, min(lowest.y, lowest.z)) == 0.0 &&
                 coverage >= (most == 1.0 ? 1.0 : 0.6 * most);
  /* Of two neighbours on either side of one half, the one nearer to it holds the seed. */
  float lowest_side = min(min(middle.x, middle.z), min(below.y, above.y));
  float highest_side = max(max(middle.x, middle.z), max(below.y, above.y));
  bool is_edge = coverage >= 0.5 ? lowest_side < 0.5 && lowest_side <= 1.0 - coverage :
                                   highest_side > 1.0 - coverage;
  if (!is_thin && !is_edge) {
    return no_seed();
  }

  Seed seed;
  seed.pixel = pixel;
  seed.point = vec2(pixel) + 0.5;
  if (is_thin) {
    vec2 moment = vec2(sums.z - sums.x, dot(above - below, vec3(1.0)));
    for (int i = id == 0.0 ? 0 : 9; i < 9; i++) {
      moment += surface_at(neighbour(pixel, i)).zw;
    }
    seed.point += clamp(moment / total, vec2(-SEED_OFFSET), vec2(SEED_OFFSET));
    seed.outward = vec2(0.0);
    seed.radius = min(total / 6.0, 1.0);
  }
  else {
    float steepness = max(length(slope), 1e-6);
    seed.outward = -slope / steepness;
    float direct = (coverage - 0.5) * max(abs(seed.outward.x), abs(seed.outward.y));
    /* Smoothing removes sampling noise; held near the direct estimate, it cannot round corners. */
    float smoothed = (dot(columns, binomial) - 0.5) / steepness;
    seed.point += seed.outward * clamp(smoothed, direct - 0.1, direct + 0.1);
    seed.radius = 0.0;
  }
  ivec2 owner = inner >= 0.5 ? pixel + inward : pixel;
  vec4 owner_mask = mask_at(owner);
  seed.nearness = max(nearness_at(pixel), nearness_at(owner));
  seed.id = uint(id_at(owner));
  seed.is_visible = owner_mask.y * 2.0 >= owner_mask.x;
  seed.faintness = 0.0;
  seed.beside = 0u;
  return seed;
}

float size_of(float id)
{
  return texelFetch(object_sizes, table_texel(first_size + min(int(id), size_count - 1)), 0).r;
}

Seed place_overlap(ivec2 pixel)
{
  float own = id_at(pixel);
  float other = 0.0;
  for (int i = 0; i < 9; i++) {
    ivec2 there = neighbour(pixel, i);
    other = id_at(there) != own && mask_at(there).x >= 0.5 ? max(other, id_at(there)) : other;
  }
  if (other == 0.0 || mask_at(pixel).w < 0.5) {
    return no_seed();
  }
  /* A pixel on the boundary holds the front object's nearness, so each object's lowest is used. */
  vec2 depths = vec2(2.0);
  for (int i = 0; i < 9; i++) {
    ivec2 there = neighbour(pixel, i);
    float nearness = mask_at(there).x > 0.0 ? nearness_at(there) : 2.0;
    float id = id_at(there);
    depths = min(depths, vec2(id == own ? nearness : 2.0, id == other ? nearness : 2.0));
  }
  bool touching = abs(depths.x - depths.y) < TOUCHING * pixel_depth(depths.x);
  /* Where they touch, the smaller one keeps its whole outline. */
  float larger_by = size_of(other) - size_of(own);
  bool is_smaller = larger_by == 0.0 ? own < other : larger_by > 0.0;
  bool is_front = touching ? is_smaller : depths.x > depths.y;
  Seed seed = place(pixel, is_front ? own : other);
  seed.id = uint(is_front ? own : other);
  seed.beside = beside_key(uint(is_front ? other : own));
  seed.nearness = max(depths.x, depths.y);
  return seed;
}

/* The block's pixels that may hold a seed: those partly covered, and full ones beside an empty one.
 * Each row of 10 pixels becomes bits. */
uint find_candidates(ivec2 corner)
{
  uint candidates = 0u;
  uint empty_below = 0u;
  uint full_below = 0u;
  for (int y = -1; y <= BLOCK.y; y++) {
    uint empty = 0u;
    uint full = 0u;
    uint overlaps = 0u;
    for (int x = 0; x < 10; x++) {
      ivec2 pixel = corner + ivec2(x - 1, y);
      vec4 texel = mask_at(pixel);
      empty |= texel.w == 0.0 ? 1u << x : 0u;
      full |= texel.w == 1.0 ? 1u << x : 0u;
#if SEPARATES
      bool is_overlap = texel.z < texel.x;
      for (int i = texel.w < 0.5 ? 9 : 1; i < 9; i += 2) {
        is_overlap = is_overlap || id_at(neighbour(pixel, i)) != id_at(pixel);
      }
      overlaps |= is_overlap ? 1u << x : 0u;
#endif
    }
    uint here = ~(empty | full) | full & (empty << 1u | empty >> 1u | empty_below) | overlaps;
    uint below = full_below & empty;
    candidates |= y >= 0 && y < BLOCK.y ? (here >> 1 & 0xFFu) << (8 * max(y, 0) & 31) : 0u;
    candidates |= y > 0 ? (below >> 1 & 0xFFu) << (8 * max(y - 1, 0)) : 0u;
    empty_below = empty;
    full_below = full;
  }
  return candidates;
}

void main()
{
  ivec2 corner = ivec2(gl_GlobalInvocationID.xy) * BLOCK;
  if (!is_within(corner, is_window ? target_size : region_size)) {
    return;
  }
  corner += is_window ? target_origin : region_origin;
  uint bits = 0u;
  float least_span = 1e30;
  for (uint rest = find_candidates(corner); rest != 0u; rest &= rest - 1u) {
    int bit = int(findLSB(rest));
    ivec2 pixel = corner + ivec2(bit & 7, bit >> 3);
    Seed seed = place(pixel, 0.0);
#if SEPARATES
    if (!exists(seed)) {
      seed = place_overlap(pixel);
    }
#endif
#if TESTS_DEPTH
    if (has_occluders && exists(seed)) {
      seed.faintness = faintness_of(seed);
    }
#endif
    if (exists(seed) && seed.faintness < 1.0 && is_in_region(pixel)) {
#if THINS_SEEDS
      /* The block has room for one: the nearest to what is drawn. */
      if (!is_near(pixel + seed_shift)) {
        float span = length(seed.point + vec2(seed_shift - near_origin) - vec2(near_size) / 2.0);
        if (span >= least_span) {
          continue;
        }
        least_span = span;
        bits = 0u;
      }
#endif
      imageStore(seeds_image, seed_store(pixel + seed_shift), pack_seed(seed));
      bits |= 1u << bit;
    }
  }
  imageStore(blocks_image, (corner + seed_shift) / BLOCK, uvec4(bits));
}
