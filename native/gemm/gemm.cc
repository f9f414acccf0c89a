#include "gemm/gemm.h"

#include <algorithm>

#include "core/cancel.h"
#include "core/elements.h"
#include "core/scratch.h"
#include "core/thread_pool.h"
#include "simd/routines.h"

namespace tapescope {
namespace {

// A tile's rows of a stay in the first-level cache while a block of b streams past them from the second.
constexpr Index kBlockDepth = 384;
constexpr Index kBlockColumnBytes = 1024;
constexpr Index kBlockRows = 8 * kTileRows;
// An operand that spans no more than this is read where it lies.
constexpr Index kUnpackedBytes = 32 * 1024;
// Up to this many columns, a tile would be mostly padding.
constexpr Index kNarrow = 3;
// A small result with a long sum is shared among threads by cutting the sum into parts of at least this depth.
constexpr Index kPartDepth = 4096;
constexpr Index kMaxParts = 32;
constexpr Index kSmallResult = 64 * 64;

// Lays b[depth, columns] out as panels, each a tile wide with its rows one after another.
template <class T>
void packPanels(const Routines<T>& routines, MatrixView<T> b, Index depth, Index columns, T* panels) {
  const Index tileWidth = routines.lanes * routines.tileVectors;
  for (Index left = 0; left < columns; left += tileWidth) {
    const Index width = lesser(tileWidth, columns - left), padded = roundUp(width, routines.lanes);
    const Strided<T> panel{panels + left * depth, padded};
    if (b.columnStride == 1) {
      routines.packRows({b.at(0, left), b.rowStride}, depth, width, panel);
    } else {
      if (padded > width) std::fill_n(panel.data, depth * padded, T(0));
      routines.transpose({b.at(0, left), b.columnStride}, width, depth, panel);
    }
  }
}

// One thread's share of a product, with the memory that it packs into.
template <class T>
class BlockMultiplier {
 public:
  BlockMultiplier(const Routines<T>& routines, const Product<T>& product)
      : routines_(routines),
        product_(product),
        tileWidth_(routines.lanes * routines.tileVectors),
        blockDepth_(divideUp(product.k, divideUp(product.k, kBlockDepth))) {
    const auto isSpread = [&](Index stride) { return blockDepth_ * stride * Index{sizeof(T)} > kUnpackedBytes; };
    const bool isBReused = product.m > 2 * kTileRows;
    packsAllOfB_ = product.b.columnStride != 1 || (isBReused && isSpread(product.b.rowStride));
    packsA_ = product.a.rowStride == 1 && product.m > kBlockRows && isSpread(product.a.columnStride);
    // Even so, a last panel that ends inside a vector is packed, because tiles read whole vectors.
    const Index panelColumns = packsAllOfB_ ? kBlockColumns : product.n % routines.lanes == 0 ? 0 : tileWidth_;
    panels_.reset(blockDepth_ * lesser(panelColumns, roundUp(product.n, routines.lanes)));
    if (packsA_) rows_.reset(blockDepth_ * kBlockRows);
  }

  void run() {
    for (Index left = 0; left < product_.n; left += kBlockColumns) {
      for (Index front = 0; front < product_.k; front += blockDepth_) {
        multiplyBlock(front, lesser(blockDepth_, product_.k - front), left, lesser(kBlockColumns, product_.n - left));
      }
    }
  }

 private:
  static constexpr Index kBlockColumns = kBlockColumnBytes / sizeof(T);

