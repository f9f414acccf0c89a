// Operations that every instruction set gets from its primitives, which prelude.h lists.
#pragma once

namespace tapescope {
namespace {

template <class T>
constexpr Index kLanes = Vec<T>::kLanes;

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

template <class T>
TAPESCOPE_INLINE Vec<T> constant(double value) {
  return splat(static_cast<T>(value));
}

template <class T>
TAPESCOPE_INLINE Vec<T> operator-(Vec<T> x) {
  return x ^ constant<T>(-0.0);
}

template <class T>
TAPESCOPE_INLINE Vec<T> signBit(Vec<T> x) {
  return x & constant<T>(-0.0);
}

template <class T>
TAPESCOPE_INLINE Vec<T> abs(Vec<T> x) {
  return x ^ signBit(x);
}

// Unlike max and min, these two give NaN if either operand is NaN.
template <class T>
TAPESCOPE_INLINE Vec<T> maximum(Vec<T> a, Vec<T> b) {
  return select(b == b, max(b, a), b);
}

template <class T>
TAPESCOPE_INLINE Vec<T> minimum(Vec<T> a, Vec<T> b) {
  return select(b == b, min(b, a), b);
}

// 0, 1, 2…
template <class T>
TAPESCOPE_INLINE Vec<T> laneNumbers() {
  static constexpr T kNumbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kNumbers);
}

// The first n lanes of x, and `rest` in the others.
template <class T>
TAPESCOPE_INLINE Vec<T> keepFirst(Index n, Vec<T> x, Vec<T> rest) {
  return select(laneNumbers<T>() < splat(static_cast<T>(n)), x, rest);
}

// These two take any positive n, so that one loop body can serve whole vectors and the tail.
template <class T>
TAPESCOPE_INLINE Vec<T> loadUpTo(const T* p, Index n) {
  return n >= kLanes<T> ? load(p) : loadFirst(p, n);
}

template <class T>
TAPESCOPE_INLINE void storeUpTo(T* p, Index n, Vec<T> x) {
  n >= kLanes<T> ? store(p, x) : storeFirst(p, n, x);
}

template <ReduceOp kOp, class T>
constexpr T kIdentity = kOp == ReduceOp::Sum    ? T(0)
                        : kOp == ReduceOp::Prod ? T(1)
                        : kOp == ReduceOp::Max  ? -kInfinity<T>
                                                : kInfinity<T>;

template <ReduceOp kOp, class T>
TAPESCOPE_INLINE Vec<T> combine(Vec<T> a, Vec<T> b) {
  if constexpr (kOp == ReduceOp::Sum) return a + b;
  if constexpr (kOp == ReduceOp::Prod) return a * b;
  if constexpr (kOp == ReduceOp::Max) return maximum(a, b);
  if constexpr (kOp == ReduceOp::Min) return minimum(a, b);
}

template <ReduceOp kOp, class T, int kDistance = Vec<T>::kLanes / 2>
TAPESCOPE_INLINE T foldLanes(Vec<T> x) {
  if constexpr (kDistance == 0) {
    T lanes[Vec<T>::kLanes];
    store(lanes, x);
    return lanes[0];
  } else {
    return foldLanes<kOp, T, kDistance / 2>(combine<kOp>(x, exchange<kDistance>(x)));
  }
}

}  // namespace
}  // namespace tapescope
