// The elementwise ops that have a vector form, and the loop that applies them.
#pragma once

#include "simd/power.h"
#include "simd/trigonometry.h"

namespace tapescope {
namespace {

constexpr double kSeluScale = 1.0507009873554805, kSeluScaleAlpha = 1.7580993408473768;

// Returns void for an op that has no vector form. Inputs are in TensorFlow's order, and alpha follows them.
// kHalves is the exponent of a Pow, in halves, if that is known to be a common one.
template <MapOp kOp, int kHalves = 0, class T>
TAPESCOPE_INLINE auto evaluate([[maybe_unused]] Vec<T> x, [[maybe_unused]] Vec<T> y, [[maybe_unused]] Vec<T> z) {
  using Op = MapOp;
  [[maybe_unused]] const Vec<T> zero = constant<T>(0), one = constant<T>(1), six = constant<T>(6);
  if constexpr (kOp == Op::Abs) return abs(x);
  if constexpr (kOp == Op::Neg) return -x;
  if constexpr (kOp == Op::Sign) return select(zero < abs(x), one | signBit(x), x);
  if constexpr (kOp == Op::Square) return x * x;
  if constexpr (kOp == Op::Sqrt) return sqrt(x);
  if constexpr (kOp == Op::Rsqrt) return one / sqrt(x);
  if constexpr (kOp == Op::Reciprocal) return one / x;
  if constexpr (kOp == Op::Exp) return exp(x);
  if constexpr (kOp == Op::Expm1) return expm1(x);
  if constexpr (kOp == Op::Log) return log(x);
  if constexpr (kOp == Op::Log1p) return log1p(x);
  // The scalar build has no fused multiply-add.
  if constexpr (kLanes<T> != 1) {
    if constexpr (kOp == Op::Sin || kOp == Op::Cos || kOp == Op::Tan) return circular<kOp>(x);
    if constexpr (kOp == Op::Asin) return asin(x);
    if constexpr (kOp == Op::Acos) return acos(x);
    if constexpr (kOp == Op::Atan) return atan(x);
    if constexpr (kOp == Op::Atan2) return atan2(x, y);
    if constexpr (kOp == Op::Sinh) return sinh(x);
    if constexpr (kOp == Op::Cosh) return cosh(x);
    if constexpr (kOp == Op::Atanh) return atanh(x);
    if constexpr (kOp == Op::FloorMod) return floorMod(x, y);
    if constexpr (kOp == Op::Pow && kHalves == 0) return pow(x, y);
    if constexpr (kOp == Op::Pow && kHalves != 0) return commonPower<kHalves>(x);
  }
  if constexpr (kOp == Op::Tanh) return tanh(x);
  if constexpr (kOp == Op::Erf && std::is_same_v<T, float>) return erf(x);
  if constexpr (kOp == Op::Floor) return floor(x);
  if constexpr (kOp == Op::Ceil) return ceil(x);
  if constexpr (kOp == Op::Round) return roundEven(x);

  if constexpr (kOp == Op::Sigmoid) return sigmoid(x);
  if constexpr (kOp == Op::Softplus) return softplus(x);
  if constexpr (kOp == Op::Softsign) return x / (one + abs(x));
  if constexpr (kOp == Op::Relu) return max(zero, x);
  if constexpr (kOp == Op::Relu6) return min(six, max(zero, x));
  if constexpr (kOp == Op::LeakyRelu) return select(zero < x, x, x * y);
  if constexpr (kOp == Op::Elu) return select(x < zero, expm1OfNegative(x), x);
  if constexpr (kOp == Op::Selu) {
    return select(x < zero, constant<T>(kSeluScaleAlpha) * expm1OfNegative(x), constant<T>(kSeluScale) * x);
  }

  if constexpr (kOp == Op::AddV2) return x + y;
  if constexpr (kOp == Op::Sub) return x - y;
  if constexpr (kOp == Op::Mul) return x * y;
  if constexpr (kOp == Op::RealDiv) return x / y;
  if constexpr (kOp == Op::DivNoNan) return select(y == zero, zero, x / y);
  if constexpr (kOp == Op::FloorDiv) return floor(x / y);
  if constexpr (kOp == Op::Maximum) return maximum(x, y);
  if constexpr (kOp == Op::Minimum) return minimum(x, y);
  if constexpr (kOp == Op::SquaredDifference) return (x - y) * (x - y);
  if constexpr (kOp == Op::Xlogy) return select(x == zero, zero, x * log(y));
  if constexpr (kOp == Op::Xdivy) return select(x == zero, zero, x / y);
  if constexpr (kOp == Op::ClipByValue) return maximum(minimum(x, z), y);

  // x is the forward result and y the gradient. At the poles, a zero gradient stays zero.
  if constexpr (kOp == Op::TanhGrad) return y * mulAdd(-x, x, one);
  if constexpr (kOp == Op::SigmoidGrad) return y * x * (one - x);
  if constexpr (kOp == Op::SqrtGrad) return select(y == zero, zero, constant<T>(0.5) * y / x);
  if constexpr (kOp == Op::RsqrtGrad) return select(y == zero, zero, constant<T>(-0.5) * y * x * (x * x));
  if constexpr (kOp == Op::ReciprocalGrad) return select(y == zero, zero, -y * x * x);

  // x is the gradient. The ReLUs multiply it by 0 or 1, as TensorFlow's do, so an infinite one becomes NaN.
  if constexpr (kOp == Op::ReluGrad) return x * select(zero < y, one, zero);
  if constexpr (kOp == Op::Relu6Grad) return x * select(zero < y, select(y < six, one, zero), zero);
  if constexpr (kOp == Op::LeakyReluGrad) return select(zero < y, x, x * z);
  if constexpr (kOp == Op::EluGrad) return select(y < zero, x * (y + one), x);
  if constexpr (kOp == Op::SeluGrad) {
    return x * select(y < zero, y + constant<T>(kSeluScaleAlpha), constant<T>(kSeluScale));
  }
  if constexpr (kOp == Op::SoftplusGrad) return x * sigmoid(y);
  if constexpr (kOp == Op::SoftsignGrad) return x / ((one + abs(y)) * (one + abs(y)));
}

// One row of an input. A repeated element is spread over a vector's worth of memory and read with its position masked
// to zero, so that one loop serves every pattern of broadcasting.
template <class T>
struct RowReader {
  const T* data;
  Index positionMask;

