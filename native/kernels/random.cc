// Counter-based random numbers: there is no state, so any thread can make any element.
#include <algorithm>
#include <cmath>

#include "core/cancel.h"
#include "core/elements.h"
#include "core/half.h"
#include "core/indices.h"
#include "core/scratch.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"
#include "simd/routines.h"

namespace tapescope {
namespace {

constexpr Index kBatch = RandomBatch::kCapacity;
constexpr Index kRandomGrain = kGrain / 16;

class Generator {
 public:
  // The key and the stream are the call's parameters from `first` on.
  Generator(const Call& call, int first)
      : key_(call.integer(first, 0, kMaxIndex, "the key")),
        stream_(call.integer(first + 1, 0, kMaxIndex, "the stream")) {}

  // For each of `count` <= kBatch positions from `start`, calls accept(position - start, word, word) with fresh words
  // until it returns true. The bits of a counter above its position's 53 number the attempts.
  template <class Accept>
  void draw(Index start, Index count, const Accept& accept) const {
    constexpr uint64_t kAttempt = uint64_t{1} << 53;
    RandomBatch batch;
    for (Index i = 0; i < count; ++i) batch.counters[i] = start + i;
    while (count > 0) {
      chosenInstructionSet().philox(key_, stream_, count, batch);
      Index rejected = 0;
      for (Index i = 0; i < count; ++i) {
        const uint64_t counter = batch.counters[i];
        batch.counters[rejected] = counter + kAttempt;
        rejected += !accept(static_cast<Index>(counter % kAttempt) - start, batch.first[i], batch.second[i]);
      }
      count = rejected;
    }
  }

