// Convolutions as matrix products: each row of a matrix of patches holds what the window sees at one step.
#include <cstring>

#include "core/cancel.h"
#include "gemm/gemm.h"
#include "kernels/convolution.h"
#include "kernels/kernels.h"

namespace tapescope {
namespace {

// Patches are made a chunk at a time, which stays in the second-level cache but has enough rows to repay packing.
constexpr Index kChunkElements = 32768;
constexpr Index kMinChunkRows = 96, kMaxChunkRows = 768;
constexpr Index kMaxChunkElements = 1 << 22;

template <class T>
class PatchConvolution {
 public:
  explicit PatchConvolution(const Convolution<T>& convolution)
      : c_(convolution),
        patchSize_(c_.patchSize()),
        groupChannels_(c_.groupChannels()),
        groupFilters_(c_.groupFilters()),
        pixels_(c_.batch * c_.resultPixels()),
        chunk_(chunkRows(patchSize_, pixels_)),
        chunks_(divideUp(pixels_, chunk_)) {}

  void forward() const {
    parallelFor(chunks_, productsPerGrain(chunk_, patchSize_, c_.filters), [&](Index begin, Index end) {
      forEachChunk(begin * chunk_, end * chunk_, [&](Index first, Index rows, Index group, T* patches) {
        const MatrixView<T> seen = extract(first, rows, group, patches);
        const MatrixView<T> filter{c_.filter + group * groupFilters_, c_.filters, 1};
        gemm<T>({rows, patchSize_, groupFilters_, seen, filter, resultAt(first, group), c_.filters, false});
      });
    });
  }

  void backpropFilter() const {
    sumInParts(chunks_, c_.filterSize(), c_.filter, [&](Index begin, Index end, T* sum) {
      forEachChunk(begin * chunk_, end * chunk_, [&](Index first, Index rows, Index group, T* patches) {
        const MatrixView<T> seen = extract(first, rows, group, patches), result{resultAt(first, group), c_.filters, 1};
        gemm<T>({patchSize_, rows, groupFilters_, seen.transposed(), result, sum + group * groupFilters_, c_.filters,
                 true});
      });
    });
  }

  // Windows overlap, so a thread takes whole images.
  void backpropInput() const {
    const Scratch<T> transposed(c_.filterSize());
    for (Index left = 0; left < c_.filters; left += 16) {
      for (Index i = 0; i < patchSize_; ++i) {
        for (Index k = left; k < lesser(c_.filters, left + 16); ++k)
          transposed[k * patchSize_ + i] = c_.filter[i * c_.filters + k];
      }
    }
    const Index images = divideUp(chunk_, c_.resultPixels()), imageSize = c_.imagePixels() * c_.channels;
    const Index share = images * c_.resultPixels();
    parallelFor(
        divideUp(c_.batch, images), productsPerGrain(share, c_.filters, patchSize_), [&](Index begin, Index end) {
          for (Index task = begin; task < end; ++task) {
            std::fill_n(c_.image + task * images * imageSize, lesser(images, c_.batch - task * images) * imageSize,
                        T(0));
            forEachChunk(task * share, (task + 1) * share, [&](Index first, Index rows, Index group, T* patches) {
              gemm<T>({rows,
                       groupFilters_,
                       patchSize_,
                       {resultAt(first, group), c_.filters, 1},
                       {&transposed[group * groupFilters_ * patchSize_], patchSize_, 1},
                       patches,
                       patchSize_,
                       false});
              addBack(first, rows, group, patches);
            });
          }
        });
  }

 private:
  static Index chunkRows(Index patchSize, Index pixels) {
    const Index preferred = std::clamp(kChunkElements / patchSize, kMinChunkRows, kMaxChunkRows) / 6 * 6;
    return lesser(lesser(preferred, pixels), divideUp(kMaxChunkElements, patchSize));
  }

  T* resultAt(Index pixel, Index group) const { return c_.result + pixel * c_.filters + group * groupFilters_; }

