// 512-bit vectors for x86-64.
#include "simd/prelude.h"

#ifdef TAPESCOPE_X86
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl"))), \
                             apply_to = function)
#elif defined(__GNUC__)
#pragma GCC push_options
#pragma GCC target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")
#endif

namespace tapescope {
namespace {

// 24 of the 32 registers hold the tile.
constexpr int kTileVectors = 4;

template <class T>
struct Vec;
template <class T>
struct Mask;

template <>
struct Vec<float> {
  static constexpr int kLanes = 16;
  __m512 raw;
};
template <>
struct Mask<float> {
  __mmask16 raw;
};
template <>
struct Vec<double> {
  static constexpr int kLanes = 8;
  __m512d raw;
};
template <>
struct Mask<double> {
  __mmask8 raw;
};

using F32 = Vec<float>;
using F64 = Vec<double>;

template <class Bits>
Bits firstLanes(Index n) {
  return static_cast<Bits>((1u << n) - 1);
}

F32 splat(float x) { return {_mm512_set1_ps(x)}; }
F32 load(const float* p) { return {_mm512_loadu_ps(p)}; }
void store(float* p, F32 a) { _mm512_storeu_ps(p, a.raw); }
F32 loadFirst(const float* p, Index n) { return {_mm512_maskz_loadu_ps(firstLanes<__mmask16>(n), p)}; }
void storeFirst(float* p, Index n, F32 a) { _mm512_mask_storeu_ps(p, firstLanes<__mmask16>(n), a.raw); }
F32 loadHalves(const Float16* p) { return {_mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(p)))}; }
void storeHalves(Float16* p, F32 a) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(p), _mm512_cvtps_ph(a.raw, _MM_FROUND_TO_NEAREST_INT));
}
F32 operator+(F32 a, F32 b) { return {_mm512_add_ps(a.raw, b.raw)}; }
F32 operator-(F32 a, F32 b) { return {_mm512_sub_ps(a.raw, b.raw)}; }
F32 operator*(F32 a, F32 b) { return {_mm512_mul_ps(a.raw, b.raw)}; }
F32 operator/(F32 a, F32 b) { return {_mm512_div_ps(a.raw, b.raw)}; }
F32 min(F32 a, F32 b) { return {_mm512_min_ps(a.raw, b.raw)}; }
F32 max(F32 a, F32 b) { return {_mm512_max_ps(a.raw, b.raw)}; }
F32 operator&(F32 a, F32 b) { return {_mm512_and_ps(a.raw, b.raw)}; }
F32 operator|(F32 a, F32 b) { return {_mm512_or_ps(a.raw, b.raw)}; }
F32 operator^(F32 a, F32 b) { return {_mm512_xor_ps(a.raw, b.raw)}; }
F32 mulAdd(F32 a, F32 b, F32 c) { return {_mm512_fmadd_ps(a.raw, b.raw, c.raw)}; }
F32 sqrt(F32 a) { return {_mm512_sqrt_ps(a.raw)}; }
F32 floor(F32 a) { return {_mm512_roundscale_ps(a.raw, _MM_FROUND_TO_NEG_INF)}; }
F32 ceil(F32 a) { return {_mm512_roundscale_ps(a.raw, _MM_FROUND_TO_POS_INF)}; }
F32 roundEven(F32 a) { return {_mm512_roundscale_ps(a.raw, _MM_FROUND_TO_NEAREST_INT)}; }
Mask<float> operator<(F32 a, F32 b) { return {_mm512_cmp_ps_mask(a.raw, b.raw, _CMP_LT_OQ)}; }
Mask<float> operator==(F32 a, F32 b) { return {_mm512_cmp_ps_mask(a.raw, b.raw, _CMP_EQ_OQ)}; }
F32 select(Mask<float> m, F32 a, F32 b) { return {_mm512_mask_blend_ps(m.raw, b.raw, a.raw)}; }
F32 shiftUp(F32 a) { return {_mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(a.raw), 23))}; }
F32 shiftDown(F32 a) { return {_mm512_castsi512_ps(_mm512_srli_epi32(_mm512_castps_si512(a.raw), 23))}; }

