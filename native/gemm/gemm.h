// The general matrix product, in three layers: gemm.cc chooses a method and cuts the work into blocks that fit the
// caches, simd/pack.h lays the blocks out, and simd/multiply.h multiplies tiles in registers.
#pragma once

#include "core/index.h"

namespace tapescope {

// A view of a matrix, one of whose strides is 1.
template <class T>
struct MatrixView {
  const T* data;
  Index rowStride, columnStride;

  const T* at(Index row, Index column) const { return data + row * rowStride + column * columnStride; }
  MatrixView from(Index row, Index column) const { return {at(row, column), rowStride, columnStride}; }
  MatrixView transposed() const { return {data, columnStride, rowStride}; }
};

// c[m, n] = or += a[m, k] b[k, n].
template <class T>
struct Product {
  Index m, k, n;
  MatrixView<T> a, b;
  T* c;
  Index cRowStride;
  bool accumulate;
};

// About the least number of multiplications that repay handing them to another thread.
constexpr Index kProductGrain = 1 << 19;

// The number of products of this size that make a grain.
inline Index productsPerGrain(Index m, Index k, Index n) {
  return static_cast<Index>(kProductGrain / (static_cast<double>(m + 2) * (k + 2) * (n + 16))) + 1;
}

// For float, double, int32_t, int64_t and uint8_t. The order of each sum depends only on the sizes and strides.
template <class T>
void gemm(const Product<T>& product);

}  // namespace tapescope
