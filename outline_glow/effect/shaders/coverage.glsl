/* Keeps a window's coverage, since a classic recipe reads the mask as far as it reaches. */

void main()
{
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy) + target_origin;
  if (is_within(pixel - target_origin, target_size)) {
    imageStore(recipe_image, pixel + seed_shift, vec4(texelFetch(mask, in_region(pixel), 0).w));
  }
}