template <int kDistance>
F32 exchange(F32 a) {
  if (kDistance == 1) return {_mm512_permute_ps(a.raw, 0xb1)};
  if (kDistance == 2) return {_mm512_permute_ps(a.raw, 0x4e)};
  if (kDistance == 4) return {_mm512_shuffle_f32x4(a.raw, a.raw, 0xb1)};
  return {_mm512_shuffle_f32x4(a.raw, a.raw, 0x4e)};
}

F64 splat(double x) { return {_mm512_set1_pd(x)}; }
F64 load(const double* p) { return {_mm512_loadu_pd(p)}; }
void store(double* p, F64 a) { _mm512_storeu_pd(p, a.raw); }
F64 loadFirst(const double* p, Index n) { return {_mm512_maskz_loadu_pd(firstLanes<__mmask8>(n), p)}; }
void storeFirst(double* p, Index n, F64 a) { _mm512_mask_storeu_pd(p, firstLanes<__mmask8>(n), a.raw); }
F64 loadWidened(const float* p) { return {_mm512_cvtps_pd(_mm256_loadu_ps(p))}; }
F64 operator+(F64 a, F64 b) { return {_mm512_add_pd(a.raw, b.raw)}; }
F64 operator-(F64 a, F64 b) { return {_mm512_sub_pd(a.raw, b.raw)}; }
F64 operator*(F64 a, F64 b) { return {_mm512_mul_pd(a.raw, b.raw)}; }
F64 operator/(F64 a, F64 b) { return {_mm512_div_pd(a.raw, b.raw)}; }
F64 min(F64 a, F64 b) { return {_mm512_min_pd(a.raw, b.raw)}; }
F64 max(F64 a, F64 b) { return {_mm512_max_pd(a.raw, b.raw)}; }
F64 operator&(F64 a, F64 b) { return {_mm512_and_pd(a.raw, b.raw)}; }
F64 operator|(F64 a, F64 b) { return {_mm512_or_pd(a.raw, b.raw)}; }
F64 operator^(F64 a, F64 b) { return {_mm512_xor_pd(a.raw, b.raw)}; }
F64 mulAdd(F64 a, F64 b, F64 c) { return {_mm512_fmadd_pd(a.raw, b.raw, c.raw)}; }
F64 sqrt(F64 a) { return {_mm512_sqrt_pd(a.raw)}; }
F64 floor(F64 a) { return {_mm512_roundscale_pd(a.raw, _MM_FROUND_TO_NEG_INF)}; }
F64 ceil(F64 a) { return {_mm512_roundscale_pd(a.raw, _MM_FROUND_TO_POS_INF)}; }
F64 roundEven(F64 a) { return {_mm512_roundscale_pd(a.raw, _MM_FROUND_TO_NEAREST_INT)}; }
Mask<double> operator<(F64 a, F64 b) { return {_mm512_cmp_pd_mask(a.raw, b.raw, _CMP_LT_OQ)}; }
Mask<double> operator==(F64 a, F64 b) { return {_mm512_cmp_pd_mask(a.raw, b.raw, _CMP_EQ_OQ)}; }
F64 select(Mask<double> m, F64 a, F64 b) { return {_mm512_mask_blend_pd(m.raw, b.raw, a.raw)}; }
F64 shiftUp(F64 a) { return {_mm512_castsi512_pd(_mm512_slli_epi64(_mm512_castpd_si512(a.raw), 52))}; }
F64 shiftDown(F64 a) { return {_mm512_castsi512_pd(_mm512_srli_epi64(_mm512_castpd_si512(a.raw), 52))}; }

template <int kDistance>
F64 exchange(F64 a) {
  if (kDistance == 1) return {_mm512_permute_pd(a.raw, 0x55)};
  if (kDistance == 2) return {_mm512_shuffle_f64x2(a.raw, a.raw, 0xb1)};
  return {_mm512_shuffle_f64x2(a.raw, a.raw, 0x4e)};
}

}  // namespace
}  // namespace tapescope

#include "simd/table.h"

namespace tapescope {
constexpr InstructionSet kAvx512 = makeInstructionSet("AVX-512");
}

#ifdef __clang__
#pragma clang attribute pop
#elif defined(__GNUC__)
#pragma GCC pop_options
#endif
#endif