 private:
  uint64_t key_, stream_;
};

// A multiple of 2^-digits in [0, 1), which a float with that many digits holds without rounding up to 1.
double fractionOf(uint64_t word, int digits = 53) {
  return static_cast<double>(static_cast<int64_t>(word >> (64 - digits) << (53 - digits))) * 0x1p-53;
}

// Marsaglia's polar method has two steps: find a point inside the unit circle, then scale it into two normal values.
bool findPoint(uint64_t first, uint64_t second, double* point) {
  const double x = point[0] = 2 * fractionOf(first) - 1, y = point[1] = 2 * fractionOf(second) - 1;
  return (x * x + y * y < 1) & (x * x + y * y > 0);
}

void scalePoint(double* point) {
  const double square = point[0] * point[0] + point[1] * point[1], scale = std::sqrt(-2 * std::log(square) / square);
  point[0] *= scale;
  point[1] *= scale;
}

// Each position gives a pair of values.
void drawPairs(const Generator& generator, Distribution distribution, int digits, Index start, Index count,
               double* values) {
  if (distribution == Distribution::Uniform) {
    generator.draw(start, count, [&](Index i, uint64_t first, uint64_t second) {
      values[2 * i] = fractionOf(first, digits);
      values[2 * i + 1] = fractionOf(second, digits);
      return true;
    });
  } else if (distribution == Distribution::Normal) {
    generator.draw(start, count,
                   [&](Index i, uint64_t first, uint64_t second) { return findPoint(first, second, values + 2 * i); });
    for (Index i = 0; i < count; ++i) scalePoint(values + 2 * i);
  } else {
    int kept[kBatch] = {};
    generator.draw(start, count, [&](Index i, uint64_t first, uint64_t second) {
      double point[2];
      if (!findPoint(first, second, point)) return false;
      scalePoint(point);
      for (const double value : point) {
        if (kept[i] < 2 && std::fabs(value) < 2) values[2 * i + kept[i]++] = value;
      }
      return kept[i] == 2;
    });
  }
}

int digitsOf(DType dtype) {
  if (isHalf(dtype)) return dtype == DType::Float16 ? Float16::kDigits : BFloat16::kDigits;
  if (dtype != DType::Float32 && dtype != DType::Float64) refuseDType(dtype);
  return dtype == DType::Float32 ? 24 : 53;
}

// Every dtype gets the same float64 values, rounded.
void fillFloats(const Generator& generator, Distribution distribution, const Operand& out) {
  const int digits = digitsOf(out.dtype);
  parallelFor(divideUp(out.size, 2), kRandomGrain, [&](Index begin, Index end) {
    double values[2 * kBatch];
    for (Index start = begin; start < end; start += kBatch) {
      const Index count = lesser(kBatch, end - start);
      drawPairs(generator, distribution, digits, start, count, values);
      convert(values, DType::Float64, out.as<char>() + 2 * start * bytesPerElement(out.dtype), out.dtype,
              lesser(2 * count, out.size - 2 * start));
    }
  });
}

template <class T>
void fillIntegers(const Generator& generator, Index low, Index high, T* out, Index size) {
  if (low >= high && size > 0) refuse("the range [%lld, %lld) is empty: its start must be below its end.", low, high);
  const uint64_t least = static_cast<uint64_t>(low), span = static_cast<uint64_t>(high) - least;
  parallelFor(size, kRandomGrain, [&](Index begin, Index end) {
    // Rejecting the words below 2^64 mod span leaves a whole number of spans, so that no value is favoured.
    const uint64_t unfair = (0 - span) % span;
    for (Index start = begin; start < end; start += kBatch) {
      generator.draw(start, lesser(kBatch, end - start), [&](Index i, uint64_t word, uint64_t) {
        out[start + i] = static_cast<T>(least + word % span);
        return word >= unfair;
      });
    }
  });
}

// The running totals of a row's unnormalised probabilities. As in TensorFlow, only finite logits can be drawn.
template <class T>
void accumulateWeights(const T* logits, Index n, Index row, double* totals) {
  double largest = -INFINITY, total = 0;
  for (Index i = 0; i < n; ++i) {
    if (std::isfinite(logits[i]) && logits[i] > largest) largest = logits[i];
  }
  if (std::isinf(largest)) refuse("row %lld has no finite logit, but needs at least one class that can be drawn.", row);
  for (Index i = 0; i < n; ++i) totals[i] = total += std::isfinite(logits[i]) ? std::exp(logits[i] - largest) : 0;
}

}  // namespace

void random(const Call& call) {
  const Distribution distribution = call.choice<Distribution>(0);
  const bool isInteger = distribution == Distribution::UniformInt;
  call.expectCounts(isInteger ? 2 : 0, 1, 3);
  const Generator generator(call, 1);
  const Operand& out = call.output();
  if (!isInteger) return fillFloats(generator, distribution, out);
  call.input(0).expectSize(1);
  call.input(1).expectSize(1);
  withInteger(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    fillIntegers(generator, *call.input(0).as<T>(), *call.input(1).as<T>(), out.as<T>(), out.size);
  });
}

void multinomial(const Call& call) {
  call.expectCounts(1, 1, 2);
  const Operand &logits = call.input(0), &out = call.output();
  const Generator generator(call, 0);
  logits.expectRank(2);
  out.expectRank(2);
  const Index rows = logits.dims[0], n = logits.dims[1], samples = out.dims[1];
  out.expectShape({rows, samples});
  const IndexWriter indices(out, n);
  withFloat(logits.dtype, [&](auto zero) {
    parallelFor(samples == 0 ? 0 : rows, grainFor(32 * (n + samples)), [&](Index begin, Index end) {
      const Scratch<double> totals(n);
      for (Index row = begin; row < end; ++row) {
        accumulateWeights(logits.as<decltype(zero)>() + row * n, n, row, totals.data());
        for (Index start = row * samples, stop = start + samples; start < stop; start += kBatch) {
          throwIfCancelled();
          generator.draw(start, lesser(kBatch, stop - start), [&](Index i, uint64_t word, uint64_t) {
            const double point = fractionOf(word) * totals[n - 1];
            indices.set(start + i, std::upper_bound(&totals[0], &totals[n - 1], point) - totals.data());
            return true;
          });
        }
      }
    });
  });
}

}  // namespace tapescope
