/* GLSL's types and functions in C++, as strict as Metal: a vector never changes its element type or
 * its size unasked. Only declarations, since nothing is run. Add a function when a shader needs it. */

#pragma GCC poison half kernel vertex fragment device constant thread threadgroup sampler

typedef unsigned uint;
template<class T, int N> using vector = T __attribute__((ext_vector_type(N)));
#define VECTORS(N) \
  typedef vector<float, N> vec##N; \
  typedef vector<int, N> ivec##N; \
  typedef vector<uint, N> uvec##N; \
  typedef vector<char, N> bvec##N;
VECTORS(2) VECTORS(3) VECTORS(4)

template<class Scalar> struct Part {
  static constexpr int size = 1;
  template<class> static constexpr bool fits = __is_arithmetic(Scalar);
};
template<class T, int N> struct Part<vector<T, N>> {
  static constexpr int size = N;
  template<class Element> static constexpr bool fits = __is_same(T, Element);
};
template<class T, int N, class... Parts> vector<T, N> construct(Parts...)
{
  constexpr int size = (Part<Parts>::size + ...);
  static_assert(size == N || size == 1, "the parts do not add up to the vector");
  static_assert(sizeof...(Parts) == 1 || (Part<Parts>::template fits<T> && ...), "mixed vectors");
  return {};
}

#define EACH_SIZE(F, prefix, S) \
  F(prefix##2, S, 2) F(prefix##3, S, 3) F(prefix##4, S, 4)
#define NUMBER(T) T min(T, T), max(T, T), clamp(T, T, T);
#define REAL(T) \
  NUMBER(T) \
  T abs(T), sign(T), floor(T), ceil(T), round(T), trunc(T), fract(T), sqrt(T), inversesqrt(T), \
      exp(T), exp2(T), log(T), log2(T), sin(T), cos(T), tan(T), tanh(T), asin(T), acos(T), atan(T), \
      atan(T, T), pow(T, T), mod(T, T), step(T, T), mix(T, T, T), smoothstep(T, T, T), dFdx(T), dFdy(T);
#define VECTOR(T, S, N) \
  T min(T, S), max(T, S), clamp(T, S, S), mix(T, T, bvec##N); \
  bvec##N lessThan(T, T), lessThanEqual(T, T), greaterThan(T, T), greaterThanEqual(T, T), \
      equal(T, T), notEqual(T, T);
#define REAL_VECTOR(T, S, N) \
  REAL(T) VECTOR(T, S, N) \
  T normalize(T), mod(T, S), step(S, T), mix(T, T, S), smoothstep(S, S, T); \
  T intBitsToFloat(ivec##N), uintBitsToFloat(uvec##N); \
  S length(T), distance(T, T), dot(T, T); \
  ivec##N abs(ivec##N), sign(ivec##N), floatBitsToInt(T); \
  uvec##N floatBitsToUint(T); \
  bvec##N isnan(T), isinf(T); \
  bool any(bvec##N), all(bvec##N);
#define WHOLE_VECTOR(T, S, N) NUMBER(T) VECTOR(T, S, N)
REAL(float) NUMBER(int) NUMBER(uint)
EACH_SIZE(REAL_VECTOR, vec, float) EACH_SIZE(WHOLE_VECTOR, ivec, int) EACH_SIZE(WHOLE_VECTOR, uvec, uint)

int abs(int), sign(int), findLSB(uint), findMSB(uint), findLSB(int), findMSB(int), bitCount(uint);
int floatBitsToInt(float);
bool isnan(float), isinf(float);
float intBitsToFloat(int), uintBitsToFloat(uint);
uint floatBitsToUint(float), packHalf2x16(vec2), packUnorm2x16(vec2), packSnorm2x16(vec2);
uint packUnorm4x8(vec4), packSnorm4x8(vec4);
vec2 unpackHalf2x16(uint), unpackUnorm2x16(uint), unpackSnorm2x16(uint);
vec4 unpackUnorm4x8(uint), unpackSnorm4x8(uint);
vec3 cross(vec3, vec3);

template<class Texel> struct Sampler {};
template<class Texel> struct Image {};
typedef Sampler<vec4> sampler2D;
typedef Sampler<uvec4> usampler2D;
typedef Image<vec4> image2D;
typedef Image<uvec4> uimage2D;
template<class Texel> Texel texelFetch(Sampler<Texel>, ivec2, int);
template<class Texel> ivec2 textureSize(Sampler<Texel>, int);
template<class Texel> Texel imageLoad(Image<Texel>, ivec2);
template<class Texel> void imageStore(Image<Texel>, ivec2, Texel);
template<class Texel> ivec2 imageSize(Image<Texel>);

uvec3 gl_GlobalInvocationID, gl_LocalInvocationID, gl_WorkGroupID, gl_NumWorkGroups;
vec4 gl_Position, gl_FragCoord;
int gl_InstanceID, gl_VertexID, gl_PrimitiveID;
float gl_FragDepth;
bool gl_FrontFacing;
#define discard return

#define vec2(...) construct<float, 2>(__VA_ARGS__)
#define vec3(...) construct<float, 3>(__VA_ARGS__)
#define vec4(...) construct<float, 4>(__VA_ARGS__)
#define ivec2(...) construct<int, 2>(__VA_ARGS__)
#define ivec3(...) construct<int, 3>(__VA_ARGS__)
#define ivec4(...) construct<int, 4>(__VA_ARGS__)
#define uvec2(...) construct<uint, 2>(__VA_ARGS__)
#define uvec3(...) construct<uint, 3>(__VA_ARGS__)
#define uvec4(...) construct<uint, 4>(__VA_ARGS__)
#define bvec2(...) construct<char, 2>(__VA_ARGS__)
#define bvec3(...) construct<char, 3>(__VA_ARGS__)
#define bvec4(...) construct<char, 4>(__VA_ARGS__)
