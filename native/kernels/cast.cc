#include <algorithm>
#include <cmath>
#include <limits>

#include "core/elements.h"
#include "core/half.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"

namespace tapescope {
namespace {

// Any byte but 0 is true.
enum class Bool : uint8_t {};

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

template <class Body>
void withElement(DType dtype, Body&& body) {
  if (dtype == DType::Float16) return body(Float16{});
  if (dtype == DType::BFloat16) return body(BFloat16{});
  if (dtype == DType::Bool) return body(Bool{});
  withNumber(dtype, body);
}

// Toward zero. NaN gives 0, and a value out of range gives the nearest integer in range.
template <class To, class From>
To saturate(From value) {
  using Limits = std::numeric_limits<To>;
  // Selects rather than branches, so that the loop is vectorised.
  const bool isHigh = value >= static_cast<From>(Limits::max()), isLow = value <= static_cast<From>(Limits::min());
  const To inside = static_cast<To>(isHigh | isLow | (value != value) ? From(0) : value);
  return isHigh ? Limits::max() : isLow ? Limits::min() : inside;
}

template <class To, class From>
To converted(From value) {
  if constexpr (kIsHalf<From>) {
    return converted<To>(value.widened());
  } else if constexpr (std::is_same_v<From, Bool>) {
    return converted<To>(std::min(static_cast<uint8_t>(value), uint8_t{1}));
  } else if constexpr (std::is_same_v<To, Bool>) {
    return static_cast<Bool>(value != 0);
  } else if constexpr (kIsHalf<To> && (std::is_same_v<From, float> || sizeof(From) == 1)) {
    return To::from(value);
  } else if constexpr (kIsHalf<To>) {
    return To::from(roundToOdd(static_cast<double>(value)));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return saturate<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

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

template <class From, class To>
void convertRun(const From* source, To* target, Index count) {
  for (Index i = 0; i < count; ++i) target[i] = converted<To>(source[i]);
}

}  // namespace

void convert(const void* source, DType from, void* target, DType to, Index count) {
  withElement(from, [&](auto fromZero) {
    const auto* typed = static_cast<const decltype(fromZero)*>(source);
    withElement(to, [&](auto toZero) { convertRun(typed, static_cast<decltype(toZero)*>(target), count); });
  });
}

void cast(const Call& call) {
  call.expectCounts(1, 1, 1);
  const Operand &x = call.input(0), &out = call.output();
  out.expectSize(x.size);
  if (call.flag(0) && isHalf(out.dtype) && (x.dtype == DType::Float32 || x.dtype == DType::Float64)) {
    return out.dtype == DType::Float16 ? truncateAll(x, out.as<Float16>()) : truncateAll(x, out.as<BFloat16>());
  }
  const bool isCostly = isHalf(x.dtype) || isHalf(out.dtype) || out.dtype >= DType::Int32;
  parallelFor(x.size, grainFor(isCostly ? 4 : 1), [&](Index begin, Index end) {
    convert(x.as<char>() + begin * bytesPerElement(x.dtype), x.dtype,
            out.as<char>() + begin * bytesPerElement(out.dtype), out.dtype, end - begin);
  });
}

}  // namespace tapescope
