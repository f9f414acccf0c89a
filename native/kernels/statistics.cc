// What the debugger shows of a tensor.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/elements.h"
#include "core/scratch.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"
#include "simd/routines.h"

namespace tapescope {
namespace {

// Each piece is summarised by itself, and the summaries are merged in order.
constexpr Index kPiece = 16384;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Summary kNothing = {kInfinity, -kInfinity, 0, 0, 0, 0, 0};

// Shows the elements [begin, end) to visit(values, count) as float64, a batch at a time.
template <class Visit>
void forEachBatch(const Operand& x, Index begin, Index end, Visit&& visit) {
  constexpr Index kBatch = 1024;
  double values[kBatch];
  for (; begin < end; begin += kBatch) {
    const Index count = lesser(kBatch, end - begin);
    convert(x.as<char>() + begin * bytesPerElement(x.dtype), x.dtype, values, DType::Float64, count);
    visit(values, count);
  }
}

void merge(Summary& total, const Summary& part) {
  total.min = std::min(total.min, part.min);
  total.max = std::max(total.max, part.max);
  total.sum += part.sum;
  total.sumOfSquares += part.sumOfSquares;
  total.zeros += part.zeros;
  total.nans += part.nans;
  total.infinities += part.infinities;
}

// Moves the finite values to the front, and summarises those.
Summary summarizeAny(double* values, Index count) {
  Index finite = 0, nans = 0;
  for (Index i = 0; i < count; ++i) {
    const double value = values[finite] = values[i];
    finite += std::isfinite(value);
    nans += std::isnan(value);
  }
  Summary summary = routinesFor<double>().summarizeFinite(values, finite);
  summary.nans = static_cast<double>(nans);
  summary.infinities = static_cast<double>(count - finite - nans);
  return summary;
}

Summary summarizePiece(const Operand& x, Index begin) {
  const Index n = lesser(kPiece, x.size - begin);
  if (x.dtype == DType::Float32 || x.dtype == DType::Float64) {
    const Summary summary = x.dtype == DType::Float32
                                ? routinesFor<float>().summarizeFinite(x.as<float>() + begin, n)
                                : routinesFor<double>().summarizeFinite(x.as<double>() + begin, n);
    if (std::isfinite(summary.sumOfSquares)) return summary;
  }
  Summary total = kNothing;
  forEachBatch(x, begin, begin + n, [&](double* values, Index count) { merge(total, summarizeAny(values, count)); });
  return total;
}

}  // namespace

void statistics(const Call& call) {
  call.expectCounts(1, 1, 0);
  const Operand &x = call.input(0), &out = call.output();
  out.expectDType(DType::Float64);
  out.expectSize(sizeof(Summary) / sizeof(double));
  const Index pieces = divideUp(x.size, kPiece);
  Summary total = pieces == 1 ? summarizePiece(x, 0) : kNothing;
  if (pieces > 1) {
    const Scratch<Summary> summaries(pieces);
    parallelFor(pieces, grainFor(kPiece), [&](Index begin, Index end) {
      for (Index piece = begin; piece < end; ++piece) summaries[piece] = summarizePiece(x, piece * kPiece);
    });
    for (Index piece = 0; piece < pieces; ++piece) merge(total, summaries[piece]);
  }
  std::memcpy(out.data, &total, sizeof total);
}

void histogram(const Call& call) {
  call.expectCounts(1, 1, 2);
  const Operand &x = call.input(0), &out = call.output();
  const double low = call.number(0), high = call.number(1);
  out.expectDType(DType::Float64);
  require(out.rank == 1 && out.size > 0, "at least one bin");
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    refuse("the range is [%g, %g], but must be finite and must not descend.", low, high);
  }
  double* counts = out.as<double>();
  std::fill_n(counts, out.size, 0.0);
  // Shrinking a huge range keeps the products below finite.
  const double shrink = high - low > 0x1p960 ? 0x1p-64 : 1;
  const double start = low * shrink, width = high * shrink - start, bins = static_cast<double>(out.size);
  forEachBatch(x, 0, x.size, [&](const double* values, Index count) {
    for (Index i = 0; i < count; ++i) {
      if (!(values[i] >= low && values[i] <= high)) continue;
      const double bin = values[i] == high ? bins : (values[i] * shrink - start) * bins / width;
      counts[lesser(static_cast<Index>(bin), out.size - 1)] += 1;
    }
  });
}

}  // namespace tapescope
