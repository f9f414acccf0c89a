// Lets another thread stop a kernel that is running. Its outputs are then left half written.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/index.h"

namespace tapescope {

// Any value but 0 asks the work to stop.
using CancelFlag = std::atomic<int32_t>;

// While it lives, the kernels that this thread runs obey `flag`, as do the pool's threads that help with them. With a
// null flag they run to their end.
class CancelScope {
 public:
  explicit CancelScope(const CancelFlag* flag);
  ~CancelScope();
  CancelScope(const CancelScope&) = delete;
  CancelScope& operator=(const CancelScope&) = delete;

 private:
  const CancelFlag* const outer_;
};

const CancelFlag* currentCancelFlag();

// Throws a CANCELLED failure if the flag is set. It costs a few nanoseconds.
void throwIfCancelled();

// For loops whose turns are too short to check in each.
class CancelPacer {
 public:
  // `work` is about the number of elements that were just handled.
  void advance(Index work) {
    if ((work_ += work) < kWorkBetweenChecks) return;
    work_ = 0;
    throwIfCancelled();
  }

 private:
  static constexpr Index kWorkBetweenChecks = 1 << 18;
  Index work_ = 0;
};

}  // namespace tapescope
