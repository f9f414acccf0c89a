// Depthwise convolutions. Each pass is the same multiply-add along channels, for one tap and one line at a time.
#include "core/cancel.h"
#include "kernels/convolution.h"
#include "simd/routines.h"

namespace tapescope {
namespace {

// Calls visit(image, filter, result, count) with the offsets of `count` neighbouring steps at which a tap lies inside
// the image. All three tensors have c.filters channels.
template <class T, class Visit>
void forEachTapRun(const Convolution<T>& c, const Visit& visit) {
  for (Index stepY = 0; stepY < c.y.steps; ++stepY) {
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
}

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
    for (Index i = 0; i < size_; ++i) std::fill_n(&wide_[i * copies_], copies_, image[i]);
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

}  // namespace

template <class T>
void convolveDepthwise(ConvolutionPass pass, const Convolution<T>& c) {
  const auto multiplyAdd = routinesFor<T>().multiplyAdd;
  const Index width = c.filters, resultSize = c.resultPixels() * width;
  // A stride beyond the image is never taken twice, and could overflow here.
  const Index imageStep = lesser(c.x.stride, c.x.extent) * width;

  if (pass == ConvolutionPass::BackpropFilter) {
    return sumInParts(c.batch, c.filterSize(), c.filter, [&](Index begin, Index end, T* sum) {
      const WideImage<T> wide(c);
      for (Index index = begin; index < end; ++index) {
        const T *image = wide.read(index), *result = c.result + index * resultSize;
        forEachTapRun(c, [&](Index pixel, Index tap, Index step, Index count) {
          multiplyAdd({image + pixel, imageStep}, {result + step, width}, count, width, {sum + tap, 0});
        });
      }
    });
  }
  parallelFor(c.batch, grainFor(resultSize) / (c.y.taps * c.x.taps) + 1, [&](Index begin, Index end) {
    const WideImage<T> wide(c);
    for (Index index = begin; index < end; ++index) {
      T* result = c.result + index * resultSize;
      if (pass == ConvolutionPass::Forward) {
        const T* image = wide.read(index);
        std::fill_n(result, resultSize, T(0));
        forEachTapRun(c, [&](Index pixel, Index tap, Index step, Index count) {
          multiplyAdd({image + pixel, imageStep}, {c.filter + tap, 0}, count, width, {result + step, width});
        });
      } else {
        T* image = wide.startWriting(index);
        forEachTapRun(c, [&](Index pixel, Index tap, Index step, Index count) {
          multiplyAdd({result + step, width}, {c.filter + tap, 0}, count, width, {image + pixel, imageStep});
        });
        wide.finishWriting(index);
      }
    }
  });
}

template void convolveDepthwise(ConvolutionPass, const Convolution<float>&);
template void convolveDepthwise(ConvolutionPass, const Convolution<double>&);

}  // namespace tapescope
