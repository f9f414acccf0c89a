#pragma once

#include <string>

namespace tapescope::tensorflow {

// TensorFlow's canonical status codes, as far as this program raises them itself.
enum Code : int {
  kOk = 0,
  kInvalidArgument = 3,
  kNotFound = 5,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kInternal = 13,
};

// Thrown by any command, and sent back in place of its reply.
struct Failure {
  int code;
  std::string message;
};

}  // namespace tapescope::tensorflow
