// Factorisations and solves. Each works a block of rows or columns at a time, and leaves the bulk to matrix products.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/axes.h"
#include "core/elements.h"
#include "core/scratch.h"
#include "core/thread_pool.h"
#include "gemm/gemm.h"
#include "kernels/kernels.h"

namespace tapescope {
namespace {

constexpr Index kBlock = 32;

// c[m, n] -= a[m, k] b[k, n].
template <class T>
void subtractProduct(Index m, Index k, Index n, MatrixView<T> a, MatrixView<T> b, T* c, Index cRowStride) {
  if (m == 0 || k == 0 || n == 0) return;
  const Scratch<T> negated(m * k);
  for (Index row = 0; row < m; ++row) {
    for (Index i = 0; i < k; ++i) negated[row * k + i] = -*a.at(row, i);
  }
  gemm<T>({m, k, n, {negated.data(), k, 1}, b, c, cRowStride, true});
}

template <class T>
void subtractMultiple(T* target, T factor, const T* source, Index n) {
  for (Index i = 0; i < n; ++i) target[i] -= factor * source[i];
}

enum class Triangle { Lower, UnitLower, Upper };

// Overwrites x[n, k] with a^-1 x, reading only one triangle of a.
template <class T>
void substitute(MatrixView<T> a, Triangle triangle, Index n, Index k, T* x, Index stride) {
  const bool goesDown = triangle != Triangle::Upper;
  for (Index done = 0; done < n; done += kBlock) {
    const Index height = lesser(kBlock, n - done), top = goesDown ? done : n - done - height;
    const Index firstKnown = goesDown ? 0 : n - done;
    if (done > 0) {
      subtractProduct<T>(height, done, k, a.from(top, firstKnown), {x + firstKnown * stride, stride, 1},
                         x + top * stride, stride);
    }
    const auto rowAt = [&](Index step) { return goesDown ? top + step : top + height - 1 - step; };
    for (Index step = 0; step < height; ++step) {
      const Index row = rowAt(step);
      T* target = x + row * stride;
      for (Index earlier = 0; earlier < step; ++earlier) {
        subtractMultiple(target, *a.at(row, rowAt(earlier)), x + rowAt(earlier) * stride, k);
      }
      const T diagonal = triangle == Triangle::UnitLower ? 1 : *a.at(row, row);
      for (Index column = 0; column < k; ++column) target[column] /= diagonal;
    }
  }
}

// Gaussian elimination with partial pivoting: P a = L U, with L below the diagonal and U on and above it.
template <class T>
class LuFactors {
 public:
  explicit LuFactors(Index n) : n_(n), lu_(n * n), swaps_(n) {}

  void factor(MatrixView<T> a) {
    for (Index row = 0; row < n_; ++row) {
      for (Index column = 0; column < n_; ++column) at(row, column) = *a.at(row, column);
    }
    for (Index left = 0; left < n_; left += kBlock) {
      const Index right = lesser(n_, left + kBlock), rest = n_ - right;
      for (Index column = left; column < right; ++column) eliminate(column, right);
      if (rest == 0) break;
      substitute(view().from(left, left), Triangle::UnitLower, kBlock, rest, &at(left, right), n_);
      subtractProduct(rest, kBlock, rest, view().from(right, left), view().from(left, right), &at(right, right), n_);
    }
  }

  // The exponent is kept apart, so that only a determinant that is itself out of range overflows.
  T determinant() const {
    double fraction = 1;
    Index exponent = 0;
    for (Index i = 0; i < n_; ++i) {
      int shift = 0;
      fraction = std::frexp(fraction * (swaps_[i] == i ? at(i, i) : -at(i, i)), &shift);
      if (std::isfinite(fraction)) exponent += shift;
    }
    return static_cast<T>(std::ldexp(fraction, static_cast<int>(std::clamp<Index>(exponent, -4096, 4096))));
  }

  void expectInvertible(Index position, Index batch) const {
    for (Index i = 0; i < n_; ++i) {
      if (std::fabs(at(i, i)) > 0) continue;
      const char* problem =
          at(i, i) == 0 ? "is singular (its rows are linearly dependent)" : "holds NaN or infinite values";
      if (batch == 1) refuse("the matrix %s, but must be invertible.", problem);
      refuse("matrix %lld of the batch %s, but must be invertible.", position, problem);
    }
  }

  // Overwrites x[n, k] with a^-1 x.
  void solve(Index k, T* x) const {
    for (Index row = 0; row < n_; ++row) {
      if (swaps_[row] != row) std::swap_ranges(x + row * k, x + (row + 1) * k, x + swaps_[row] * k);
    }
    substitute(view(), Triangle::UnitLower, n_, k, x, k);
    substitute(view(), Triangle::Upper, n_, k, x, k);
  }

 private:
  T& at(Index row, Index column) const { return lu_[row * n_ + column]; }
  MatrixView<T> view() const { return {lu_.data(), n_, 1}; }

  // Clears a column below the diagonal, and updates the columns up to `right`.
  void eliminate(Index column, Index right) {
    Index best = column;
    for (Index row = column + 1; row < n_; ++row) {
      if (outranks(std::fabs(at(row, column)), std::fabs(at(best, column)))) best = row;
    }
    swaps_[column] = best;
    if (best != column) std::swap_ranges(&at(column, 0), &at(column, 0) + n_, &at(best, 0));
    const T pivot = at(column, column);
    for (Index row = column + 1; row < n_ && pivot != 0; ++row) {
      at(row, column) /= pivot;
      subtractMultiple(&at(row, column) + 1, at(row, column), &at(column, column) + 1, right - column - 1);
    }
  }

