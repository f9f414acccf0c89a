// 256-bit vectors with fused multiply-add for x86-64.
#include "simd/prelude.h"

#ifdef TAPESCOPE_X86
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC push_options
#pragma GCC target("avx2,fma,f16c")
#endif

namespace tapescope {
namespace {

// 12 of the 16 registers hold the tile.
constexpr int kTileVectors = 2;

template <class T>
struct Vec;
template <class T>
struct Mask;

template <>
struct Vec<float> {
  static constexpr int kLanes = 8;
  __m256 raw;
};
template <>
struct Mask<float> {
  __m256 raw;
};
template <>
struct Vec<double> {
  static constexpr int kLanes = 4;
  __m256d raw;
};
template <>
struct Mask<double> {
  __m256d raw;
};

using F32 = Vec<float>;
using F64 = Vec<double>;

__m256i firstWords(Index n) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(n)), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

F32 splat(float x) { return {_mm256_set1_ps(x)}; }
F32 load(const float* p) { return {_mm256_loadu_ps(p)}; }
void store(float* p, F32 a) { _mm256_storeu_ps(p, a.raw); }
F32 loadFirst(const float* p, Index n) { return {_mm256_maskload_ps(p, firstWords(n))}; }
// In pieces, because AMD's masked store takes some forty micro-operations.
void storeFirst(float* p, Index n, F32 a) {
  if (n == 8) return store(p, a);
  __m128 rest = _mm256_castps256_ps128(a.raw);
  if (n & 4) {
    _mm_storeu_ps(p, rest);
    rest = _mm256_extractf128_ps(a.raw, 1);
  }
  if (n & 2) {
    _mm_storeu_si64(p + (n & 4), _mm_castps_si128(rest));
    rest = _mm_movehl_ps(rest, rest);
  }
  if (n & 1) _mm_store_ss(p + (n & 6), rest);
}
F32 loadHalves(const Float16* p) { return {_mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(p)))}; }
void storeHalves(Float16* p, F32 a) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p), _mm256_cvtps_ph(a.raw, _MM_FROUND_TO_NEAREST_INT));
}
F32 operator+(F32 a, F32 b) { return {_mm256_add_ps(a.raw, b.raw)}; }
F32 operator-(F32 a, F32 b) { return {_mm256_sub_ps(a.raw, b.raw)}; }
F32 operator*(F32 a, F32 b) { return {_mm256_mul_ps(a.raw, b.raw)}; }
F32 operator/(F32 a, F32 b) { return {_mm256_div_ps(a.raw, b.raw)}; }
F32 min(F32 a, F32 b) { return {_mm256_min_ps(a.raw, b.raw)}; }
F32 max(F32 a, F32 b) { return {_mm256_max_ps(a.raw, b.raw)}; }
F32 operator&(F32 a, F32 b) { return {_mm256_and_ps(a.raw, b.raw)}; }
F32 operator|(F32 a, F32 b) { return {_mm256_or_ps(a.raw, b.raw)}; }
F32 operator^(F32 a, F32 b) { return {_mm256_xor_ps(a.raw, b.raw)}; }
F32 mulAdd(F32 a, F32 b, F32 c) { return {_mm256_fmadd_ps(a.raw, b.raw, c.raw)}; }
F32 sqrt(F32 a) { return {_mm256_sqrt_ps(a.raw)}; }
F32 floor(F32 a) { return {_mm256_round_ps(a.raw, _MM_FROUND_TO_NEG_INF)}; }
F32 ceil(F32 a) { return {_mm256_round_ps(a.raw, _MM_FROUND_TO_POS_INF)}; }
F32 roundEven(F32 a) { return {_mm256_round_ps(a.raw, _MM_FROUND_TO_NEAREST_INT)}; }
Mask<float> operator<(F32 a, F32 b) { return {_mm256_cmp_ps(a.raw, b.raw, _CMP_LT_OQ)}; }
Mask<float> operator==(F32 a, F32 b) { return {_mm256_cmp_ps(a.raw, b.raw, _CMP_EQ_OQ)}; }
F32 select(Mask<float> m, F32 a, F32 b) { return {_mm256_blendv_ps(b.raw, a.raw, m.raw)}; }
F32 shiftUp(F32 a) { return {_mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(a.raw), 23))}; }
F32 shiftDown(F32 a) { return {_mm256_castsi256_ps(_mm256_srli_epi32(_mm256_castps_si256(a.raw), 23))}; }

