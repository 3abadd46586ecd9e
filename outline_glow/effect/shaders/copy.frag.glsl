/* Copies a texture from its left edge and `first_row` on. */

void main()
{
  first_output = texelFetch(source, ivec2(gl_FragCoord.xy) + ivec2(0, int(first_row)), 0);
  second_output = vec4(0.0);
}
