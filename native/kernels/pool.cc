#include <algorithm>
#include <limits>

#include "core/cancel.h"
#include "core/elements.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"
#include "kernels/window.h"

namespace tapescope {
namespace {

// Channels are taken this many at a time, so that the running results fit in arrays on the stack. An average's
// fit in registers.
constexpr Index kStrip = 64, kAverageStrip = 16;

// The part of one window that lies inside the image, from the first of a strip of channels. Offsets count from the
// image's start.
struct Window {
  Index corner, height, width;
  Index lineStride, pixelStride;

  bool isEmpty() const { return height <= 0 || width <= 0; }

  // Calls visit(offset from the corner) for each pixel, row-major.
  template <class Visit>
  void forEachPixel(const Visit& visit) const {
    for (Index row = 0; row < height; ++row) {
      for (Index column = 0; column < width; ++column) visit(row * lineStride + column * pixelStride);
    }
  }
};

// Where each channel of a window that is not empty has its maximum, as an offset from the corner.
template <class T, class Count>
void findWinners(const Window& window, Count channels, const T* image, uint32_t* winners) {
  const T* corner = image + window.corner;
  T best[kStrip];
  for (Index c = 0; c < channels; ++c) {
    best[c] = corner[c];
    winners[c] = 0;
  }
  window.forEachPixel([&](Index offset) {
    if (offset == 0) return;
    for (Index c = 0; c < channels; ++c) {
      const T value = corner[offset + c];
      const bool wins = outranks(value, best[c]);
      best[c] = wins ? value : best[c];
      winners[c] = wins ? static_cast<uint32_t>(offset) : winners[c];
    }
  });
}

// `like` has the image's shape, and is the second input or the output. `result` points at the window's own channels.
template <PoolOp kOp, class T, class Count>
void poolWindow(const Window& window, Count channels, const T* image, T* like, T* result) {
  const Index corner = window.corner;
  if constexpr (kOp == PoolOp::Max) {
    using Limits = std::numeric_limits<T>;
    std::fill_n(result, Index{channels}, Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest());
    window.forEachPixel([&](Index offset) {
      const T* pixel = image + corner + offset;
      for (Index c = 0; c < channels; ++c) result[c] = outranks(pixel[c], result[c]) ? pixel[c] : result[c];
    });
  } else if constexpr (kOp == PoolOp::Avg) {
    double sums[kAverageStrip] = {};
    window.forEachPixel([&](Index offset) {
      for (Index c = 0; c < channels; ++c) sums[c] += image[corner + offset + c];
    });
    const T count = window.isEmpty() ? 0 : static_cast<T>(window.height * window.width);
    for (Index c = 0; c < channels; ++c) result[c] = static_cast<T>(sums[c]) / count;
  } else if (window.isEmpty()) {
    if (kOp == PoolOp::MaxGradGrad) std::fill_n(result, Index{channels}, T(0));
  } else if constexpr (kOp == PoolOp::AvgGrad) {
    T shares[kStrip];
    for (Index c = 0; c < channels; ++c) shares[c] = result[c] / static_cast<T>(window.height * window.width);
    window.forEachPixel([&](Index offset) {
      for (Index c = 0; c < channels; ++c) like[corner + offset + c] += shares[c];
    });
  } else {
    uint32_t winners[kStrip];
    findWinners(window, channels, image, winners);
    for (Index c = 0; c < channels; ++c) {
      T& chosen = like[corner + winners[c] + c];
      if constexpr (kOp == PoolOp::MaxGrad) {
        chosen = plus(chosen, result[c]);
      } else {
        result[c] = chosen;
      }
    }
  }
}

struct Pooling {
  Slide y, x;
  const Operand &image, &like, &result;
};

template <PoolOp kOp, class T>
void poolLine(const Pooling& pooling, Index line, CancelPacer& pacer) {
  const Slide y = pooling.y, x = pooling.x;
  const Index channels = pooling.image.dims[3], stepY = line % y.steps;
  const Index start = line / y.steps * y.extent * x.extent * channels;
  const T* image = pooling.image.as<T>() + start;
  T* like = pooling.like.as<T>() + start;
  T* result = pooling.result.as<T>() + line * x.steps * channels;
  const Span down = y.tapsInside(stepY);
  for (Index stepX = 0; stepX < x.steps; ++stepX, result += channels) {
    const Span across = x.tapsInside(stepX);
    Window window{0, down.end - down.begin, across.end - across.begin, x.extent * channels, channels};
    if (window.isEmpty()) {
      window.height = 0;
    } else {
      window.corner = (y.position(stepY, down.begin) * x.extent + x.position(stepX, across.begin)) * channels;
    }
    pacer.advance(window.isEmpty() ? 1 : window.height * window.width * channels);
    constexpr Index kStep = kOp == PoolOp::Avg ? kAverageStrip : kStrip;
    for (Index first = 0; first < channels; first += kStep, window.corner += kStep) {
      const auto run = [&](auto count) { poolWindow<kOp>(window, count, image, like, result + first); };
      const Index count = lesser(kStep, channels - first);
      // A constant count unrolls the loops. Unrolled comparisons are not vectorised, so they get only that of 1.
      if (kOp == PoolOp::Avg && count == kAverageStrip) {
        run(std::integral_constant<Index, kAverageStrip>());
      } else {
        count == 1 ? run(std::integral_constant<Index, 1>()) : run(count);
      }
    }
  }
}

template <class T>
auto lineFunctionFor(PoolOp op) -> void (*)(const Pooling&, Index, CancelPacer&) {
  if (op == PoolOp::Max) return poolLine<PoolOp::Max, T>;
  if (op == PoolOp::MaxGrad) return poolLine<PoolOp::MaxGrad, T>;
  if (op == PoolOp::MaxGradGrad) return poolLine<PoolOp::MaxGradGrad, T>;
  if constexpr (std::is_floating_point_v<T>) {
    return op == PoolOp::Avg ? &poolLine<PoolOp::Avg, T> : &poolLine<PoolOp::AvgGrad, T>;
  }
  return nullptr;
}

}  // namespace

void pool(const Call& call) {
  const PoolOp op = call.choice<PoolOp>(0);
  const bool findsWinners = op == PoolOp::MaxGrad || op == PoolOp::MaxGradGrad;
  const bool writesImage = op == PoolOp::MaxGrad || op == PoolOp::AvgGrad;
  call.expectCounts(findsWinners ? 2 : 1, 1, 7);
  const Operand &lastInput = call.input(call.inputCount - 1), &out = call.output();
  const Operand &like = writesImage ? out : lastInput, &result = writesImage ? lastInput : out;
  const Operand& image = op == PoolOp::AvgGrad ? out : call.input(0);
  image.expectRank(4);
  result.expectRank(4);
  like.expectShapeOf(image);
  const Index batch = image.dims[0], imageSize = image.size / greater(batch, 1);
  result.expectShape({batch, result.dims[1], result.dims[2], image.dims[3]});
  require(!findsWinners || imageSize <= UINT32_MAX, "images of fewer than 2^32 elements");
  const auto slideAlong = [&](int axis) {
    const Slide slide{image.dims[1 + axis],
                      result.dims[1 + axis],
                      call.integer(1 + axis, 1, kMaxIndex, "a window's size"),
                      call.integer(3 + axis, 1, kMaxIndex, "a stride"),
                      1,
                      call.integer(5 + axis, 0, kMaxIndex, "a padding")};
    slide.check();
    return slide;
  };
  const Pooling pooling{slideAlong(0), slideAlong(1), image, like, result};

  withNumber(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    const auto poolOneLine = lineFunctionFor<T>(op);
    if (!poolOneLine) refuseDType(out.dtype);
    if (out.size == 0) return;
    // Windows overlap, so a thread that writes to the image takes all of its lines.
    const Index tasks = writesImage ? batch : batch * pooling.y.steps;
    const Index lines = result.size == 0 ? 0 : writesImage ? pooling.y.steps : 1;
    parallelFor(tasks, grainFor(4 * (image.size + result.size) / tasks), [&](Index begin, Index end) {
      CancelPacer pacer;
      for (Index task = begin; task < end; ++task) {
        if (writesImage) std::fill_n(out.as<T>() + task * imageSize, imageSize, zero);
        for (Index line = task * lines; line < (task + 1) * lines; ++line) poolOneLine(pooling, line, pacer);
      }
    });
  });
}

}  // namespace tapescope
