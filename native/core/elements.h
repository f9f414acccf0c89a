// From a DType to the C++ type of its elements, and arithmetic that is defined for every value of them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/call.h"

namespace tapescope {

// Each `with…` function calls `body` with a zero of the dtype's element type, or refuses the dtype.

[[noreturn]] inline void refuseDType(DType dtype) { refuse("the kernel does not take %s.", nameOf(dtype)); }

template <class Body>
void withFloat(DType dtype, Body&& body) {
  if (dtype == DType::Float32) return body(float{});
  if (dtype == DType::Float64) return body(double{});
  refuseDType(dtype);
}

template <class Body>
void withInteger(DType dtype, Body&& body) {
  if (dtype == DType::Int32) return body(int32_t{});
  if (dtype == DType::Int64) return body(int64_t{});
  if (dtype == DType::Uint8) return body(uint8_t{});
  refuseDType(dtype);
}

template <class Body>
void withNumber(DType dtype, Body&& body) {
  if (dtype == DType::Float32 || dtype == DType::Float64) return withFloat(dtype, body);
  withInteger(dtype, body);
}

// Bools are read as bytes, because a C++ bool that is neither 0 nor 1 is undefined.
template <class Body>
void withNumberOrBool(DType dtype, Body&& body) {
  withNumber(dtype == DType::Bool ? DType::Uint8 : dtype, body);
}

// For kernels that only move elements: an unsigned integer of the same width.
template <class Body>
void withBits(DType dtype, Body&& body) {
  switch (bytesPerElement(dtype)) {
    case 1: return body(uint8_t{});
    case 2: return body(uint16_t{});
    case 4: return body(uint32_t{});
    default: return body(uint64_t{});
  }
}

// Signed overflow is undefined, so integers are added and multiplied as unsigned ones, which wrap around.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>, T>;

template <class T>
T plus(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
}

template <class T>
T minus(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
}

template <class T>
T times(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
}

// The order of TopK and max pools, in which NaN comes before every number.
template <class T>
bool outranks(T a, T b) {
  return !(a <= b) & (b == b);
}

// Converts `count` elements as the Cast kernel does, on the calling thread.
void convert(const void* source, DType from, void* target, DType to, Index count);

}  // namespace tapescope
