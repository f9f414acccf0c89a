#include "core/axes.h"
#include "core/elements.h"
#include "core/thread_pool.h"
#include "gemm/gemm.h"
#include "kernels/kernels.h"

namespace tapescope {
namespace {

template <class T>
MatrixView<T> firstMatrix(const Operand& operand, bool isTransposed) {
  const MatrixView<T> stored{operand.as<T>(), operand.fromEnd(1), 1};
  return isTransposed ? stored.transposed() : stored;
}

template <class T>
void multiplyBatch(const Axes& batch, Index count, Product<T> first) {
  const Index m = first.m, k = first.k, n = first.n;
  // Matrices that all meet the same b are the rows of one tall matrix.
  if (batch.count() == 1 && batch[0].strides[0] == 1 && batch[0].strides[1] == 0 && first.a.rowStride == k &&
      first.a.columnStride == 1) {
    first.m *= count;
    count = 1;
  }
  if (count == 1) return gemm(first);

  // A few large products are better shared one at a time.
  const Index grain = productsPerGrain(m, k, n);
  const bool isFew = grain == 1 && count < 4 * availableThreads() && count % availableThreads() != 0;
  parallelFor(count, isFew ? count : grain, [&](Index begin, Index end) {
    for (Index index = begin; index < end; ++index) {
      const Offsets offsets = batch.offsetsAt(index);
      Product<T> product = first;
      product.a.data += offsets[0] * m * k;
      product.b.data += offsets[1] * k * n;
      product.c += index * m * n;
      gemm(product);
    }
  });
}

}  // namespace

void matMul(const Call& call) {
  call.expectCounts(2, 1, 2);
  const Operand &a = call.input(0), &b = call.input(1), &out = call.output();
  const bool flipsA = call.flag(0), flipsB = call.flag(1);
  require(a.rank >= 2 && b.rank >= 2 && out.rank >= 2, "matrices");
  const Index m = a.fromEnd(flipsA ? 1 : 2), k = a.fromEnd(flipsA ? 2 : 1), n = b.fromEnd(flipsB ? 2 : 1);
  require(b.fromEnd(flipsB ? 1 : 2) == k && out.fromEnd(2) == m && out.fromEnd(1) == n, "sizes [m,k], [k,n] and [m,n]");
  const Axes batch = broadcastAxes(call.operands, 2, out, 2);
  withNumber(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    if (out.size == 0) return;
    multiplyBatch<T>(batch, out.size / (m * n),
                     {m, k, n, firstMatrix<T>(a, flipsA), firstMatrix<T>(b, flipsB), out.as<T>(), n, false});
  });
}

}  // namespace tapescope