  // Calls visit(first pixel, rows, group, room for their patches) over the result's pixels [begin, end).
  template <class Visit>
  void forEachChunk(Index begin, Index end, const Visit& visit) const {
    const Scratch<T> patches(chunk_ * patchSize_);
    end = lesser(end, pixels_);
    for (Index first = begin; first < end; first += chunk_) {
      throwIfCancelled();
      for (Index group = 0; group < c_.groups; ++group)
        visit(first, lesser(chunk_, end - first), group, patches.data());
    }
  }

  // Calls visit(in the patch, in the image, length) for every run that is contiguous in both, and padded(patch) first
  // for a patch that has taps outside the image.
  template <class Padded, class Visit>
  void forEachRun(Index first, Index rows, Index group, T* patch, const Padded& padded, const Visit& visit) const {
    const Slide y = c_.y, x = c_.x;
    const Index channels = c_.channels, width = groupChannels_;
    const bool joinsTaps = x.dilation == 1 && c_.groups == 1;
    Index stepX = first % x.steps;
    for (Index line = first / x.steps; rows > 0; ++line, stepX = 0) {
      const Index stepY = line % y.steps;
      const Span down = y.tapsInside(stepY);
      T* image = c_.image + line / y.steps * c_.imagePixels() * channels + group * width;
      for (; stepX < x.steps && rows > 0; ++stepX, --rows, patch += patchSize_) {
        const Span across = x.tapsInside(stepX);
        const Index joined = joinsTaps ? across.end - across.begin : 1;
        if (down.end - down.begin < y.taps || across.end - across.begin < x.taps) padded(patch);
        for (Index tapY = down.begin; tapY < down.end; ++tapY) {
          for (Index tapX = across.begin; tapX < across.end; tapX += joined) {
            const Index pixel = y.position(stepY, tapY) * x.extent + x.position(stepX, tapX);
            visit(patch + (tapY * x.taps + tapX) * width, image + pixel * channels, joined * width);
          }
        }
      }
    }
  }

  // A grey image's patches are runs of a few elements, but what one tap sees along a line is one long run.
  void extractByTap(Index first, Index rows, T* patches) const {
    const Slide y = c_.y, x = c_.x;
    std::fill_n(patches, rows * patchSize_, T(0));
    for (Index line = first / x.steps; line * x.steps < first + rows; ++line) {
      const Index stepY = line % y.steps, lineStart = line * x.steps - first;
      const Span down = y.tapsInside(stepY);
      const T* image = c_.image + line / y.steps * c_.imagePixels();
      for (Index tapX = 0; tapX < x.taps; ++tapX) {
        const Span inside = x.stepsInside(tapX);
        const Index begin = greater(inside.begin, -lineStart), end = lesser(inside.end, rows - lineStart);
        for (Index tapY = down.begin; tapY < down.end && begin < end; ++tapY) {
          std::copy_n(image + y.position(stepY, tapY) * x.extent + x.position(begin, tapX), end - begin,
                      patches + (tapY * x.taps + tapX) * rows + lineStart + begin);
        }
      }
    }
  }

  // The matrix with a row for each pixel's patch.
  MatrixView<T> extract(Index first, Index rows, Index group, T* patches) const {
    if (c_.channels == 1 && c_.x.stride == 1) {
      extractByTap(first, rows, patches);
      return {patches, 1, rows};
    }
    const auto clear = [&](T* patch) { std::fill_n(patch, patchSize_, T(0)); };
    forEachRun(first, rows, group, patches, clear, [](T* patch, const T* image, Index length) {
      if (length > 3) {
        std::memcpy(patch, image, static_cast<size_t>(length) * sizeof(T));
      } else {
        // Three assignments cover every length from 1 to 3, which a grey image's runs have, without a call or a loop.
        patch[0] = image[0];
        patch[length / 2] = image[length / 2];
        patch[length - 1] = image[length - 1];
      }
    });
    return {patches, patchSize_, 1};
  }

