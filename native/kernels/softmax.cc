#include <cmath>

#include "core/elements.h"
#include "core/indices.h"
#include "core/short_rows.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"
#include "simd/routines.h"

namespace tapescope {
namespace {

// The cost of a row, in additions: an exponential for each element, and two reductions across lanes.
Index rowGrain(Index n) { return grainFor(4 * n + 128); }

// Rows too short to fill a vector are laid end to end for their exponentials.
constexpr Index kShortRow = 6, kShortRowsAtOnce = 512;

template <class T, class Length>
void softmaxShortRows(const T* x, Index rows, Length n, T* out) {
  for (Index start = 0; start < rows * n; start += n) {
    T largest = x[start];
    for (Index i = 1; i < n; ++i) largest = x[start + i] > largest ? x[start + i] : largest;
    for (Index i = 0; i < n; ++i) out[start + i] = x[start + i] - largest;
  }
  routinesFor<T>().map[static_cast<int>(MapOp::Exp)]({1, rows * n, {{out, 0, 1}}, out});
  for (T* row = out; row < out + rows * n; row += n) {
    T sum = 0;
    for (Index i = 0; i < n; ++i) sum += row[i];
    const T scale = 1 / sum;
    for (Index i = 0; i < n; ++i) row[i] *= scale;
  }
}

// Each of these two turns a row of probabilities into the backprop, and returns the loss.

template <class T>
T sparseLoss(const T* logits, Index n, Normalizer<T> normalizer, Index label, Index row, T* probabilities) {
  if (label < 0 || label >= n) {
    refuse("label %lld in row %lld is out of range: with %lld classes, labels must be from 0 to %lld.", label, row, n,
           n - 1);
  }
  probabilities[label] -= 1;
  return std::log(normalizer.sum) - (logits[label] - normalizer.max);
}

template <class T>
T denseLoss(const T* logits, Index n, Normalizer<T> normalizer, const T* labels, T* probabilities) {
  const T logSum = std::log(normalizer.sum);
  double loss = 0;
  for (Index i = 0; i < n; ++i) {
    loss += labels[i] * (logSum - (logits[i] - normalizer.max));
    probabilities[i] -= labels[i];
  }
  return static_cast<T>(loss);
}

}  // namespace

void softmax(const Call& call) {
  call.expectCounts(1, 1, 1);
  const Operand &x = call.input(0), &out = call.output();
  const bool isLog = call.flag(0);
  x.expectRank(2);
  out.expectShapeOf(x);
  const Index n = x.dims[1];
  withFloat(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    const auto softmaxRow = routinesFor<T>().softmax;
    parallelFor(n == 0 ? 0 : x.dims[0], rowGrain(n), [&](Index begin, Index end) {
      if (isLog || n > kShortRow) {
        for (Index row = begin; row < end; ++row) softmaxRow(x.as<T>() + row * n, n, isLog, out.as<T>() + row * n);
        return;
      }
      for (Index row = begin; row < end; row += kShortRowsAtOnce) {
        const auto run = [&](auto length) {
          softmaxShortRows(x.as<T>() + row * n, lesser(kShortRowsAtOnce, end - row), length, out.as<T>() + row * n);
        };
        if (!withShortLength(n, run)) run(n);
      }
    });
  });
}

void crossEntropy(const Call& call) {
  call.expectCounts(2, 2, 0);
  const Operand &logits = call.input(0), &labels = call.input(1), &loss = call.output(0), &backprop = call.output(1);
  logits.expectRank(2);
  const Index rows = logits.dims[0], n = logits.dims[1];
  const bool isSparse = isIndex(labels.dtype);
  isSparse ? labels.expectShape({rows}) : labels.expectShapeOf(logits);
  if (!isSparse) labels.expectDType(logits.dtype);
  loss.expectShape({rows});
  loss.expectDType(logits.dtype);
  backprop.expectShapeOf(logits);
  backprop.expectDType(logits.dtype);
  if (n == 0 && rows > 0) refuse("the logits have no classes, but need at least one.");

  withFloat(logits.dtype, [&](auto zero) {
    using T = decltype(zero);
    const auto softmaxRow = routinesFor<T>().softmax;
    parallelFor(rows, rowGrain(n), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const T* x = logits.as<T>() + row * n;
        T* out = backprop.as<T>() + row * n;
        const Normalizer<T> normalizer = softmaxRow(x, n, false, out);
        loss.as<T>()[row] = isSparse ? sparseLoss(x, n, normalizer, IndexReader(labels)[row], row, out)
                                     : denseLoss(x, n, normalizer, labels.as<T>() + row * n, out);
      }
    });
  });
}

}  // namespace tapescope
