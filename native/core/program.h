// Many kernel calls in one, as a traced function makes them.
#pragma once

#include <vector>

#include "core/call.h"

namespace tapescope {

struct Buffer {
  char* data;
  Index bytes;
};

// Runs the calls that `code` lists, in order, and looks at the cancel flag before each. A call is its kernel, its
// numbers of inputs, outputs and parameters, the parameters, and then for each operand its dtype, rank and sizes, the
// index of its buffer and its offset there in bytes. Every number is checked. It throws as `execute` does.
void runProgram(const double* code, Index length, const std::vector<Buffer>& buffers);

}  // namespace tapescope
