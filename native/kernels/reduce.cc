#include <algorithm>
#include <limits>

#include "core/elements.h"
#include "core/indices.h"
#include "core/scratch.h"
#include "core/short_rows.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"
#include "simd/routines.h"

namespace tapescope {
namespace {

// A long axis is cut into blocks of a fixed length, whose results are then reduced in turn. That bounds the rounding
// error, and gives threads something to share that does not depend on their number.
constexpr Index kBlockElements = 16384;
constexpr Index kBlockRows = 64;
constexpr Index kBlockColumns = 1024;

template <ReduceOp kOp, class T>
constexpr T kIdentity = kOp == ReduceOp::Sum    ? T(0)
                        : kOp == ReduceOp::Prod ? T(1)
                        : kOp == ReduceOp::Max  ? std::numeric_limits<T>::min()
                                                : std::numeric_limits<T>::max();

template <ReduceOp kOp, class T>
T combine(T a, T b) {
  if constexpr (kOp == ReduceOp::Sum) return plus(a, b);
  if constexpr (kOp == ReduceOp::Prod) return times(a, b);
  // NaN wins, on either side.
  if constexpr (kOp == ReduceOp::Max) return b != b ? b : std::max(a, b);
  if constexpr (kOp == ReduceOp::Min) return b != b ? b : std::min(a, b);
}

template <ReduceOp kOp, class T>
void reduceIntegerRows(const T* x, Index rows, Index n, T* out) {
  for (Index row = 0; row < rows; ++row) {
    T total = kIdentity<kOp, T>;
    for (Index i = 0; i < n; ++i) total = combine<kOp>(total, x[row * n + i]);
    out[row] = total;
  }
}

template <ReduceOp kOp, class T>
void reduceIntegerColumns(Strided<const T> x, Index rows, Index columns, T* out) {
  std::fill_n(out, columns, kIdentity<kOp, T>);
  for (Index row = 0; row < rows; ++row) {
    const T* source = x.data + row * x.rowStride;
    for (Index column = 0; column < columns; ++column) out[column] = combine<kOp>(out[column], source[column]);
  }
}

template <ReduceOp kOp, class T>
bool reduceShortRows(const T* x, Index rows, Index n, T* out) {
  return withShortLength(n, [=](auto length) {
    for (Index row = 0; row < rows; ++row) {
      // A sum starts from 0, as longer ones do, so that one of negative zeros is positive.
      T total = kOp == ReduceOp::Sum ? plus(T(0), x[row * length]) : x[row * length];
      for (Index i = 1; i < length; ++i) total = combine<kOp>(total, x[row * length + i]);
      out[row] = total;
    }
  });
}

template <ReduceOp kOp, class T>
void reduceFloatRows(const T* x, Index rows, Index n, T* out) {
  if (!reduceShortRows<kOp>(x, rows, n, out)) routinesFor<T>().reduceRows[static_cast<int>(kOp)](x, rows, n, out);
}

template <class T>
struct Reducer {
  void (*rows)(const T* x, Index rows, Index n, T* out);
  void (*columns)(Strided<const T> x, Index rows, Index columns, T* out);
};

template <ReduceOp kOp, class T>
Reducer<T> reducerOf() {
  if constexpr (std::is_floating_point_v<T>) {
    return {reduceFloatRows<kOp, T>, routinesFor<T>().reduceColumns[static_cast<int>(kOp)]};
  } else {
    return {reduceIntegerRows<kOp, T>, reduceIntegerColumns<kOp, T>};
  }
}

template <class T>
Reducer<T> reducerFor(ReduceOp op) {
  if (op == ReduceOp::Sum) return reducerOf<ReduceOp::Sum, T>();
  if (op == ReduceOp::Prod) return reducerOf<ReduceOp::Prod, T>();
  return op == ReduceOp::Max ? reducerOf<ReduceOp::Max, T>() : reducerOf<ReduceOp::Min, T>();
}

// x[outer, n, inner] -> out[outer, inner], none of them empty.
template <class T>
void reduceMiddle(Reducer<T> reducer, const T* x, Index outer, Index n, Index inner, T* out) {
  const Index length = inner == 1 ? kBlockElements : kBlockRows;
  const Index blocks = divideUp(n, length), strips = divideUp(inner, kBlockColumns);
  const Scratch<T> partials(blocks > 1 ? outer * blocks * inner : 0);
  T* results = blocks > 1 ? partials.data() : out;
  const Index cost = lesser(n, length) * lesser(inner, kBlockColumns);
  parallelFor(outer * blocks * strips, 2 * grainFor(cost), [&](Index begin, Index end) {
    if (inner == 1 && blocks == 1) return reducer.rows(x + begin * n, end - begin, n, results + begin);
    for (Index task = begin; task < end; ++task) {
      const Index block = task / strips, left = task % strips * kBlockColumns, top = block % blocks * length;
      const T* source = x + (block / blocks * n + top) * inner + left;
      if (inner == 1) {
        reducer.rows(source, 1, lesser(length, n - top), results + block);
      } else {
        reducer.columns({source, inner}, lesser(length, n - top), lesser(kBlockColumns, inner - left),
                        results + block * inner + left);
      }
    }
  });
  if (blocks > 1) reduceMiddle<T>(reducer, results, outer, blocks, inner, out);
}

struct Reduction {
  const Operand& x;
  bool isReduced[kMaxRank];
  Index outSize;
};

// Reduces one run of neighbouring axes at a time, from the innermost outward.
template <class T>
void reduceAxes(ReduceOp op, const Reduction& reduction, const T* values, T* out) {
  const Reducer<T> reducer = reducerFor<T>(op);
  const Operand& x = reduction.x;
  if (x.size == 0) {
    reducer.rows(values, 1, 0, out);
    std::fill_n(out, reduction.outSize, T{*out});
    return;
  }
  if (x.size == reduction.outSize) std::copy_n(values, x.size, out);
  Scratch<T> buffers[2];
  Index size = x.size, inner = 1;
  for (int axis = x.rank - 1, turn = 0; size > reduction.outSize; turn ^= 1) {
    for (; !reduction.isReduced[axis] || x.dims[axis] == 1; --axis) inner *= x.dims[axis];
    Index n = 1;
    for (; axis >= 0 && (reduction.isReduced[axis] || x.dims[axis] == 1); --axis) n *= x.dims[axis];
    size /= n;
    T* target = size == reduction.outSize ? out : buffers[turn].reset(size);
    reduceMiddle(reducer, values, size / inner, n, inner, target);
    values = target;
  }
}

template <class T>
void average(const Reduction& reduction, T* out) {
  const Operand& x = reduction.x;
  const Index outSize = reduction.outSize, count = x.size / outSize;
  if constexpr (std::is_floating_point_v<T>) {
    reduceAxes(ReduceOp::Sum, reduction, x.as<T>(), out);
    for (Index i = 0; i < outSize; ++i) out[i] /= static_cast<T>(count);
  } else {
    // The mean of narrow integers is in range even when their sum is not.
    const Scratch<int64_t> wide(x.size), sums(outSize);
    convert(x.data, x.dtype, wide.data(), DType::Int64, x.size);
    reduceAxes(ReduceOp::Sum, reduction, wide.data(), sums.data());
    for (Index i = 0; i < outSize; ++i) out[i] = static_cast<T>(sums[i] / greater(count, 1));
  }
}

// As in TensorFlow, NaN is passed over.
template <bool kIsMax, class T>
Index positionOfExtreme(const T* x, Index n, Index stride) {
  if (stride == 1 && n >= 32) {
    // Finding the value with vectors and then looking for it beats one pass whose branches cannot be predicted.
    T extreme;
    reducerFor<T>(kIsMax ? ReduceOp::Max : ReduceOp::Min).rows(x, 1, n, &extreme);
    if (extreme == extreme) return std::find(x, x + n - 1, extreme) - x;
  }
  Index position = 0;
  T best = x[0];
  while (best != best && position + 1 < n) best = x[++position * stride];
  if (best != best) return 0;
  const auto isBetter = [&](T value) { return kIsMax ? value > best : value < best; };
  Index i = position + 1;
  for (; i < lesser(n, 32); ++i) {
    const T value = x[i * stride];
    position = isBetter(value) ? i : position;
    best = isBetter(value) ? value : best;
  }
  // Further on, a better one is rare. Skipping to it keeps each comparison from waiting for the last.
  for (; i < n; ++i) {
    while (i + 1 < n && !isBetter(x[i * stride])) ++i;
    if (isBetter(x[i * stride])) best = x[(position = i) * stride];
  }
  return position;
}

}  // namespace

void reduce(const Call& call) {
  const ReduceOp op = call.choice<ReduceOp>(0);
  call.expectCounts(1, 1, call.parameterCount);
  const Operand &x = call.input(0), &out = call.output();
  const DType dtype = call.commonDType();
  if (dtype == DType::Bool && op != ReduceOp::Max && op != ReduceOp::Min) refuseDType(dtype);
  Reduction reduction{x, {}, 1};
  for (Index index = 1, axis = -1; index < call.parameterCount; ++index) {
    axis = call.integer(static_cast<int>(index), axis + 1, x.rank - 1, "a reduced axis");
    reduction.isReduced[axis] = true;
  }
  for (int axis = 0; axis < x.rank; ++axis) reduction.outSize *= reduction.isReduced[axis] ? 1 : x.dims[axis];
  out.expectSize(reduction.outSize);
  if (out.size == 0) return;

  withNumberOrBool(dtype, [&](auto zero) {
    using T = decltype(zero);
    op == ReduceOp::Mean ? average(reduction, out.as<T>()) : reduceAxes(op, reduction, x.as<T>(), out.as<T>());
  });
  // All of nothing has come out as the greatest byte.
  if (dtype == DType::Bool) convert(out.data, dtype, out.data, dtype, out.size);
}

void argReduce(const Call& call) {
  call.expectCounts(1, 1, 1);
  const Operand &x = call.input(0), &out = call.output();
  const ReduceOp op = call.choice<ReduceOp>(0);
  require(op == ReduceOp::Max || op == ReduceOp::Min, "Max or Min");
  x.expectRank(3);
  const Index n = x.dims[1], inner = x.dims[2];
  out.expectShape({x.dims[0], inner});
  const IndexWriter indices(out, n);
  if (n == 0 && out.size > 0) refuse("the axis is empty, but must have an element to choose.");

  withNumberOrBool(x.dtype, [&](auto zero) {
    using T = decltype(zero);
    const auto find = op == ReduceOp::Max ? &positionOfExtreme<true, T> : &positionOfExtreme<false, T>;
    parallelFor(out.size, grainFor(4 * n), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) indices.set(i, find(x.as<T>() + i / inner * n * inner + i % inner, n, inner));
    });
  });
}

}  // namespace tapescope
