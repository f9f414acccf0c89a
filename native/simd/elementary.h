// Elementary functions of vectors, each within a few units in the last place, subnormal results included.
#pragma once

#include "simd/vector.h"

namespace tapescope {
namespace {

template <class T>
struct Format;

// kLn2High has trailing zeros, so that its product with an exponent is exact (Cody and Waite's argument reduction).
// The three parts of kHalfPi serve the same end, given a fused multiply-add.
template <>
struct Format<float> {
  static constexpr double kBias = 127, kFractionScale = 0x1p23;
  static constexpr double kLn2High = 0x1.62e4p-1, kLn2Low = 1.4286068203094173e-6;
  static constexpr double kExpLimit = 105, kExpm1Limit = 18;
  static constexpr int kExpTerms = 6, kLogTerms = 4, kSineTerms = 4, kAtanTerms = 8;
  static constexpr double kHalfPi[3] = {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50};
};

template <>
struct Format<double> {
  static constexpr double kBias = 1023, kFractionScale = 0x1p52;
  static constexpr double kLn2High = 0x1.62e42feep-1, kLn2Low = 1.9082149292705877e-10;
  static constexpr double kExpLimit = 746, kExpm1Limit = 38;
  static constexpr int kExpTerms = 12, kLogTerms = 10, kSineTerms = 8, kAtanTerms = 19;
  static constexpr double kHalfPi[3] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
};

// Horner's rule on the first kTerms coefficients, the constant one first.
template <int kTerms, class T>
TAPESCOPE_INLINE Vec<T> polynomial(Vec<T> x, const double* coefficients) {
  Vec<T> sum = constant<T>(coefficients[kTerms - 1]);
  TAPESCOPE_UNROLL
  for (int term = kTerms - 2; term >= 0; --term) sum = mulAdd(sum, x, constant<T>(coefficients[term]));
  return sum;
}

// 2^n for an integer n in the normal range. The addition leaves the biased exponent in the lowest bits.
template <class T>
TAPESCOPE_INLINE Vec<T> powerOfTwo(Vec<T> n) {
  return shiftUp(n + constant<T>(Format<T>::kFractionScale + Format<T>::kBias));
}

constexpr double kInverseLn2 = 1.4426950408889634;
constexpr double kInverseFactorials[] = {1. / 2,       1. / 6,        1. / 24,        1. / 120,
                                         1. / 720,     1. / 5040,     1. / 40320,     1. / 362880,
                                         1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};

// Splits e^x into 2^n (1 + p), and returns p: the Taylor series of e^r - 1, for |r| <= ln(2) / 2.
template <class T>
TAPESCOPE_INLINE Vec<T> splitExp(Vec<T> x, Vec<T>& n) {
  n = roundEven(x * constant<T>(kInverseLn2));
  const Vec<T> r = mulAdd(n, constant<T>(-Format<T>::kLn2Low), mulAdd(n, constant<T>(-Format<T>::kLn2High), x));
  return mulAdd(r * r, polynomial<Format<T>::kExpTerms>(r, kInverseFactorials), r);
}

// e^x 2^kShift, which may be finite where e^x is not.
template <int kShift = 0, class T>
TAPESCOPE_INLINE Vec<T> exp(Vec<T> x) {
  const Vec<T> zero = constant<T>(0), limit = constant<T>(Format<T>::kExpLimit);
  // Underflowing to zero by multiplication takes a slow path on some processors, and masked logits do it all the time.
  const Mask<T> vanishes = x < -limit;
  Vec<T> n;
  const Vec<T> p = splitExp(select(vanishes, zero, min(limit, x)), n);
  if constexpr (kShift != 0) n = n + constant<T>(kShift);
  // Scaling in two steps reaches subnormal numbers and infinity.
  const Vec<T> half = floor(n * constant<T>(0.5)), scale = powerOfTwo(half);
  return select(vanishes, zero, mulAdd(p, scale, scale) * powerOfTwo(n - half));
}

// e^x - 1 for |x| up to a few times kExpm1Limit.
template <class T>
TAPESCOPE_INLINE Vec<T> boundedExpm1(Vec<T> x) {
  Vec<T> n;
  const Vec<T> p = splitExp(x, n), scale = powerOfTwo(n);
  return mulAdd(p, scale, scale - constant<T>(1));
}

template <class T>
TAPESCOPE_INLINE Vec<T> expm1OfNegative(Vec<T> x) {
  return boundedExpm1(max(constant<T>(-Format<T>::kExpm1Limit), x));
}

template <class T>
TAPESCOPE_INLINE Vec<T> expm1(Vec<T> x) {
  // Beyond the limit, the 1 is lost in rounding.
  return select(constant<T>(Format<T>::kExpm1Limit) < x, exp(x), expm1OfNegative(x) | signBit(x));
}

// Splits a positive, finite x into 2^n (1 + f), with 1 + f within a factor of sqrt(2) from 1, and returns f.
template <class T>
TAPESCOPE_INLINE Vec<T> splitLog(Vec<T> x, Vec<T>& n) {
  const Vec<T> one = constant<T>(1);
  const Mask<T> isSubnormal = x < splat(std::numeric_limits<T>::min());
  const Vec<T> normal = select(isSubnormal, x * constant<T>(0x1p64), x);
  const Vec<T> bias = select(isSubnormal, constant<T>(Format<T>::kBias + 64), constant<T>(Format<T>::kBias));
  const Vec<T> carrier = constant<T>(Format<T>::kFractionScale);
  const Vec<T> exponent = (shiftDown(normal) | carrier) - carrier - bias;
  // The bits of infinity are those of the exponent.
  const Vec<T> significand = (normal ^ (normal & splat(kInfinity<T>))) | one;
  const Mask<T> isHigh = constant<T>(1.4142135623730951) < significand;
  n = select(isHigh, exponent + one, exponent);
  return select(isHigh, significand * constant<T>(0.5), significand) - one;
}

// With s = f / (2 + f), log(1 + f) is the Taylor series of 2 atanh(s), and 2s = f - s f.
template <class T>
TAPESCOPE_INLINE Vec<T> log(Vec<T> x) {
  static constexpr double kSeries[] = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                       2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
  constexpr T kNan = std::numeric_limits<T>::quiet_NaN();
  const Vec<T> zero = constant<T>(0), infinity = splat(kInfinity<T>);
  Vec<T> n;
  const Vec<T> f = splitLog(x, n);
  const Vec<T> s = f / (f + constant<T>(2)), square = s * s;
  const Vec<T> rest = mulAdd(square, polynomial<Format<T>::kLogTerms>(square, kSeries), -f);
  const Vec<T> low = mulAdd(s, rest, n * constant<T>(Format<T>::kLn2Low)) + f;
  const Vec<T> result = mulAdd(n, constant<T>(Format<T>::kLn2High), low);
  return select(zero < x, select(x == infinity, x, result), select(x == zero, -infinity, splat(kNan)));
}

// The second term makes up, to first order, for the rounding of 1 + x.
template <class T>
TAPESCOPE_INLINE Vec<T> log1p(Vec<T> x) {
  const Vec<T> one = constant<T>(1), sum = one + x, correction = (x - (sum - one)) / sum;
  return select(sum == one, x, log(sum) + select(correction == correction, correction, constant<T>(0)));
}

// tanh |x| = t / (t + 2) with t = e^(2|x|) - 1, which keeps its accuracy near zero.
template <class T>
TAPESCOPE_INLINE Vec<T> tanh(Vec<T> x) {
  const Vec<T> magnitude = min(constant<T>(Format<T>::kExpm1Limit), abs(x));
  const Vec<T> t = boundedExpm1(magnitude + magnitude);
  return t / (t + constant<T>(2)) | signBit(x);
}

template <class T>
TAPESCOPE_INLINE Vec<T> sigmoid(Vec<T> x) {
  const Vec<T> one = constant<T>(1), small = exp(-abs(x));
  return select(x < constant<T>(0), small, one) / (one + small);
}

template <class T>
TAPESCOPE_INLINE Vec<T> softplus(Vec<T> x) {
  return max(constant<T>(0), x) + log1p(exp(-abs(x)));
}

// Accurate for float32 only. Both polynomials interpolate at Chebyshev nodes: erf(x) / x - 1 in x^2 for x up to 1, and
// log(erfc(x)) in x - 1 for x from 1 to 4, where erf rounds to 1.
template <class T>
TAPESCOPE_INLINE Vec<T> erf(Vec<T> x) {
  static constexpr double kNear[] = {1.283791658e-1, -3.761262667e-1, 1.128359472e-1, -2.685421201e-2,
                                     5.189087423e-3, -8.016864281e-4, 7.875875044e-5};
  static constexpr double kFar[] = {-1.849605507,    -2.638967700,   -8.431047416e-1, -4.157574037e-2, 1.007780804e-2,
                                    -2.054300961e-3, 3.202395684e-4, -3.296083180e-5, 1.637151451e-6};
  const Vec<T> one = constant<T>(1), magnitude = min(constant<T>(4), abs(x));
  const Vec<T> inner = mulAdd(magnitude, polynomial<7>(magnitude * magnitude, kNear), magnitude);
  const Vec<T> outer = -boundedExpm1(polynomial<9>(magnitude - one, kFar));
  return select(magnitude < one, inner, outer) | signBit(x);
}

}  // namespace
}  // namespace tapescope
