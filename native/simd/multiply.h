// The micro-kernels of matrix products and depthwise convolutions.
#pragma once

#include "simd/vector.h"

namespace tapescope {
namespace {

template <int kRows, int kVectors, class T>
void multiplyTile(const Tile<T>& tile) {
  Vec<T> sums[kRows][kVectors];
  TAPESCOPE_UNROLL
  for (int row = 0; row < kRows; ++row) {
    TAPESCOPE_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[row][v] = constant<T>(0);
  }

  const Index depth = tile.depth, aRowStride = tile.aRowStride, aDepthStride = tile.aDepthStride;
  const T* const a = tile.a;
  const Strided<const T> b = tile.b;
  Index k = 0;
  do {
    Vec<T> right[kVectors];
    TAPESCOPE_UNROLL
    for (int v = 0; v < kVectors; ++v) right[v] = load(b.data + k * b.rowStride + v * kLanes<T>);
    TAPESCOPE_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const Vec<T> left = splat(a[row * aRowStride + k * aDepthStride]);
      TAPESCOPE_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[row][v] = mulAdd(left, right[v], sums[row][v]);
    }
  } while (++k < depth);

  const Strided<T> c = tile.c;
  const Index lastLanes = tile.columns - (kVectors - 1) * kLanes<T>;
  const bool accumulate = tile.accumulate;
  TAPESCOPE_UNROLL
  for (int row = 0; row < kRows; ++row) {
    TAPESCOPE_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      T* target = c.data + row * c.rowStride + v * kLanes<T>;
      const Index n = v == kVectors - 1 ? lastLanes : kLanes<T>;
      storeUpTo(target, n, accumulate ? loadUpTo(target, n) + sums[row][v] : sums[row][v]);
    }
  }
}

// Every row is summed in the same order, however many are taken together.
template <int kRows, class T>
TAPESCOPE_INLINE void dotSomeRows(Strided<const T> matrix, const T* vector, Index n, T* out, Index outStride,
                                  bool add) {
  Vec<T> even[kRows], odd[kRows];
  TAPESCOPE_UNROLL
  for (int row = 0; row < kRows; ++row) even[row] = odd[row] = constant<T>(0);
  Index i = 0;
  for (; i + 2 * kLanes<T> <= n; i += 2 * kLanes<T>) {
    const Vec<T> first = load(vector + i), second = load(vector + i + kLanes<T>);
    TAPESCOPE_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const T* source = matrix.data + row * matrix.rowStride + i;
      even[row] = mulAdd(load(source), first, even[row]);
      odd[row] = mulAdd(load(source + kLanes<T>), second, odd[row]);
    }
  }
  for (; i < n; i += kLanes<T>) {
    const Index count = lesser(n - i, kLanes<T>);
    const Vec<T> rest = loadFirst(vector + i, count);
    TAPESCOPE_UNROLL
    for (int row = 0; row < kRows; ++row) {
      even[row] = mulAdd(loadFirst(matrix.data + row * matrix.rowStride + i, count), rest, even[row]);
    }
  }
  TAPESCOPE_UNROLL
  for (int row = 0; row < kRows; ++row) {
    const T sum = foldLanes<ReduceOp::Sum>(even[row] + odd[row]);
    out[row * outStride] = add ? out[row * outStride] + sum : sum;
  }
}

template <class T>
void dotRows(Strided<const T> matrix, const T* vector, Index rows, Index n, T* out, Index outStride, bool add) {
  const Index stride = matrix.rowStride;
  Index row = 0;
  for (; row + 4 <= rows; row += 4) {
    dotSomeRows<4, T>({matrix.data + row * stride, stride}, vector, n, out + row * outStride, outStride, add);
  }
  for (; row < rows; ++row) {
    dotSomeRows<1, T>({matrix.data + row * stride, stride}, vector, n, out + row * outStride, outStride, add);
  }
}

template <class T>
void multiplyAdd(Strided<const T> a, Strided<const T> b, Index rows, Index columns, Strided<T> out) {
  for (Index column = 0; column < columns; column += kLanes<T>) {
    const Index n = columns - column;
    Vec<T> total = constant<T>(0);
    for (Index row = 0; row < rows; ++row) {
      const Vec<T> left = loadUpTo(a.data + row * a.rowStride + column, n);
      const Vec<T> right = loadUpTo(b.data + row * b.rowStride + column, n);
      T* target = out.data + row * out.rowStride + column;
      if (out.rowStride == 0) {
        total = mulAdd(left, right, total);
      } else {
        storeUpTo(target, n, mulAdd(left, right, loadUpTo(target, n)));
      }
    }
    if (out.rowStride == 0) storeUpTo(out.data + column, n, loadUpTo(out.data + column, n) + total);
  }
}

}  // namespace
}  // namespace tapescope
