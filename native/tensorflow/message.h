// What travels on the pipes between Node and the host. A message is a row of float64 numbers and of byte strings that
// follow their length. Its TypeScript twin is kernel/devices/tensorflow/message.ts.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "failure.h"

namespace tapescope::tensorflow {

class Reader {
 public:
  explicit Reader(std::string_view message) : rest_(message) {}

  // A whole number from 0 to 2^53.
  int64_t number() {
    double value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    if (!(value >= 0 && value <= 0x1p53)) throw Failure{kInternal, "a message has a number out of range."};
    return static_cast<int64_t>(value);
  }

  std::string_view bytes() { return take(static_cast<size_t>(number())); }
  std::string text() { return std::string(bytes()); }

 private:
  std::string_view take(size_t length) {
    if (length > rest_.size()) throw Failure{kInternal, "a message ends early."};
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  std::string_view rest_;
};

struct Reply {
  std::string body;
  // Sent after the body, from where it lies. The owner keeps it there until then.
  std::string_view tail;
  std::shared_ptr<void> tailOwner;

  void number(int64_t value) {
    const double converted = static_cast<double>(value);
    body.append(reinterpret_cast<const char*>(&converted), sizeof converted);
  }

  void bytes(std::string_view value) {
    number(static_cast<int64_t>(value.size()));
    body.append(value);
  }
};

}  // namespace tapescope::tensorflow