  void multiplyBlock(Index front, Index depth, Index left, Index columns) {
    const MatrixView<T> b = product_.b.from(front, left);
    const Index lanes = routines_.lanes, tileWidth = tileWidth_, cRowStride = product_.cRowStride;
    const Index firstPacked = packsAllOfB_ ? 0 : columns % lanes == 0 ? columns : columns / tileWidth * tileWidth;
    if (firstPacked < columns)
      packPanels(routines_, b.from(0, firstPacked), depth, columns - firstPacked, panels_.data());
    const Index lastVectors = divideUp((columns - 1) % tileWidth + 1, lanes);

    Tile<T> tile;
    tile.depth = depth;
    tile.accumulate = product_.accumulate || front > 0;
    for (Index top = 0; top < product_.m; top += kBlockRows) {
      throwIfCancelled();
      const Index height = lesser(kBlockRows, product_.m - top);
      MatrixView<T> a = product_.a.from(top, front);
      if (packsA_) {
        routines_.packRows({a.data, a.columnStride}, depth, height, {rows_.data(), kBlockRows});
        a = {rows_.data(), 1, kBlockRows};
      }
      tile.aRowStride = a.rowStride;
      tile.aDepthStride = a.columnStride;
      for (Index row = 0; row < height; row += kTileRows) {
        const auto& bySize = routines_.multiplyTile[lesser(kTileRows, height - row) - 1];
        tile.a = a.at(row, 0);
        for (Index column = 0; column < columns; column += tileWidth) {
          tile.columns = lesser(tileWidth, columns - column);
          const Index vectors = column + tileWidth < columns ? routines_.tileVectors : lastVectors;
          tile.b = column < firstPacked ? Strided<const T>{b.at(0, column), b.rowStride}
                                        : Strided<const T>{&panels_[(column - firstPacked) * depth], vectors * lanes};
          tile.c = {product_.c + (top + row) * cRowStride + left + column, cRowStride};
          bySize[vectors - 1](tile);
        }
      }
    }
  }

