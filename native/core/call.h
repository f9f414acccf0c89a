// One call of a kernel, and the checks that kernels make on it.
#pragma once

#include <initializer_list>

#include "core/index.h"
#include "enums.h"

namespace tapescope {

// Tensors have at most 32 axes, and kernels see some of them with a few more.
constexpr int kMaxRank = 40;
constexpr int kMaxOperands = 9;
constexpr int kMaxParameters = 200;

// What a kernel throws. It reaches JavaScript as a code and a message.
struct Failure {
  Status code;
  char message[320];
};

#ifdef __GNUC__
#define TAPESCOPE_CHECK_FORMAT __attribute__((format(printf, 1, 2)))
#else
#define TAPESCOPE_CHECK_FORMAT
#endif

// Throws an INVALID_ARGUMENT failure.
[[noreturn]] void refuse(const char* format, ...) TAPESCOPE_CHECK_FORMAT;

inline void require(bool condition, const char* expectation) {
  if (!condition) refuse("the kernel expects %s.", expectation);
}

// `value` as an integer in [low, high]; anything else, NaN included, is refused.
inline Index checkedInteger(double value, Index low, Index high, const char* name) {
  if (!(value >= static_cast<double>(low) && value <= static_cast<double>(high)) ||
      static_cast<double>(static_cast<Index>(value)) != value) {
    refuse("%s is %.17g, but must be an integer from %lld to %lld.", name, value, low, high);
  }
  return static_cast<Index>(value);
}

template <class Enum>
Enum checkedEnum(double value, const char* name) {
  return static_cast<Enum>(checkedInteger(value, 0, static_cast<Index>(Enum::End) - 1, name));
}

const char* nameOf(DType dtype);

constexpr Index bytesPerElement(DType dtype) {
  constexpr Index kBytes[kDTypeCount] = {4, 8, 2, 2, 4, 8, 1, 1};
  return kBytes[static_cast<int>(dtype)];
}

constexpr bool isHalf(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

// A dense row-major tensor. Whoever makes one guarantees that `size` is the product of `dims`, and that `data` holds
// as many elements.
struct Operand {
  void* data;
  Index size;
  DType dtype;
  int rank;
  Index dims[kMaxRank];

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  Index bytes() const { return size * bytesPerElement(dtype); }
  // The size of an axis counted from the end: 1 is the last.
  Index fromEnd(int axis) const { return dims[rank - axis]; }

  // Sets the rank, the sizes and their product from the numbers that `next` gives.
  template <class Next>
  void readShape(Next next) {
    rank = static_cast<int>(checkedInteger(next(), 0, kMaxRank, "a rank"));
    double extent = 1;
    bool isEmpty = false;
    for (int axis = 0; axis < rank; ++axis) {
      dims[axis] = checkedInteger(next(), 0, kMaxIndex, "the size of an axis");
      isEmpty |= dims[axis] == 0;
      extent *= static_cast<double>(greater(dims[axis], 1));
    }
    require(extent <= static_cast<double>(kMaxIndex), "sizes whose product is below 2^53");
    size = isEmpty ? 0 : static_cast<Index>(extent);
  }

  void expectRank(int expected) const;
  void expectShape(std::initializer_list<Index> expected) const;
  void expectShapeOf(const Operand& other) const;
  void expectSize(Index expected) const;
  void expectDType(DType expected) const {
    if (dtype != expected) refuse("an operand is %s, but must be %s.", nameOf(dtype), nameOf(expected));
  }
};

// Plain data, which can be copied and run later on any thread for as long as the operands' memory lives.
struct Call {
  Kernel kernel;
  int inputCount;
  int outputCount;
  int parameterCount;
  Operand operands[kMaxOperands];  // The inputs, then the outputs.
  double parameters[kMaxParameters];

  const Operand& input(int index) const { return operands[index]; }
  const Operand& output(int index = 0) const { return operands[inputCount + index]; }
  int operandCount() const { return inputCount + outputCount; }

  // Sets all but the operands from the numbers that `next` gives.
  template <class Next>
  void readHeader(Next next) {
    kernel = checkedEnum<Kernel>(next(), "the kernel");
    inputCount = static_cast<int>(checkedInteger(next(), 0, kMaxOperands - 1, "the number of inputs"));
    outputCount = static_cast<int>(checkedInteger(next(), 1, kMaxOperands - inputCount, "the number of outputs"));
    parameterCount = static_cast<int>(checkedInteger(next(), 0, kMaxParameters, "the number of parameters"));
    for (int index = 0; index < parameterCount; ++index) parameters[index] = next();
  }

  // Every kernel calls this before it looks at an operand.
  void expectCounts(int inputs, int outputs, int parameterTotal) const {
    if (inputCount == inputs && outputCount == outputs && parameterCount == parameterTotal) return;
    refuse("the kernel got %d inputs, %d outputs and %d parameters, but takes %d, %d and %d.", inputCount, outputCount,
           parameterCount, inputs, outputs, parameterTotal);
  }
  // The dtype that all operands must share.
  DType commonDType() const;

  double number(int index) const {
    if (index >= parameterCount) refuse("the kernel got %d parameters, but takes more.", parameterCount);
    return parameters[index];
  }
  Index integer(int index, Index low, Index high, const char* name) const {
    return checkedInteger(number(index), low, high, name);
  }
  bool flag(int index) const { return integer(index, 0, 1, "a flag") == 1; }
  template <class Enum>
  Enum choice(int index) const {
    return checkedEnum<Enum>(number(index), "the kernel's variant");
  }
};

// Runs the call's kernel. It throws Failure or std::bad_alloc.
void execute(const Call& call);

}  // namespace tapescope
