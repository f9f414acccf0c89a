// The geometry of a window that slides over an image, for convolutions and pools.
#pragma once

#include "core/call.h"

namespace tapescope {

// The integers [begin, end). It is empty if end <= begin.
struct Span {
  Index begin, end;
};

// One spatial axis. At `step`, tap `tap` of the window lies on position step stride + tap dilation - padding.
struct Slide {
  Index extent, steps, taps, stride, dilation, padding;

  Index position(Index step, Index tap) const { return step * stride + tap * dilation - padding; }

  // The taps that lie inside the image at this step.
  Span tapsInside(Index step) const { return inside(position(step, 0), dilation, taps); }
  // The steps at which this tap lies inside the image.
  Span stepsInside(Index tap) const { return inside(position(0, tap), stride, steps); }

  void check() const {
    require(static_cast<double>(steps) * stride + static_cast<double>(taps) * dilation < 0x1p60,
            "a window whose positions can be counted");
  }

 private:
  // The i below `count` for which start + i spacing is in the image. Most windows need no division.
  Span inside(Index start, Index spacing, Index count) const {
    const auto firstAtOrAfter = [&](Index distance) {
      return distance <= 0                      ? 0
             : distance > (count - 1) * spacing ? count
             : spacing == 1                     ? distance
                                                : divideUp(distance, spacing);
    };
    return {firstAtOrAfter(-start), firstAtOrAfter(extent - start)};
  }
};

}  // namespace tapescope
