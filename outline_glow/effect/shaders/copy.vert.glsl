/* Takes corners that are already in clip space. */

void main()
{
  gl_Position = vec4(position, 1.0);
}
