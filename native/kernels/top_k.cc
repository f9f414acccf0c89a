#include <algorithm>

#include "core/cancel.h"
#include "core/elements.h"
#include "core/indices.h"
#include "core/scratch.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"

namespace tapescope {
namespace {

template <class T>
struct Candidate {
  T value;
  Index position;

  bool operator<(const Candidate& other) const {
    return outranks(value, other.value) || (!outranks(other.value, value) && position < other.position);
  }
};

// Leaves the best k, in order, at the front of `kept`, which has room for `capacity` >= k. Whenever that fills up it is
// cut back to the best k, and the worst of those then turns most later elements away with one comparison.
template <class T, class Less>
void keepBest(const T* x, Index n, Index k, Index capacity, Candidate<T>* kept, Less less) {
  if (k == 1) {
    Candidate<T> best{x[0], 0};
    for (Index i = 1; i < n; ++i) best = outranks(x[i], best.value) ? Candidate<T>{x[i], i} : best;
    *kept = best;
    return;
  }
  Index count = 0;
  for (; count < capacity; ++count) kept[count] = {x[count], count};
  for (Index next = count; count > k;) {
    std::nth_element(kept, kept + k - 1, kept + count, less);
    const T worst = kept[k - 1].value;
    for (count = k; next < n && count < capacity; ++next) {
      if (outranks(x[next], worst)) kept[count++] = {x[next], next};
    }
  }
  std::sort(kept, kept + k, less);
}

}  // namespace

void topK(const Call& call) {
  call.expectCounts(1, 2, 0);
  const Operand &x = call.input(0), &values = call.output(0);
  x.expectRank(2);
  values.expectRank(2);
  const Index rows = x.dims[0], n = x.dims[1], k = values.dims[1];
  values.expectShape({rows, k});
  values.expectDType(x.dtype);
  call.output(1).expectShapeOf(values);
  const IndexWriter indices(call.output(1), n);
  if (k > n) refuse("k is %lld, but must not exceed the %lld elements of the last axis.", k, n);

  withNumber(x.dtype, [&](auto zero) {
    using T = decltype(zero);
    const Index capacity = lesser(n, 2 * k + 8);
    parallelFor(k == 0 ? 0 : rows, grainFor(8 * n + 64 * k), [&](Index begin, Index end) {
      const Scratch<Candidate<T>> kept(capacity);
      CancelPacer pacer;
      const auto less = [&](const Candidate<T>& a, const Candidate<T>& b) {
        pacer.advance(1);
        return a < b;
      };
      for (Index row = begin; row < end; ++row) {
        keepBest(x.as<T>() + row * n, n, k, capacity, kept.data(), less);
        for (Index i = 0; i < k; ++i) {
          values.as<T>()[row * k + i] = kept[i].value;
          indices.set(row * k + i, kept[i].position);
        }
      }
    });
  });
}

}  // namespace tapescope