  const Routines<T>& routines_;
  const Product<T>& product_;
  const Index tileWidth_, blockDepth_;
  bool packsA_, packsAllOfB_;
  Scratch<T> panels_, rows_;
};

template <class T>
void multiplyByTiles(const Routines<T>& routines, const Product<T>& whole) {
  const double work = static_cast<double>(whole.m + kTileRows) * whole.k * roundUp(whole.n, routines.lanes);
  const Index threads = static_cast<Index>(std::min<double>(availableThreads(), work / kProductGrain));
  if (threads < 2) return BlockMultiplier<T>(routines, whole).run();

  // Shares that lie side by side pack different parts of b, while shares above each other pack the same part again. So
  // the columns are cut first, as far as that gives every thread the same amount.
  const Index tileWidth = routines.lanes * routines.tileVectors;
  const Index panels = divideUp(whole.n, tileWidth), strips = divideUp(whole.m, kTileRows);
  Index across = lesser(threads, panels);
  const auto isEven = [&](Index parts) {
    return threads % parts == 0 && divideUp(panels, parts) * tileWidth * parts <= whole.n + whole.n / 8;
  };
  while (across > 1 && strips >= 4 * threads && !isEven(across)) --across;
  const Index down = lesser(divideUp(threads, across), strips);
  // Where there are many blocks anyway, a share for each costs nothing and evens out threads of different speeds.
  across *= greater(1, whole.n * Index{sizeof(T)} / kBlockColumnBytes / across);

  parallelFor(across * down, 1, [&](Index begin, Index end) {
    for (Index share = begin; share < end; ++share) {
      const Index x = share / down, y = share % down;
      const Index left = panels * x / across * tileWidth, top = strips * y / down * kTileRows;
      Product<T> part = whole;
      part.m = lesser(whole.m, strips * (y + 1) / down * kTileRows) - top;
      part.n = lesser(whole.n, panels * (x + 1) / across * tileWidth) - left;
      part.a = whole.a.from(top, 0);
      part.b = whole.b.from(0, left);
      part.c += top * whole.cRowStride + left;
      BlockMultiplier<T>(routines, part).run();
    }
  });
}

// For a few columns of b and an a whose rows are contiguous. c may have any strides.
template <class T>
void multiplyByDots(const Routines<T>& routines, const Product<T>& product, Index cColumnStride) {
  constexpr Index kRowsAtOnce = 16;
  const Index k = product.k;
  MatrixView<T> b = product.b;
  Scratch<T> columns;
  if (b.rowStride != 1) {
    columns.reset(product.n * k);
    for (Index column = 0; column < product.n; ++column) {
      for (Index i = 0; i < k; ++i) columns[column * k + i] = *b.at(i, column);
    }
    b = {columns.data(), 1, k};
  }
  parallelFor(product.m, grainFor(k), [&](Index begin, Index end) {
    for (Index top = begin; top < end; top += kRowsAtOnce) {
      for (Index column = 0; column < product.n; ++column) {
        routines.dotRows({product.a.at(top, 0), product.a.rowStride}, b.at(0, column), lesser(kRowsAtOnce, end - top),
                         k, product.c + top * product.cRowStride + column * cColumnStride, product.cRowStride,
                         product.accumulate);
      }
    }
  });
}

// c = or += values, where element (row, column) of the values is at row rowStride + column columnStride.
template <class T>
void deliver(MatrixView<T> values, const Product<T>& product, bool accumulate) {
  for (Index row = 0; row < product.m; ++row) {
    T* target = product.c + row * product.cRowStride;
    for (Index column = 0; column < product.n; ++column) {
      target[column] = accumulate ? target[column] + *values.at(row, column) : *values.at(row, column);
    }
  }
}

template <class T>
void multiplyFloats(const Routines<T>& routines, const Product<T>& product) {
  const Index m = product.m, k = product.k, n = product.n;
  const bool isDeep = k >= 2 * routines.lanes;
  Product<T> flipped{n, k, m, product.b.transposed(), product.a.transposed(), product.c, 1, product.accumulate};
  if (isDeep && n <= kNarrow && product.a.columnStride == 1) return multiplyByDots(routines, product, 1);
  if (isDeep && m <= kNarrow && product.b.rowStride == 1) return multiplyByDots(routines, flipped, product.cRowStride);

  // The transposed product fills the vectors better if c is narrow, and saves transposing b if c is flat.
  const bool fillsBetter = product.a.rowStride == 1 && 2 * n <= routines.lanes && m > n;
  const bool packsLess = product.b.columnStride != 1 && m >= routines.lanes && 8 * m <= n && 8 * m <= k;
  if (!isDeep || !(fillsBetter || packsLess)) return multiplyByTiles(routines, product);
  const Scratch<T> result(m * n);
  flipped.c = result.data();
  flipped.cRowStride = m;
  flipped.accumulate = false;
  multiplyByTiles(routines, flipped);
  if (product.accumulate) return deliver<T>({result.data(), 1, m}, product, true);
  routines.transpose({result.data(), m}, n, m, {product.c, product.cRowStride});
}

template <class T>
void multiplyInParts(const Routines<T>& routines, const Product<T>& whole) {
  const Index parts = lesser(whole.k / kPartDepth, kMaxParts), size = whole.m * whole.n;
  const Scratch<T> results((parts + 1) * size);
  parallelFor(parts, productsPerGrain(whole.m, whole.k / parts, whole.n), [&](Index begin, Index end) {
    for (Index part = begin; part < end; ++part) {
      const Index front = whole.k * part / parts, depth = whole.k * (part + 1) / parts - front;
      multiplyFloats<T>(routines, {whole.m, depth, whole.n, whole.a.from(0, front), whole.b.from(front, 0),
                                   &results[part * size], whole.n, false});
    }
  });
  T* total = &results[parts * size];
  routines.reduceColumns[static_cast<int>(ReduceOp::Sum)]({results.data(), size}, parts, size, total);
  deliver<T>({total, whole.n, 1}, whole, whole.accumulate);
}

template <class T>
void multiplyPlainly(const Product<T>& product) {
  const Index n = product.n, step = product.b.columnStride;
  parallelFor(product.m, grainFor(product.k * n), [&](Index begin, Index end) {
    CancelPacer pacer;
    for (Index row = begin; row < end; ++row) {
      T* target = product.c + row * product.cRowStride;
      if (!product.accumulate) std::fill_n(target, n, T(0));
      for (Index i = 0; i < product.k; ++i) {
        pacer.advance(n);
        const T left = *product.a.at(row, i), *right = product.b.at(i, 0);
        for (Index column = 0; column < n; ++column)
          target[column] = plus(target[column], times(left, right[column * step]));
      }
    }
  });
}

}  // namespace

template <class T>
void gemm(const Product<T>& product) {
  if (product.m == 0 || product.n == 0) return;
  if constexpr (std::is_floating_point_v<T>) {
    const Routines<T>& routines = routinesFor<T>();
    if (product.k >= 2 * kPartDepth && product.m * product.n <= kSmallResult) return multiplyInParts(routines, product);
    if (product.k > 0) return multiplyFloats(routines, product);
  }
  multiplyPlainly(product);
}

template void gemm(const Product<float>&);
template void gemm(const Product<double>&);
template void gemm(const Product<int32_t>&);
template void gemm(const Product<int64_t>&);
template void gemm(const Product<uint8_t>&);

}  // namespace tapescope
