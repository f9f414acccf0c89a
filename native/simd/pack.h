// Moves blocks of a matrix into the layout that a micro-kernel or a transposition wants.
#pragma once

#include "simd/vector.h"

namespace tapescope {
namespace {

template <class T>
void packRows(Strided<const T> source, Index rows, Index columns, Strided<T> target) {
  for (Index row = 0; row < rows; ++row) {
    const T* from = source.data + row * source.rowStride;
    T* to = target.data + row * target.rowStride;
    for (Index i = 0; i < columns; i += kLanes<T>) store(to + i, loadUpTo(from + i, columns - i));
  }
}

// Transposes a square of vectors by swapping its off-diagonal blocks, then those of each block, and so on down.
template <int kDistance, class T>
TAPESCOPE_INLINE void transposeSquare(Vec<T>* square) {
  if constexpr (kDistance > 0) {
    const Mask<T> isLeft = laneNumbers<T>() < exchange<kDistance>(laneNumbers<T>());
    TAPESCOPE_UNROLL
    for (int row = 0; row < Vec<T>::kLanes; ++row) {
      if (row & kDistance) continue;
      const Vec<T> upper = square[row], lower = square[row | kDistance];
      square[row] = select(isLeft, upper, exchange<kDistance>(lower));
      square[row | kDistance] = select(isLeft, exchange<kDistance>(upper), lower);
    }
    transposeSquare<kDistance / 2>(square);
  }
}

template <class T>
void transpose(Strided<const T> source, Index rows, Index columns, Strided<T> target) {
  constexpr int kSide = Vec<T>::kLanes;
  for (Index top = 0; top < rows; top += kSide) {
    const Index height = lesser(rows - top, kSide);
    for (Index left = 0; left < columns; left += kSide) {
      const Index width = lesser(columns - left, kSide);
      const T* from = source.data + top * source.rowStride + left;
      T* to = target.data + left * target.rowStride + top;
      Vec<T> square[kSide];
      TAPESCOPE_UNROLL
      for (int i = 0; i < kSide; ++i) square[i] = loadFirst(from + lesser(i, height - 1) * source.rowStride, width);
      transposeSquare<kSide / 2>(square);
      TAPESCOPE_UNROLL
      for (int i = 0; i < kSide; ++i) {
        if (i < width) storeUpTo(to + i * target.rowStride, height, square[i]);
      }
    }
  }
}

}  // namespace
}  // namespace tapescope
