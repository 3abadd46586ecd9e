/* Copies a texture's bottom left corner. */

void main()
{
  first_output = texelFetch(source, ivec2(gl_FragCoord.xy), 0);
  second_output = vec4(0.0);
}
