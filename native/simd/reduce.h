// Reductions, softmax and summary statistics.
#pragma once

#include "simd/elementary.h"

namespace tapescope {
namespace {

// No lane adds more than a quarter of this many terms in sequence, which bounds the rounding error of a sum.
constexpr Index kRunVectors = 128;

template <ReduceOp kOp, class T>
TAPESCOPE_INLINE Vec<T> reduceShortRun(const T* x, Index n) {
  constexpr Index kStep = kLanes<T>;
  const Vec<T> identity = splat(kIdentity<kOp, T>);
  Vec<T> a = identity, b = identity, c = identity, d = identity;
  Index i = 0;
  if (n >= 4 * kStep) {
    for (; i + 4 * kStep <= n; i += 4 * kStep) {
      a = combine<kOp>(a, load(x + i));
      b = combine<kOp>(b, load(x + i + kStep));
      c = combine<kOp>(c, load(x + i + 2 * kStep));
      d = combine<kOp>(d, load(x + i + 3 * kStep));
    }
    a = combine<kOp>(combine<kOp>(a, b), combine<kOp>(c, d));
  }
  for (; i + kStep <= n; i += kStep) a = combine<kOp>(a, load(x + i));
  return i < n ? combine<kOp>(a, keepFirst(n - i, loadFirst(x + i, n - i), identity)) : a;
}

// Pairwise, down to short runs.
template <ReduceOp kOp, class T>
T reduceRun(const T* x, Index n) {
  constexpr Index kRun = kRunVectors * kLanes<T>;
  if (n <= kRun) return foldLanes<kOp>(reduceShortRun<kOp>(x, n));
  const Index half = roundUp(n / 2, kRun);
  const T first = reduceRun<kOp>(x, half), second = reduceRun<kOp>(x + half, n - half);
  return foldLanes<kOp, T, 0>(combine<kOp>(splat(first), splat(second)));
}

template <ReduceOp kOp, class T>
void reduceRows(const T* x, Index rows, Index n, T* out) {
  for (Index row = 0; row < rows; ++row) out[row] = reduceRun<kOp>(x + row * n, n);
}

template <ReduceOp kOp, class T>
void reduceColumns(Strided<const T> x, Index rows, Index columns, T* out) {
  constexpr int kStrip = 4;
  Index column = 0;
  for (; column + kStrip * kLanes<T> <= columns; column += kStrip * kLanes<T>) {
    Vec<T> totals[kStrip];
    TAPESCOPE_UNROLL
    for (int v = 0; v < kStrip; ++v) totals[v] = splat(kIdentity<kOp, T>);
    for (Index row = 0; row < rows; ++row) {
      const T* source = x.data + row * x.rowStride + column;
      TAPESCOPE_UNROLL
      for (int v = 0; v < kStrip; ++v) totals[v] = combine<kOp>(totals[v], load(source + v * kLanes<T>));
    }
    TAPESCOPE_UNROLL
    for (int v = 0; v < kStrip; ++v) store(out + column + v * kLanes<T>, totals[v]);
  }
  for (; column < columns; column += kLanes<T>) {
    const Index n = lesser(columns - column, kLanes<T>);
    Vec<T> total = splat(kIdentity<kOp, T>);
    for (Index row = 0; row < rows; ++row)
      total = combine<kOp>(total, loadFirst(x.data + row * x.rowStride + column, n));
    storeUpTo(out + column, n, total);
  }
}

template <class T>
Normalizer<T> softmaxRow(const T* x, Index n, bool isLog, T* out) {
  constexpr Index kRun = kRunVectors / 4 * kLanes<T>;
  const T largest = reduceRun<ReduceOp::Max>(x, n);
  const Vec<T> shift = splat(largest), zero = constant<T>(0);
  double total = 0;
  for (Index start = 0; start < n; start += kRun) {
    Vec<T> partial = zero;
    for (Index i = start; i < lesser(n, start + kRun); i += kLanes<T>) {
      Vec<T> power = exp(loadUpTo(x + i, n - i) - shift);
      if (n - i < kLanes<T>) power = keepFirst(n - i, power, zero);
      if (!isLog) storeUpTo(out + i, n - i, power);
      partial = partial + power;
    }
    total += foldLanes<ReduceOp::Sum>(partial);
  }
  const T sum = static_cast<T>(total);
  if (isLog) {
    const Vec<T> logSum = log(splat(sum));
    for (Index i = 0; i < n; i += kLanes<T>) storeUpTo(out + i, n - i, loadUpTo(x + i, n - i) - shift - logSum);
  } else {
    const Vec<T> scale = splat(1 / sum);
    for (Index i = 0; i < n; i += kLanes<T>) storeUpTo(out + i, n - i, loadUpTo(out + i, n - i) * scale);
  }
  return {largest, sum};
}

TAPESCOPE_INLINE Vec<double> loadWidened(const double* p) { return load(p); }

// The sums are kept in float64, which holds the square of every float32. n is small enough for T to count it.
template <class T>
Summary summarizeFinite(const T* x, Index n) {
  constexpr Index kStep = 2 * kLanes<T>;
  constexpr int kParts = static_cast<int>(kStep / kLanes<double>);
  const Vec<T> zero = constant<T>(0), one = constant<T>(1);
  Vec<T> least = splat(kInfinity<T>), greatest = -least, zeros = zero;
  Vec<double> sums[kParts], squares[kParts];
  TAPESCOPE_UNROLL
  for (int part = 0; part < kParts; ++part) sums[part] = squares[part] = splat(0.0);

  Index i = 0;
  for (; i + kStep <= n; i += kStep) {
    const Vec<T> a = load(x + i), b = load(x + i + kLanes<T>);
    least = min(min(a, b), least);
    greatest = max(max(a, b), greatest);
    zeros = zeros + (select(a == zero, one, zero) + select(b == zero, one, zero));
    TAPESCOPE_UNROLL
    for (int part = 0; part < kParts; ++part) {
      const Vec<double> wide = loadWidened(x + i + part * kLanes<double>);
      sums[part] = sums[part] + wide;
      squares[part] = mulAdd(wide, wide, squares[part]);
    }
  }
  TAPESCOPE_UNROLL
  for (int part = 1; part < kParts; ++part) {
    sums[0] = sums[0] + sums[part];
    squares[0] = squares[0] + squares[part];
  }
  Summary summary = {};
  summary.min = foldLanes<ReduceOp::Min>(least);
  summary.max = foldLanes<ReduceOp::Max>(greatest);
  summary.sum = foldLanes<ReduceOp::Sum>(sums[0]);
  summary.sumOfSquares = foldLanes<ReduceOp::Sum>(squares[0]);
  summary.zeros = foldLanes<ReduceOp::Sum>(zeros);
  for (; i < n; ++i) {
    const double value = x[i];
    summary.min = value < summary.min ? value : summary.min;
    summary.max = value > summary.max ? value : summary.max;
    summary.sum += value;
    summary.sumOfSquares += value * value;
    summary.zeros += value == 0;
  }
  return summary;
}

}  // namespace
}  // namespace tapescope
