// Casts. Most are plain loops that the compiler vectorises for the instruction set.
#pragma once

#include "simd/vector.h"

namespace tapescope {
namespace {

TAPESCOPE_INLINE void convertVector(const Float16* source, float* target) { store(target, loadHalves(source)); }

TAPESCOPE_INLINE void convertVector(const float* source, Float16* target) { storeHalves(target, load(source)); }

template <class From, class To>
void convertRun(const void* untypedSource, void* untypedTarget, Index count) {
  const From* source = static_cast<const From*>(untypedSource);
  To* target = static_cast<To*>(untypedTarget);
  constexpr bool kWidens = std::is_same_v<From, Float16> && std::is_same_v<To, float>;
  if constexpr (kWidens || (std::is_same_v<From, float> && std::is_same_v<To, Float16>)) {
    const Index rest = count % kLanes<float>, whole = count - rest;
    for (Index i = 0; i < whole; i += kLanes<float>) convertVector(source + i, target + i);
    // The rest goes through the same instruction, which keeps bits of a NaN that `converted` does not.
    From from[kLanes<float>] = {};
    To to[kLanes<float>];
    for (Index i = 0; i < rest; ++i) from[i] = source[whole + i];
    convertVector(from, to);
    for (Index i = 0; i < rest; ++i) target[whole + i] = to[i];
  } else {
    for (Index i = 0; i < count; ++i) target[i] = converted<To>(source[i]);
  }
}

}  // namespace
}  // namespace tapescope
