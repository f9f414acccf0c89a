// Kernels that write a pattern.
#include <algorithm>

#include "core/elements.h"
#include "core/indices.h"
#include "kernels/kernels.h"

namespace tapescope {

void oneHot(const Call& call) {
  call.expectCounts(3, 1, 0);
  const Operand &indices = call.input(0), &on = call.input(1), &off = call.input(2), &out = call.output();
  out.expectRank(3);
  const Index depth = out.dims[1], inner = out.dims[2];
  indices.expectShape({out.dims[0], inner});
  if (indices.dtype != DType::Uint8) expectIndices(indices);
  for (const Operand* value : {&on, &off}) {
    value->expectSize(1);
    value->expectDType(out.dtype);
  }
  withBits(out.dtype, [&](auto zero) {
    using Bits = decltype(zero);
    std::fill_n(out.as<Bits>(), out.size, Bits{*off.as<Bits>()});
    for (Index i = 0; i < indices.size; ++i) {
      const Index hot = indices.dtype == DType::Uint8 ? indices.as<volatile uint8_t>()[i] : IndexReader(indices)[i];
      if (hot >= 0 && hot < depth) out.as<Bits>()[(i / inner * depth + hot) * inner + i % inner] = *on.as<Bits>();
    }
  });
}

void bandPart(const Call& call) {
  call.expectCounts(1, 1, 2);
  const Operand &x = call.input(0), &out = call.output();
  x.expectRank(3);
  out.expectShapeOf(x);
  const Index m = x.dims[1], n = x.dims[2], width = bytesPerElement(call.commonDType());
  const Index below = call.integer(0, -kMaxIndex, kMaxIndex, "the number of subdiagonals");
  const Index above = call.integer(1, -kMaxIndex, kMaxIndex, "the number of superdiagonals");
  std::fill_n(out.as<char>(), out.bytes(), char{0});
  for (Index row = 0; row * n < out.size; ++row) {
    const Index first = below < 0 ? 0 : greater(0, row % m - below);
    const Index end = above < 0 ? n : lesser(n, row % m + above + 1);
    const Index offset = (row * n + first) * width;
    if (first < end) std::copy_n(x.as<char>() + offset, (end - first) * width, out.as<char>() + offset);
  }
}

void range(const Call& call) {
  call.expectCounts(2, 1, 0);
  const Operand& out = call.output();
  call.input(0).expectSize(1);
  call.input(1).expectSize(1);
  out.expectRank(1);
  withNumber(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    // float32 cannot count past 2^24.
    using Wide = std::conditional_t<std::is_floating_point_v<T>, double, T>;
    const Wide start = *call.input(0).as<T>(), delta = *call.input(1).as<T>();
    for (Index i = 0; i < out.size; ++i)
      out.as<T>()[i] = static_cast<T>(plus(start, times(static_cast<Wide>(i), delta)));
  });
}

}  // namespace tapescope
