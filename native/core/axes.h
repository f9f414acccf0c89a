// A nest of loops that walks up to three tensors at once, each with its own strides.
#pragma once

#include <array>

#include "core/call.h"

namespace tapescope {

using Offsets = std::array<Index, 3>;

struct Axis {
  Index size;
  Offsets strides;
};

// The axes are listed from the innermost outward.
class Axes {
 public:
  static constexpr int kCapacity = 64;

  // Adds an axis outside the others. It vanishes if its size is 1, and merges into its neighbour if it continues it.
  void addOuter(Index size, const Offsets& strides) {
    if (size == 1) return;
    if (count_ > 0) {
      Axis& inner = axes_[count_ - 1];
      bool continues = true;
      for (int index = 0; index < 3; ++index) continues &= strides[index] == inner.strides[index] * inner.size;
      if (continues) {
        inner.size *= size;
        return;
      }
    }
    axes_[count_++] = {size, strides};
  }

  int count() const { return count_; }
  // Beyond the last axis lie axes of size 1.
  Axis operator[](int index) const { return index < count_ ? axes_[index] : Axis{1, {0, 0, 0}}; }

  // Where each tensor is at step `position` of the loops from axis `first` outward.
  Offsets offsetsAt(Index position, int first = 0) const {
    Offsets offsets{0, 0, 0};
    for (int axis = first; axis < count_ && position > 0; ++axis) {
      const Index step = position % axes_[axis].size;
      position /= axes_[axis].size;
      for (int index = 0; index < 3; ++index) offsets[index] += step * axes_[axis].strides[index];
    }
    return offsets;
  }

  // Cuts the steps [begin, end) into rectangles of the two innermost axes: visit(step, offsets, rows, columns).
  template <class Visit>
  void forEachBlock(Index begin, Index end, Visit&& visit) const {
    const Axis columns = (*this)[0], rows = (*this)[1];
    while (begin < end) {
      const Index column = begin % columns.size, row = begin / columns.size % rows.size;
      const Index width = lesser(columns.size - column, end - begin);
      const Index height = width < columns.size ? 1 : lesser(rows.size - row, (end - begin) / width);
      visit(begin, offsetsAt(begin), height, width);
      begin += height * width;
    }
  }

 private:
  int count_ = 0;
  Axis axes_[kCapacity];
};

// The loops over `out` for which `count` inputs broadcast to it. The last `core` axes of every operand are left out,
// and strides count whole cores.
inline Axes broadcastAxes(const Operand* inputs, int count, const Operand& out, int core = 0) {
  for (int index = 0; index < count; ++index) require(inputs[index].rank <= out.rank, "no more axes than the output");
  Axes axes;
  Offsets dense{1, 1, 1};
  for (int axis = core + 1; axis <= out.rank; ++axis) {
    const Index size = out.fromEnd(axis);
    Offsets strides{0, 0, 0};
    for (int index = 0; index < count; ++index) {
      const Index own = axis <= inputs[index].rank ? inputs[index].fromEnd(axis) : 1;
      if (own == 1) continue;
      if (own != size) refuse("an axis of size %lld does not broadcast to size %lld.", own, size);
      strides[index] = dense[index];
      dense[index] *= size;
    }
    axes.addOuter(size, strides);
  }
  return axes;
}

}  // namespace tapescope
