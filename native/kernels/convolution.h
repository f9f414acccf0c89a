// What the two ways of convolving share: convolution.cc multiplies matrices of patches, and depthwise.cc works
// directly.
#pragma once

#include <algorithm>

#include "core/elements.h"
#include "core/scratch.h"
#include "core/thread_pool.h"
#include "kernels/window.h"

namespace tapescope {

// No operand is empty. Which of the three is the output depends on the pass.
template <class T>
struct Convolution {
  Slide y, x;
  Index batch, channels, filters, groups;
  T *image, *filter, *result;

  Index imagePixels() const { return y.extent * x.extent; }
  Index resultPixels() const { return y.steps * x.steps; }
  Index groupChannels() const { return channels / groups; }
  Index groupFilters() const { return filters / groups; }
  Index patchSize() const { return y.taps * x.taps * groupChannels(); }
  Index filterSize() const { return patchSize() * filters; }
};

// For float and double, when each group has one channel.
template <class T>
void convolveDepthwise(ConvolutionPass pass, const Convolution<T>& convolution);

// Sets total[size] to the sum of `count` terms, where add(begin, end, sum) adds the terms [begin, end) to a sum. The
// terms are parted by their number alone, so threads do not change the order of additions.
template <class T, class Add>
void sumInParts(Index count, Index size, T* total, const Add& add) {
  constexpr Index kMaxParts = 16, kMaxElements = 1 << 20;
  const Index parts = lesser(count, std::clamp<Index>(kMaxElements / size, 1, kMaxParts));
  const Scratch<T> others((parts - 1) * size);
  parallelFor(parts, 1, [&](Index begin, Index end) {
    for (Index part = begin; part < end; ++part) {
      T* sum = part == 0 ? total : &others[(part - 1) * size];
      std::fill_n(sum, size, T(0));
      add(count * part / parts, count * (part + 1) / parts, sum);
    }
  });
  for (Index part = 1; part < parts; ++part) {
    const T* sum = &others[(part - 1) * size];
    for (Index i = 0; i < size; ++i) total[i] = plus(total[i], sum[i]);
  }
}

}  // namespace tapescope
