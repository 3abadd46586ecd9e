/* Mixes one more picture of a fade into the overlay. `mixed` holds their size and its share. */

void main()
{
  ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
  if (is_within(texel, ivec2(mixed.xy))) {
    vec4 color = mix(imageLoad(overlay_image, texel), texelFetch(faded, texel, 0), mixed.z);
    imageStore(overlay_image, texel, color);
  }
}
