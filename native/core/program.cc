#include "core/program.h"

#include <cstdint>

#include "core/cancel.h"

namespace tapescope {
namespace {

class Reader {
 public:
  Reader(const double* code, Index length) : next_(code), end_(code + length) {}

  bool isDone() const { return next_ == end_; }

  double number() {
    require(next_ != end_, "a program that does not end in the middle of a call");
    return *next_++;
  }
  Index integer(Index low, Index high, const char* name) { return checkedInteger(number(), low, high, name); }

 private:
  const double* next_;
  const double* const end_;
};

void readOperand(Reader& reader, const std::vector<Buffer>& buffers, Operand& operand) {
  operand.dtype = checkedEnum<DType>(reader.number(), "a dtype");
  operand.readShape([&] { return reader.number(); });
  const Buffer& buffer = buffers[reader.integer(0, static_cast<Index>(buffers.size()) - 1, "a buffer")];
  const Index offset = reader.integer(0, buffer.bytes, "an offset");
  require(operand.bytes() <= buffer.bytes - offset, "operands that lie within their buffers");
  operand.data = buffer.data + offset;
  const uintptr_t misalignment = reinterpret_cast<uintptr_t>(operand.data) & (bytesPerElement(operand.dtype) - 1);
  require(operand.size == 0 || misalignment == 0, "operands that are aligned for their dtype");
}

}  // namespace

void runProgram(const double* code, Index length, const std::vector<Buffer>& buffers) {
  Call call;
  for (Reader reader(code, length); !reader.isDone();) {
    throwIfCancelled();
    call.readHeader([&] { return reader.number(); });
    for (int index = 0; index < call.operandCount(); ++index) readOperand(reader, buffers, call.operands[index]);
    execute(call);
  }
}

}  // namespace tapescope
