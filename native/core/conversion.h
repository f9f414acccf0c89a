// One element from any dtype to any other.
#pragma once

#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>

#include "core/half.h"

namespace tapescope {

// Any byte but 0 is true.
enum class Bool : uint8_t {};

// Indexed in the order of DType.
template <int kDType>
using ElementOf =
    std::tuple_element_t<kDType, std::tuple<float, double, Float16, BFloat16, int32_t, int64_t, uint8_t, Bool>>;

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

// Toward zero. NaN gives 0, and a value out of range gives the nearest integer in range.
template <class To, class From>
inline To saturate(From value) {
  using Limits = std::numeric_limits<To>;
  // Selects rather than branches, so that the loop is vectorised.
  const bool isHigh = value >= static_cast<From>(Limits::max()), isLow = value <= static_cast<From>(Limits::min());
  const To inside = static_cast<To>(isHigh | isLow | (value != value) ? From(0) : value);
  return isHigh ? Limits::max() : isLow ? Limits::min() : inside;
}

template <class To, class From>
inline To converted(From value) {
  if constexpr (kIsHalf<From>) {
    return converted<To>(value.widened());
  } else if constexpr (std::is_same_v<From, Bool>) {
    return converted<To>(static_cast<uint8_t>(value != Bool{}));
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

}  // namespace tapescope