  const Index n_;
  const Scratch<T> lu_;
  const Scratch<Index> swaps_;
};

// Works in place on a copy of the matrix. Returns whether that is positive definite.
template <class T>
bool factorCholesky(T* l, Index n) {
  const MatrixView<T> view{l, n, 1};
  for (Index left = 0; left < n; left += kBlock) {
    const Index right = lesser(n, left + kBlock);
    // The transposed product has the small operand on the left, where subtractProduct copies it.
    const Scratch<T> panel((right - left) * (n - left));
    const auto at = [&](Index row, Index column) -> T& { return panel[(column - left) * (n - left) + row - left]; };
    for (Index row = left; row < n; ++row) {
      for (Index column = left; column < right; ++column) at(row, column) = l[row * n + column];
    }
    subtractProduct(right - left, left, n - left, view.from(left, 0), view.from(left, 0).transposed(), panel.data(),
                    n - left);
    for (Index column = left; column < right; ++column) {
      for (Index earlier = left; earlier < column; ++earlier) {
        subtractMultiple(&at(column, column), at(column, earlier), &at(column, earlier), n - column);
      }
      if (!(at(column, column) > 0)) return false;
      const T root = at(column, column) = std::sqrt(at(column, column));
      for (Index row = column + 1; row < n; ++row) at(row, column) /= root;
    }
    for (Index row = 0; row < n; ++row) {
      for (Index column = left; column < right; ++column) l[row * n + column] = row < column ? 0 : at(row, column);
    }
  }
  return true;
}

Index checkSquare(const Operand& a) {
  a.expectRank(3);
  a.expectShape({a.dims[0], a.dims[1], a.dims[1]});
  return a.dims[1];
}

template <class T>
MatrixView<T> matrixAt(const Operand& a, Index position, bool isTransposed) {
  const Index n = a.fromEnd(1);
  const MatrixView<T> stored{a.as<T>() + position * n * n, n, 1};
  return isTransposed ? stored.transposed() : stored;
}

Index matricesPerGrain(Index n, Index k) { return productsPerGrain(n, 4 * n, k); }

}  // namespace

void cholesky(const Call& call) {
  call.expectCounts(1, 1, 0);
  const Operand &a = call.input(0), &out = call.output();
  const Index n = checkSquare(a);
  out.expectShapeOf(a);
  withFloat(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    parallelFor(n == 0 ? 0 : a.dims[0], matricesPerGrain(n, n), [&](Index begin, Index end) {
      for (Index position = begin; position < end; ++position) {
        T* factor = out.as<T>() + position * n * n;
        std::copy_n(a.as<T>() + position * n * n, n * n, factor);
        if (!factorCholesky(factor, n)) std::fill_n(factor, n * n, std::numeric_limits<T>::quiet_NaN());
      }
    });
  });
}

void solve(const Call& call) {
  const bool inverts = call.inputCount == 1;
  call.expectCounts(inverts ? 1 : 2, 1, 1);
  const Operand &a = call.input(0), &out = call.output();
  const bool isTransposed = call.flag(0);
  const Index n = checkSquare(a);
  out.expectRank(3);
  const Index k = inverts ? n : out.dims[2];
  out.expectShape({a.dims[0], n, k});
  if (!inverts) call.input(1).expectShapeOf(out);
  withFloat(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    parallelFor(out.size == 0 ? 0 : a.dims[0], matricesPerGrain(n, n + k), [&](Index begin, Index end) {
      LuFactors<T> factors(n);
      for (Index position = begin; position < end; ++position) {
        factors.factor(matrixAt<T>(a, position, isTransposed));
        factors.expectInvertible(position, a.dims[0]);
        T* x = out.as<T>() + position * n * k;
        if (inverts) {
          std::fill_n(x, n * n, T(0));
          for (Index i = 0; i < n; ++i) x[i * n + i] = 1;
        } else {
          std::copy_n(call.input(1).as<T>() + position * n * k, n * k, x);
        }
        factors.solve(k, x);
      }
    });
  });
}

void triangularSolve(const Call& call) {
  call.expectCounts(2, 1, 2);
  const Operand &a = call.input(0), &b = call.input(1), &out = call.output();
  const bool isLower = call.flag(0), isTransposed = call.flag(1);
  require(a.rank >= 2 && b.rank >= 2 && out.rank >= 2, "matrices");
  const Index n = out.fromEnd(2), k = out.fromEnd(1);
  require(a.fromEnd(2) == n && a.fromEnd(1) == n && b.fromEnd(2) == n && b.fromEnd(1) == k,
          "sizes [n,n], [n,k] and [n,k]");
  const Axes batch = broadcastAxes(call.operands, 2, out, 2);
  const Triangle triangle = isLower != isTransposed ? Triangle::Lower : Triangle::Upper;
  withFloat(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    parallelFor(out.size == 0 ? 0 : out.size / (n * k), matricesPerGrain(n, k), [&](Index begin, Index end) {
      for (Index position = begin; position < end; ++position) {
        const Offsets offsets = batch.offsetsAt(position);
        T* x = out.as<T>() + position * n * k;
        std::copy_n(b.as<T>() + offsets[1] * n * k, n * k, x);
        substitute(matrixAt<T>(a, offsets[0], isTransposed), triangle, n, k, x, k);
      }
    });
  });
}

void determinant(const Call& call) {
  call.expectCounts(1, 1, 0);
  const Operand &a = call.input(0), &out = call.output();
  const Index n = checkSquare(a);
  out.expectShape({a.dims[0]});
  withFloat(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    parallelFor(out.size, matricesPerGrain(n, n), [&](Index begin, Index end) {
      LuFactors<T> factors(n);
      for (Index position = begin; position < end; ++position) {
        factors.factor(matrixAt<T>(a, position, false));
        out.as<T>()[position] = factors.determinant();
      }
    });
  });
}

}  // namespace tapescope
