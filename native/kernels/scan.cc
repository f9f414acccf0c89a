#include <algorithm>

#include "core/cancel.h"
#include "core/elements.h"
#include "core/short_rows.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"

namespace tapescope {
namespace {

constexpr Index kStrip = 64;

// float32 totals are kept in float64, so that long scans do not drift.
template <class T>
using Total = std::conditional_t<std::is_floating_point_v<T>, double, T>;

// Takes an element into the total, and returns the scan's result there.
template <bool kIsProduct, class T>
T advanceTotal(Total<T>& total, T element, bool isExclusive) {
  const Total<T> before = total, value = element;
  total = kIsProduct ? times(total, value) : plus(total, value);
  return static_cast<T>(isExclusive ? before : total);
}

template <bool kIsProduct, class T>
bool scanShortRows(const T* x, Index rows, Index n, bool isExclusive, T* out) {
  return withShortLength(n, [=](auto length) {
    for (Index start = 0; start < rows * length; start += length) {
      Total<T> total = kIsProduct;
      for (Index i = 0; i < length; ++i) out[start + i] = advanceTotal<kIsProduct>(total, x[start + i], isExclusive);
    }
  });
}

// Runs down `width` neighbouring columns at once.
template <bool kIsProduct, class T>
void scanStrip(const T* x, Index n, Index stride, Index width, bool isExclusive, T* out) {
  const auto advance = [&](Total<T>& total, Index position) {
    out[position] = advanceTotal<kIsProduct>(total, x[position], isExclusive);
  };
  if (width == 1) {
    Total<T> total = kIsProduct;
    for (Index start = 0; start < n; start += kGrain) {
      if (start > 0) throwIfCancelled();
      for (Index i = start, end = lesser(n, start + kGrain); i < end; ++i) advance(total, i * stride);
    }
    return;
  }
  Total<T> totals[kStrip];
  std::fill_n(totals, width, Total<T>{kIsProduct});
  CancelPacer pacer;
  for (Index i = 0; i < n; ++i) {
    pacer.advance(width);
    for (Index column = 0; column < width; ++column) advance(totals[column], i * stride + column);
  }
}

}  // namespace

void scan(const Call& call) {
  call.expectCounts(1, 1, 3);
  const Operand &x = call.input(0), &out = call.output();
  const ReduceOp op = call.choice<ReduceOp>(0);
  require(op == ReduceOp::Sum || op == ReduceOp::Prod, "Sum or Prod");
  const bool isExclusive = call.flag(1), isReversed = call.flag(2);
  x.expectRank(3);
  out.expectShapeOf(x);
  const Index n = x.dims[1], inner = x.dims[2], strips = divideUp(inner, kStrip);
  withNumber(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    const auto run = op == ReduceOp::Prod ? &scanStrip<true, T> : &scanStrip<false, T>;
    const auto runShort = op == ReduceOp::Prod ? &scanShortRows<true, T> : &scanShortRows<false, T>;
    parallelFor(n == 0 ? 0 : x.dims[0] * strips, grainFor(4 * n * lesser(inner, kStrip)), [&](Index begin, Index end) {
      const bool isAlongRows = inner == 1 && !isReversed;
      if (isAlongRows && runShort(x.as<T>() + begin * n, end - begin, n, isExclusive, out.as<T>() + begin * n)) return;
      // A division for each task would cost more than a short scan does.
      Index outer = begin / strips, left = begin % strips * kStrip;
      for (Index task = begin; task < end; ++task, left += kStrip) {
        if (left >= inner) left = 0, ++outer;
        const Index first = (outer * n + (isReversed ? n - 1 : 0)) * inner + left;
        run(x.as<T>() + first, n, isReversed ? -inner : inner, lesser(kStrip, inner - left), isExclusive,
            out.as<T>() + first);
      }
    });
  });
}

}  // namespace tapescope
