// Vectors of one lane, for any processor.
#include "simd/prelude.h"

namespace tapescope {
namespace {

constexpr int kTileVectors = 2;

template <class T>
struct Vec {
  static constexpr int kLanes = 1;
  T raw;
};

template <class T>
using Mask = bool;

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <class T>
constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;

// clang-format off
template <class T> Vec<T> splat(T x) { return {x}; }
template <class T> Vec<T> load(const T* p) { return {*p}; }
template <class T> void store(T* p, Vec<T> a) { *p = a.raw; }
template <class T> Vec<T> loadFirst(const T* p, Index) { return {*p}; }
template <class T> void storeFirst(T* p, Index, Vec<T> a) { *p = a.raw; }
Vec<double> loadWidened(const float* p) { return {*p}; }
Vec<float> loadHalves(const Float16* p) { return {p->widened()}; }
void storeHalves(Float16* p, Vec<float> a) { *p = Float16::from(a.raw); }
template <class T> Vec<T> operator+(Vec<T> a, Vec<T> b) { return {a.raw + b.raw}; }
template <class T> Vec<T> operator-(Vec<T> a, Vec<T> b) { return {a.raw - b.raw}; }
template <class T> Vec<T> operator*(Vec<T> a, Vec<T> b) { return {a.raw * b.raw}; }
template <class T> Vec<T> operator/(Vec<T> a, Vec<T> b) { return {a.raw / b.raw}; }
template <class T> Vec<T> min(Vec<T> a, Vec<T> b) { return {a.raw < b.raw ? a.raw : b.raw}; }
template <class T> Vec<T> max(Vec<T> a, Vec<T> b) { return {a.raw > b.raw ? a.raw : b.raw}; }
// Not fused: without hardware for it, std::fma is a hundred times slower.
template <class T> Vec<T> mulAdd(Vec<T> a, Vec<T> b, Vec<T> c) { return a * b + c; }
template <class T> Vec<T> sqrt(Vec<T> a) { return {std::sqrt(a.raw)}; }
template <class T> Vec<T> floor(Vec<T> a) { return {std::floor(a.raw)}; }
template <class T> Vec<T> ceil(Vec<T> a) { return {std::ceil(a.raw)}; }
template <class T> Vec<T> roundEven(Vec<T> a) { return {std::rint(a.raw)}; }
template <class T> bool operator<(Vec<T> a, Vec<T> b) { return a.raw < b.raw; }
template <class T> bool operator==(Vec<T> a, Vec<T> b) { return a.raw == b.raw; }
template <class T> Vec<T> select(bool m, Vec<T> a, Vec<T> b) { return {m ? a.raw : b.raw}; }
template <class T> Bits<T> bitsOf(Vec<T> a) { return bitCast<Bits<T>>(a.raw); }
template <class T> Vec<T> operator&(Vec<T> a, Vec<T> b) { return {bitCast<T>(bitsOf(a) & bitsOf(b))}; }
template <class T> Vec<T> operator|(Vec<T> a, Vec<T> b) { return {bitCast<T>(bitsOf(a) | bitsOf(b))}; }
template <class T> Vec<T> operator^(Vec<T> a, Vec<T> b) { return {bitCast<T>(bitsOf(a) ^ bitsOf(b))}; }
template <class T> Vec<T> shiftUp(Vec<T> a) { return {bitCast<T>(bitsOf(a) << kFractionBits<T>)}; }
template <class T> Vec<T> shiftDown(Vec<T> a) { return {bitCast<T>(bitsOf(a) >> kFractionBits<T>)}; }
template <int kDistance, class T> Vec<T> exchange(Vec<T> a) { return a; }
// clang-format on

}  // namespace
}  // namespace tapescope

#include "simd/table.h"

namespace tapescope {
constexpr InstructionSet kScalar = makeInstructionSet("scalar");
}
