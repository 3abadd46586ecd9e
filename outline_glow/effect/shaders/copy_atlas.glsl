/* Copies an atlas into an image, to which rendered masks are then added. */

void main()
{
  ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
  if (is_within(texel, min(textureSize(source, 0), imageSize(atlas_image)))) {
    imageStore(atlas_image, texel, texelFetch(source, texel, 0));
  }
}
