// Elementwise ops that are compiled once: comparisons, integer arithmetic, and the rarer functions of the C library.
#include "kernels/map_portable.h"

#include <cmath>
#include <limits>
#include <utility>

#include "core/elements.h"

namespace tapescope {
namespace {

template <class T>
void checkDivisor(T x, T y) {
  if (y != 0) return;
  refuse("the integer %lld was divided by zero; divisors must not be 0. Cast to a float dtype to get Infinity or NaN.",
         static_cast<Index>(x));
}

template <class T>
T floorModulo(T x, T y) {
  T remainder;
  if constexpr (std::is_integral_v<T>) {
    checkDivisor(x, y);
    // The least integer divided by -1 traps.
    remainder = std::is_signed_v<T> && y == T(-1) ? 0 : x % y;
  } else {
    remainder = std::fmod(x, y);
  }
  return remainder != 0 && (remainder > 0) != (y > 0) ? plus(remainder, y) : remainder;
}

template <class T>
T floorQuotient(T x, T y) {
  checkDivisor(x, y);
  if (std::is_signed_v<T> && y == T(-1)) return minus(T(0), x);
  return static_cast<T>(x / y - (x % y != 0 && (x > 0) != (y > 0)));
}

template <class T>
T integerPower(T base, T exponent) {
  if (static_cast<Index>(exponent) < 0) {
    refuse(
        "the integer %lld was raised to the power %lld; integer exponents must not be negative. Cast to a float "
        "dtype first.",
        static_cast<Index>(base), static_cast<Index>(exponent));
  }
  T result = 1;
  for (; exponent > 0; exponent /= 2, base = times(base, base)) {
    if (exponent % 2 == 1) result = times(result, base);
  }
  return result;
}

// Each of the next four functions returns void for an op that is not in its group.

template <MapOp kOp, class T>
auto ofFloats([[maybe_unused]] T x, [[maybe_unused]] T y) {
  using Op = MapOp;
  if constexpr (kOp == Op::Sin) return std::sin(x);
  if constexpr (kOp == Op::Cos) return std::cos(x);
  if constexpr (kOp == Op::Tan) return std::tan(x);
  if constexpr (kOp == Op::Asin) return std::asin(x);
  if constexpr (kOp == Op::Acos) return std::acos(x);
  if constexpr (kOp == Op::Atan) return std::atan(x);
  if constexpr (kOp == Op::Sinh) return std::sinh(x);
  if constexpr (kOp == Op::Cosh) return std::cosh(x);
  if constexpr (kOp == Op::Asinh) return std::asinh(x);
  if constexpr (kOp == Op::Acosh) return std::acosh(x);
  if constexpr (kOp == Op::Atanh) return std::atanh(x);
  if constexpr (kOp == Op::Erf) return std::erf(x);
  if constexpr (kOp == Op::Erfc) return std::erfc(x);
  if constexpr (kOp == Op::IsNan) return uint8_t{x != x};
  if constexpr (kOp == Op::IsInf) return uint8_t{std::fabs(x) > std::numeric_limits<T>::max()};
  if constexpr (kOp == Op::IsFinite) return uint8_t{std::fabs(x) <= std::numeric_limits<T>::max()};
  if constexpr (kOp == Op::FloorMod) return floorModulo(x, y);
  if constexpr (kOp == Op::Pow) return std::pow(x, y);
  if constexpr (kOp == Op::Atan2) return std::atan2(x, y);
}

template <MapOp kOp, class T>
auto ofIntegers([[maybe_unused]] T x, [[maybe_unused]] T y, [[maybe_unused]] T z) {
  using Op = MapOp;
  if constexpr (kOp == Op::Abs) return x > 0 || std::is_unsigned_v<T> ? x : minus(T(0), x);
  if constexpr (kOp == Op::Neg) return minus(T(0), x);
  if constexpr (kOp == Op::Sign) return static_cast<T>(x > 0 ? 1 : x == 0 ? 0 : -1);
  if constexpr (kOp == Op::Square) return times(x, x);
  if constexpr (kOp == Op::Round) return x;
  if constexpr (kOp == Op::Relu) return x > 0 ? x : T(0);
  if constexpr (kOp == Op::Relu6) return x > 6 ? T(6) : x > 0 ? x : T(0);
  if constexpr (kOp == Op::AddV2) return plus(x, y);
  if constexpr (kOp == Op::Sub) return minus(x, y);
  if constexpr (kOp == Op::Mul) return times(x, y);
  if constexpr (kOp == Op::FloorDiv) return floorQuotient(x, y);
  if constexpr (kOp == Op::FloorMod) return floorModulo(x, y);
  if constexpr (kOp == Op::Pow) return integerPower(x, y);
  if constexpr (kOp == Op::Maximum) return x > y ? x : y;
  if constexpr (kOp == Op::Minimum) return x < y ? x : y;
  if constexpr (kOp == Op::SquaredDifference) return times(minus(x, y), minus(x, y));
  if constexpr (kOp == Op::ReluGrad) return y > 0 ? x : T(0);
  if constexpr (kOp == Op::Relu6Grad) return y > 0 && y < 6 ? x : T(0);
  if constexpr (kOp == Op::ClipByValue) return static_cast<T>(greater(lesser(x, z), y));
}

template <MapOp kOp>
auto ofBools([[maybe_unused]] bool x, [[maybe_unused]] bool y) {
  using Op = MapOp;
  if constexpr (kOp == Op::LogicalNot) return uint8_t{!x};
  if constexpr (kOp == Op::LogicalAnd) return static_cast<uint8_t>(x & y);
  if constexpr (kOp == Op::LogicalOr) return static_cast<uint8_t>(x | y);
  if constexpr (kOp == Op::Equal) return uint8_t{x == y};
  if constexpr (kOp == Op::NotEqual) return uint8_t{x != y};
}

template <MapOp kOp, class T>
auto comparison([[maybe_unused]] T x, [[maybe_unused]] T y) {
  using Op = MapOp;
  if constexpr (kOp == Op::Equal) return uint8_t{x == y};
  if constexpr (kOp == Op::NotEqual) return uint8_t{x != y};
  if constexpr (kOp == Op::Less) return uint8_t{x < y};
  if constexpr (kOp == Op::LessEqual) return uint8_t{x <= y};
  if constexpr (kOp == Op::Greater) return uint8_t{x > y};
  if constexpr (kOp == Op::GreaterEqual) return uint8_t{x >= y};
}

template <MapOp kOp, bool kIsBool, class T>
auto evaluate(T x, T y, [[maybe_unused]] T z) {
  if constexpr (kIsBool) {
    return ofBools<kOp>(x != 0, y != 0);
  } else if constexpr (kOp >= MapOp::Equal && kOp <= MapOp::GreaterEqual) {
    return comparison<kOp>(x, y);
  } else if constexpr (std::is_integral_v<T>) {
    return ofIntegers<kOp>(x, y, z);
  } else {
    return ofFloats<kOp>(x, y);
  }
}

template <class T>
const T* rowOf(const MapBlock::Input& input, Index row) {
  return static_cast<const T*>(input.data) + row * input.rowStride;
}

template <MapOp kOp, bool kIsBool, class T, class Out>
void mapBlock(const MapBlock& block) {
  constexpr int kInputs = inputCountOf(kOp);
  // The usual layouts of masks and of cheap integer arithmetic get loops that the compiler can vectorise.
  constexpr bool kDivides = kOp == MapOp::FloorDiv || kOp == MapOp::FloorMod || kOp == MapOp::Pow;
  constexpr bool kIsHot = givesBool(kOp) || (std::is_integral_v<T> && !kDivides && kInputs < 3);
  const MapBlock::Input first = block.inputs[0], second = block.inputs[kInputs > 1], third = block.inputs[kInputs - 1];
  const Index rows = block.rows, n = block.columns;
  Out* out = static_cast<Out*>(block.out);
  for (Index row = 0; row < rows; ++row, out += n) {
    const T *x = rowOf<T>(first, row), *y = rowOf<T>(second, row), *z = rowOf<T>(third, row);
    if (kIsHot && first.columnStride == 1 && second.columnStride == 1) {
      for (Index i = 0; i < n; ++i) out[i] = evaluate<kOp, kIsBool>(x[i], y[i], T(0));
    } else if (kIsHot && kInputs == 2 && first.columnStride == 1) {
      const T repeated = *y;
      for (Index i = 0; i < n; ++i) out[i] = evaluate<kOp, kIsBool>(x[i], repeated, T(0));
    } else {
      for (Index i = 0; i < n; ++i, x += first.columnStride, y += second.columnStride, z += third.columnStride) {
        out[i] = evaluate<kOp, kIsBool>(*x, *y, *z);
      }
    }
  }
}

template <class Bits, bool kStepsThen, bool kStepsOtherwise>
void selectRow(const uint8_t* condition, const Bits* then, const Bits* otherwise, Index n, Bits* out) {
  for (Index i = 0; i < n; ++i) {
    const Bits a = then[kStepsThen ? i : 0], b = otherwise[kStepsOtherwise ? i : 0];
    out[i] = condition[i] ? a : b;
  }
}

template <class Bits>
void selectBlock(const MapBlock& block) {
  constexpr decltype(&selectRow<Bits, true, true>) kByStrides[2][2] = {
      {selectRow<Bits, false, false>, selectRow<Bits, false, true>},
      {selectRow<Bits, true, false>, selectRow<Bits, true, true>},
  };
  const MapBlock::Input* inputs = block.inputs;
  const Index n = block.columns;
  Bits* out = static_cast<Bits*>(block.out);
  for (Index row = 0; row < block.rows; ++row, out += n) {
    const uint8_t* condition = rowOf<uint8_t>(inputs[0], row);
    if (inputs[0].columnStride == 1) {
      const auto select = kByStrides[inputs[1].columnStride][inputs[2].columnStride];
      select(condition, rowOf<Bits>(inputs[1], row), rowOf<Bits>(inputs[2], row), n, out);
    } else {
      const MapBlock::Input chosen = inputs[*condition ? 1 : 2];
      for (Index i = 0; i < n; ++i) out[i] = rowOf<Bits>(chosen, row)[i * chosen.columnStride];
    }
  }
}

template <MapOp kOp, bool kIsBool, class T>
constexpr MapRoutine routineFor() {
  using Out = decltype(evaluate<kOp, kIsBool>(T(), T(), T()));
  if constexpr (std::is_void_v<Out>) {
    return nullptr;
  } else {
    static_assert(std::is_same_v<Out, std::conditional_t<givesBool(kOp), uint8_t, T>>);
    return mapBlock<kOp, kIsBool, T, Out>;
  }
}

template <bool kIsBool, class T, int... kOps>
MapRoutine lookUp(MapOp op, std::integer_sequence<int, kOps...>) {
  static constexpr MapRoutine kRoutines[] = {routineFor<static_cast<MapOp>(kOps), kIsBool, T>()...};
  return kRoutines[static_cast<int>(op)];
}

}  // namespace

MapRoutine portableMapRoutine(MapOp op, DType dtype) {
  using AllOps = std::make_integer_sequence<int, kMapOpCount>;
  MapRoutine routine = nullptr;
  if (op == MapOp::SelectV2) {
    withBits(dtype, [&](auto zero) { routine = selectBlock<decltype(zero)>; });
  } else if (dtype == DType::Bool) {
    routine = lookUp<true, uint8_t>(op, AllOps());
  } else {
    withNumber(dtype, [&](auto zero) { routine = lookUp<false, decltype(zero)>(op, AllOps()); });
  }
  return routine;
}

}  // namespace tapescope
