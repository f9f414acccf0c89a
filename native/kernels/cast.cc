#include <cmath>

#include "core/conversion.h"
#include "core/elements.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"
#include "simd/routines.h"

namespace tapescope {
namespace {

// Toward zero, except that what is too large for the half's exponent becomes infinite, as in TensorFlow.
template <class Half>
Half truncated(double value) {
  constexpr uint64_t kDropped = (uint64_t{1} << (53 - Half::kDigits)) - 1;
  if (value != value) return converted<Half>(value);
  Half half = converted<Half>(bitCast<double>(bitCast<uint64_t>(value) & ~kDropped));
  // A subnormal half has fewer digits still, and may have been rounded up.
  if (std::isfinite(half.widened()) && std::fabs(half.widened()) > std::fabs(value)) --half.bits;
  return half;
}

template <class Half>
void truncateAll(const Operand& x, Half* out) {
  withFloat(x.dtype, [&](auto zero) {
    for (Index i = 0; i < x.size; ++i) out[i] = truncated<Half>(x.as<decltype(zero)>()[i]);
  });
}

}  // namespace

void convert(const void* source, DType from, void* target, DType to, Index count) {
  chosenInstructionSet().convert[static_cast<int>(from)][static_cast<int>(to)](source, target, count);
}

void cast(const Call& call) {
  call.expectCounts(1, 1, 1);
  const Operand &x = call.input(0), &out = call.output();
  out.expectSize(x.size);
  if (call.flag(0) && isHalf(out.dtype) && (x.dtype == DType::Float32 || x.dtype == DType::Float64)) {
    return out.dtype == DType::Float16 ? truncateAll(x, out.as<Float16>()) : truncateAll(x, out.as<BFloat16>());
  }
  const bool isCostly = isHalf(x.dtype) || isHalf(out.dtype) || out.dtype >= DType::Int32;
  parallelFor(x.size, grainFor(isCostly ? 2 : 1), [&](Index begin, Index end) {
    convert(x.as<char>() + begin * bytesPerElement(x.dtype), x.dtype,
            out.as<char>() + begin * bytesPerElement(out.dtype), out.dtype, end - begin);
  });
}

}  // namespace tapescope
