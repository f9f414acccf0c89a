#pragma once

#include <type_traits>

#include "core/index.h"

namespace tapescope {

// Beside an axis of two to four, such as coordinates or colours, starting a loop costs more than running it. Such a
// length is passed to `body` as a constant, so that its loops unroll. Returns whether `body` was called.
template <class Body>
bool withShortLength(Index n, Body&& body) {
  if (n == 2) body(std::integral_constant<Index, 2>());
  if (n == 3) body(std::integral_constant<Index, 3>());
  if (n == 4) body(std::integral_constant<Index, 4>());
  return n >= 2 && n <= 4;
}

}  // namespace tapescope
