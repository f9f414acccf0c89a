// Gathers and scatters. Each first turns its indices into checked row numbers, and only then moves anything.
#include <algorithm>
#include <cstring>
#include <string>

#include "core/elements.h"
#include "core/indices.h"
#include "core/scratch.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"

namespace tapescope {
namespace {

constexpr Index kSkipped = -1;

enum class BadIndices { Refuse, Skip, SkipNegative, End };

[[noreturn]] void refuseIndex(Index index, Index position, Index size) {
  if (size == 0) refuse("index %lld at position %lld is out of range: the axis is empty.", index, position);
  refuse("index %lld at position %lld is out of range: the axis has size %lld, so indices must be from 0 to %lld.",
         index, position, size, size - 1);
}

[[noreturn]] void refuseCoordinates(const Index* coordinates, Index position, const Operand& tensor, int bad) {
  if (tensor.rank == 2) refuseIndex(coordinates[0], position, tensor.dims[0]);
  std::string text;
  for (int axis = 0; axis < tensor.rank - 1; ++axis) text += (axis == 0 ? "" : ",") + std::to_string(coordinates[axis]);
  refuse(
      "index [%.120s] at position %lld is out of range: axis %d has size %lld, so its indices must be at least 0 and "
      "below that.",
      text.c_str(), position, bad, tensor.dims[bad]);
}

// Finds the row of tensor[d1, ..., dD, inner] that each of indices[k, D] names.
void locateRows(const Operand& indices, const Operand& tensor, BadIndices policy, Index* rows) {
  const IndexReader reader(indices);
  const int depth = tensor.rank - 1;
  for (Index position = 0; position < indices.dims[0]; ++position) {
    Index coordinates[kMaxRank], row = 0;
    for (int axis = 0; axis < depth; ++axis) coordinates[axis] = reader[position * depth + axis];
    for (int axis = 0; axis < depth && row != kSkipped; ++axis) {
      const Index index = coordinates[axis];
      if (index >= 0 && index < tensor.dims[axis]) {
        row = row * tensor.dims[axis] + index;
      } else if (policy == BadIndices::Skip || (policy == BadIndices::SkipNegative && index < 0)) {
        row = kSkipped;
      } else {
        refuseCoordinates(coordinates, position, tensor, axis);
      }
    }
    rows[position] = row;
  }
}

// Checks the shapes tensor[d1, ..., dD, inner], indices[k, D] and slices[k, inner]. Returns k, or 0 if there is neither
// an index to check nor an element to move.
Index checkSlices(const Operand& tensor, const Operand& indices, const Operand& slices) {
  require(tensor.rank >= 1, "an inner axis");
  expectIndices(indices);
  indices.expectRank(2);
  indices.expectShape({indices.dims[0], tensor.rank - 1});
  slices.expectShape({indices.dims[0], tensor.fromEnd(1)});
  slices.expectDType(tensor.dtype);
  return indices.size == 0 && slices.size == 0 ? 0 : indices.dims[0];
}

template <class Bits>
void gatherRows(const Bits* source, const Index* rows, Index count, Index inner, Bits* out) {
  if (inner == 1) {
    for (Index i = 0; i < count; ++i) out[i] = rows[i] == kSkipped ? Bits{0} : source[rows[i]];
    return;
  }
  for (Index i = 0; i < count; ++i, out += inner) {
    if (rows[i] == kSkipped) {
      std::fill_n(out, inner, Bits{0});
    } else {
      std::memcpy(out, source + rows[i] * inner, static_cast<size_t>(inner) * sizeof(Bits));
    }
  }
}

// One thread and one order, so that repeated indices always give the same result.
template <class T, class Merge>
void scatterRows(const T* updates, const Index* rows, Index count, Index inner, T* out, Merge merge) {
  for (Index i = 0; i < count; ++i, updates += inner) {
    if (rows[i] == kSkipped) continue;
    T* target = out + rows[i] * inner;
    for (Index column = 0; column < inner; ++column) target[column] = merge(target[column], updates[column]);
  }
}

}  // namespace

void gather(const Call& call) {
  call.expectCounts(2, 1, 0);
  const Operand &params = call.input(0), &indices = call.input(1), &out = call.output();
  params.expectRank(4);
  indices.expectRank(2);
  const Index outer = params.dims[1], n = params.dims[2], inner = params.dims[3], k = indices.dims[1];
  indices.expectShape({params.dims[0], k});
  out.expectShape({params.dims[0], outer, k, inner});
  out.expectDType(params.dtype);
  const IndexReader reader(indices);
  const Scratch<Index> rows(indices.size);
  for (Index i = 0; i < indices.size; ++i) {
    const Index index = rows[i] = reader[i];
    if (index < 0 || index >= n) refuseIndex(index, i, n);
  }
  if (out.size == 0) return;

  withBits(out.dtype, [&](auto zero) {
    using Bits = decltype(zero);
    parallelFor(out.size / inner, grainFor(inner + 4), [&](Index begin, Index end) {
      while (begin < end) {
        const Index slab = begin / k, first = begin % k, count = lesser(k - first, end - begin);
        gatherRows(params.as<Bits>() + slab * n * inner, &rows[slab / outer * k + first], count, inner,
                   out.as<Bits>() + begin * inner);
        begin += count;
      }
    });
  });
}

void gatherNd(const Call& call) {
  call.expectCounts(2, 1, 1);
  const Operand &params = call.input(0), &indices = call.input(1), &out = call.output();
  const BadIndices policy = call.flag(0) ? BadIndices::Skip : BadIndices::Refuse;
  const Index k = checkSlices(params, indices, out), inner = out.dims[1];
  const Scratch<Index> rows(k);
  if (k > 0) locateRows(indices, params, policy, rows.data());
  withBits(out.dtype, [&](auto zero) {
    using Bits = decltype(zero);
    parallelFor(inner == 0 ? 0 : k, grainFor(inner + 4), [&](Index begin, Index end) {
      gatherRows(params.as<Bits>(), &rows[begin], end - begin, inner, out.as<Bits>() + begin * inner);
    });
  });
}

void scatterNd(const Call& call) {
  const bool hasBase = call.inputCount == 3;
  call.expectCounts(2 + hasBase, 1, 2);
  const Operand &indices = call.input(0), &updates = call.input(1), &out = call.output();
  const bool adds = call.flag(0);
  const BadIndices policy = call.choice<BadIndices>(1);
  const Index k = checkSlices(out, indices, updates), inner = updates.dims[1];
  if (hasBase) {
    call.input(2).expectSize(out.size);
    call.input(2).expectDType(out.dtype);
  }
  const Scratch<Index> rows(k);
  if (k > 0) locateRows(indices, out, policy, rows.data());

  parallelFor(out.bytes(), 8 * kGrain, [&](Index begin, Index end) {
    if (hasBase) {
      std::copy_n(call.input(2).as<char>() + begin, end - begin, out.as<char>() + begin);
    } else {
      std::fill_n(out.as<char>() + begin, end - begin, char{0});
    }
  });
  const auto scatter = [&](auto zero, auto merge) {
    using T = decltype(zero);
    scatterRows(updates.as<T>(), rows.data(), k, inner, out.as<T>(), merge);
  };
  if (!adds) return withBits(out.dtype, [&](auto zero) { scatter(zero, [](auto, auto update) { return update; }); });
  if (out.dtype == DType::Bool) return scatter(uint8_t{}, [](uint8_t a, uint8_t b) { return uint8_t{(a | b) != 0}; });
  withNumber(out.dtype, [&](auto zero) { scatter(zero, [](auto a, auto b) { return plus(a, b); }); });
}

}  // namespace tapescope