  void addBack(Index first, Index rows, Index group, T* patches) const {
    forEachRun(
        first, rows, group, patches, [](T*) {},
        [](const T* patch, T* image, Index length) {
          for (Index i = 0; i < length; ++i) image[i] = plus(image[i], patch[i]);
        });
  }

  const Convolution<T>& c_;
  const Index patchSize_, groupChannels_, groupFilters_, pixels_, chunk_, chunks_;
};

bool isPointwise(const Slide& slide) {
  return slide.taps == 1 && slide.stride == 1 && slide.padding == 0 && slide.steps == slide.extent;
}

// The image already is the matrix of patches.
template <class T>
void convolvePointwise(ConvolutionPass pass, const Convolution<T>& c) {
  const Index pixels = c.batch * c.imagePixels();
  const MatrixView<T> image{c.image, c.channels, 1}, filter{c.filter, c.filters, 1}, result{c.result, c.filters, 1};
  if (pass == ConvolutionPass::Forward) {
    gemm<T>({pixels, c.channels, c.filters, image, filter, c.result, c.filters, false});
  } else if (pass == ConvolutionPass::BackpropInput) {
    gemm<T>({pixels, c.filters, c.channels, result, filter.transposed(), c.image, c.channels, false});
  } else {
    gemm<T>({c.channels, pixels, c.filters, image.transposed(), result, c.filter, c.filters, false});
  }
}

template <class T>
void convolve(ConvolutionPass pass, const Convolution<T>& c) {
  if (c.groups == 1 && isPointwise(c.y) && isPointwise(c.x)) return convolvePointwise(pass, c);
  if constexpr (std::is_floating_point_v<T>) {
    if (c.groups > 1 && c.groups == c.channels) return convolveDepthwise(pass, c);
  }
  const PatchConvolution<T> patches(c);
  if (pass == ConvolutionPass::Forward) return patches.forward();
  pass == ConvolutionPass::BackpropInput ? patches.backpropInput() : patches.backpropFilter();
}

}  // namespace

void convolution(const Call& call) {
  call.expectCounts(2, 1, 7);
  const ConvolutionPass pass = call.choice<ConvolutionPass>(0);
  // Where the image, the filter and the result are among each pass's operands.
  constexpr int kPlaces[kConvolutionPassCount][3] = {{0, 1, 2}, {2, 0, 1}, {0, 2, 1}};
  const int* places = kPlaces[static_cast<int>(pass)];
  const Operand &image = call.operands[places[0]], &filter = call.operands[places[1]],
                &result = call.operands[places[2]];
  for (const Operand* operand : {&image, &filter, &result}) operand->expectRank(4);
  const Index channels = image.dims[3], filters = filter.dims[3];
  result.expectShape({image.dims[0], result.dims[1], result.dims[2], filters});
  const Index groups = greater(1, channels / greater(1, filter.dims[2]));
  require(groups * filter.dims[2] == channels && filters % groups == 0, "channels and filters that divide into groups");

  const auto slideAlong = [&](int axis) {
    const Slide slide{image.dims[1 + axis],
                      result.dims[1 + axis],
                      filter.dims[axis],
                      call.integer(1 + axis, 1, kMaxIndex, "a stride"),
                      call.integer(3 + axis, 1, kMaxIndex, "a dilation"),
                      call.integer(5 + axis, 0, kMaxIndex, "a padding")};
    slide.check();
    return slide;
  };
  const Slide y = slideAlong(0), x = slideAlong(1);
  withNumber(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    if (image.size == 0 || filter.size == 0 || result.size == 0) {
      std::fill_n(call.output().as<T>(), call.output().size, zero);
    } else {
      convolve<T>(pass,
                  {y, x, image.dims[0], channels, filters, groups, image.as<T>(), filter.as<T>(), result.as<T>()});
    }
  });
}

}  // namespace tapescope
