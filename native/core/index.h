#pragma once

namespace tapescope {

// A size, stride or position. It prints with %lld everywhere, which int64_t does not.
using Index = long long;

// No tensor's nonzero sizes multiply to more than this, so sums and small multiples of sizes cannot overflow.
constexpr Index kMaxIndex = (Index{1} << 53) - 1;

constexpr Index lesser(Index a, Index b) { return a < b ? a : b; }
constexpr Index greater(Index a, Index b) { return a > b ? a : b; }
constexpr Index divideUp(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index roundUp(Index a, Index multiple) { return divideUp(a, multiple) * multiple; }

}  // namespace tapescope