template <int kDistance>
F32 exchange(F32 a) {
  if (kDistance == 1) return {_mm256_permute_ps(a.raw, 0xb1)};
  if (kDistance == 2) return {_mm256_permute_ps(a.raw, 0x4e)};
  return {_mm256_permute2f128_ps(a.raw, a.raw, 1)};
}

F64 splat(double x) { return {_mm256_set1_pd(x)}; }
F64 load(const double* p) { return {_mm256_loadu_pd(p)}; }
void store(double* p, F64 a) { _mm256_storeu_pd(p, a.raw); }
F64 loadFirst(const double* p, Index n) { return {_mm256_maskload_pd(p, firstWords(2 * n))}; }
void storeFirst(double* p, Index n, F64 a) {
  if (n == 4) return store(p, a);
  __m128d rest = _mm256_castpd256_pd128(a.raw);
  if (n & 2) {
    _mm_storeu_pd(p, rest);
    rest = _mm256_extractf128_pd(a.raw, 1);
  }
  if (n & 1) _mm_storel_pd(p + (n & 2), rest);
}
F64 loadWidened(const float* p) { return {_mm256_cvtps_pd(_mm_loadu_ps(p))}; }
F64 operator+(F64 a, F64 b) { return {_mm256_add_pd(a.raw, b.raw)}; }
F64 operator-(F64 a, F64 b) { return {_mm256_sub_pd(a.raw, b.raw)}; }
F64 operator*(F64 a, F64 b) { return {_mm256_mul_pd(a.raw, b.raw)}; }
F64 operator/(F64 a, F64 b) { return {_mm256_div_pd(a.raw, b.raw)}; }
F64 min(F64 a, F64 b) { return {_mm256_min_pd(a.raw, b.raw)}; }
F64 max(F64 a, F64 b) { return {_mm256_max_pd(a.raw, b.raw)}; }
F64 operator&(F64 a, F64 b) { return {_mm256_and_pd(a.raw, b.raw)}; }
F64 operator|(F64 a, F64 b) { return {_mm256_or_pd(a.raw, b.raw)}; }
F64 operator^(F64 a, F64 b) { return {_mm256_xor_pd(a.raw, b.raw)}; }
F64 mulAdd(F64 a, F64 b, F64 c) { return {_mm256_fmadd_pd(a.raw, b.raw, c.raw)}; }
F64 sqrt(F64 a) { return {_mm256_sqrt_pd(a.raw)}; }
F64 floor(F64 a) { return {_mm256_round_pd(a.raw, _MM_FROUND_TO_NEG_INF)}; }
F64 ceil(F64 a) { return {_mm256_round_pd(a.raw, _MM_FROUND_TO_POS_INF)}; }
F64 roundEven(F64 a) { return {_mm256_round_pd(a.raw, _MM_FROUND_TO_NEAREST_INT)}; }
Mask<double> operator<(F64 a, F64 b) { return {_mm256_cmp_pd(a.raw, b.raw, _CMP_LT_OQ)}; }
Mask<double> operator==(F64 a, F64 b) { return {_mm256_cmp_pd(a.raw, b.raw, _CMP_EQ_OQ)}; }
F64 select(Mask<double> m, F64 a, F64 b) { return {_mm256_blendv_pd(b.raw, a.raw, m.raw)}; }
F64 shiftUp(F64 a) { return {_mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(a.raw), 52))}; }
F64 shiftDown(F64 a) { return {_mm256_castsi256_pd(_mm256_srli_epi64(_mm256_castpd_si256(a.raw), 52))}; }

template <int kDistance>
F64 exchange(F64 a) {
  if (kDistance == 1) return {_mm256_permute_pd(a.raw, 0x5)};
  return {_mm256_permute2f128_pd(a.raw, a.raw, 1)};
}

}  // namespace
}  // namespace tapescope

#include "simd/table.h"

namespace tapescope {
constexpr InstructionSet kAvx2 = makeInstructionSet("AVX2");
}

#ifdef __clang__
#pragma clang attribute pop
#elif defined(__GNUC__)
#pragma GCC pop_options
#endif
#endif
