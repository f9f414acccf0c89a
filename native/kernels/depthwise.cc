// Depthwise convolutions. Each pass is the same multiply-add along channels, for one tap and one line at a time.
#include "core/cancel.h"
#include "core/short_rows.h"
#include "kernels/convolution.h"
#include "simd/routines.h"

namespace tapescope {
namespace {

// Calls visit(image, filter, result, count) with the offsets of `count` neighbouring steps of one line at which a tap
// lies inside the image. All three tensors have c.filters channels.
template <class T, class Visit>
void forEachTapRun(const Convolution<T>& c, Index stepY, const Visit& visit) {
  throwIfCancelled();
  const Span down = c.y.tapsInside(stepY);
  for (Index tapX = 0; tapX < c.x.taps; ++tapX) {
    const Span steps = c.x.stepsInside(tapX);
    for (Index tapY = down.begin; tapY < down.end && steps.begin < steps.end; ++tapY) {
      const Index pixel = c.y.position(stepY, tapY) * c.x.extent + c.x.position(steps.begin, tapX);
      visit(pixel * c.filters, (tapY * c.x.taps + tapX) * c.filters, (stepY * c.x.steps + steps.begin) * c.filters,
            steps.end - steps.begin);
    }
  }
}

// Multiplies runs of pixels by a tap of the filter. A few channels would leave most of a vector empty, so where the
// pixels are neighbours, each tap is repeated and several of them are taken as one.
template <class T>
class TapMultiplier {
 public:
  explicit TapMultiplier(const Convolution<T>& c)
      : width_(c.filters),
        repeats_(c.x.stride == 1 && width_ % kRepeats != 0 && width_ < 2 * kRepeats ? kRepeats : 1),
        repeated_(repeats_ == 1 ? 0 : c.filterSize() * repeats_),
        filter_(repeats_ == 1 ? c.filter : repeated_.data()) {
    for (Index copy = 0; repeats_ > 1 && copy < c.y.taps * c.x.taps * repeats_; ++copy) {
      std::copy_n(c.filter + copy / repeats_ * width_, width_, &repeated_[copy * width_]);
    }
  }

  void accumulate(Strided<const T> source, Index tap, Index count, Strided<T> target) const {
    const Strided<const T> weights{filter_ + tap * repeats_, 0};
    const Index rest = count % repeats_, done = (count - rest) * width_;
    multiplyAdd_({source.data, source.rowStride * repeats_}, weights, count / repeats_, width_ * repeats_,
                 {target.data, target.rowStride * repeats_});
    if (rest > 0) multiplyAdd_({source.data + done, width_}, weights, 1, rest * width_, {target.data + done, width_});
  }

 private:
  // The most lanes that a vector has.
  static constexpr Index kRepeats = 16;
  const decltype(Routines<T>::multiplyAdd) multiplyAdd_ = routinesFor<T>().multiplyAdd;
  const Index width_, repeats_;
  const Scratch<T> repeated_;
  const T* const filter_;
};

// One image with each channel repeated for every filter of its group. With one filter a group, that is the image.
template <class T>
class WideImage {
 public:
  explicit WideImage(const Convolution<T>& c)
      : images_(c.image),
        size_(c.imagePixels() * c.channels),
        copies_(c.groupFilters()),
        wide_(copies_ == 1 ? 0 : size_ * copies_) {}

  const T* read(Index index) const {
    const T* image = images_ + index * size_;
    if (copies_ == 1) return image;
    const auto widen = [&](auto copies) {
      for (Index i = 0; i < size_; ++i) std::fill_n(&wide_[i * copies], Index{copies}, image[i]);
    };
    if (!withShortLength(copies_, widen)) widen(copies_);
    return wide_.data();
  }

  T* startWriting(Index index) const {
    T* target = copies_ == 1 ? images_ + index * size_ : wide_.data();
    std::fill_n(target, size_ * copies_, T(0));
    return target;
  }

  void finishWriting(Index index) const {
    if (copies_ == 1) return;
    routinesFor<T>().reduceRows[static_cast<int>(ReduceOp::Sum)](wide_.data(), size_, copies_, images_ + index * size_);
  }

 private:
  T* const images_;
  const Index size_, copies_;
  const Scratch<T> wide_;
};

// A stride beyond the image is never taken twice, and could overflow here.
template <class T>
Index imageStepOf(const Convolution<T>& c) {
  return lesser(c.x.stride, c.x.extent) * c.filters;
}

// Threads share the lines of the result, so that a single image can use them all.
template <class T>
void forward(const Convolution<T>& c) {
  const TapMultiplier<T> multiplier(c);
  const Index lineSize = c.x.steps * c.filters, imageStep = imageStepOf(c);
  parallelFor(c.batch * c.y.steps, grainFor(lineSize) / (c.y.taps * c.x.taps) + 1, [&](Index begin, Index end) {
    const WideImage<T> wide(c);
    const T* image = nullptr;
    for (Index line = begin; line < end; ++line) {
      const Index index = line / c.y.steps, stepY = line % c.y.steps;
      if (line == begin || stepY == 0) image = wide.read(index);
      T* result = c.result + (line - stepY) * lineSize;
      std::fill_n(result + stepY * lineSize, lineSize, T(0));
      forEachTapRun(c, stepY, [&](Index pixel, Index tap, Index step, Index count) {
        multiplier.accumulate({image + pixel, imageStep}, tap, count, {result + step, c.filters});
      });
    }
  });
}

template <class T>
void backpropInput(const Convolution<T>& c) {
  const TapMultiplier<T> multiplier(c);
  const Index resultSize = c.resultPixels() * c.filters, imageStep = imageStepOf(c);
  parallelFor(c.batch, grainFor(resultSize) / (c.y.taps * c.x.taps) + 1, [&](Index begin, Index end) {
    const WideImage<T> wide(c);
    for (Index index = begin; index < end; ++index) {
      const T* result = c.result + index * resultSize;
      T* image = wide.startWriting(index);
      for (Index stepY = 0; stepY < c.y.steps; ++stepY) {
        forEachTapRun(c, stepY, [&](Index pixel, Index tap, Index step, Index count) {
          multiplier.accumulate({result + step, c.filters}, tap, count, {image + pixel, imageStep});
        });
      }
      wide.finishWriting(index);
    }
  });
}

template <class T>
void backpropFilter(const Convolution<T>& c) {
  const auto multiplyAdd = routinesFor<T>().multiplyAdd;
  const Index resultSize = c.resultPixels() * c.filters, imageStep = imageStepOf(c);
  sumInParts(c.batch, c.filterSize(), c.filter, [&](Index begin, Index end, T* sum) {
    const WideImage<T> wide(c);
    for (Index index = begin; index < end; ++index) {
      const T *image = wide.read(index), *result = c.result + index * resultSize;
      for (Index stepY = 0; stepY < c.y.steps; ++stepY) {
        forEachTapRun(c, stepY, [&](Index pixel, Index tap, Index step, Index count) {
          multiplyAdd({image + pixel, imageStep}, {result + step, c.filters}, count, c.filters, {sum + tap, 0});
        });
      }
    }
  });
}

}  // namespace

template <class T>
void convolveDepthwise(ConvolutionPass pass, const Convolution<T>& c) {
  if (pass == ConvolutionPass::Forward) return forward(c);
  pass == ConvolutionPass::BackpropInput ? backpropInput(c) : backpropFilter(c);
}

template void convolveDepthwise(ConvolutionPass, const Convolution<float>&);
template void convolveDepthwise(ConvolutionPass, const Convolution<double>&);

}  // namespace tapescope
