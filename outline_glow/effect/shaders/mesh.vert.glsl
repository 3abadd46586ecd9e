/* Places one copy of a mesh so that the current sample lands on the pixel centres. */

void main()
{
  int first = gl_InstanceID * 4;
  vec4 local = vec4(position, 1.0);
  vec4 world = vec4(dot(texelFetch(copies, table_texel(first), 0), local),
                    dot(texelFetch(copies, table_texel(first + 1), 0), local),
                    dot(texelFetch(copies, table_texel(first + 2), 0), local),
                    1.0);
  vec2 id_and_handedness = texelFetch(copies, table_texel(first + 3), 0).xy;
  object_id = id_and_handedness.x;
  facing = id_and_handedness.y;
#if HAS_ID_OFFSETS
  object_id += id_offset;
#endif
  object_id = owners < 0.0 ? object_id : owners;
#if HAS_STENCIL
  stencil_uv = uv;
#endif

  float w = dot(to_w, world);
  nearness_times_w = dot(to_nearness, world);
  vec2 across = (vec2(dot(to_x, world), dot(to_y, world)) - placement.zw * w) * placement.xy;
  /* Between 0 and w, z is inside the clip volume of OpenGL, Vulkan and Metal alike. */
  /* Of subjects that share a plane, the same one must win everywhere. */
  float lead = COPLANAR * fract(object_id * ID_SCATTER) * dot(nearness_per_pixel, vec2(nearness_times_w, w));
  float depth = owners < 0.0 ? (nearness_times_w + lead) * subject_scale : nearness_times_w * depth_scale;
  gl_Position = vec4(across, depth, w);
}
