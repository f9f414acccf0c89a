#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/axes.h"
#include "core/elements.h"
#include "core/short_rows.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"
#include "simd/routines.h"

namespace tapescope {
namespace {

constexpr int kSource = 0, kTarget = 1;
// A transposition moves squares of this side, so that both of its ends stay in the cache.
constexpr Index kTransposeSide = 64;

void checkReach(const Axis* axes, int rank, int side, Index offset, const Operand& operand) {
  Index first = offset, last = offset;
  for (int index = 0; index < rank; ++index) {
    const Index steps = axes[index].size - 1, stride = axes[index].strides[side];
    require(steps == 0 || std::llabs(stride) <= operand.size / steps, "strides that stay inside the operands");
    (stride < 0 ? first : last) += steps * stride;
  }
  require(first >= 0 && last < operand.size, "a region that lies inside the operands");
}

// Whether each step of an axis goes past everything inside it, so that no element of the target is written twice.
bool writesEachOnce(const Axes& axes) {
  Index reach = 0;
  for (int index = 0; index < axes.count(); ++index) {
    const Index stride = std::llabs(axes[index].strides[kTarget]);
    if (stride <= reach) return false;
    reach += stride * (axes[index].size - 1);
  }
  return true;
}

template <class Bits>
void copyRows(const Bits* source, Bits* target, Index rows, Index n, Offsets rowStrides, Offsets strides) {
  const Index from = strides[kSource], to = strides[kTarget];
  const auto copyShortRows = [&](auto length) {
    const Index sourceStep = rowStrides[kSource], targetStep = rowStrides[kTarget], count = rows;
    const Bits* x = source;
    Bits* out = target;
    for (Index row = 0; row < count; ++row) {
      for (Index i = 0; i < length; ++i) out[row * targetStep + i * to] = x[row * sourceStep + i * from];
    }
  };
  if (withShortLength(n, copyShortRows)) return;
  for (Index row = 0; row < rows; ++row) {
    const Bits* x = source + row * rowStrides[kSource];
    Bits* out = target + row * rowStrides[kTarget];
    if (to == 1 && from == 1 && n > 1) {
      std::memcpy(out, x, static_cast<size_t>(n) * sizeof(Bits));
    } else if (to == 1 && from == 0) {
      std::fill_n(out, n, Bits{*x});
    } else if (to == 1 && from == -1) {
      std::reverse_copy(x - (n - 1), x + 1, out);
    } else {
      for (Index i = 0; i < n; ++i) out[i * to] = x[i * from];
    }
  }
}

// The target is contiguous along the first axis and the source along axis `across`.
template <class T>
void copyTransposed(const Axes& axes, int across, Index total, const T* source, T* target) {
  const Axis rows = axes[0], columns = axes[across];
  Axes rest;
  for (int index = 1; index < axes.count(); ++index) {
    if (index != across) rest.addOuter(axes[index].size, axes[index].strides);
  }
  const Index sourceStride = rows.strides[kSource], targetStride = columns.strides[kTarget];
  const Index down = divideUp(rows.size, kTransposeSide), squares = down * divideUp(columns.size, kTransposeSide);
  const Index cost = lesser(rows.size, kTransposeSide) * lesser(columns.size, kTransposeSide);
  const auto transpose = routinesFor<T>().transpose;
  parallelFor(total / (rows.size * columns.size) * squares, grainFor(cost), [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      const Offsets offsets = rest.offsetsAt(task / squares);
      const Index top = task % down * kTransposeSide, left = task % squares / down * kTransposeSide;
      transpose({source + offsets[kSource] + top * sourceStride + left, sourceStride},
                lesser(kTransposeSide, rows.size - top), lesser(kTransposeSide, columns.size - left),
                {target + offsets[kTarget] + left * targetStride + top, targetStride});
    }
  });
}

void copyRegion(const Axes& axes, Index total, DType dtype, const void* source, void* target) {
  const bool isDisjoint = writesEachOnce(axes);
  const bool hasLongRows =
      isDisjoint && axes[0].strides[kTarget] == 1 && axes[0].strides[kSource] > 1 && axes[0].size >= 8;
  for (int across = 1; across < axes.count() && hasLongRows && bytesPerElement(dtype) >= 4; ++across) {
    if (axes[across].strides[kSource] != 1 || axes[across].size < 8) continue;
    return withFloat(bytesPerElement(dtype) == 4 ? DType::Float32 : DType::Float64, [&](auto zero) {
      using T = decltype(zero);
      copyTransposed(axes, across, total, static_cast<const T*>(source), static_cast<T*>(target));
    });
  }
  withBits(dtype, [&](auto zero) {
    using Bits = decltype(zero);
    parallelFor(total, isDisjoint ? kGrain : total, [&](Index begin, Index end) {
      axes.forEachBlock(begin, end, [&](Index, const Offsets& offsets, Index rows, Index columns) {
        copyRows(static_cast<const Bits*>(source) + offsets[kSource], static_cast<Bits*>(target) + offsets[kTarget],
                 rows, columns, axes[1].strides, axes[0].strides);
      });
    });
  });
}

}  // namespace

void copy(const Call& call) {
  const int rank = static_cast<int>(call.integer(0, 0, Axes::kCapacity, "the rank"));
  call.expectCounts(1, 1, 3 + 3 * rank);
  const Operand &source = call.input(0), &target = call.output();
  const DType dtype = call.commonDType();
  const auto distance = [&](int index) { return call.integer(index, -kMaxIndex, kMaxIndex, "an offset or stride"); };
  const Index sourceOffset = distance(1), targetOffset = distance(2);

  Axis listed[Axes::kCapacity];
  Index total = 1;
  for (int index = 0; index < rank; ++index) {
    const int first = 3 + 3 * (rank - 1 - index);
    listed[index] = {call.integer(first, 0, kMaxIndex, "a size"), {distance(first + 1), distance(first + 2), 0}};
    if (listed[index].size == 0) total = 0;
  }
  if (total == 0) return;
  for (int index = 0; index < rank; ++index) {
    require(listed[index].size <= target.size / total, "no more elements than the target holds");
    total *= listed[index].size;
  }
  checkReach(listed, rank, kSource, sourceOffset, source);
  checkReach(listed, rank, kTarget, targetOffset, target);

  // Going through the target in order writes whole cache lines.
  std::sort(listed, listed + rank, [](const Axis& a, const Axis& b) {
    return std::llabs(a.strides[kTarget]) < std::llabs(b.strides[kTarget]);
  });
  Axes axes;
  for (int index = 0; index < rank; ++index) axes.addOuter(listed[index].size, listed[index].strides);
  const Index width = bytesPerElement(dtype);
  copyRegion(axes, total, dtype, source.as<char>() + sourceOffset * width, target.as<char>() + targetOffset * width);
}

}  // namespace tapescope
