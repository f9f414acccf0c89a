// Counter-based random numbers: there is no state, so any thread can make any element.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/elements.h"
#include "core/half.h"
#include "core/indices.h"
#include "core/scratch.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"

namespace tapescope {
namespace {

using Words = std::array<uint64_t, 2>;
using Pair = std::array<double, 2>;

constexpr Index kRandomGrain = kGrain / 32;

class Generator {
 public:
  // The key and the stream are the call's parameters from `first` on.
  Generator(const Call& call, int first)
      : key_(call.integer(first, 0, kMaxIndex, "the key")),
        stream_(call.integer(first + 1, 0, kMaxIndex, "the stream")) {}

  // Philox-4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011). The bits
  // of the counter above a position's 53 number the attempts of a distribution that rejects some.
  Words words(Index position, uint64_t attempt = 0) const {
    const uint64_t counter = static_cast<uint64_t>(position) | attempt << 53;
    uint32_t a = low(counter), b = high(counter), c = low(stream_), d = high(stream_);
    uint32_t firstKey = low(key_), secondKey = high(key_);
    for (int round = 0; round < 10; ++round, firstKey += 0x9e3779b9, secondKey += 0xbb67ae85) {
      const uint64_t left = uint64_t{0xd2511f53} * a, right = uint64_t{0xcd9e8d57} * c;
      a = high(right) ^ b ^ firstKey;
      b = low(right);
      c = high(left) ^ d ^ secondKey;
      d = low(left);
    }
    return {uint64_t{b} << 32 | a, uint64_t{d} << 32 | c};
  }

  // Multiples of 2^-digits in [0, 1), which a float with that many digits holds without rounding up to 1.
  Pair uniform(Index position, int digits = 53, uint64_t attempt = 0) const {
    const Words bits = words(position, attempt);
    const auto fraction = [&](uint64_t word) {
      return static_cast<double>(static_cast<int64_t>(word >> (64 - digits) << (53 - digits))) * 0x1p-53;
    };
    return {fraction(bits[0]), fraction(bits[1])};
  }

  // Marsaglia's polar method.
  Pair normal(Index position, uint64_t& attempt) const {
    while (true) {
      const Pair unit = uniform(position, 53, attempt++);
      const double x = 2 * unit[0] - 1, y = 2 * unit[1] - 1, square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double scale = std::sqrt(-2 * std::log(square) / square);
      return {x * scale, y * scale};
    }
  }

  Pair truncatedNormal(Index position) const {
    Pair kept{};
    int count = 0;
    for (uint64_t attempt = 0; count < 2;) {
      for (const double value : normal(position, attempt)) {
        if (count < 2 && std::fabs(value) < 2) kept[count++] = value;
      }
    }
    return kept;
  }

  // Rejecting the words below 2^64 mod span leaves a whole number of spans, so that no value is favoured.
  uint64_t below(Index position, uint64_t span) const {
    const uint64_t unfair = (0 - span) % span;
    for (uint64_t attempt = 0;; ++attempt) {
      for (const uint64_t word : words(position, attempt)) {
        if (word >= unfair) return word % span;
      }
    }
  }

 private:
  static uint32_t low(uint64_t word) { return static_cast<uint32_t>(word); }
  static uint32_t high(uint64_t word) { return static_cast<uint32_t>(word >> 32); }

  uint64_t key_, stream_;
};

int digitsOf(DType dtype) {
  if (isHalf(dtype)) return dtype == DType::Float16 ? Float16::kDigits : BFloat16::kDigits;
  if (dtype != DType::Float32 && dtype != DType::Float64) refuseDType(dtype);
  return dtype == DType::Float32 ? 24 : 53;
}

// Every dtype gets the same float64 values, rounded.
void fillFloats(const Generator& generator, Distribution distribution, const Operand& out) {
  const int digits = digitsOf(out.dtype);
  parallelFor(divideUp(out.size, 2), kRandomGrain, [&](Index begin, Index end) {
    constexpr Index kPairs = 128;
    double values[2 * kPairs];
    for (Index start = begin; start < end; start += kPairs) {
      const Index count = lesser(kPairs, end - start);
      for (Index i = 0; i < count; ++i) {
        uint64_t attempt = 0;
        const Pair pair = distribution == Distribution::Uniform  ? generator.uniform(start + i, digits)
                          : distribution == Distribution::Normal ? generator.normal(start + i, attempt)
                                                                 : generator.truncatedNormal(start + i);
        values[2 * i] = pair[0];
        values[2 * i + 1] = pair[1];
      }
      convert(values, DType::Float64, out.as<char>() + 2 * start * bytesPerElement(out.dtype), out.dtype,
              lesser(2 * count, out.size - 2 * start));
    }
  });
}

template <class T>
void fillIntegers(const Generator& generator, Index low, Index high, T* out, Index size) {
  if (low >= high && size > 0) refuse("the range [%lld, %lld) is empty: its start must be below its end.", low, high);
  parallelFor(size, kRandomGrain, [&](Index begin, Index end) {
    const uint64_t start = static_cast<uint64_t>(low), span = static_cast<uint64_t>(high) - start;
    for (Index i = begin; i < end; ++i) out[i] = static_cast<T>(start + generator.below(i, span));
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
        for (Index i = row * samples; i < (row + 1) * samples; ++i) {
          const double point = generator.uniform(i)[0] * totals[n - 1];
          indices.set(i, std::upper_bound(&totals[0], &totals[n - 1], point) - totals.data());
        }
      }
    });
  });
}

}  // namespace tapescope
