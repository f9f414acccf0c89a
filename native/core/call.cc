#include "core/call.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <string>

namespace tapescope {
namespace {

std::string formatShape(const Index* first, const Index* last) {
  std::string text = "[";
  for (const Index* size = first; size != last; ++size) text += (size == first ? "" : ",") + std::to_string(*size);
  return text + "]";
}

void expectDims(const Operand& operand, const Index* first, const Index* last) {
  const Index* end = operand.dims + operand.rank;
  if (std::equal(operand.dims, end, first, last)) return;
  refuse("an operand has shape %s, but must have shape %s.", formatShape(operand.dims, end).c_str(),
         formatShape(first, last).c_str());
}

}  // namespace

void refuse(const char* format, ...) {
  Failure failure{Status::InvalidArgument, {}};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(failure.message, sizeof failure.message, format, arguments);
  va_end(arguments);
  throw failure;
}

const char* nameOf(DType dtype) {
  static const char* const kNames[kDTypeCount] = {"float32", "float64", "float16", "bfloat16",
                                                  "int32",   "int64",   "uint8",   "bool"};
  return kNames[static_cast<int>(dtype)];
}

void Operand::expectRank(int expected) const {
  if (rank != expected) refuse("an operand has %d axes, but must have %d.", rank, expected);
}

void Operand::expectShape(std::initializer_list<Index> expected) const {
  expectDims(*this, expected.begin(), expected.end());
}

void Operand::expectShapeOf(const Operand& other) const { expectDims(*this, other.dims, other.dims + other.rank); }

void Operand::expectSize(Index expected) const {
  if (size != expected) refuse("an operand has %lld elements, but must have %lld.", size, expected);
}

DType Call::commonDType() const {
  for (int index = 1; index < operandCount(); ++index) operands[index].expectDType(operands[0].dtype);
  return operands[0].dtype;
}

}  // namespace tapescope
