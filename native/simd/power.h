// x^y, given a fused multiply-add. The exponent multiplies any error in log x, so that is kept in twice the precision.
// The error before the last rounding is well under half a unit, so a power that the format holds, like 10^3, is exact.
#pragma once

#include "simd/elementary.h"

namespace tapescope {
namespace {

// The number high + low, where low is what rounding took from high (Dekker's double-length arithmetic).
template <class T>
struct Extended {
  Vec<T> high, low;
};

// `large` must be zero, or at least as large as `small`.
template <class T>
TAPESCOPE_INLINE Extended<T> exactSum(Vec<T> large, Vec<T> small) {
  const Vec<T> high = large + small;
  return {high, small - (high - large)};
}

template <class T>
TAPESCOPE_INLINE Extended<T> product(Extended<T> a, Extended<T> b) {
  const Vec<T> high = a.high * b.high;
  return {high, mulAdd(a.low, b.high, mulAdd(a.high, b.low, mulAdd(a.high, b.high, -high)))};
}

// For a positive, finite x. The series is that of `log`, with its first two terms extended.
template <class T>
TAPESCOPE_INLINE Extended<T> extendedLog(Vec<T> x) {
  static constexpr double kSeries[] = {2. / 5,  2. / 7,  2. / 9,  2. / 11, 2. / 13, 2. / 15,
                                       2. / 17, 2. / 19, 2. / 21, 2. / 23, 2. / 25};
  constexpr T kTwoThirds = T(2) / 3;
  // 2/3 repeats in binary, so rounding it is off by a third of a unit: upward in float32, and downward in float64.
  constexpr double kTwoThirdsLow = std::numeric_limits<T>::epsilon() / (sizeof(T) == 4 ? -6.0 : 6.0);
  Vec<T> n;
  const Vec<T> f = splitLog(x, n);
  const Extended<T> divisor = exactSum(constant<T>(2), f);
  const Vec<T> inverse = constant<T>(1) / divisor.high, quotient = f * inverse;
  const Extended<T> s = {quotient, mulAdd(-quotient, divisor.low, mulAdd(-quotient, divisor.high, f)) * inverse};
  const Extended<T> square = product(s, s);
  const Vec<T> tail = polynomial<Format<T>::kLogTerms + 1>(square.high, kSeries);
  Extended<T> factor = exactSum(splat(kTwoThirds), square.high * tail);
  factor.low = mulAdd(square.low, tail, factor.low + constant<T>(kTwoThirdsLow));
  const Extended<T> rest = product(product(square, s), factor);

  const Extended<T> leading = exactSum(n * constant<T>(Format<T>::kLn2High), s.high + s.high);
  const Extended<T> sum = exactSum(leading.high, rest.high);
  const Vec<T> low = (leading.low + sum.low) + (s.low + s.low + rest.low);
  return exactSum(sum.high, mulAdd(n, constant<T>(Format<T>::kLn2Low), low));
}

template <class T>
TAPESCOPE_INLINE Vec<T> extendedExp(Extended<T> x) {
  const Vec<T> zero = constant<T>(0), limit = constant<T>(Format<T>::kExpLimit);
  const Mask<T> isInside = abs(x.high) < limit;
  const Vec<T> high = select(isInside, x.high, zero), n = roundEven(high * constant<T>(kInverseLn2));
  const Vec<T> head = mulAdd(n, constant<T>(-Format<T>::kLn2High), high);
  const Vec<T> tail = mulAdd(n, constant<T>(-Format<T>::kLn2Low), select(isInside, x.low, zero)), r = head + tail;
  const Extended<T> leading = exactSum(constant<T>(1), head);
  const Vec<T> series = polynomial<Format<T>::kExpTerms>(r, kInverseFactorials);
  const Vec<T> power = leading.high + mulAdd(r * r, series, leading.low + tail);
  const Vec<T> half = floor(n * constant<T>(0.5));
  const Vec<T> beyond = select(x.high < zero, zero, x.high + splat(kInfinity<T>));
  return select(isInside, power * powerOfTwo(half) * powerOfTwo(n - half), beyond);
}

// The exponents that losses and norms have, and their gradients, need no logarithm. They are counted in halves.
template <int kHalves, class T>
TAPESCOPE_INLINE Vec<T> commonPower(Vec<T> x) {
  const Vec<T> infinity = splat(kInfinity<T>);
  if constexpr (kHalves < 0) return constant<T>(1) / commonPower<-kHalves>(x);
  // Unlike a square root, a power is positive at -0 and at -Infinity.
  if constexpr (kHalves == 1) return sqrt(select(x == -infinity, infinity, x + constant<T>(0)));
  if constexpr (kHalves == 2) return x;
  if constexpr (kHalves == 4) return x * x;
  if constexpr (kHalves == 6) return x * x * x;
}

using CommonHalves = std::integer_sequence<int, 4, 2, 6, 1, -1, -2>;

template <class T, int... kHalves>
TAPESCOPE_INLINE Vec<T> withCommonPowers(Vec<T> x, Vec<T> y, Vec<T> power, std::integer_sequence<int, kHalves...>) {
  ((power = select(y == constant<T>(0.5 * kHalves), commonPower<kHalves>(x), power)), ...);
  return power;
}

// The special cases are those of C.
template <class T>
TAPESCOPE_INLINE Vec<T> pow(Vec<T> x, Vec<T> y) {
  const Vec<T> zero = constant<T>(0), one = constant<T>(1), infinity = splat(kInfinity<T>), size = abs(x);
  Extended<T> logarithm = extendedLog(size);
  logarithm.high = select(size < infinity, select(size == zero, -infinity, logarithm.high), size);
  Extended<T> exponent = product({y, zero}, logarithm);
  exponent.high = select(size == one, select(y == y, zero, y), exponent.high);
  exponent.low = select(size == one, zero, exponent.low);
  const Vec<T> magnitude = extendedExp(exponent), half = y * constant<T>(0.5);
  const Vec<T> ofInteger = select(floor(half) == half, magnitude, magnitude | signBit(x));
  const Vec<T> ofNegative = select(size == infinity, magnitude, splat(std::numeric_limits<T>::quiet_NaN()));
  const Vec<T> power = select(floor(y) == y, ofInteger, select(x < zero, ofNegative, magnitude));
  return withCommonPowers(x, y, select(y == zero, one, select(x == one, one, power)), CommonHalves());
}

}  // namespace
}  // namespace tapescope
