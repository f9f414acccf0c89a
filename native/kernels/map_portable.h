#pragma once

#include "simd/routines.h"

namespace tapescope {

// The loop of an elementwise op that has no vector form for values of this dtype, or null if it does not take them.
MapRoutine portableMapRoutine(MapOp op, DType dtype);

}  // namespace tapescope
