#include "core/cancel.h"

#include "core/call.h"

namespace tapescope {
namespace {

thread_local const CancelFlag* current = nullptr;

}  // namespace

CancelScope::CancelScope(const CancelFlag* flag) : outer_(current) { current = flag; }

CancelScope::~CancelScope() { current = outer_; }

const CancelFlag* currentCancelFlag() { return current; }

void throwIfCancelled() {
  if (current && current->load(std::memory_order_relaxed) != 0) throw Failure{Status::Cancelled, "it was cancelled."};
}

}  // namespace tapescope
