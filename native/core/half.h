// The two 16-bit floats, as storage only: arithmetic on them happens in float32.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

namespace tapescope {

template <class To, class From>
To bitCast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

struct Float16 {
  static constexpr int kDigits = 11;
  uint16_t bits;

  // Rounds to nearest, ties to even.
  static Float16 from(float value) {
    const uint32_t magnitude = bitCast<uint32_t>(value) & 0x7fffffff;
    const uint32_t sign = (bitCast<uint32_t>(value) >> 16) & 0x8000;
    // Floats near 0.5 are 2^-24 apart, as subnormal halves are, so this addition rounds them.
    const uint32_t subnormal = bitCast<uint32_t>(bitCast<float>(magnitude) + 0.5f) - bitCast<uint32_t>(0.5f);
    const uint32_t normal = (magnitude - (112u << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    const uint32_t finite = magnitude < (113u << 23) ? subnormal : normal;
    const uint32_t beyond = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    return {static_cast<uint16_t>(sign | (magnitude < (143u << 23) ? finite : beyond))};
  }

  float widened() const {
    const uint32_t magnitude = bits & 0x7fffu;
    const uint32_t subnormal = bitCast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24f);
    const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
    return bitCast<float>((bits & 0x8000u) << 16 | (magnitude < 0x400 ? subnormal : normal));
  }
};

struct BFloat16 {
  static constexpr int kDigits = 8;
  uint16_t bits;

  // Rounds to nearest, ties to even.
  static BFloat16 from(float value) {
    const uint32_t word = bitCast<uint32_t>(value);
    const uint32_t rounded = value != value ? word | 0x400000 : word + 0x7fff + ((word >> 16) & 1);
    return {static_cast<uint16_t>(rounded >> 16)};
  }

  float widened() const { return bitCast<float>(static_cast<uint32_t>(bits) << 16); }
};

// Rounds to the neighbour whose last bit is set, unless the value is exact. Rounding that again to a half gives the
// same as rounding once (Boldo and Melquiond's rounding to odd).
inline float roundToOdd(double value) {
  const float nearest = static_cast<float>(value);
  const uint32_t wasRoundedUp = std::fabs(nearest) > std::fabs(value),
                 wasRoundedDown = std::fabs(nearest) < std::fabs(value);
  return bitCast<float>((bitCast<uint32_t>(nearest) - wasRoundedUp) | wasRoundedUp | wasRoundedDown);
}

}  // namespace tapescope
