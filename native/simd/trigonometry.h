// Circular and hyperbolic functions of vectors, and the remainder. They rely on a fused multiply-add.
#pragma once

#include "simd/elementary.h"

namespace tapescope {
namespace {

constexpr double kPi = 3.141592653589793;

// Where a lane is not `isCovered` by the vector form, the C library's function(x, y) gives its result.
template <class T, class Function>
TAPESCOPE_INLINE Vec<T> orFromLibrary(Mask<T> isCovered, Vec<T> result, Vec<T> x, Vec<T> y, Function function) {
  if (foldLanes<ReduceOp::Sum>(select(isCovered, constant<T>(0), constant<T>(1))) == 0) return result;
  T first[Vec<T>::kLanes], second[Vec<T>::kLanes];
  store(first, x);
  store(second, y);
  for (int lane = 0; lane < Vec<T>::kLanes; ++lane) first[lane] = function(first[lane], second[lane]);
  return select(isCovered, result, load(first));
}

// The Taylor series of sin(r), given r^2, or of sinh(r), given -r^2.
template <class T>
TAPESCOPE_INLINE Vec<T> sineSeries(Vec<T> r, Vec<T> square) {
  static constexpr double kSine[] = {-1. / 6,        1. / 120,        -1. / 5040,          1. / 362880,
                                     -1. / 39916800, 1. / 6227020800, -1. / 1307674368000, 1. / 355687428096000};
  return mulAdd(r * square, polynomial<Format<T>::kSineTerms>(square, kSine), r);
}

template <class T>
TAPESCOPE_INLINE Vec<T> cosineSeries(Vec<T> square) {
  static constexpr double kCosine[] = {-1. / 2,
                                       1. / 24,
                                       -1. / 720,
                                       1. / 40320,
                                       -1. / 3628800,
                                       1. / 479001600,
                                       -1. / 87178291200,
                                       1. / 20922789888000,
                                       -1. / 6402373705728000};
  return mulAdd(square, polynomial<Format<T>::kSineTerms + 1>(square, kCosine), constant<T>(1));
}

template <MapOp kOp, class T>
T circularOfLane(T x, T) {
  return kOp == MapOp::Sin ? std::sin(x) : kOp == MapOp::Cos ? std::cos(x) : std::tan(x);
}

// Sin, Cos or Tan. It takes x to within an eighth of a turn of zero, and picks from the two series there.
template <MapOp kOp, class T>
TAPESCOPE_INLINE Vec<T> circular(Vec<T> x) {
  const Vec<T> half = constant<T>(0.5), magnitude = abs(x);
  const Vec<T> n = roundEven(magnitude * constant<T>(2 / kPi));
  Vec<T> r = magnitude;
  TAPESCOPE_UNROLL
  for (int part = 0; part < 3; ++part) r = mulAdd(n, constant<T>(-Format<T>::kHalfPi[part]), r);
  const Vec<T> sine = sineSeries(r, r * r), cosine = cosineSeries(r * r);
  const Vec<T> halfTurns = (kOp == MapOp::Cos ? n + constant<T>(1) : n) * half, turns = halfTurns * half;
  const Mask<T> isEven = halfTurns == floor(halfTurns);
  const Vec<T> value = select(isEven, sine, cosine);
  Vec<T> result =
      kOp == MapOp::Tan ? value / select(isEven, cosine, -sine) : select(turns - floor(turns) < half, value, -value);
  if constexpr (kOp != MapOp::Cos) result = result ^ signBit(x);
  // Larger arguments need more digits of pi.
  return orFromLibrary(magnitude < constant<T>(32768), result, x, x, circularOfLane<kOp, T>);
}

// atan(rise / run) for two magnitudes whose sum is finite and not zero: the nearest multiple of pi / 4, and the Taylor
// series of what is left.
template <class T>
TAPESCOPE_INLINE Vec<T> acuteAngle(Vec<T> rise, Vec<T> run) {
  static constexpr double kSeries[] = {-1. / 3,  1. / 5,   -1. / 7,  1. / 9,   -1. / 11, 1. / 13,  -1. / 15,
                                       1. / 17,  -1. / 19, 1. / 21,  -1. / 23, 1. / 25,  -1. / 27, 1. / 29,
                                       -1. / 31, 1. / 33,  -1. / 35, 1. / 37,  -1. / 39};
  const Vec<T> limit = constant<T>(0.41421356237309503);
  const Mask<T> isFlat = rise < run * limit, isSteep = run < rise * limit;
  const Vec<T> r =
      select(isFlat, rise, select(isSteep, -run, rise - run)) / select(isFlat, run, select(isSteep, rise, rise + run));
  const Vec<T> quarters = select(isFlat, constant<T>(0), select(isSteep, constant<T>(1), constant<T>(0.5)));
  const Vec<T> small = mulAdd(r * (r * r), polynomial<Format<T>::kAtanTerms>(r * r, kSeries), r);
  return mulAdd(quarters, constant<T>(Format<T>::kHalfPi[0]),
                mulAdd(quarters, constant<T>(Format<T>::kHalfPi[1]), small));
}

template <class T>
TAPESCOPE_INLINE Vec<T> atan(Vec<T> x) {
  return acuteAngle(min(constant<T>(0x1p100), abs(x)), constant<T>(1)) | signBit(x);
}

template <class T>
T atan2OfLane(T y, T x) {
  return std::atan2(y, x);
}

template <class T>
TAPESCOPE_INLINE Vec<T> atan2(Vec<T> y, Vec<T> x) {
  const Vec<T> acute = acuteAngle(abs(y), abs(x)), size = abs(y) + abs(x);
  const Vec<T> angle = select(x < constant<T>(0), constant<T>(kPi) - acute, acute) | signBit(y);
  const Vec<T> ordinarySize = select(size < splat(kInfinity<T>), size, constant<T>(0));
  return orFromLibrary(constant<T>(0x1p-100) < ordinarySize, angle, y, x, atan2OfLane<T>);
}

// sqrt(1 - x^2), the other side of the triangle.
template <class T>
TAPESCOPE_INLINE Vec<T> otherSide(Vec<T> x) {
  return sqrt(mulAdd(-x, x, constant<T>(1)));
}

template <class T>
TAPESCOPE_INLINE Vec<T> asin(Vec<T> x) {
  return acuteAngle(abs(x), otherSide(x)) | signBit(x);
}

template <class T>
TAPESCOPE_INLINE Vec<T> acos(Vec<T> x) {
  const Vec<T> acute = acuteAngle(otherSide(x), abs(x));
  return select(x < constant<T>(0), constant<T>(kPi) - acute, acute);
}

template <class T>
TAPESCOPE_INLINE Vec<T> cosh(Vec<T> x) {
  const Vec<T> half = exp<-1>(abs(x));
  return half + constant<T>(0.25) / half;
}

template <class T>
TAPESCOPE_INLINE Vec<T> sinh(Vec<T> x) {
  const Vec<T> magnitude = abs(x), half = exp<-1>(magnitude);
  const Vec<T> near = sineSeries(magnitude, -(x * x)), far = half - constant<T>(0.25) / half;
  return select(magnitude < constant<T>(1), near, far) | signBit(x);
}

template <class T>
TAPESCOPE_INLINE Vec<T> atanh(Vec<T> x) {
  const Vec<T> magnitude = abs(x);
  return constant<T>(0.5) * log1p((magnitude + magnitude) / (constant<T>(1) - magnitude)) | signBit(x);
}

template <class T>
T remainderOfLane(T x, T y) {
  return std::fmod(x, y);
}

// While the quotient is a small integer, the multiply-add gives the remainder exactly, or one divisor too little.
template <class T>
TAPESCOPE_INLINE Vec<T> floorMod(Vec<T> x, Vec<T> y) {
  const Vec<T> zero = constant<T>(0), quotient = floor(abs(x) / abs(y)), rough = mulAdd(-quotient, abs(y), abs(x));
  const Vec<T> exact = select(rough < zero, rough + abs(y), rough) | signBit(x);
  const Mask<T> isCovered = select(rough == rough, quotient, splat(kInfinity<T>)) < constant<T>(0x1p22);
  const Vec<T> remainder = orFromLibrary(isCovered, exact, x, y, remainderOfLane<T>);
  return select((remainder ^ signBit(y)) < zero, remainder + y, remainder);
}

}  // namespace
}  // namespace tapescope
