// Casts, as plain loops that the compiler vectorises for the instruction set.
#pragma once

namespace tapescope {
namespace {

template <class From, class To>
void convertRun(const void* source, void* target, Index count) {
  for (Index i = 0; i < count; ++i) static_cast<To*>(target)[i] = converted<To>(static_cast<const From*>(source)[i]);
}

}  // namespace
}  // namespace tapescope
