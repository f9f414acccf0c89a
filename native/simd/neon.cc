// 128-bit vectors for ARM64, which always has them.
#include "simd/prelude.h"

#ifdef TAPESCOPE_NEON
#include <arm_neon.h>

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
  static constexpr int kLanes = 4;
  float32x4_t raw;
};
template <>
struct Mask<float> {
  uint32x4_t raw;
};
template <>
struct Vec<double> {
  static constexpr int kLanes = 2;
  float64x2_t raw;
};
template <>
struct Mask<double> {
  uint64x2_t raw;
};

using F32 = Vec<float>;
using F64 = Vec<double>;

F32 splat(float x) { return {vdupq_n_f32(x)}; }
F32 load(const float* p) { return {vld1q_f32(p)}; }
void store(float* p, F32 a) { vst1q_f32(p, a.raw); }
F32 loadHalves(const Float16* p) { return {vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(&p->bits)))}; }
void storeHalves(Float16* p, F32 a) { vst1_u16(&p->bits, vreinterpret_u16_f16(vcvt_f16_f32(a.raw))); }
F32 operator+(F32 a, F32 b) { return {vaddq_f32(a.raw, b.raw)}; }
F32 operator-(F32 a, F32 b) { return {vsubq_f32(a.raw, b.raw)}; }
F32 operator*(F32 a, F32 b) { return {vmulq_f32(a.raw, b.raw)}; }
F32 operator/(F32 a, F32 b) { return {vdivq_f32(a.raw, b.raw)}; }
F32 mulAdd(F32 a, F32 b, F32 c) { return {vfmaq_f32(c.raw, a.raw, b.raw)}; }
F32 sqrt(F32 a) { return {vsqrtq_f32(a.raw)}; }
F32 floor(F32 a) { return {vrndmq_f32(a.raw)}; }
F32 ceil(F32 a) { return {vrndpq_f32(a.raw)}; }
F32 roundEven(F32 a) { return {vrndnq_f32(a.raw)}; }
Mask<float> operator<(F32 a, F32 b) { return {vcltq_f32(a.raw, b.raw)}; }
Mask<float> operator==(F32 a, F32 b) { return {vceqq_f32(a.raw, b.raw)}; }
F32 select(Mask<float> m, F32 a, F32 b) { return {vbslq_f32(m.raw, a.raw, b.raw)}; }
F32 min(F32 a, F32 b) { return select(a < b, a, b); }
F32 max(F32 a, F32 b) { return select(b < a, a, b); }
uint32x4_t bitsOf(F32 a) { return vreinterpretq_u32_f32(a.raw); }
F32 operator&(F32 a, F32 b) { return {vreinterpretq_f32_u32(vandq_u32(bitsOf(a), bitsOf(b)))}; }
F32 operator|(F32 a, F32 b) { return {vreinterpretq_f32_u32(vorrq_u32(bitsOf(a), bitsOf(b)))}; }
F32 operator^(F32 a, F32 b) { return {vreinterpretq_f32_u32(veorq_u32(bitsOf(a), bitsOf(b)))}; }
F32 shiftUp(F32 a) { return {vreinterpretq_f32_u32(vshlq_n_u32(bitsOf(a), 23))}; }
F32 shiftDown(F32 a) { return {vreinterpretq_f32_u32(vshrq_n_u32(bitsOf(a), 23))}; }

template <int kDistance>
F32 exchange(F32 a) {
  if (kDistance == 1) return {vrev64q_f32(a.raw)};
  return {vextq_f32(a.raw, a.raw, 2)};
}

F64 splat(double x) { return {vdupq_n_f64(x)}; }
F64 load(const double* p) { return {vld1q_f64(p)}; }
void store(double* p, F64 a) { vst1q_f64(p, a.raw); }
F64 loadWidened(const float* p) { return {vcvt_f64_f32(vld1_f32(p))}; }
F64 operator+(F64 a, F64 b) { return {vaddq_f64(a.raw, b.raw)}; }
F64 operator-(F64 a, F64 b) { return {vsubq_f64(a.raw, b.raw)}; }
F64 operator*(F64 a, F64 b) { return {vmulq_f64(a.raw, b.raw)}; }
F64 operator/(F64 a, F64 b) { return {vdivq_f64(a.raw, b.raw)}; }
F64 mulAdd(F64 a, F64 b, F64 c) { return {vfmaq_f64(c.raw, a.raw, b.raw)}; }
F64 sqrt(F64 a) { return {vsqrtq_f64(a.raw)}; }
F64 floor(F64 a) { return {vrndmq_f64(a.raw)}; }
F64 ceil(F64 a) { return {vrndpq_f64(a.raw)}; }
F64 roundEven(F64 a) { return {vrndnq_f64(a.raw)}; }
Mask<double> operator<(F64 a, F64 b) { return {vcltq_f64(a.raw, b.raw)}; }
Mask<double> operator==(F64 a, F64 b) { return {vceqq_f64(a.raw, b.raw)}; }
F64 select(Mask<double> m, F64 a, F64 b) { return {vbslq_f64(m.raw, a.raw, b.raw)}; }
F64 min(F64 a, F64 b) { return select(a < b, a, b); }
F64 max(F64 a, F64 b) { return select(b < a, a, b); }
uint64x2_t bitsOf(F64 a) { return vreinterpretq_u64_f64(a.raw); }
F64 operator&(F64 a, F64 b) { return {vreinterpretq_f64_u64(vandq_u64(bitsOf(a), bitsOf(b)))}; }
F64 operator|(F64 a, F64 b) { return {vreinterpretq_f64_u64(vorrq_u64(bitsOf(a), bitsOf(b)))}; }
F64 operator^(F64 a, F64 b) { return {vreinterpretq_f64_u64(veorq_u64(bitsOf(a), bitsOf(b)))}; }
F64 shiftUp(F64 a) { return {vreinterpretq_f64_u64(vshlq_n_u64(bitsOf(a), 52))}; }
F64 shiftDown(F64 a) { return {vreinterpretq_f64_u64(vshrq_n_u64(bitsOf(a), 52))}; }

template <int kDistance>
F64 exchange(F64 a) {
  return {vextq_f64(a.raw, a.raw, 1)};
}

// NEON has no masked loads or stores.
template <class T>
Vec<T> loadFirst(const T* p, Index n) {
  T lanes[Vec<T>::kLanes];
  for (int lane = 0; lane < Vec<T>::kLanes; ++lane) lanes[lane] = lane < n ? p[lane] : 0;
  return load(lanes);
}

template <class T>
void storeFirst(T* p, Index n, Vec<T> a) {
  T lanes[Vec<T>::kLanes];
  store(lanes, a);
  for (int lane = 0; lane < Vec<T>::kLanes; ++lane) {
    if (lane < n) p[lane] = lanes[lane];
  }
}

}  // namespace
}  // namespace tapescope

#include "simd/table.h"

namespace tapescope {
constexpr InstructionSet kNeon = makeInstructionSet("NEON");
}
#endif