  TAPESCOPE_INLINE const T* at(Index column) const { return data + (column & positionMask); }
};

template <class T>
TAPESCOPE_INLINE RowReader<T> readRow(const MapBlock::Input& input, Index row, T* spread) {
  const T* data = static_cast<const T*>(input.data) + row * input.rowStride;
  if (input.columnStride == 1) return {data, -1};
  store(spread, splat(*data));
  return {spread, 0};
}

template <MapOp kOp, class T, int kHalves = 0>
void mapBlock(const MapBlock& shared) {
  constexpr int kInputs = inputCountOf(kOp) + takesAlpha(kOp);
  // A copy, because the compiler must assume that a vector store can change anything it has the address of.
  const MapBlock block = shared;
  T spread[3][Vec<T>::kLanes];
  T* out = static_cast<T*>(block.out);
  for (Index row = 0; row < block.rows; ++row, out += block.columns) {
    const RowReader<T> x = readRow(block.inputs[0], row, spread[0]);
    const RowReader<T> y = kInputs > 1 ? readRow(block.inputs[1], row, spread[1]) : x;
    const RowReader<T> z = kInputs > 2 ? readRow(block.inputs[2], row, spread[2]) : x;
    Index column = 0;
    for (; column + kLanes<T> <= block.columns; column += kLanes<T>) {
      store(out + column, evaluate<kOp, kHalves>(load(x.at(column)), load(y.at(column)), load(z.at(column))));
    }
    if (const Index n = block.columns - column; kLanes<T> != 1 && n > 0) {
      const Vec<T> tail =
          evaluate<kOp, kHalves>(loadFirst(x.at(column), n), loadFirst(y.at(column), n), loadFirst(z.at(column), n));
      storeFirst(out + column, n, tail);
    }
  }
}

template <class T, int... kHalves>
MapRoutine routineForExponent(T y, std::integer_sequence<int, kHalves...>) {
  MapRoutine routine = mapBlock<MapOp::Pow, T>;
  ((routine = 2 * y == kHalves ? &mapBlock<MapOp::Pow, T, kHalves> : routine), ...);
  return routine;
}

template <class T>
void raiseBlock(const MapBlock& block) {
  const MapBlock::Input exponent = block.inputs[1];
  const bool isOneNumber =
      (exponent.rowStride == 0 || block.rows == 1) && (exponent.columnStride == 0 || block.columns == 1);
  routineForExponent(isOneNumber ? *static_cast<const T*>(exponent.data) : T(0), CommonHalves())(block);
}

template <MapOp kOp, class T>
constexpr MapRoutine mapRoutine() {
  if constexpr (std::is_void_v<decltype(evaluate<kOp>(Vec<T>{}, Vec<T>{}, Vec<T>{}))>) {
    return nullptr;
  } else if constexpr (kOp == MapOp::Pow) {
    return raiseBlock<T>;
  } else {
    return mapBlock<kOp, T>;
  }
}

}  // namespace
}  // namespace tapescope
