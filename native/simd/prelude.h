// Everything that the vector code includes. It comes before the target pragmas: an inline function that is shared with
// other files and compiled under one could bring its instructions to a processor that lacks them.
//
// An instruction set's file includes this, then defines in an unnamed namespace, for T = float and double:
//   Vec<T>, with kLanes, and Mask<T>; kTileVectors;
//   splat, load, store; loadFirst and storeFirst, which touch only 0 < n <= kLanes elements (the rest load as zeros);
//   loadWidened, which reads floats into a Vec<double>; loadHalves and storeHalves, between Float16 and a Vec<float>;
//   + - * /, mulAdd, sqrt, floor, ceil, roundEven; min and max, which give the second operand if either is NaN;
//   < and ==, and select;
//   on the bits: & | ^, and shiftUp and shiftDown by the width of the fraction;
//   exchange<d>, which swaps each lane i with lane i ^ d.
// It then includes table.h, which builds the routines from those.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "core/conversion.h"
#include "simd/routines.h"

#ifdef _MSC_VER
#define TAPESCOPE_INLINE __forceinline
#elif defined(__SANITIZE_ADDRESS__)
#define TAPESCOPE_INLINE inline
#else
#define TAPESCOPE_INLINE inline __attribute__((always_inline))
#endif

// An array of vectors stays in registers only if the loops over it are unrolled early.
#if defined(__GNUC__) && !defined(__SANITIZE_ADDRESS__)
#define TAPESCOPE_UNROLL _Pragma("GCC unroll 16")
#else
#define TAPESCOPE_UNROLL
#endif
